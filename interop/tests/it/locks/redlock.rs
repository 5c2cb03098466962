//! A lock on a majority of three servers.

use redgrid::prelude::*;
use redgrid::sync::RedLockHandle;
use redgrid_interop::{Generation, Java, Jvm, Target};
use redgrid_testkit::{Proxy, Server, in_time};

use crate::support::*;

on_both_generations!(a_majority_excludes_the_other_side, both_sides_get_turns, each_side_outlives_the_other);

/// Gives Java `#leader`, made of `#parts`.
fn java_side(jvm: &Jvm, servers: &[Server; 3], lease_millis: u32) -> Java {
    let java = jvm.scope();
    let setting = format!("lockWatchdogTimeout: {lease_millis}");
    java.set(
        "files",
        servers.each_ref().map(|server| Target::from(server).setting(&setting).redisson_yaml()),
    );
    java.run("#parts = #files.![#root.redisson(#this).getLock('leader')]");
    java.run("#leader = new RedissonRedLock(#parts[0], #parts[1], #parts[2])");
    java
}

async fn rust_side(urls: [String; 3], lease: std::time::Duration) -> RedLockHandle {
    let configs = urls.map(|url| Config::from_url(&url).unwrap().lock_lease(lease));
    RedLock::connect(configs).await.unwrap().member_timeout(secs(20)).lock("leader")
}

async fn both_sides(generation: Generation) -> ([Server; 3], Java, RedLockHandle) {
    let servers = [(); 3].map(|()| Server::start());
    let java = java_side(Jvm::shared(generation), &servers, 600_000);
    let leader = rust_side(servers.each_ref().map(Server::url), mins(10)).await;
    (servers, java, leader)
}

async fn a_majority_excludes_the_other_side(generation: Generation) {
    let (_servers, java, leader) = both_sides(generation).await;

    // Each side gets in without one member, which a third party has.
    java.thread().run("#parts[2].lock()");
    assert_java(&java, "#leader.tryLock()");
    assert!(leader.try_acquire().await.unwrap().is_none());
    let waiter = tokio::spawn(leader.acquire().into_future());
    java.run("#leader.unlock()");
    let guard = in_time("Rust leads", waiter).await.unwrap().unwrap();
    java.run("#parts[2].forceUnlock()");
    assert_java(&java, "!#leader.tryLock()");
    let waiter = java.start("#leader.lock()");
    guard.release().await.unwrap();
    waiter.wait();
}

/// Each side adds to a count, by a read and a write, until the other has come between its turns three times.
async fn both_sides_get_turns(generation: Generation) {
    let (servers, java, leader) = both_sides(generation).await;
    let count = Grid::connect(servers[0].url()).await.unwrap().counter("count");
    java.run("#count = #root.redisson(#files[0]).getAtomicLong('count')");
    java.run("{#hot = true, #turns = new java.util.concurrent.atomic.AtomicLong()}");
    java.set(
        "turn",
        "{#leader.lock(), #count.set(#count.get() + 1), #turns.incrementAndGet(), #leader.unlock()}",
    );
    let thread = java.thread().start("repeatWhile('#hot', #turn)");

    let (mut turns, mut left, mut changes) = (0, 0, 0);
    let add = async |_| {
        let found = count.get().await?;
        count.set(found + 1).await.map(|()| found)
    };
    in_time("both sides have had turns", async {
        while changes < 3 {
            let found = leader.run(add).await.unwrap();
            (turns, left, changes) = (turns + 1, found + 1, changes + u32::from(found != left));
        }
    })
    .await;
    java.run("#hot = false");
    thread.wait();
    assert_eq!(count.get().await.unwrap(), turns + java.get::<i64>("#turns"));
}

async fn each_side_outlives_the_other(generation: Generation) {
    let (servers, jvm) = ([(); 3].map(|()| Server::start()), Jvm::start(generation));
    let java = java_side(&jvm, &servers, 3000);
    let links = servers.each_ref().map(Proxy::start);
    let _doomed = rust_side(links.each_ref().map(Proxy::url), secs(3)).await.acquire().await.unwrap();
    for link in &links {
        link.refuse();
        link.cut();
    }
    java.run("#leader.lock()");

    jvm.kill();
    let leader = rust_side(servers.each_ref().map(Server::url), mins(10)).await;
    assert!(in_time("Rust leads", leader.acquire()).await.unwrap().is_held());
}
