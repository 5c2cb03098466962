//! One side dies while it holds every kind of lock, and while it waits for a fair one.

use redgrid::prelude::*;
use redgrid_interop::{Generation, Jvm, Target};
use redgrid_testkit::{PATIENCE, Proxy, Server, eventually};

use super::fair::queue_length;
use super::kind::{KINDS, Kind, Shared};
use crate::support::*;

on_both_generations!(rust_outlives_java, java_outlives_rust);

const SHORT_LEASE: &str = "lockWatchdogTimeout: 3000";

/// A plain semaphore records no holder, so a dead one's permits are gone for both sides.
fn leased_kinds() -> impl Iterator<Item = Kind> {
    KINDS.into_iter().filter(|kind| *kind != Kind::Semaphore)
}

async fn rust_outlives_java(generation: Generation) {
    let (server, jvm) = (Server::start(), Jvm::start(generation));
    let target = Target::from(&server).setting(SHORT_LEASE).setting("fairLockWaitTimeout: 1000");
    let Sides { java, grid } = Sides::from_file(&jvm, &target.redisson_yaml()).await;
    let mut locks = Vec::new();
    for kind in leased_kinds() {
        let lock = Shared::new(kind, &grid, "job").await.with_java_lease(secs(3));
        assert!(lock.java_tries(&java), "{kind:?}");
        locks.push(lock);
    }
    java.thread().start("#redisson.getFairLock('job:Fair').lock()");
    eventually("Java waits or has had its turn", || {
        queue_length(&server, "job:Fair") == 1
            || !java.get::<bool>("#redisson.getFairLock('job:Fair').heldByCurrentThread")
    });

    jvm.kill();
    for lock in locks {
        let release = lock.acquire(PATIENCE).await;
        release.unwrap_or_else(|| panic!("{:?} stays held", lock.kind)).await.unwrap();
    }
}

async fn java_outlives_rust(generation: Generation) {
    let (server, Sides { java, .. }) = start(generation).await;
    let link = Proxy::start(&server);
    let doomed =
        Grid::connect(config(&Target::from(&link).setting(SHORT_LEASE).redisson_yaml())).await.unwrap();
    let mut holds = Vec::new();
    for kind in leased_kinds() {
        let lock = Shared::new(kind, &doomed, "job").await;
        holds.push((lock.acquire(PATIENCE).await.unwrap(), lock));
    }
    java.run("#line = #redisson.getFairLock('line')");
    java.run("#line.lock()");
    tokio::spawn(doomed.fair_lock("line").acquire().into_future());
    eventually("Rust waits", || queue_length(&server, "line") == 1);

    // To the server, this is what a killed process looks like.
    link.refuse();
    link.cut();
    java.run("#line.unlock()");
    for (_, lock) in &holds {
        java.run(lock.java_acquire());
        java.run(lock.java_release());
    }
    assert_java(&java, "#line.tryLock(50, 'SECONDS')");
}
