//! The local cached map.

use redgrid::Result;
use redgrid::objects::LocalCachedMap;
use redgrid::prelude::*;
use redgrid_testkit::{Action, Proxy, Server, eventually_async};

use crate::support::{AMPLE, config, connect, direct, proxied};

type Local = LocalCachedMap<u32, u32>;

pub async fn comes_to_read(map: &Local, key: u32, value: Option<u32>) {
    eventually_async("the other's write", async || map.get(&key).await.is_ok_and(|read| read == value)).await;
}

pub async fn tour(grid: &Grid, name: &str) -> Result<()> {
    let (writer, reader): (Local, Local) =
        (grid.local_cached_map(name, 9).log_updates(), grid.local_cached_map(name, 9));
    assert_eq!((reader.get(&1).await?, reader.get(&2).await?, reader.local_len()), (None, None, 2));
    assert_eq!(writer.extend([(&1, &10), (&2, &20)]).await?, 2);
    comes_to_read(&reader, 1, Some(10)).await;
    assert_eq!(reader.get(&2).await?, Some(20));
    assert!(writer.compare_and_set(&1, &10, &11).await? && !writer.insert_if_absent(&1, &12).await?);
    comes_to_read(&reader, 1, Some(11)).await;
    assert!(writer.remove(&1).await? && !writer.contains_key(&1).await?);
    comes_to_read(&reader, 1, None).await;
    assert!(writer.delete().await?);
    comes_to_read(&reader, 2, None).await;
    Ok(())
}

#[tokio::test]
async fn reads_come_from_memory_which_stays_within_its_bound() -> Result<()> {
    let (server, grid) = direct().await;
    let keys: Vec<u32> = (0..500).collect();
    grid.map::<u32, u32>("m").extend(keys.iter().zip(&keys)).await?;
    let map: Local = grid.local_cached_map("m", 50);
    for key in keys.iter().chain(&keys[450..]) {
        assert_eq!(map.get(key).await?, Some(*key));
        assert!(map.local_len() <= 50);
    }
    assert_eq!(server.calls("HGET"), 500);
    Ok(())
}

/// The messages are held back too, so that only the client's own bookkeeping can be right.
#[tokio::test]
async fn a_client_reads_its_own_write_when_an_older_reply_comes_after_it() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let map: Local = grid.local_cached_map("m", 9);
    map.insert(&1, &10).await?;
    map.get(&0).await?;
    proxy.only("SUBSCRIBE").hold_replies();

    // On a thread of its own, the get has a connection of its own.
    let (held, reader) = (proxy.once("HGET", Action::HoldReplies), map.clone());
    let slow = tokio::task::spawn_blocking(move || reader.get(&1).block());
    eventually_async("the get", async || held.fired() && server.calls("HGET") == 2).await;
    map.insert(&1, &11).await?;
    proxy.heal();
    assert_eq!(slow.await.unwrap()?, Some(10));
    assert_eq!(map.get(&1).await?, Some(11));

    proxy.only("SUBSCRIBE").hold_replies();
    for value in 12..20 {
        map.insert(&1, &value).await?;
        assert_eq!(map.get(&1).await?, Some(value));
    }
    Ok(())
}

#[tokio::test]
async fn an_invalidation_that_overtakes_a_reply_cancels_its_fill() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let (map, other): (Local, Local) =
        (grid.local_cached_map("m", 9), connect(config(server.url())).await.local_cached_map("m", 9));
    server.cli(["HSET", "m", "1", "10"]);
    map.get(&2).await?;
    proxy.once("HGET", Action::HoldReplies);
    let slow = tokio::spawn(map.get(&1));
    eventually_async("the get", async || server.calls("HGET") == 2).await;
    other.extend([(&1, &11), (&2, &21)]).await?;
    eventually_async("the invalidation of both keys", async || map.local_len() == 0).await;
    proxy.heal();
    assert_eq!(slow.await.unwrap()?, Some(10));
    assert_eq!((map.get(&1).await?, map.get(&2).await?), (Some(11), Some(21)));
    Ok(())
}

#[tokio::test]
async fn a_client_that_is_cut_off_serves_no_old_value_once_it_knows() -> Result<()> {
    let server = Server::start();
    let proxy = Proxy::start(&server);
    let map: Local = connect(config(proxy.url()).timeout(AMPLE)).await.local_cached_map("m", 9);
    server.cli(["HSET", "m", "1", "10"]);
    assert_eq!(map.get(&1).await?, Some(10));

    // Only the subscription stays down, so reads go on and must not be kept.
    proxy.refuse();
    proxy.only("SUBSCRIBE").cut();
    eventually_async("the news of the break", async || map.local_len() == 0).await;
    for value in [11, 12] {
        server.cli(["HSET", "m", "1", &value.to_string()]);
        assert_eq!((map.get(&1).await?, map.local_len()), (Some(value), 0));
    }
    proxy.heal();
    eventually_async("reads from memory", async || map.get(&1).await.is_ok() && map.local_len() == 1).await;
    Ok(())
}

#[tokio::test]
async fn nothing_is_kept_past_the_maps_expiry_or_the_maximum_age() -> Result<()> {
    let (server, grid) = direct().await;
    let (map, aging): (Local, Local) =
        (grid.local_cached_map("m", 9), grid.local_cached_map("m", 9).max_age(millis(20)));
    server.cli(["HSET", "m", "1", "10"]);
    assert_eq!((map.get(&1).await?, aging.get(&1).await?), (Some(10), Some(10)));
    server.cli(["FLUSHALL"]);
    comes_to_read(&aging, 1, None).await;
    aging.clear_copies().await?;
    comes_to_read(&map, 1, None).await;

    aging.insert(&1, &11).await?;
    comes_to_read(&map, 1, Some(11)).await;
    aging.expire(millis(300)).await?;
    comes_to_read(&map, 1, None).await;

    let new: Local = grid.local_cached_map("new", 9);
    map.insert(&1, &12).await?;
    assert_eq!((map.get(&1).await?, new.get(&1).await?), (Some(12), None));
    map.rename("new").await?;
    assert_eq!(map.get(&1).await?, None);
    comes_to_read(&new, 1, Some(12)).await;
    Ok(())
}
