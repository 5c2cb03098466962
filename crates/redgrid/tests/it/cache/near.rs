use redgrid::config::Protocol;
use redgrid::prelude::*;
use redgrid::{ErrorKind, Event};
use redgrid_testkit::{Server, eventually, eventually_async};

use super::{Texts, expect_event, load, text, until_near};
use crate::support::{assert_says, config, connect, direct, proxied};

fn until_empty(cache: &Texts) {
    eventually("the copy is empty", || cache.stats().near_entries == 0);
}

#[tokio::test]
async fn every_kind_of_write_reaches_the_copy_under_both_protocols() {
    let server = Server::start();
    for protocol in [Protocol::Resp3, Protocol::Resp2] {
        let grid = connect(config(server.url()).protocol(protocol)).await;
        // The second's prefix starts with the first's, which the server refuses if asked as it is.
        let [cache, inner, other]: [Texts; 3] =
            ["c", "c::inner", "other"].map(|name| grid.cache(name).near(10));
        for cache in [&inner, &cache, &other] {
            text(cache, "a").await;
        }
        let writes: [&[&str]; _] = [
            &["MSET", "c::a", "2", "c::b", "2", "c::inner::a", "2"],
            &["DEL", "c::a", "c::b", "c::inner::a"],
            &["FLUSHALL"],
        ];
        for write in writes {
            server.cli(["MSET", "c::a", "1", "c::b", "1", "c::inner::a", "1", "other::a", "1"]);
            for (cache, key) in [(&cache, "a"), (&cache, "b"), (&inner, "a"), (&other, "a")] {
                until_near(cache, key, "1").await;
            }
            server.cli(write);
            until_empty(&cache);
            until_empty(&inner);
            assert_eq!(text(&cache, "b").await.as_deref(), (write[0] == "MSET").then_some("2"));
        }
        until_empty(&other);

        let hash: Texts = grid.cache("hash").redisson_layout().near(10);
        hash.put("a", "1").await.unwrap();
        until_near(&hash, "a", "1").await;
        server.cli(["HSET", "hash", "a", "2"]);
        until_near(&hash, "a", "2").await;
    }
}

#[tokio::test]
async fn a_client_reads_its_own_write_before_the_server_tells_of_it() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    let (cache, plain): (Texts, Texts) = (grid.cache("c").near(10), grid.cache("c"));
    cache.put("k", "old").await.unwrap();
    until_near(&cache, "k", "old").await;
    proxy.only("TRACKING").hold_replies();
    plain.put("k", "new").await.unwrap();
    assert_eq!(text(&cache, "k").await.unwrap(), "new");
    plain.evict("k").await.unwrap();
    assert_eq!(text(&cache, "k").await, None);
}

#[tokio::test]
async fn a_reply_that_a_write_has_overtaken_is_not_kept() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let cache: Texts = grid.cache("c").near(10);
    for is_own in [true, false] {
        server.cli(["MSET", "c::k", "old", "c::marker", "1"]);
        until_near(&cache, "marker", "1").await;
        cache.evict("k").await.unwrap();
        server.cli(["SET", "c::k", "old"]);
        server.cli(["SET", "c::marker", "2"]);
        until_near(&cache, "marker", "2").await;

        let reads = proxy.only("PTTL");
        reads.hold_replies();
        let delayed = tokio::spawn(cache.get("k"));
        eventually_async("the reply is held", async || reads.held_bytes() > 0).await;
        if is_own {
            // It blocks, so it has a connection of its own, which the proxy does not hold.
            cache.put("k", "new").block().unwrap();
        } else {
            server.cli(["MSET", "c::k", "new"]);
            server.cli(["DEL", "c::marker"]);
            until_empty(&cache);
        }
        reads.release_replies();
        assert_eq!(delayed.await.unwrap().unwrap().unwrap(), "old");
        assert_eq!(text(&cache, "k").await.unwrap(), "new");
    }
}

#[tokio::test]
async fn a_cut_or_a_silent_stall_empties_the_copy_and_nothing_is_kept_until_tracking_is_back() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let cache: Texts = grid.cache("c").near(10);
    for is_silent in [false, true] {
        cache.put("k", "old").await.unwrap();
        until_near(&cache, "k", "old").await;
        let mut events = grid.events();
        proxy.refuse();
        if is_silent {
            proxy.only("TRACKING").stall()
        } else {
            proxy.only("TRACKING").cut()
        }
        server.cli(["SET", "c::k", "new"]);
        expect_event(&mut events, |event| matches!(event, Event::Disconnected { .. })).await;
        assert_eq!(text(&cache, "k").await.unwrap(), "new");
        server.cli(["SET", "c::k", "newer"]);
        assert_eq!(text(&cache, "k").await.unwrap(), "newer");
        proxy.accept();
        until_near(&cache, "k", "newer").await;
    }
    grid.shutdown(secs(1)).await;
    assert_eq!(cache.get("k").await.unwrap_err().kind(), ErrorKind::Closed);
}

#[tokio::test]
async fn nothing_is_kept_past_its_ttl() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let cache: Texts = grid.cache("c").near(10).ttl(millis(500));
    // A slow machine may let an entry expire before it is seen in memory.
    eventually_async("the entry is in memory", async || {
        load(&cache, "k", "v").await.unwrap();
        cache.stats().near_hits > 0
    })
    .await;
    proxy.only("TRACKING").hold_replies();
    eventually("the key expires", || server.cli(["EXISTS", "c::k"]) == "0");
    assert_eq!(text(&cache, "k").await, None);
}

#[tokio::test]
async fn the_copy_stays_within_its_bound_and_keeps_what_is_used() {
    let (_server, grid) = direct().await;
    let keys: Vec<_> = (0..1000).map(|key| key.to_string()).collect();
    grid.cache::<String, String>("c").put_many(keys.iter().map(|key| (key, key))).await.unwrap();
    // Handles that are made for one call share one copy.
    let cache = || -> Texts { grid.cache("c").near(100) };
    until_near(&cache(), "0", "0").await;
    let before = cache().stats().near_hits;
    for key in &keys[1..] {
        assert_eq!(
            cache().get_many([key.as_str(), "0"]).await.unwrap(),
            [Some(key.clone()), Some("0".into())]
        );
        assert!(cache().stats().near_entries <= 100);
    }
    let stats = cache().stats();
    assert_eq!((stats.near_entries, stats.near_hits - before), (100, 999));
}

#[tokio::test]
async fn a_server_without_tracking_is_an_error() {
    let server = Server::builder().config("rename-command CLIENT \"\"").start();
    let cache: Texts = connect(config(server.url()).connect_timeout(mins(1))).await.cache("c").near(10);
    let error = load(&cache, "k", "v").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_says(&error, "CLIENT TRACKING");
}

#[tokio::test]
async fn the_tracking_connection_closes_with_its_grid() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    text(&grid.cache("c").near(10), "k").await;
    assert_eq!(proxy.only("TRACKING").open_count(), 1);
    drop(grid);
    eventually_async("all connections close", async || proxy.open_count() == 0).await;
}
