//! What holds for every kind.

use std::time::Duration;

use redgrid_interop::Generation;
use redgrid_testkit::{PATIENCE, Server, eventually_async, in_time};

use super::kind::{KINDS, Kind, Shared};
use super::{asleep, woken_by_message};
use crate::support::*;

on_both_generations!(the_sides_exclude_and_wake_each_other, both_sides_get_turns_at_a_hot_lock);

async fn the_sides_exclude_and_wake_each_other(generation: Generation) {
    let (server, sides) = start(generation).await;
    exclude_and_wake(&sides, "order", |_| &server).await;
    // A name with a tag has other side keys and channels.
    exclude_and_wake(&sides, "{order}", |_| &server).await;
}

/// The sides must have a long lease. `node` tells which server has a key.
pub async fn exclude_and_wake<'a>(sides: &Sides, stem: &str, node: impl Fn(&str) -> &'a Server) {
    let Sides { java, grid } = sides;
    for kind in KINDS {
        let lock = Shared::new(kind, grid, stem).await;
        let node = node(&lock.name);

        assert!(lock.java_tries(java), "{kind:?}");
        assert!(lock.acquire(Duration::ZERO).await.is_none(), "{kind:?}");
        java.run(lock.java_release());
        let release = lock.acquire(Duration::ZERO).await.unwrap();
        assert!(!lock.java_tries(java), "{kind:?}");

        let mut waiter = asleep(node, || java.start(lock.java_acquire())).await;
        assert!(!waiter.is_done(), "{kind:?}");
        release.await.unwrap();
        waiter.wait();
        java.run(lock.java_release());

        eventually_async(&format!("Java wakes Rust on {kind:?}"), async || {
            java.run(lock.java_acquire());
            let waiting = lock.clone();
            let waiting = async move { waiting.acquire(PATIENCE).await };
            let (woken, release) = woken_by_message(node, waiting, || java.run(lock.java_release())).await;
            release.expect("Rust gets in").await.unwrap();
            woken
        })
        .await;
    }
}

/// Each side adds to a count, by a read and a write, as fast as it can.
async fn both_sides_get_turns_at_a_hot_lock(generation: Generation) {
    const CHANGES_OF_SIDE: u32 = 10;
    let (_server, Sides { java, grid }) = start(generation).await;
    for kind in KINDS {
        let lock = Shared::new(kind, &grid, "hot").await;
        // Two readers on one side would share the lock, and the count with it.
        let callers = |readers| if kind == readers { 1 } else { 3 };
        let count = grid.counter(format!("count:{kind:?}"));
        java.run(format!("#count = #redisson.getAtomicLong('count:{kind:?}')"));
        java.run("{#hot = true, #turns = new java.util.concurrent.atomic.AtomicLong()}");
        let work = "#count.set(#count.get() + 1), #turns.incrementAndGet()";
        java.set("turn", format!("{{{}, {work}, {}}}", lock.java_acquire(), lock.java_release()));
        let threads: Vec<_> = (0..callers(Kind::JavaReads))
            .map(|_| java.thread().start("repeatWhile('#hot', #turn)"))
            .collect();

        // Rust's turns, the count after the last, and how often Java came between two of them.
        let tally = std::cell::Cell::new((0, 0, 0));
        let caller = async |_| {
            while tally.get().2 < CHANGES_OF_SIDE {
                let release = lock.acquire(PATIENCE).await.expect("Rust starves");
                let found = count.get().await.unwrap();
                count.set(found + 1).await.unwrap();
                let (turns, left, changes) = tally.get();
                tally.set((turns + 1, found + 1, changes + u32::from(found != left)));
                release.await.unwrap();
            }
        };
        let callers = futures_util::future::join_all((0..callers(Kind::RustReads)).map(caller));
        in_time(&format!("both sides have had turns at {kind:?}"), callers).await;
        java.run("#hot = false");
        // Redisson's writers can miss each other's last release, so Rust keeps announcing until they have finished.
        for mut thread in threads {
            eventually_async(&format!("Java has finished with {kind:?}"), async || {
                lock.acquire(PATIENCE).await.expect("Rust starves").await.unwrap();
                thread.is_done()
            })
            .await;
            thread.wait();
        }
        assert_eq!(count.get().await.unwrap(), tally.get().0 + java.get::<i64>("#turns"), "{kind:?}");
    }
}
