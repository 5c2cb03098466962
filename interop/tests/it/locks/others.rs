//! Tokens, permits, the latch and the rate limiter.

use redgrid::prelude::*;
use redgrid_interop::Generation;
use redgrid_testkit::{Server, eventually, eventually_async};

use super::{asleep, woken_by_message};
use crate::support::*;

on_both_generations!(
    tokens_rise_whichever_side_starts,
    either_side_forces_the_others_lock,
    both_sides_count_the_same_permits,
    either_side_opens_a_latch_for_the_other,
    both_sides_spend_one_rate,
    a_per_client_rate_counts_rust_as_one_client,
    each_side_gives_back_what_the_other_spent,
);

async fn tokens_rise_whichever_side_starts(generation: Generation) {
    let (_server, Sides { java, grid }) = start(generation).await;
    for (name, java_turn) in [("java-first", 0), ("rust-first", 1)] {
        java.run(format!("#lock = #redisson.getFencedLock('{name}')"));
        let mut tokens = Vec::new();
        for turn in 0..4 {
            if turn % 2 == java_turn {
                tokens.push(java.get("#lock.lockAndGetToken()"));
                java.run("#lock.unlock()");
            } else {
                let guard = grid.fenced_lock(name).acquire().await.unwrap();
                assert_eq!(java.get::<u64>("#lock.getToken()"), guard.token());
                tokens.push(guard.token());
                guard.release().await.unwrap();
            }
        }
        assert!(tokens.is_sorted_by(|a, b| a < b), "{tokens:?}");
    }

    let stale = grid.fenced_lock("rust-first").acquire().await.unwrap();
    java.run("{#lock.forceUnlock(), #lock.lockAndGetToken()}");
    let refused = stale.fence(grid.counter("balance").set(1)).await.unwrap_err();
    assert_eq!(refused.kind(), redgrid::ErrorKind::LockLost);
}

async fn either_side_forces_the_others_lock(generation: Generation) {
    let (server, Sides { java, grid }) = start(generation).await;
    for (lock, getter) in
        [(grid.lock("plain"), "getLock('plain')"), (grid.fair_lock("fair"), "getFairLock('fair')")]
    {
        java.run(format!("#lock = #redisson.{getter}"));
        let guard = lock.acquire().await.unwrap();
        assert_java(&java, "#lock.isLocked() and #lock.forceUnlock() and #lock.tryLock()");
        assert!(guard.release().await.is_err());
        assert_java(&java, "#lock.isHeldByCurrentThread()");

        let waiter = asleep(&server, || java.thread().start("#lock.lock()")).await;
        assert!(lock.force_release().await.unwrap());
        waiter.wait();
    }
}

async fn both_sides_count_the_same_permits(generation: Generation) {
    let (server, Sides { java, grid }) = start(generation).await;
    java.run("#slots = #redisson.getSemaphore('slots')");
    assert_java(&java, "#slots.trySetPermits(3) and #slots.tryAcquire(1)");
    let slots = grid.semaphore("slots");
    assert!(!slots.try_set_permits(9).await.unwrap());
    assert_eq!(slots.drain().await.unwrap(), 2);
    let mut waiters = Vec::new();
    for _ in 0..3 {
        waiters.push(asleep(&server, || java.thread().start("#slots.acquire()")).await);
    }
    slots.release(3).await.unwrap();
    waiters.into_iter().for_each(|waiter| waiter.wait());
    assert_eq!(slots.available_permits().await.unwrap(), 0);

    let exports = grid.expirable_semaphore("exports");
    exports.try_set_permits(5).await.unwrap();
    let two = exports.acquire(2).await.unwrap();
    java.run("#exports = #redisson.getPermitExpirableSemaphore('exports')");
    java.run("#unleased = #exports.acquire()");
    assert_eq!(java.get::<[u32; 2]>("{#exports.getPermits(), #exports.acquiredPermits()}"), [5, 3]);
    assert_eq!(exports.held_permits().await.unwrap(), 3);
    assert!(exports.try_acquire(3).await.unwrap().is_none());
    two.release().await.unwrap();
    java.run("#exports.release(#unleased)");
    assert_eq!(exports.available_permits().await.unwrap(), 5);
}

async fn either_side_opens_a_latch_for_the_other(generation: Generation) {
    let (server, sides) = start(generation).await;
    open_latches(&sides, "ready", &server).await;
}

pub async fn open_latches(Sides { java, grid }: &Sides, name: &str, node: &Server) {
    let latch = grid.latch(name);
    java.run(format!("#latch = #redisson.getCountDownLatch('{name}')"));
    assert!(latch.try_set_count(2).await.unwrap());
    java.run("#latch.countDown()");
    // Java reads the count, subscribes and reads it again.
    let reads = node.calls("GET");
    let mut waiter = java.thread().start("#latch.await()");
    eventually("Java sleeps", || node.calls("GET") >= reads + 2);
    assert!(!waiter.is_done());
    assert_eq!(latch.count_down().await.unwrap(), 0);
    waiter.wait();

    eventually_async("Java wakes Rust", async || {
        assert_java(java, "#latch.trySetCount(1)");
        let wait = latch.wait().into_future();
        let (woken, opened) = woken_by_message(node, wait, || java.run("#latch.countDown()")).await;
        opened.unwrap();
        woken
    })
    .await;
}

async fn both_sides_spend_one_rate(generation: Generation) {
    spend_one_rate(&start(generation).await.1).await;
}

pub async fn spend_one_rate(Sides { java, grid }: &Sides) {
    for name in ["set-by-java", "set-by-rust"] {
        let limiter = grid.rate_limiter(name);
        java.run(format!("#limiter = #redisson.getRateLimiter('{name}')"));
        match name {
            "set-by-java" => java.run("#limiter.trySetRate('OVERALL', 10, T(Duration).ofHours(1))"),
            _ => limiter.set_rate(Rate::per_hour(10)).await.unwrap(),
        }
        assert_eq!(limiter.rate().await.unwrap(), Some(Rate::per_hour(10)));
        assert_java(java, "#limiter.config.rate == 10 and #limiter.config.rateInterval == 3600000");

        assert_java(java, "#limiter.tryAcquire(3)");
        assert!(limiter.try_acquire(4).await.unwrap());
        assert_java(
            java,
            "#limiter.availablePermits() == 3 and !#limiter.tryAcquire(4) and #limiter.tryAcquire(2)",
        );
        assert!(!limiter.try_acquire(2).await.unwrap());
        assert!(limiter.try_acquire(1).await.unwrap());
        assert_java(java, "!#limiter.tryAcquire()");
    }
}

async fn a_per_client_rate_counts_rust_as_one_client(generation: Generation) {
    let (_server, Sides { java, grid }) = start(generation).await;
    java.run("#limiter = #redisson.getRateLimiter('api')");
    assert_java(
        &java,
        "#limiter.trySetRate('PER_CLIENT', 3, T(Duration).ofHours(1)) and #limiter.tryAcquire(2)",
    );
    let limiter = grid.rate_limiter("api");
    assert!(limiter.try_acquire(3).await.unwrap());
    assert!(!limiter.try_acquire(1).await.unwrap());
    assert_java(&java, "#limiter.tryAcquire() and !#limiter.tryAcquire()");
}

/// A later grant stays in the log, so the count comes from reading the other side's entry.
async fn each_side_gives_back_what_the_other_spent(generation: Generation) {
    let (server, Sides { java, grid }) = start(generation).await;
    let log = grid.with_codec(Codec::bytes()).sorted_set::<Vec<u8>>("{api}:permits");
    let age_the_oldest = async |millis: f64| {
        let (grant, _) = log.first().await.unwrap().unwrap();
        log.add_score(&grant, -millis).await.unwrap();
    };
    let limiter = grid.rate_limiter("api");
    limiter.set_rate(Rate::per_hour(1000)).await.unwrap();
    java.run("#limiter = #redisson.getRateLimiter('api')");

    limiter.acquire(300).await.unwrap();
    java.run("#limiter.acquire(400)");
    age_the_oldest(4e6).await;
    assert_eq!(java.get::<i64>("#limiter.availablePermits()"), 600);

    age_the_oldest(1e6).await;
    limiter.acquire(1).await.unwrap();
    age_the_oldest(3e6).await;
    assert_eq!(limiter.available_permits().await.unwrap(), 999);
    assert_eq!(server.cli(["ZCARD", "{api}:permits"]), "1");
}
