use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use futures_util::future::{join_all, try_join_all};
use redgrid::prelude::*;
use redgrid_testkit::{Action, Server, eventually_async, in_time};

use super::*;

/// A waiter tries again after 3 s whatever happens, so a wake-up shows in what it sent, not in that it got in.
fn tries(proxy: &redgrid_testkit::Proxy) -> usize {
    proxy.requests().concat().iter().filter(|request| request.starts_with("EVALSHA")).count()
}

#[tokio::test]
async fn a_release_between_the_failed_try_and_the_subscription_is_not_missed() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let held = rival(&server).await.lock("a").acquire().await.unwrap();
    let subscribing = proxy.once("SUBSCRIBE", Action::Stall);
    let waiter = tokio::spawn(grid.lock("a").acquire().timeout(millis(2900)).into_future());
    eventually_async("the waiter to subscribe", async || subscribing.fired()).await;
    held.release().await.unwrap();
    proxy.heal();
    waiter.await.unwrap().unwrap().release().await.unwrap();
    assert_eq!(tries(&proxy), 2);
}

#[tokio::test]
async fn a_release_while_the_subscriber_is_down_is_not_missed() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let held = rival(&server).await.lock("a").acquire().await.unwrap();
    let waiter = tokio::spawn(grid.lock("a").acquire().timeout(millis(2900)).into_future());
    eventually_async("the try after subscribing", async || server.calls("pttl") >= 2).await;
    proxy.refuse();
    proxy.only("SUBSCRIBE").cut();
    held.release().await.unwrap();
    proxy.accept();
    waiter.await.unwrap().unwrap().release().await.unwrap();
}

#[tokio::test]
async fn a_waiter_sits_out_a_restart() {
    let server = Server::builder().persistent().start();
    let (holder, grid) = (rival(&server).await, connect(config(server.url()).timeout(millis(500))).await);
    let held = holder.lock("a").acquire().await.unwrap();
    let waiter = tokio::spawn(grid.lock("a").acquire().into_future());
    until_listening(&server, "a", 1).await;
    server.kill();
    eventually_async("a try to fail", async || grid.stats().timeouts > 0).await;
    server.restart();
    held.release().await.unwrap();
    assert!(in_time("the waiter", waiter).await.unwrap().unwrap().is_held());
}

#[tokio::test]
async fn thousands_of_waiters_half_cancelled_leave_no_subscription() {
    let server = Server::start();
    let (holder, grid) =
        (connect(long_lease(config(server.url()))).await, connect(long_lease(config(server.url()))).await);
    let acquire_all = |grid: &Grid| {
        (0..2000).map(|name| grid.lock(format!("lock:{name}")).acquire().into_future()).collect::<Vec<_>>()
    };
    let held = try_join_all(acquire_all(&holder)).await.unwrap();
    let mut waiters: Vec<_> = acquire_all(&grid).into_iter().map(tokio::spawn).collect();
    eventually_async("all to wait", async || grid.stats().subscriptions == 2000).await;

    waiters.split_off(1000).iter().for_each(|waiter| waiter.abort());
    try_join_all(held.into_iter().map(|guard| guard.release())).await.unwrap();
    let guards = in_time("the rest", try_join_all(waiters)).await.unwrap();
    assert!(guards.iter().all(|guard| guard.as_ref().unwrap().is_held()));
    drop(guards);
    until_nothing_is_left(&server, &grid).await;
}

#[tokio::test]
async fn a_hundred_waiters_send_a_handful_of_commands() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let _held = rival(&server).await.lock("a").acquire().await.unwrap();
    let waits = join_all((0..100).map(|_| grid.lock("a").acquire().into_future()));
    tokio::time::timeout(secs(5), waits).await.unwrap_err();
    let requests = proxy.requests().concat();
    assert!(tries(&proxy) <= 4 && requests.len() <= 15, "{requests:?}");
}

#[tokio::test]
async fn local_waiters_get_the_lock_in_order_of_arrival() {
    let (_server, grid) = direct().await;
    let first = grid.lock("a").acquire().await.unwrap();
    let turns = (0..50).map(|_| grid.lock("a").run(|_| grid.counter("turn").increment().into_future()));
    let (turns, ()) = tokio::join!(try_join_all(turns), async { first.release().await.unwrap() });
    assert_eq!(turns.unwrap(), (1..=50).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_hold_that_was_passed_on_is_no_longer_its_first_holders() {
    let (server, grid) = direct().await;
    let lock = grid.lock("a");
    // A pass needs the first hold to be short, which a loaded machine may not allow at once.
    eventually_async("a pass", async || {
        let first = lock.acquire().await.unwrap();
        let (hold, releases) = (first.hold(), grid.stats().commands);
        let (second, _) = tokio::join!(biased; lock.acquire().into_future(), first.release());
        assert!(!hold.is_held() && second.as_ref().unwrap().is_held());
        let passed = grid.stats().commands == releases;
        second.unwrap().release().await.unwrap();
        passed
    })
    .await;
    until_nothing_is_left(&server, &grid).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_hot_lock_excludes_and_every_process_gets_turns() {
    let server = Server::start();
    let (inside, stop) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    let shares: Arc<[AtomicU32; 4]> = Arc::default();
    let mut workers = Vec::new();
    for (process, callers) in [16, 16, 1, 1].into_iter().enumerate() {
        let grid = rival(&server).await;
        workers.extend((0..callers).map(|_| {
            let (grid, inside, stop, shares) = (grid.clone(), inside.clone(), stop.clone(), shares.clone());
            tokio::spawn(async move {
                while !stop.load(Ordering::SeqCst) {
                    let guard = grid.lock("hot").acquire().await.unwrap();
                    assert!(!inside.swap(true, Ordering::SeqCst));
                    let count = grid.counter("n");
                    count.set(count.get().await.unwrap() + 1).await.unwrap();
                    shares[process].fetch_add(1, Ordering::SeqCst);
                    inside.store(false, Ordering::SeqCst);
                    guard.release().await.unwrap();
                }
            })
        }));
    }
    eventually_async("fifty turns each", async || {
        shares.iter().all(|share| share.load(Ordering::SeqCst) >= 50)
    })
    .await;
    stop.store(true, Ordering::SeqCst);
    try_join_all(workers).await.unwrap();
    let total: u32 = shares.iter().map(|share| share.load(Ordering::SeqCst)).sum();
    assert_eq!(server.cli(["GET", "n"]), total.to_string());
}
