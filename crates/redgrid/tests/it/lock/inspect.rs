//! Listing, showing and breaking locks.

use futures_util::TryStreamExt;
use redgrid::ErrorKind;
use redgrid::sync::{Acquire, LockInfo, LockKind};
use redgrid_testkit::{Cluster, in_time};

use super::*;

const JAVA: &str = "6f1c0d4e-8a52-4c1b-9d3e-0b7a5c2e9f10:-7";

async fn shown(grid: &Grid, name: &str) -> LockInfo {
    grid.inspect_lock(name).await.unwrap().unwrap()
}

async fn listed(grid: &Grid, pattern: &str) -> Vec<String> {
    let line = |lock: LockInfo| format!("{} {}", lock.name.escape_ascii(), lock.kind);
    let mut lines: Vec<_> = grid.list_locks(pattern).map_ok(line).try_collect().await.unwrap();
    lines.sort();
    lines
}

/// Shows a lock that has a holder and a waiter, and breaks it.
async fn hand_over<A: 'static, B: 'static>(grid: &Grid, kind: LockKind, first: Acquire<A>, next: Acquire<B>) {
    let name = kind.to_string();
    let guard = first.await.unwrap();
    let waiter = tokio::spawn(next.into_future());
    eventually_async("the waiter to show", async || {
        let lock = shown(grid, &name).await;
        lock.queue.len() as u64 + lock.listeners.unwrap() == 1
    })
    .await;
    let lock = shown(grid, &name).await;
    let [holder] = &lock.holders[..] else { panic!("{lock:?}") };
    assert_eq!((lock.kind, holder.owner.process().unwrap().1), (kind, std::process::id()));
    assert!((mins(5)..=mins(10)).contains(&holder.time_left.unwrap()), "{lock:?}");
    assert_eq!(listed(grid, &format!("{name}*")).await, [format!("{name} {kind}")]);

    for stranger in [JAVA, "mode", "", "*"] {
        assert!(!grid.break_lock(&name, stranger).await.unwrap());
    }
    assert_eq!(shown(grid, &name).await.holders[0].owner, holder.owner);
    assert!(grid.break_lock(&name, &holder.owner).await.unwrap());
    let heir = in_time("the waiter to get in", waiter).await.unwrap().unwrap();
    assert!(!grid.break_lock(&name, &holder.owner).await.unwrap());
    assert_eq!(guard.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    heir.release().await.unwrap();
}

async fn hand_over_every_kind(config: Config) {
    let config = long_lease(config).java_watchdog_timeout(mins(10));
    let (a, b) = (connect(config.clone()).await, connect(config).await);
    hand_over(&a, LockKind::Plain, a.lock("plain").acquire(), b.lock("plain").acquire()).await;
    hand_over(&a, LockKind::Fair, a.fair_lock("fair").acquire(), b.fair_lock("fair").acquire()).await;
    hand_over(&a, LockKind::Fenced, a.fenced_lock("fenced").acquire(), b.fenced_lock("fenced").acquire())
        .await;
    hand_over(&a, LockKind::String, a.string_lock("string").acquire(), b.string_lock("string").acquire())
        .await;
    hand_over(&a, LockKind::Read, a.rw_lock("read").read(), b.rw_lock("read").write()).await;
    hand_over(&a, LockKind::Write, a.rw_lock("write").write(), b.rw_lock("write").read()).await;
    let [ours, theirs] = [&a, &b].map(|grid| grid.expirable_semaphore("permits"));
    ours.try_set_permits(3).await.unwrap();
    hand_over(&a, LockKind::Permits, ours.acquire(2), theirs.acquire(3)).await;
    assert_eq!(shown(&a, "permits").await.count, Some(3));

    let names: Vec<_> = (10..40).map(|number| format!("many:{number}")).collect();
    let _all = MultiLock::new(names.iter().map(|name| a.lock(name))).acquire().await.unwrap();
    a.counter("stray}").increment().await.unwrap();
    assert_eq!(listed(&b, "*").await, names.iter().map(|name| format!("{name} plain")).collect::<Vec<_>>());
    assert_eq!(listed(&b.with_prefix("many:"), "1[12]").await, ["11 plain", "12 plain"]);
}

#[tokio::test]
async fn every_kind_is_shown_and_broken_for_its_owner_alone() {
    let server = Server::start();
    hand_over_every_kind(config(server.url())).await;
}

#[tokio::test]
async fn the_same_on_every_master_of_a_cluster() {
    let cluster = Cluster::builder().node_timeout(mins(10)).start();
    hand_over_every_kind(
        Config::default().cluster(cluster.addrs().iter().map(|at| at.to_string())).timeout(AMPLE),
    )
    .await;
}

/// Waiters also try on a timer, so only the message shows that they were woken.
#[tokio::test]
async fn breaking_announces_on_the_channel_that_java_listens_to() {
    let (server, grid) = direct().await;
    let writer = format!("{JAVA}:write");
    server.cli(["HSET", "plain", JAVA, "2"]);
    server.cli(["HSET", "fair", JAVA, "1"]);
    server.cli(["RPUSH", "redisson_lock_queue:{fair}", "dead:1", "next:1"]);
    server.cli(["ZADD", "redisson_lock_timeout:{fair}", "9e15", "dead:1", "9e15", "next:1"]);
    server.cli(["HSET", "doc", "mode", "write", &writer, "1", JAVA, "1"]);
    server.cli(["SET", &format!("{{doc}}:{JAVA}:rwlock_timeout:1"), "1"]);
    server.cli(["SET", "slots", "0"]);
    server.cli(["ZADD", "{slots}:timeout", "92233720368547758", "0123456789abcdef"]);
    assert_eq!(listed(&grid, "*").await, ["doc write", "fair fair", "plain plain", "slots permits"]);
    let plain = &shown(&grid, "plain").await.holders[0];
    assert_eq!((plain.count, plain.time_left, plain.owner.process()), (2, None, None));
    let permit = "30313233343536373839616263646566";
    let slots = &shown(&grid, "slots").await.holders[0];
    assert_eq!((slots.owner.as_ref(), slots.time_left), (permit.as_bytes(), None));

    for (name, owner, channel, message) in [
        ("plain", JAVA, "redisson_lock__channel:{plain}", 0),
        ("fair", JAVA, "redisson_lock__channel:{fair}:dead:1", 0),
        ("fair", "dead:1", "redisson_lock__channel:{fair}:next:1", 0),
        ("doc", JAVA, "redisson_rwlock:{doc}", 1),
        ("slots", permit, "redisson_sc:{slots}", 1),
    ] {
        let mut news = grid.topic::<i64>(channel).subscribe().await.unwrap();
        assert!(grid.break_lock(name, owner).await.unwrap());
        let event = in_time(channel, futures_util::StreamExt::next(&mut news)).await;
        assert!(matches!(event, Some(TopicEvent::Message(heard)) if heard.value == message), "{channel}");
    }
    assert!(grid.break_lock("fair", "next:1").await.unwrap());
    assert_eq!(server.cli(["KEYS", "*"]), "slots");
}

#[tokio::test]
async fn breaking_one_reader_leaves_the_others() {
    let (_server, grid) = direct().await;
    let doc = grid.rw_lock("doc");
    let _readers = (doc.read().await.unwrap(), doc.read().await.unwrap());
    let before = shown(&grid, "doc").await.holders;
    assert!(grid.break_lock("doc", &before[0].owner).await.unwrap());
    let after: Vec<_> = shown(&grid, "doc").await.holders.into_iter().map(|holder| holder.owner).collect();
    assert_eq!(after, [before[1].owner.clone()]);
    assert!(doc.try_write().await.unwrap().is_none());
}

#[tokio::test]
async fn data_is_not_listed_and_not_broken() {
    let (server, grid) = direct().await;
    server.cli(["HSET", "user", "name", "ada"]);
    server.cli(["HSET", "sessions", JAVA, "ada"]);
    server.cli(["HSET", "file", "mode", "read", "size", "1"]);
    server.cli(["SET", "greeting", "hello"]);
    server.cli(["RPUSH", "list", JAVA]);
    for (name, owner) in
        [("user", "name"), ("sessions", JAVA), ("file", "size"), ("greeting", "hello"), ("list", JAVA)]
    {
        assert_eq!(grid.inspect_lock(name).await.unwrap_err().kind(), ErrorKind::WrongType, "{name}");
        assert_says(&grid.break_lock(name, owner).await.unwrap_err(), "not a lock");
    }
    assert_eq!(server.cli(["DBSIZE"]), "5");
    assert_eq!(grid.inspect_lock("absent").await.unwrap(), None);
    assert_says(&grid.inspect_lock("").await.unwrap_err(), "name is empty");

    server.cli(["HSET", "votes", "user:1", "1"]);
    server.cli(["SET", "theirs", "secret", "EX", "600"]);
    assert_eq!(listed(&grid, "*").await, [""; 0]);
    assert_eq!(shown(&grid, "theirs").await.holders[0].owner.as_ref(), b"secret");
    assert!(grid.break_lock("theirs", "secret").await.unwrap());
}

#[tokio::test]
async fn a_long_list_of_holders_is_cut_short_and_says_so() {
    let (_server, grid) = direct().await;
    let slots = grid.expirable_semaphore("slots");
    slots.try_set_permits(1500).await.unwrap();
    let _held = slots.acquire(1200).lease(mins(10)).await.unwrap();
    let lock = shown(&grid, "slots").await;
    assert_eq!((lock.is_partial, lock.count, lock.holders[0].count), (true, Some(300), 1000));
    assert!(grid.break_lock("slots", &lock.holders[0].owner).await.unwrap());
    assert_eq!(slots.available_permits().await.unwrap(), 1500);
}
