//! The delayed queue, the bounded queue, the ring buffer and the id generator.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use redgrid::prelude::*;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{Action, Server, eventually_async, in_time};

use crate::support::{AMPLE, assert_says, config, connect, direct, proxied};

pub async fn delayed_tour(grid: &Grid, name: &str) -> Result<()> {
    let (queue, start) = (grid.delayed_queue::<u8>(name), Instant::now());
    grid.pipeline((queue.push(&9, mins(9)), queue.push(&8, mins(8)), queue.push(&1, millis(80)))).await?;
    assert_eq!(in_time("the element", queue.take()).await?, 1);
    assert!(start.elapsed() >= millis(80));
    assert_eq!(queue.waiting().all::<Vec<_>>().await?, [8, 9]);
    assert!(queue.cancel(&9).await? && !queue.cancel(&9).await?);
    queue.push(&2, Duration::ZERO).await?;
    assert_eq!((queue.pop().await?, queue.pop().await?), (Some(2), None));
    assert_eq!(grid.pipeline((queue.waiting_len(), queue.ready_len())).await?, (1, 0));
    assert!(queue.delete().await?);
    Ok(())
}

pub async fn bounded_tour(grid: &Grid, name: &str) -> Result<()> {
    let queue = grid.bounded_queue::<u8>(name);
    assert!(queue.try_set_capacity(3).await? && !queue.try_set_capacity(9).await?);
    assert!(
        queue.try_extend(&[1, 2]).await? && !queue.try_extend(&[7, 7]).await? && queue.try_push(&3).await?
    );
    assert!(!queue.push_within(&7, millis(5)).await?);
    assert_eq!(tokio::try_join!(queue.push(&4), queue.take())?.1, 1);
    assert!(queue.remove(&3).await? && queue.remaining_capacity().await? == 1);
    assert_eq!((queue.pop_many(0).await?, queue.pop_many(9).await?), (vec![], vec![2, 4]));
    grid.pipeline((queue.try_push(&5), queue.clear())).await?;
    assert_eq!((queue.remaining_capacity().await?, queue.pop().await?), (3, None));
    assert!(queue.delete().await?);
    Ok(())
}

pub async fn ring_tour(grid: &Grid, name: &str) -> Result<()> {
    let ring = grid.ring_buffer::<u8>(name);
    assert!(ring.try_set_capacity(3).await? && !ring.try_set_capacity(9).await?);
    assert_eq!(
        (ring.push(&1).await?, ring.extend(&[2, 3, 4, 5]).await?, ring.push(&6).await?),
        (false, 2, true)
    );
    ring.set_capacity(2).await?;
    assert_eq!((ring.capacity().await?, ring.get_all().await?), (Some(2), vec![5, 6]));
    assert_eq!((ring.take().await?, ring.pop().await?, ring.extend([]).await?), (5, Some(6), 0));
    assert!(ring.delete().await?);
    Ok(())
}

pub async fn id_tour(grid: &Grid, name: &str) -> Result<()> {
    const FIRST: i64 = (1 << 60) + 1;
    let generators = [grid.id_generator(name), grid.id_generator(name)];
    assert!(generators[0].try_init(FIRST, 10).await? && !generators[1].try_init(1, 1).await?);
    let ids = try_join_all((0..100).map(|n| generators[n % 2].next_id())).await?;
    assert_eq!(HashSet::from_iter(ids), (FIRST..FIRST + 100).collect::<HashSet<_>>());
    assert!(generators[0].delete().await?);
    Ok(())
}

#[tokio::test]
async fn a_delayed_element_outlives_its_producer() -> Result<()> {
    let (server, producer) = direct().await;
    producer.delayed_queue::<u8>("q").push(&1, millis(200)).await?;
    producer.shutdown(AMPLE).await;
    let consumer = connect(config(server.url())).await;
    assert_eq!(in_time("the element", consumer.delayed_queue::<u8>("q").take()).await?, 1);
    assert_eq!(server.cli(["DBSIZE"]), "0");
    Ok(())
}

/// The subscription would be replaced only after two of the client's timeouts, which is longer than the wait.
#[tokio::test]
async fn delayed_elements_arrive_when_the_subscription_stalls_and_none_early() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let queue = grid.delayed_queue::<u64>("q");
    eventually_async("the subscription", async || !server.cli(["PUBSUB", "CHANNELS"]).is_empty()).await;
    proxy.only("SUBSCRIBE").stall_all();
    let start = Instant::now();
    grid.transaction(
        [1500, 100, 700].map(|delay| queue.push(&delay, millis(delay))).into_iter().collect::<Vec<_>>(),
    )
    .await?;
    for delay in [100, 700, 1500] {
        assert_eq!(queue.take().timeout(AMPLE / 2).await?, Some(delay));
        assert!(start.elapsed() >= millis(delay) && start.elapsed() < AMPLE / 2);
    }
    Ok(())
}

#[tokio::test]
async fn a_flood_of_due_elements_moves_in_batches_and_keeps_both_keys_in_step() -> Result<()> {
    let (server, grid) = direct().await;
    let queue = grid.delayed_queue::<u32>("q");
    let push = |n: u32| {
        queue.push(&n, if n.is_multiple_of(2) { mins(9) } else { millis(u64::from(n * 7919 % 100)) })
    };
    grid.pipeline((0..4000).map(push).collect::<Vec<_>>()).await?;
    eventually_async("the transfer", async || queue.ready_len().await.unwrap() == 2000).await;
    assert_eq!(
        (queue.waiting_len().await?, &*server.cli(["LLEN", "redisson_delay_queue:{q}"])),
        (2000, "2000")
    );
    let moved: HashSet<_> = grid.queue::<u32>("q").iter().all().await?;
    assert_eq!(moved, (1..4000).step_by(2).collect());
    Ok(())
}

#[tokio::test]
async fn producers_never_overfill_a_bounded_queue() -> Result<()> {
    let (_server, grid) = direct().await;
    let queues = [grid.bounded_queue::<u32>("q"), grid.bounded_queue("q")];
    queues[0].try_set_capacity(3).await?;
    let taking = async {
        let mut taken = HashSet::new();
        while taken.len() < 100 {
            assert!(queues[0].len().await? <= 3);
            assert!(taken.insert(queues[0].take().await?));
        }
        Ok(())
    };
    let pushing = try_join_all((0..100).map(|n| queues[n as usize % 2].push(&n)));
    in_time("the transfer", async { tokio::try_join!(pushing, taking) }).await?;
    assert_eq!((queues[0].remaining_capacity().await?, grid.stats().subscriptions), (3, 0));
    Ok(())
}

#[tokio::test]
async fn a_cancelled_pop_takes_its_room_again() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let queue = grid.bounded_queue::<u8>("q");
    grid.pipeline((queue.try_set_capacity(2), queue.try_extend(&[1, 2]))).await?;
    proxy.once("pop", Action::HoldReplies);
    tokio::select! {
        popped = queue.pop() => panic!("{popped:?}"),
        () = eventually_async("the pop", async || server.cli(["LLEN", "q"]) == "1") => {}
    }
    proxy.release_replies();
    eventually_async("the return", async || queue.get_all().await.unwrap() == [1, 2]).await;
    assert_eq!(queue.remaining_capacity().await?, 0);
    Ok(())
}

#[tokio::test]
async fn shutdown_ends_a_wait_for_room() -> Result<()> {
    let (server, grid) = direct().await;
    let queue = grid.bounded_queue::<u8>("q");
    grid.pipeline((queue.try_set_capacity(1), queue.try_push(&1))).await?;
    let waiting = tokio::spawn(queue.push(&2));
    eventually_async("the wait", async || !server.cli(["PUBSUB", "CHANNELS"]).is_empty()).await;
    grid.shutdown(AMPLE).await;
    assert_eq!(in_time("the push", waiting).await.unwrap().unwrap_err().kind(), ErrorKind::Closed);
    Ok(())
}

#[test]
fn a_missing_or_zero_capacity_is_a_clear_error() -> Result<()> {
    let server = Server::start();
    let grid = Grid::connect(config(server.url())).block()?;
    let (queue, ring) = (grid.bounded_queue::<u8>("q"), grid.ring_buffer::<u8>("r"));
    for (error, words) in [
        (queue.push(&1).block().unwrap_err(), "the bounded queue has no capacity"),
        (ring.push(&1).block().unwrap_err(), "the ring buffer has no capacity"),
        (queue.try_set_capacity(0).block().unwrap_err(), "a capacity must be between 1 and"),
        (ring.set_capacity(usize::MAX).block().unwrap_err(), "a capacity must be between 1 and"),
        (grid.id_generator("i").try_init(1, 0).block().unwrap_err(), "a block size must be"),
        (grid.delayed_queue::<u8>("d").push(&1, Duration::MAX).block().unwrap_err(), "at most 100 years"),
        (grid.local_cached_map::<u8, u8>("m", 0).get(&1).block().unwrap_err(), "capacity must be at least 1"),
        (
            grid.map_cache::<u8, u8>("c").set_max_size(0, <_>::default()).block().unwrap_err(),
            "a maximum size",
        ),
        (
            grid.map_cache::<u8, u8>("c").insert(&1, &1).ttl(Duration::ZERO).block().unwrap_err(),
            "a time to live",
        ),
        (grid.ring_buffer::<u8>("").len().block().unwrap_err(), "its name is empty"),
    ] {
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
        assert_says(&error, words);
    }
    assert_eq!(server.cli(["DBSIZE"]), "0");
    Ok(())
}
