use std::collections::HashSet;

use redgrid::cache::SimpleKey;
use redgrid::prelude::*;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::Server;
use serde::{Deserialize, Serialize};

use super::{Texts, load, text};
use crate::support::{AMPLE, assert_says, config, connect, direct};

fn millis_left(server: &Server, key: &str) -> i64 {
    server.cli(["PTTL", key]).parse().unwrap()
}

#[tokio::test]
async fn entries_are_put_read_evicted_and_counted_in_every_layout() {
    let (server, grid) = direct().await;
    let plain = grid.cache::<u64, String>("c");
    let limited = grid.cache("limited").redisson_layout().ttl(mins(60));
    for cache in [plain.clone(), plain.clone().redisson_layout(), limited] {
        let entries: Vec<_> = (0..1200).map(|key| (key, format!("v{key}"))).collect();
        cache.put_many(entries.iter().map(|(key, value)| (key, value))).await.unwrap();
        cache.put(&1, "one").await.unwrap();
        cache.evict(&2).await.unwrap();
        cache.evict_many(&[3, 4, 5000]).await.unwrap();
        let found = cache.get_many(&[1199, 1, 2, 4, 1]).await.unwrap();
        assert_eq!(
            found,
            [Some("v1199"), Some("one"), None, None, Some("one")].map(|it| it.map(String::from))
        );
        assert_eq!(cache.get_many(&[]).await.unwrap(), []);
        assert_eq!((cache.stats().hits, cache.stats().misses), (3, 2));
        cache.clear().await.unwrap();
        assert_eq!(server.cli(["DBSIZE"]), "0");
    }
    assert_eq!(grid.cache::<u64, String>("c").stats(), plain.stats());
}

#[test]
fn it_works_from_a_plain_thread() {
    let server = Server::start();
    let grid = Grid::connect(config(server.url())).block().unwrap();
    let cache: Texts = grid.cache("c").near(10);
    assert_eq!(load(&cache, "k", "loaded").block().unwrap(), "loaded");
    super::until_near(&cache, "k", "loaded").block();
    // No thread drives a runtime now.
    server.cli(["SET", "c::k", "changed"]);
    redgrid_testkit::eventually("the copy is dropped", || cache.stats().near_entries == 0);
    assert_eq!(cache.get("k").block().unwrap().unwrap(), "changed");
    cache.clear().block().unwrap();
    assert_eq!(cache.get("k").block().unwrap(), None);
}

#[tokio::test]
async fn keys_are_springs_text_and_never_collide() {
    #[derive(Serialize, Deserialize)]
    enum Status {
        Unpaid,
    }
    let (server, grid) = direct().await;
    grid.cache::<Status, u8>("c").put(&Status::Unpaid, &1).await.unwrap();
    grid.cache::<SimpleKey, u8>("c").put(&SimpleKey::new(&[]), &1).await.unwrap();
    grid.cache::<(String, u8), u8>("c").put(&("a,b".into(), 2), &1).await.unwrap();
    let optional = grid.cache::<Option<String>, u8>("c");
    optional.put_many([(&None, &1), (&Some("null".into()), &1)]).await.unwrap();
    grid.with_prefix("app:").cache::<i64, u8>("c").put(&-7, &1).await.unwrap();
    let expected =
        ["c::Unpaid", "c::SimpleKey []", r#"c::["a,b",2]"#, "c::null", r#"c::"null""#, "app:c::-7"];
    assert_eq!(server.cli(["KEYS", "*"]).lines().collect::<HashSet<_>>(), expected.into());
}

#[tokio::test]
async fn entries_expire_by_ttl_jitter_and_idle_time() {
    let (server, grid) = direct().await;
    let cache = grid.cache::<u64, u64>("c").ttl(mins(60)).jitter(mins(600)).not_found_ttl(mins(5));
    let mut hours = HashSet::new();
    for key in 0..20 {
        cache.put(&key, &1).await.unwrap();
        hours.insert((millis_left(&server, &format!("c::{key}")) + 60_000) / 3_600_000);
    }
    assert!(hours.len() > 2 && hours.iter().all(|hours| (1..=11).contains(hours)), "{hours:?}");

    let cache = cache.jitter(secs(0));
    cache.get_or_load(&100, || async { redgrid::Ok(1) }).await.unwrap();
    cache.get_or_load(&101, || async { redgrid::Ok(None) }).await.unwrap();
    assert!((3_000_000..=3_600_000).contains(&millis_left(&server, "c::100")));
    assert!((1..=300_000).contains(&millis_left(&server, "c::101")));

    let idle: Texts = grid.cache("idle").idle(mins(60));
    for cache in [idle.clone(), idle.near(10)] {
        cache.put("k", "v").await.unwrap();
        assert!(millis_left(&server, "idle::k") > 3_000_000);
        server.cli(["EXPIRE", "idle::k", "600"]);
        assert_eq!(text(&cache, "k").await.unwrap(), "v");
        assert!(millis_left(&server, "idle::k") > 3_000_000);
    }
}

#[tokio::test]
async fn redissons_layout_has_all_three_limits() {
    let (server, grid) = direct().await;
    let cache: Texts = grid.cache("c").redisson_layout().ttl(mins(60)).idle(mins(10)).max_size(2);
    for key in ["a", "b", "c"] {
        load(&cache, key, key).await.unwrap();
    }
    cache.put("d", "d").await.unwrap();
    assert_eq!(
        cache.get_many(["a", "b", "c", "d"]).await.unwrap(),
        [None, None, Some("c".into()), Some("d".into())]
    );
    for key in ["c", "d"] {
        let score = |set: &str| {
            server.cli(["ZSCORE", &format!("redisson__{set}__set:{{c}}"), key]).parse::<f64>().unwrap()
        };
        assert!((2_900_000.0..=3_000_000.0).contains(&(score("timeout") - score("idle"))));
    }
}

#[tokio::test]
async fn not_found_is_cached_unless_that_is_off() {
    let (server, grid) = direct().await;
    let nothing = || async { Result::<Option<String>>::Ok(None) };
    for (cache, loads) in [(grid.cache("on"), 1), (grid.cache("off").cache_not_found(false), 2)] {
        let cache: Texts = cache;
        for _ in 0..2 {
            assert_eq!(cache.get_or_load("k", nothing).await.unwrap(), None);
        }
        assert_eq!((cache.stats().loads, text(&cache, "k").await), (loads, None));
    }
    assert_eq!((server.cli(["KEYS", "*"]), server.cli(["STRLEN", "on::k"])), ("on::k".into(), "64".into()));
    assert_says(&load(&grid.cache("on"), "k", "v").await.unwrap_err(), "returns an Option");
}

#[tokio::test]
async fn clear_put_get_always_hits_and_spares_other_keys() {
    let server =
        Server::builder().restricted_user("app", "secret", "~* &* +@all -keys -flushdb -flushall").start();
    let url = format!("redis://app:secret@127.0.0.1:{}", server.port());
    let cache = connect(config(url)).await.cache::<u64, u64>("[a-z]*?\\").near(10);
    let others = ["ab\\::1", "ab::1", "[a-z]*?\\:1"];
    others.iter().for_each(|key| drop(server.cli(["SET", key, "kept"])));
    for round in 0..1000 {
        cache.clear().await.unwrap();
        assert_eq!(cache.get(&1).await.unwrap(), None);
        cache.put(&1, &round).await.unwrap();
        assert_eq!(cache.get(&1).await.unwrap(), Some(round));
    }
    assert_eq!(server.cli(["EXISTS"].into_iter().chain(others)), "3");
}

#[tokio::test]
async fn springs_properties_configure_every_cache() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let read = |cache: &str| {
        let text = format!("spring:\n  data.redis.url: {}\n  cache.redis: {{{cache}}}\n", server.url());
        std::fs::write(folder.path().join("application.yml"), text).unwrap();
        Config::loader().file(folder.path()).env([("A", "b")]).load().map(|config| config.timeout(AMPLE))
    };
    let config =
        read("timeToLive: 1h, key-prefix: 'shop:', cache-null-values: false, enable-statistics: true");
    let config = config.unwrap();
    assert_eq!(config.warnings(), [""; 0]);
    assert_eq!(config.explain().unwrap().get("cache.time-to-live").unwrap().value, "3600s");
    let cache: Texts = connect(config).await.cache("c");
    cache.put("a", "v").await.unwrap();
    cache.clone().ttl(None).put("b", "v").await.unwrap();
    cache.get_or_load("c", || async { redgrid::Ok(None) }).await.unwrap();
    assert!(millis_left(&server, "shop:c::a") > 3_000_000);
    assert_eq!(["shop:c::b", "shop:c::c"].map(|key| millis_left(&server, key)), [-1, -2]);

    let bare: Texts = connect(read("use-key-prefix: false, time-to-live: 0").unwrap()).await.cache("c");
    bare.put("bare", "v").await.unwrap();
    assert_says(&bare.clear().await.unwrap_err(), "use-key-prefix");
    assert_eq!((millis_left(&server, "bare"), server.cli(["DBSIZE"])), (-1, "3".into()));

    assert_says(&read("time-to-live: soon").unwrap_err(), "time-to-live");
    assert!(read("time-to-life: 1h").unwrap().warnings()[0].contains("the nearest is time-to-live"));
}

#[tokio::test]
async fn an_entry_in_another_format_is_named_and_left_alone() {
    let (_server, grid) = direct().await;
    let (java, rust): (Texts, Texts) = (grid.cache("c").codec(Codec::jdk()), grid.cache("c"));
    java.put("k", "from Java").await.unwrap();
    for cache in [rust.clone(), rust.near(10)] {
        let error = load(&cache, "k", "from Rust").await.unwrap_err();
        assert_says(&error, "c::k");
        assert_says(&error, "JDK serialization");
    }
    assert_eq!((java.stats().loads, text(&java, "k").await.unwrap()), (0, "from Java".into()));
}

#[tokio::test]
async fn bad_options_are_refused() {
    let (server, grid) = direct().await;
    let cache = || -> Texts { grid.cache("c") };
    let cases = [
        (grid.cache(""), "name is empty"),
        (cache().near(0), "capacity"),
        (cache().ttl(secs(0)), "time to live"),
        (cache().ttl(std::time::Duration::MAX), "time to live"),
        (cache().jitter(secs(1)), "jitter"),
        (cache().ttl(secs(1)).idle(secs(1)), "not both"),
        (cache().max_size(5), "Redisson's layout"),
        (cache().redisson_layout().ttl(secs(1)).near(5), "near takes no limits"),
        (cache().loads_while_down(0), "loads_while_down"),
        (cache().load_lease(secs(0)), "lease"),
    ];
    for (cache, words) in cases {
        let error = load(&cache, "k", "v").await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
        assert_says(&error, words);
    }
    assert_eq!(server.cli(["DBSIZE"]), "0");
}
