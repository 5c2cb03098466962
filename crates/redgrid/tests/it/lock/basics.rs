use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid::sync::Owner;
use redgrid_testkit::{Server, eventually_async, in_time};

use super::*;

#[tokio::test]
async fn a_lock_has_redissons_layout() {
    let (server, grid) = direct().await;
    let lock = grid.lock("order:42");
    assert!(!lock.is_locked().await.unwrap());
    let guard = lock.acquire().await.unwrap();
    let _again = guard.reenter();

    assert!(lock.is_locked().await.unwrap());
    assert_eq!(server.cli(["HVALS", "order:42"]), "1");
    let owner = server.cli(["HKEYS", "order:42"]);
    assert!(owner.split_once(':').unwrap().1.parse::<i64>().is_ok(), "{owner}");
    let left: u64 = server.cli(["PTTL", "order:42"]).parse().unwrap();
    assert!((15_000..=30_000).contains(&left), "{left}");
}

#[tokio::test]
async fn a_release_is_announced_on_redissons_channel() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    for (name, channel) in [("a", "redisson_lock__channel:{a}"), ("{b}c", "redisson_lock__channel:{b}c")] {
        grid.lock(name).acquire().await.unwrap().release().await.unwrap();
        assert_eq!(proxy.requests()[0].last().unwrap(), &format!("PUBLISH {channel} 0"));
    }
}

#[tokio::test]
async fn server_down_wrong_password_and_busy_are_three_results() {
    let server = Server::builder().password("secret").start();
    let (holder, waiter) = (rival(&server).await, connect(config(server.url()).timeout(secs(1))).await);
    let _guard = holder.lock("a").acquire().await.unwrap();
    assert!(rival(&server).await.lock("a").try_acquire().await.unwrap().is_none());
    assert_eq!(
        rival(&server).await.lock("a").acquire().timeout(secs(2)).await.unwrap_err().kind(),
        ErrorKind::LockBusy
    );

    holder.raw().execute(cmd("CONFIG").arg(("SET", "requirepass", "changed"))).await.unwrap();
    holder.raw().execute(cmd("CLIENT").arg(("KILL", "TYPE", "normal"))).await.unwrap();
    assert_eq!(waiter.lock("a").acquire().await.unwrap_err().kind(), ErrorKind::Auth);

    server.kill();
    let waits = (0..20).map(|number| waiter.lock("a").acquire().timeout(millis(number * 200)).into_future());
    for result in in_time("every waiter to fail", futures_util::future::join_all(waits)).await {
        let error = result.unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout), "{error:?}");
    }
    assert_eq!(waiter.lock("a").try_acquire().await.unwrap_err().kind(), ErrorKind::Connection);
}

#[tokio::test]
async fn two_futures_in_one_task_do_not_both_hold() {
    let (_server, grid) = direct().await;
    let lock = grid.lock("a");
    let (first, second) = tokio::join!(lock.try_acquire().into_future(), lock.try_acquire().into_future());
    assert_eq!([&first, &second].iter().filter(|tried| tried.as_ref().unwrap().is_some()).count(), 1);
    drop((first, second));

    let timed = || lock.acquire().timeout(secs(1)).into_future();
    let (first, second) = tokio::join!(timed(), timed());
    assert!(first.unwrap().is_held());
    assert_eq!(second.unwrap_err().kind(), ErrorKind::LockBusy);
}

#[tokio::test]
async fn reentry_is_explicit_and_the_last_guard_releases() {
    let (server, grid) = direct().await;
    let (lock, owner) = (grid.lock("a"), Owner::new());
    let first = lock.acquire().owner(&owner).await.unwrap();
    let second = lock.acquire().owner(&owner).await.unwrap();
    let third = lock.try_acquire().owner(&owner).await.unwrap().unwrap().reenter();
    assert!(lock.try_acquire().owner(&Owner::new()).await.unwrap().is_none());

    first.release().await.unwrap();
    drop(second);
    assert!(third.is_held() && lock.is_locked().await.unwrap());
    third.release().await.unwrap();
    assert_eq!(server.cli(["EXISTS", "a"]), "0");
}

#[tokio::test]
async fn waiters_of_one_owner_get_in_together_past_others() {
    let (server, grid) = direct().await;
    let held = rival(&server).await.lock("a").acquire().await.unwrap();
    let (lock, owner) = (grid.lock("a"), Owner::new());
    let waits = [lock.acquire().owner(&owner), lock.acquire(), lock.acquire().owner(&owner)];
    let [first, stranger, second] = waits.map(|wait| tokio::spawn(wait.into_future()));
    until_listening(&server, "a", 1).await;
    held.release().await.unwrap();

    let guards =
        in_time("both", async { (first.await.unwrap().unwrap(), second.await.unwrap().unwrap()) }).await;
    assert!(!stranger.is_finished());
    drop(guards);
    in_time("the stranger", stranger).await.unwrap().unwrap().release().await.unwrap();
}

#[tokio::test]
async fn a_dropped_guard_does_not_make_the_lock_look_busy() {
    let (_server, grid) = direct().await;
    for _ in 0..200 {
        assert!(grid.lock("a").try_acquire().await.unwrap().is_some());
    }
}

#[tokio::test]
async fn a_forced_release_frees_the_lock_and_wakes_waiters() {
    let server = Server::start();
    let grid = connect(long_lease(config(server.url()))).await;
    let (operator, lock) = (rival(&server).await, grid.lock("a"));
    assert!(!operator.lock("a").force_release().await.unwrap());
    let first = lock.acquire().await.unwrap();
    let waiter = tokio::spawn(lock.acquire().into_future());
    until_listening(&server, "a", 1).await;

    assert!(operator.lock("a").force_release().await.unwrap());
    let second = in_time("the waiter", waiter).await.unwrap().unwrap();
    assert_eq!(first.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    assert!(lock.force_release().await.unwrap());
    assert_says(&second.lost().await, "by force");
}

#[tokio::test]
async fn run_releases_whatever_the_body_does() {
    let (server, grid) = direct().await;
    let lock = grid.lock("a");
    let hold = tokio::spawn(lock.run(async |hold| redgrid::Ok(hold))).await.unwrap().unwrap();
    assert!(!hold.is_held());
    assert_eq!(server.cli(["EXISTS", "a"]), "0");

    let failed: Result<(), Box<dyn std::error::Error>> = lock.run(async |_| Err("sold out".into())).await;
    assert_eq!(failed.unwrap_err().to_string(), "sold out");
    assert_eq!(server.cli(["EXISTS", "a"]), "0");

    let panics = lock.run(async |_| -> redgrid::Result<()> { std::panic::resume_unwind(Box::new(())) });
    assert!(tokio::spawn(panics).await.unwrap_err().is_panic());
    eventually_async("the release", async || server.calls("hdel") == 3).await;
}

#[tokio::test]
async fn one_bad_key_does_not_fail_the_acquires_sent_with_it() {
    let (server, grid) = direct().await;
    server.cli(["SET", "5", "text"]);
    let results = futures_util::future::join_all(
        (0..10).map(|name| grid.lock(name.to_string()).acquire().into_future()),
    )
    .await;
    let failed: Vec<_> = results
        .iter()
        .enumerate()
        .filter_map(|(name, result)| Some((name, result.as_ref().err()?.kind())))
        .collect();
    assert_eq!(failed, [(5, ErrorKind::WrongType)]);
}

#[tokio::test]
async fn shutdown_sends_queued_releases_and_leaves_a_live_guards_lock() {
    let (server, grid) = direct().await;
    let live = grid.lock("live").acquire().await.unwrap();
    let waiter = tokio::spawn(grid.lock("live").acquire().into_future());
    until_listening(&server, "live", 1).await;
    drop(grid.lock("dropped").acquire().await.unwrap());

    assert_eq!(grid.shutdown(secs(2)).await.locks_left, 1);
    assert_eq!(waiter.await.unwrap().unwrap_err().kind(), ErrorKind::Closed);
    assert_eq!(server.cli(["KEYS", "*"]), "live");
    assert!(live.is_held());
}

#[tokio::test]
async fn a_holder_can_finish_its_work_during_shutdown() {
    let (server, grid) = direct().await;
    let guard = grid.lock("a").acquire().await.unwrap();
    let shutdown = tokio::spawn(grid.shutdown(AMPLE));
    eventually_async("acquires to stop", async || grid.lock("a").try_acquire().await.is_err()).await;
    grid.counter("n").increment().await.unwrap();
    guard.release().await.unwrap();
    assert!(shutdown.await.unwrap().is_clean());
    assert_eq!(server.cli(["KEYS", "*"]), "n");
}
