use futures_util::future::{join_all, try_join_all};
use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid_testkit::{Action, eventually_async, in_time};

use super::*;

#[tokio::test]
async fn a_waiter_for_two_permits_gets_both_at_once() {
    for releases in [&[2][..], &[1, 1]] {
        let (server, grid) = direct().await;
        let (slots, others) = (grid.semaphore("s"), rival(&server).await);
        assert!(slots.try_set_permits(2).await.unwrap() && !slots.try_set_permits(9).await.unwrap());
        slots.acquire(2).await.unwrap();
        let waiter = tokio::spawn(others.semaphore("s").acquire(2).into_future());
        eventually_async("it to wait", async || others.stats().subscriptions == 1).await;

        for (done, &permits) in releases.iter().enumerate() {
            assert_eq!(slots.available_permits().await.unwrap(), done as i64);
            assert!(!waiter.is_finished());
            slots.release(permits).await.unwrap();
        }
        in_time("the waiter", waiter).await.unwrap().unwrap();
        assert_eq!(server.cli(["GET", "s"]), "0");
    }
}

#[tokio::test]
async fn a_semaphore_gives_back_what_a_cancelled_caller_got_and_resends_nothing() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let slots = grid.semaphore("s");
    assert_eq!(slots.add_permits(6).await.unwrap(), 6);
    slots.acquire(1).await.unwrap();

    proxy.hold_replies();
    let cancelled = tokio::spawn(slots.acquire(2).into_future());
    eventually_async("the server to grant them", async || server.cli(["GET", "s"]) == "3").await;
    cancelled.abort();
    cancelled.await.unwrap_err();
    proxy.release_replies();
    eventually_async("them to come back", async || server.cli(["GET", "s"]) == "5").await;
    eventually_async("the clean-up", async || grid.stats().lock_releases_queued == 0).await;

    proxy.once("EVALSHA", Action::LoseReply);
    assert_eq!(slots.acquire(1).await.unwrap_err().outcome(), Outcome::Unknown);
    assert_eq!((slots.drain().await.unwrap(), slots.available_permits().await.unwrap()), (4, 0));
    assert!(slots.delete().await.unwrap());
}

#[tokio::test]
async fn expirable_permits_add_up_under_contention() {
    let (server, grid) = direct().await;
    let grids = [grid, rival(&server).await];
    grids[0].expirable_semaphore("s").try_set_permits(4).await.unwrap();
    let inside = std::cell::Cell::new(0);
    let work = async |caller: usize| {
        let (grid, permits) = (&grids[caller % 2], 1 + caller as u32 % 3);
        for _ in 0..15 {
            let guard = grid.expirable_semaphore("s").acquire(permits).await.unwrap();
            inside.set(inside.get() + permits);
            assert!(inside.get() <= 4);
            let both = (grid.counter("s").get(), grid.raw().call::<i64>(cmd("ZCARD").arg("{s}:timeout")));
            let (free, held) = grid.transaction(both).await.unwrap();
            assert_eq!(free + held, 4);
            inside.set(inside.get() - permits);
            guard.release().await.unwrap();
        }
    };
    in_time("all", join_all((0..12).map(work))).await;
    assert_eq!(server.cli(["GET", "s"]), "4");
}

#[tokio::test]
async fn expirable_permits_are_renewed_and_return_when_their_holder_dies() {
    let (server, proxy, grid) = proxied(|config| config.lock_lease(secs(3))).await;
    let (exports, others) = (grid.expirable_semaphore("s"), rival(&server).await.expirable_semaphore("s"));
    exports.try_set_permits(2).await.unwrap();
    exports.acquire(2).await.unwrap().release().await.unwrap();
    proxy.once("EVALSHA", Action::LoseReply);
    let guard = exports.acquire(2).await.unwrap();
    assert_eq!(others.acquire(1).timeout(secs(4)).await.unwrap_err().kind(), ErrorKind::LockBusy);
    assert_eq!((others.available_permits().await.unwrap(), others.held_permits().await.unwrap()), (0, 2));

    proxy.stall_all();
    let _next = in_time("the permits", others.acquire(2)).await.unwrap();
    assert!(!guard.is_held());
    proxy.heal();
    assert_eq!(guard.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    eventually_async("its clean-up", async || grid.stats().lock_releases_queued == 0).await;
    others.set_permits(5).await.unwrap();
    assert_eq!(others.available_permits().await.unwrap(), 3);
}

#[tokio::test]
async fn impossible_numbers_of_permits_are_refused() {
    let (server, grid) = direct().await;
    let (plain, leased) = (grid.semaphore("plain"), grid.expirable_semaphore("leased"));
    leased.try_set_permits(2).await.unwrap();
    let errors = [
        plain.acquire(0).await.unwrap_err(),
        plain.release(0).await.unwrap_err(),
        plain.try_set_permits(u32::MAX).await.unwrap_err(),
        leased.try_acquire(0).await.unwrap_err(),
        grid.latch("latch").try_set_count(0).await.unwrap_err(),
        grid.expirable_semaphore("unset").acquire(1).await.unwrap_err(),
        leased.acquire(3).await.unwrap_err(),
    ];
    errors.iter().for_each(|error| assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error:?}"));
    assert_says(&errors[6], "3 permits are wanted, but only 2 exist");
    assert_eq!((server.cli(["KEYS", "*"]), server.cli(["GET", "leased"])), ("leased".into(), "2".into()));
}

#[tokio::test]
async fn a_latch_lets_all_its_waiters_go_at_zero() {
    let (server, grid) = direct().await;
    let (latch, others) = (grid.latch("l"), rival(&server).await);
    latch.wait().await.unwrap();
    assert!(latch.try_set_count(2).await.unwrap() && !latch.try_set_count(5).await.unwrap());
    let waiters = tokio::spawn(try_join_all((0..20).map(|_| others.latch("l").wait().into_future())));
    eventually_async("them to wait", async || others.stats().subscriptions == 1).await;

    assert_eq!((latch.count_down().await.unwrap(), latch.count().await.unwrap()), (1, 1));
    assert_eq!(latch.wait().timeout(secs(1)).await.unwrap_err().kind(), ErrorKind::LockBusy);
    assert!(!waiters.is_finished());
    assert_eq!((latch.count_down().await.unwrap(), latch.count_down().await.unwrap()), (0, 0));
    in_time("the waiters", waiters).await.unwrap().unwrap();
    until_nothing_is_left(&server, &others).await;
}
