use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::join_all;
use redgrid::prelude::*;
use redgrid::raw::End;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{Action, Proxy, Server, eventually_async, in_time};

use crate::support::{AMPLE, config, connect, direct, proxied, round_trip};

pub async fn until_blocked(server: &Server, clients: usize) {
    eventually_async("a blocked client", async || {
        server.info("blocked_clients") == Some(clients.to_string())
    })
    .await;
}

pub async fn tour(grid: &Grid) -> Result<()> {
    let (queue, done) = (grid.queue::<u32>("{q}"), grid.deque::<u32>("{q}:done"));
    assert_eq!((queue.pop().await?, queue.push_if_present(End::Back, &0).await?), (None, 0));
    let (taken, pushed) = tokio::join!(biased; queue.take(), queue.extend(&[1, 2, 3, 4, 5]));
    assert_eq!((taken?, pushed?, queue.peek().await?), (1, 5, Some(2)));
    assert_eq!(queue.take_to(End::Back, &done, End::Front).await?, 5);
    assert_eq!((queue.pop_many(2).await?, done.take_back().await?), (vec![2, 3], 5));
    assert_eq!(done.take_front().timeout(millis(5)).await?, None);

    // This name has no hash tag, so the claims' keys must get one.
    let work = grid.queue::<u32>("work");
    work.extend(&[1, 2]).await?;
    work.claim().await?.requeue().await?;
    let claim = work.claim().await?;
    assert_eq!((*claim, work.claimed().await?, work.len().await?), (2, 1, 1));
    claim.ack().await?;
    assert_eq!((work.claimed().await?, work.get_all().await?), (0, vec![1]));
    Ok(())
}

/// Drops an operation once the server has run it, while the proxy holds the reply.
pub async fn cancel_under_way(proxy: &Proxy, grid: &Grid, command: &str, operation: impl IntoFuture) {
    round_trip(grid).await;
    let held = proxy.once(command, Action::HoldReplies);
    tokio::select! {
        _ = operation.into_future() => panic!("its reply is held"),
        () = eventually_async("the held reply", async || held.fired() && proxy.held_bytes() > 0) => {}
    }
}

#[tokio::test]
async fn a_wait_outlasts_the_command_timeout_and_holds_nothing_up() -> Result<()> {
    let (server, grid) = direct().await;
    let hasty = connect(config(server.url()).timeout(millis(200))).await;
    // A loaded machine can make a plain pop run into so short a timeout. A wait that obeyed it would always fail.
    for name in (0..10).map(|attempt| format!("q{attempt}")) {
        let others = async {
            let start = Instant::now();
            while start.elapsed() < secs(1) {
                hasty.counter("n").increment().timeout(AMPLE).await?;
            }
            grid.queue::<u32>(&name).push(&7).await
        };
        match tokio::try_join!(hasty.queue::<u32>(&name).take(), others) {
            Err(error) if error.outcome() != Outcome::Refused => {}
            taken => return taken.map(|(taken, _)| assert_eq!(taken, 7)),
        }
    }
    panic!("every wait timed out")
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn consumers_that_are_dropped_at_random_lose_nothing() -> Result<()> {
    let (server, grid) = direct().await;
    let consumers = connect(config(server.url())).await;
    let consume = |seed| {
        let (queue, mut rng) = (consumers.queue::<u32>("q"), fastrand::Rng::with_seed(seed));
        tokio::spawn(async move {
            let mut received = Vec::new();
            for _ in 0..700 {
                let take = queue.take().timeout(Duration::from_micros(rng.u64(..2000))).into_future();
                let patience = Duration::from_micros(rng.u64(..1500));
                let taken = match rng.u8(..3) {
                    0 => take.now_or_never(),
                    _ => tokio::time::timeout(patience, take).await.ok(),
                };
                received.extend(taken.and_then(Result::unwrap));
            }
            received
        })
    };
    let tasks: Vec<_> = (0..16).map(consume).collect();
    let (queue, sent) = (grid.queue::<u32>("q"), Vec::from_iter(0..10_000));
    for some in sent.chunks(5) {
        queue.extend(some).await?;
    }
    let mut all: Vec<_> = join_all(tasks).await.into_iter().flat_map(Result::unwrap).collect();
    assert!(consumers.shutdown(AMPLE).await.is_clean());
    assert!(!all.is_empty() && server.calls("LPUSH") > 0, "some are received, and some go back");
    all.extend(queue.get_all().await?);
    all.sort_unstable();
    assert!(all == sent, "{} of {} are left", all.len(), sent.len());
    Ok(())
}

#[tokio::test]
async fn a_stalled_wait_ends_with_its_element() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config.timeout(secs(2))).await;
    let waiting = tokio::spawn(grid.queue::<u32>("q").take().into_future());
    until_blocked(&server, 1).await;
    proxy.only("BLMOVE").stall();
    server.cli(["RPUSH", "q", "7"]);
    assert_eq!(in_time("the take", waiting).await.unwrap()?, 7);
    assert!(proxy.accepted() > 2, "the stalled connection is replaced");
    Ok(())
}

#[tokio::test]
async fn waiters_share_one_connection_and_end_at_shutdown() -> Result<()> {
    let (server, grid) = direct().await;
    let queue = grid.queue::<u32>("q");
    let waiters: Vec<_> = (0..200).map(|_| tokio::spawn(queue.take().into_future())).collect();
    eventually_async("every first attempt", async || server.calls("LPOP") == 200).await;
    until_blocked(&server, 1).await;
    queue.extend(&Vec::from_iter(0..150)).await?;
    eventually_async("an empty queue", async || queue.is_empty().await.unwrap()).await;
    assert_eq!(grid.stats().pools.iter().map(|pool| pool.active + pool.idle).sum::<usize>(), 1);

    assert!(grid.shutdown(AMPLE).await.is_clean());
    let ends = join_all(waiters).await.into_iter().map(|end| end.unwrap().map_err(|error| error.kind()));
    let (mut taken, closed): (Vec<_>, Vec<_>) = ends.partition(Result::is_ok);
    taken.sort_by_key(|taken| taken.ok());
    assert_eq!((taken, closed), ((0..150).map(Ok).collect(), vec![Err(ErrorKind::Closed); 50]));
    Ok(())
}

#[tokio::test]
async fn shutdown_sees_cancelled_pops_back_in_place() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let (list, set, sorted) = (grid.list::<u8>("l"), grid.set::<u8>("s"), grid.sorted_set::<u8>("z"));
    let scored = [(&1, 0.1), (&2, f64::INFINITY)];
    grid.pipeline((list.extend(&[1, 2, 3, 4, 5]), set.extend(&[1, 2]), sorted.extend(scored))).await?;
    cancel_under_way(&proxy, &grid, "LPOP", list.pop_front_many(2)).await;
    proxy.release_replies();
    cancel_under_way(&proxy, &grid, "RPOP", list.pop_back_many(2)).await;
    proxy.release_replies();
    cancel_under_way(&proxy, &grid, "SPOP", set.pop()).await;
    proxy.release_replies();
    cancel_under_way(&proxy, &grid, "ZPOPMAX", sorted.pop_last_many(2)).await;
    let (report, ()) = tokio::join!(biased; grid.shutdown(AMPLE), async { proxy.release_replies() });
    assert!(report.is_clean());

    let grid = connect(config(server.url())).await;
    assert_eq!(grid.list::<u8>("l").get_all().await?, [1, 2, 3, 4, 5]);
    assert_eq!(grid.set::<u8>("s").get_all().await?, [1, 2].into());
    assert_eq!(grid.sorted_set::<u8>("z").range(..).with_scores().await?, [(1, 0.1), (2, f64::INFINITY)]);
    Ok(())
}

#[tokio::test]
async fn a_sorted_sets_wait_gets_its_member_or_puts_it_back() -> Result<()> {
    let (server, grid) = direct().await;
    let sorted = grid.sorted_set::<u8>("z");
    let waiting = tokio::spawn(sorted.take_first().into_future());
    until_blocked(&server, 1).await;
    sorted.insert(&1, 0.5).await?;
    assert_eq!(waiting.await.unwrap()?, (1, 0.5));

    tokio::select! { _ = sorted.take_last() => panic!("it is empty"), () = until_blocked(&server, 1) => {} }
    sorted.insert(&2, 1.5).await?;
    assert!(grid.shutdown(AMPLE).await.is_clean());
    assert_eq!((server.cli(["ZSCORE", "z", "2"]), server.cli(["ZCARD", "z"])), ("1.5".into(), "1".into()));
    Ok(())
}

#[tokio::test]
async fn an_element_that_does_not_decode_goes_to_the_back() -> Result<()> {
    let (server, grid) = direct().await;
    server.cli(["RPUSH", "q", "junk", "1"]);
    let queue = grid.queue::<u32>("q");
    assert_eq!(queue.take().await.unwrap_err().kind(), ErrorKind::Decode);
    assert_eq!(queue.take().await?, 1);
    assert_eq!(grid.queue::<String>("q").take().timeout(AMPLE).await?.as_deref(), Some("junk"));
    Ok(())
}

#[tokio::test]
async fn a_wait_polls_where_it_may_not_block() -> Result<()> {
    let (server, grid) = direct().await;
    server.cli(["ACL", "SETUSER", "default", "-blmove"]);
    let waiting = tokio::spawn(grid.queue::<u32>("q").take().into_future());
    eventually_async("a second attempt", async || server.calls("LPOP") > 1).await;
    server.cli(["RPUSH", "q", "7"]);
    assert_eq!(in_time("the take", waiting).await.unwrap()?, 7);
    Ok(())
}
