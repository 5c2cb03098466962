use futures_util::future::join_all;
use redgrid::prelude::*;
use redgrid_testkit::{Action, Server, eventually_async, in_time};

use super::*;

/// Drops the future after this many polls, unless it finishes first.
async fn for_polls<F: Future>(mut polls: u32, future: F) -> Option<F::Output> {
    let mut future = std::pin::pin!(future);
    std::future::poll_fn(|cx| match polls.checked_sub(1) {
        None => std::task::Poll::Ready(None),
        Some(left) => {
            polls = left;
            cx.waker().wake_by_ref();
            future.as_mut().poll(cx).map(Some)
        }
    })
    .await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn cancelling_at_random_points_leaves_nothing_held() {
    let server = Server::start();
    let grids =
        [connect(long_lease(config(server.url()))).await, connect(long_lease(config(server.url()))).await];
    let work = |seed: u64| {
        let grid = grids[seed as usize % 2].clone();
        tokio::spawn(async move {
            let (mut random, mut held) = (fastrand::Rng::with_seed(seed), 0);
            for _ in 0..200 {
                let lock = grid.lock(format!("lock:{}", random.u8(..8)));
                let guard = match random.u8(..4) {
                    0 => Some(lock.acquire().await),
                    _ => for_polls(random.u32(..60), lock.acquire().into_future()).await,
                };
                if let Some(guard) = guard {
                    held += 1;
                    for_polls(random.u32(..20), guard.unwrap().release()).await.transpose().unwrap();
                }
            }
            held
        })
    };
    let held: u32 =
        in_time("the workers", join_all((0..20).map(work))).await.into_iter().map(Result::unwrap).sum();
    assert!((800..4000).contains(&held), "{held}");
    for grid in &grids {
        until_nothing_is_left(&server, grid).await;
    }
}

#[tokio::test]
async fn an_acquire_dropped_while_its_reply_is_held_back_is_undone() {
    let (server, proxy, grid) = proxied(long_lease).await;
    grid.lock("warm").acquire().await.unwrap().release().await.unwrap();
    proxy.hold_replies();
    let acquire = tokio::spawn(grid.lock("a").acquire().into_future());
    eventually_async("the server to grant it", async || server.cli(["EXISTS", "a"]) == "1").await;
    acquire.abort();
    acquire.await.unwrap_err();
    proxy.release_replies();
    until_nothing_is_left(&server, &grid).await;
}

#[tokio::test]
async fn an_acquire_that_arrives_after_its_caller_has_gone_is_undone() {
    let (server, proxy, grid) = proxied(long_lease).await;
    grid.lock("warm").acquire().await.unwrap().release().await.unwrap();
    let stalled = proxy.once("EVALSHA", Action::Stall);
    let acquire = tokio::spawn(grid.lock("a").acquire().into_future());
    eventually_async("it to be sent", async || stalled.fired()).await;
    acquire.abort();
    eventually_async("the first undo", async || server.calls("hdel") == 2).await;
    proxy.heal();
    eventually_async("the late acquire", async || server.calls("hset") == 2).await;
    until_nothing_is_left(&server, &grid).await;
}

#[tokio::test]
async fn an_acquire_whose_reply_is_lost_is_freed_by_one_release() {
    let (server, proxy, grid) = proxied(long_lease).await;
    grid.lock("warm").acquire().await.unwrap().release().await.unwrap();
    let lost = proxy.once("EVALSHA", Action::LoseReply);
    let guard = grid.lock("a").acquire().await.unwrap();
    assert!(lost.fired());
    assert_eq!(server.cli(["HVALS", "a"]), "1");

    let lost = proxy.once("HDEL", Action::LoseReply);
    guard.release().await.unwrap();
    assert!(lost.fired());
    assert_eq!(server.cli(["DBSIZE"]), "0");
}

#[tokio::test]
async fn an_acquire_that_never_hears_back_fails_and_is_undone() {
    let (server, proxy, grid) = proxied(|config| long_lease(config).timeout(secs(1))).await;
    eventually_async("the script to load", async || {
        grid.lock("warm").run(async |_| redgrid::Ok(())).await.is_ok()
    })
    .await;
    proxy.drop_replies();
    let error = grid.lock("a").acquire().await.unwrap_err();
    assert_eq!(error.outcome(), Outcome::Unknown);
    proxy.heal();
    proxy.cut();
    until_nothing_is_left(&server, &grid).await;
}

#[tokio::test]
async fn a_release_that_cannot_reach_the_server_is_finished_later() {
    let (server, proxy, grid) = proxied(|config| long_lease(config).timeout(secs(1))).await;
    let guard = grid.lock("a").acquire().await.unwrap();
    proxy.refuse();
    proxy.cut();
    guard.release().await.unwrap_err();
    assert_eq!(server.cli(["EXISTS", "a"]), "1");
    proxy.accept();
    until_nothing_is_left(&server, &grid).await;
}
