use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid_testkit::{eventually_async, full, in_time};

use super::*;

const RATE: Rate = Rate::new(100, millis(100));

/// Each try, with the times between which the server must have run it.
struct Try {
    sent: Instant,
    answered: Instant,
    allowed: bool,
}

/// Checks both ways without relying on the machine's speed: no window is over the rate, and no try is refused
/// unless the window, with some slack for merged entries, may have been full.
async fn saturate(attempt: impl AsyncFn() -> bool) {
    let (tries, end) =
        (RefCell::new(Vec::new()), Instant::now() + RATE.period * if full() { 400 } else { 100 });
    let caller = async |_| {
        while Instant::now() < end {
            let sent = Instant::now();
            let allowed = attempt().await;
            tries.borrow_mut().push(Try { sent, answered: Instant::now(), allowed });
            if !allowed {
                tokio::time::sleep(millis(5)).await;
            }
        }
    };
    join_all((0..16).map(caller)).await;
    let (granted, refused): (Vec<_>, Vec<_>) =
        tries.into_inner().into_iter().partition(|tried| tried.allowed);
    let (mut sent, mut answered): (Vec<_>, Vec<_>) =
        granted.iter().map(|tried| (tried.sent, tried.answered)).unzip();
    sent.sort();
    answered.sort();
    let before = |times: &[Instant], limit: Instant| times.partition_point(|time| *time < limit);
    for &start in &sent {
        let surely_inside = before(&answered, start + RATE.period).saturating_sub(before(&sent, start));
        assert!(surely_inside <= 100, "{surely_inside} in one window");
    }
    for tried in &refused {
        let maybe_inside =
            before(&sent, tried.answered) - before(&answered, tried.sent - RATE.period - millis(5));
        assert!(maybe_inside >= 100, "refused with at most {maybe_inside} in the window");
    }
    assert!(granted.len() > 1000 && !refused.is_empty());
}

#[tokio::test]
async fn a_saturated_rate_limiter_neither_exceeds_its_rate_nor_sinks_below_it() {
    let (server, grid) = direct().await;
    let limiter = grid.rate_limiter("r");
    limiter.set_rate(RATE).await.unwrap();
    saturate(async || limiter.try_acquire(1).await.unwrap()).await;
    assert!(server.cli(["ZCARD", "{r}:permits"]).parse::<u32>().unwrap() <= 100);
}

#[tokio::test]
async fn a_saturated_keyed_limiter_neither_exceeds_its_rate_nor_sinks_below_it() {
    let (server, grid) = direct().await;
    let limiter = grid.keyed_limiter::<u64>("k", RATE);
    saturate(async || limiter.check(&7).await.unwrap().allowed).await;
    eventually_async("its key to expire", async || server.cli(["DBSIZE"]) == "0").await;
}

#[tokio::test]
async fn the_logs_do_not_grow_with_the_calls() {
    let (server, grid) = direct().await;
    let rate = Rate::new(1_000_000, secs(1_000_000));
    let (shared, keyed) = (grid.rate_limiter("r"), grid.keyed_limiter::<u64>("k", rate));
    shared.set_rate(rate).await.unwrap();
    for _ in 0..500 {
        tokio::try_join!(shared.acquire(2).into_future(), keyed.check_many(&7, 2).into_future())
            .map(drop)
            .unwrap();
    }
    assert_eq!(
        (shared.available_permits().await.unwrap(), keyed.remaining(&7).await.unwrap()),
        (999_000, 999_000)
    );
    assert!(server.cli(["ZCARD", "{r}:permits"]).parse::<u32>().unwrap() <= 2);
    assert!(server.cli(["STRLEN", "k:7"]).parse::<u32>().unwrap() <= 30);
}

#[tokio::test]
async fn a_keyed_limiter_tells_what_remains_and_when_to_come_back() {
    let (_server, grid) = direct().await;
    let logins = grid.keyed_limiter::<String>("logins", Rate::per_hour(3));
    let checks = (logins.check_many("ada", 2), logins.check_many("ada", 2), logins.check("bob"));
    let (first, second, other) = grid.pipeline(checks).await.unwrap();
    assert_eq!((first.allowed, first.remaining, first.retry_after), (true, 1, Duration::ZERO));
    assert_eq!((second.allowed, second.remaining, other.remaining), (false, 1, 2));
    assert!((mins(59)..mins(61)).contains(&second.retry_after));
    assert!(logins.reset("ada").await.unwrap());
    assert_eq!(logins.remaining("ada").await.unwrap(), 3);
}

#[tokio::test]
async fn acquiring_waits_for_the_window_and_the_rate_is_kept() {
    let (_server, grid) = direct().await;
    let (limiter, rate, start) = (grid.rate_limiter("r"), Rate::new(5, millis(300)), Instant::now());
    assert!(limiter.try_set_rate(rate).await.unwrap() && !limiter.try_set_rate(RATE).await.unwrap());
    assert_eq!(limiter.rate().await.unwrap(), Some(rate));
    in_time("all", futures_util::future::try_join_all((0..11).map(|_| limiter.acquire(1).into_future())))
        .await
        .unwrap();
    assert!(start.elapsed() >= millis(600));
    assert!(limiter.delete().await.unwrap());
    assert_eq!(limiter.rate().await.unwrap(), None);
}

#[tokio::test]
async fn a_zero_rate_or_too_many_permits_are_refused() {
    let (server, grid) = direct().await;
    let limiter = grid.rate_limiter("r");
    let mut errors =
        vec![limiter.acquire(1).await.unwrap_err(), limiter.available_permits().await.unwrap_err()];
    for rate in [Rate::per_second(0), Rate::new(1, Duration::ZERO), Rate::new(1, Duration::MAX)] {
        errors.push(limiter.set_rate(rate).await.unwrap_err());
        errors.push(grid.keyed_limiter::<u8>("k", rate).check(&1).await.unwrap_err());
    }
    errors.push(grid.keyed_limiter::<u8>("k", RATE).check_many(&1, 101).await.unwrap_err());
    assert_eq!(server.cli(["DBSIZE"]), "0");
    limiter.set_rate(RATE).await.unwrap();
    errors.push(limiter.acquire(101).await.unwrap_err());
    errors.iter().for_each(|error| assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error:?}"));
}
