//! The map cache.

use std::collections::BTreeMap;

use redgrid::messaging::Subscription;
use redgrid::objects::{EntryEvent, Eviction};
use redgrid::prelude::*;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{eventually_async, in_time};

use crate::support::{assert_says, direct};

async fn next_change(events: &mut Subscription<EntryEvent<u32, u32>>) -> EntryEvent<u32, u32> {
    loop {
        match in_time("an event", events.next()).await {
            Some(TopicEvent::Message(message)) => return message.value,
            Some(TopicEvent::Gap) => {}
            other => panic!("{other:?}"),
        }
    }
}

pub async fn tour(grid: &Grid, name: &str) -> Result<()> {
    let cache = grid.map_cache::<u32, u32>(name);
    let mut events = cache.events().await?;
    assert!(!cache.insert(&1, &9).if_present().await?);
    assert!(cache.insert(&1, &10).ttl(mins(9)).max_idle(mins(5)).await?);
    assert!(!cache.insert(&1, &9).if_absent().await?);
    assert!(cache.time_to_live_of(&1).await?.is_some_and(|left| left > mins(4) && left <= mins(5)));
    assert!(!cache.insert(&1, &11).await?);
    let reads = (cache.get_many([&1, &2]), cache.time_to_live_of(&1), cache.contains_key(&1), cache.len());
    assert_eq!(grid.pipeline(reads).await?, (vec![Some(11), None], None, true, 1));
    assert_eq!(cache.iter().all::<Vec<_>>().await?, [(1, 11)]);
    assert_eq!((cache.take(&1).await?, cache.remove(&1).await?), (Some(11), false));
    cache.insert(&2, &20).ttl(millis(1)).await?;
    eventually_async("the expiry", async || cache.get(&2).await.unwrap().is_none()).await;
    assert!(!cache.remove(&2).await?);
    for expected in [
        EntryEvent::Created(1, 10),
        EntryEvent::Updated { key: 1, value: 11, old: 10 },
        EntryEvent::Removed(1, 11),
        EntryEvent::Created(2, 20),
        EntryEvent::Expired(2, 20),
    ] {
        assert_eq!(next_change(&mut events).await, expected);
    }
    assert!(cache.delete().await?);
    Ok(())
}

#[tokio::test]
async fn entries_and_their_events() -> Result<()> {
    let (server, grid) = direct().await;
    tour(&grid, "cache").await?;
    assert_eq!(server.cli(["DBSIZE"]), "0");
    Ok(())
}

#[tokio::test]
async fn a_read_moves_the_idle_deadline_and_not_the_ttl() -> Result<()> {
    let (server, grid) = direct().await;
    let cache = grid.map_cache::<u32, u32>("c");
    cache.insert(&1, &1).ttl(mins(9)).max_idle(mins(5)).await?;
    let deadline = |set| server.cli(["ZSCORE", &format!("redisson__{set}__set:{{c}}"), "1"]);
    let (ttl, idle) = (deadline("timeout"), deadline("idle"));
    assert!(cache.contains_key(&1).await? && cache.iter().all::<Vec<_>>().await?.len() == 1);
    assert_eq!(deadline("idle"), idle);
    eventually_async("a later deadline", async || cache.get(&1).await.is_ok() && deadline("idle") > idle)
        .await;
    assert_eq!(deadline("timeout"), ttl);

    server.cli(["ZADD", "redisson__idle__set:{c}", "1", "1"]);
    assert_eq!((cache.get(&1).await?, cache.iter().all::<Vec<_>>().await?), (None, vec![]));
    assert!(cache.insert(&1, &2).if_absent().await?);
    Ok(())
}

#[tokio::test]
async fn expired_entries_are_purged_with_their_deadlines() -> Result<()> {
    let (server, grid) = direct().await;
    let cache = grid.map_cache::<u32, u32>("c");
    let insert = |key| cache.insert(&key, &key).ttl(millis(50)).max_idle(mins(5));
    grid.transaction((0..1000).map(insert).collect::<Vec<_>>()).await?;
    eventually_async("the purge", async || server.cli(["DBSIZE"]) == "0").await;
    Ok(())
}

#[tokio::test]
async fn a_full_cache_evicts_by_its_mode() -> Result<()> {
    let (_server, grid) = direct().await;
    for (name, eviction, kept) in [("lru", Eviction::Lru, [2, 3, 4]), ("lfu", Eviction::Lfu, [1, 2, 4])] {
        let cache = grid.map_cache::<u32, u32>(name);
        assert!(cache.try_set_max_size(3, eviction).await? && !cache.try_set_max_size(9, eviction).await?);
        for key in [1, 1, 1, 2, 3] {
            cache.insert(&key, &key).await?;
        }
        cache.get(&2).await?;
        cache.insert(&4, &4).await?;
        assert!(cache.iter().all::<BTreeMap<_, _>>().await?.into_keys().eq(kept), "{name}");
    }
    Ok(())
}

#[tokio::test]
async fn a_maximum_applies_to_entries_from_before_it() -> Result<()> {
    let (_server, grid) = direct().await;
    let cache = grid.map_cache::<u32, u32>("c");
    grid.pipeline((0..1000).map(|key| cache.insert(&key, &key)).collect::<Vec<_>>()).await?;
    cache.set_max_size(10, Eviction::Lru).await?;
    eventually_async("the evictions", async || cache.len().await.unwrap() == 10).await;

    cache.clear().await?;
    grid.pipeline((0..50).map(|key| cache.insert(&key, &key)).collect::<Vec<_>>()).await?;
    assert_eq!(cache.len().await?, 10);
    Ok(())
}

#[tokio::test]
async fn events_go_on_after_an_empty_restart() -> Result<()> {
    let (server, grid) = direct().await;
    let mut events = grid.map_cache::<u32, u32>("c").events().await?;
    server.restart_empty();
    assert!(matches!(in_time("the gap", events.next()).await, Some(TopicEvent::Gap)));
    eventually_async("all four channels", async || server.cli(["PUBSUB", "CHANNELS"]).lines().count() == 4)
        .await;
    grid.map_cache::<u32, u32>("c").insert(&1, &1).ttl(millis(1)).await?;
    assert_eq!(next_change(&mut events).await, EntryEvent::Created(1, 1));
    assert_eq!(next_change(&mut events).await, EntryEvent::Expired(1, 1));
    Ok(())
}

#[tokio::test]
async fn a_plain_map_is_neither_misread_nor_overwritten() -> Result<()> {
    let (server, grid) = direct().await;
    let cache = grid.map_cache::<u32, String>("c");
    for stored in ["short", "a value that is long enough to have a head"] {
        server.cli(["HSET", "c", "1", stored]);
        for error in [cache.get(&1).await.unwrap_err(), cache.insert(&1, "new").await.unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::WrongType);
            assert_says(&error, "not a map cache");
        }
        assert_eq!(server.cli(["HGET", "c", "1"]), stored);
    }
    Ok(())
}
