use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use futures_util::future::try_join_all;
use redgrid::Event;
use redgrid::prelude::*;
use redgrid_testkit::{eventually_async, in_time};

use super::{Texts, expect_event, load, text, until_misses};
use crate::support::{direct, proxied};

#[tokio::test]
async fn with_redis_down_loaders_run_a_few_at_a_time_and_writes_fail() {
    let (server, proxy, grid) = proxied(|config| config.timeout(secs(1))).await;
    let cache: Texts = grid.cache("c").near(10).loads_while_down(3);
    let mut events = grid.events();
    proxy.refuse();
    proxy.cut();
    assert_eq!(load(&cache, "first", "v").await.unwrap(), "v");
    expect_event(&mut events, |event| matches!(event, Event::CacheBypassed { cache, .. } if cache == "c"))
        .await;

    let (running, most) = (&AtomicUsize::new(0), &AtomicUsize::new(0));
    let call = |caller: usize| {
        let (key, cache) = ((caller % 20).to_string(), &cache);
        cache.get_or_load(&key.clone(), move || async move {
            most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
            until_misses(&[cache], 101).await;
            let value = load(cache, &format!("inner {key}"), &key).await;
            running.fetch_sub(1, SeqCst);
            value
        })
    };
    let values = in_time("all are served", try_join_all((0..100).map(call))).await.unwrap();
    assert!(values.iter().enumerate().all(|(caller, value)| *value == (caller % 20).to_string()));
    assert_eq!((most.load(SeqCst), cache.stats().loads), (3, 41));

    let (put, evict, get) = tokio::join!(cache.put("k", "v"), cache.evict("k"), cache.get("k"));
    assert!(put.is_err() && evict.is_err() && get.is_err());

    proxy.accept();
    expect_event(&mut events, |event| matches!(event, Event::CacheRestored { .. })).await;
    eventually_async("loads are stored again", async || {
        load(&cache, "k", "v").await.unwrap() == server.cli(["GET", "c::k"])
    })
    .await;
}

#[tokio::test]
async fn a_full_server_still_gives_its_hits() {
    let (server, grid) = direct().await;
    let (cache, mut events): (Texts, _) = (grid.cache("c"), grid.events());
    cache.put("old", "kept").await.unwrap();
    server.cli(["CONFIG", "SET", "maxmemory", "1"]);
    assert_eq!(load(&cache, "new", "loaded").await.unwrap(), "loaded");
    expect_event(&mut events, |event| matches!(event, Event::CacheBypassed { .. })).await;
    assert_eq!(load(&cache, "old", "loaded").await.unwrap(), "kept");
    assert_eq!(text(&cache, "new").await, None);
}
