//! Every object under each topology, codec and kind of name, and as a whole.

use redgrid::codec::Codecs;
use redgrid::config::Protocol;
use redgrid::objects::Eviction;
use redgrid::prelude::*;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{Cluster, Replication, Sentinel, Server, eventually_async};

use super::{bloom, local_map, map_cache, multimaps, ordered, queues};
use crate::support::{AMPLE, assert_says, config, connect, direct};

/// Each object in turn under one name, with a result for each.
async fn tours(grid: &Grid, name: &str) -> [Result<()>; 9] {
    [
        Box::pin(bloom::tour(grid, name)).await,
        Box::pin(multimaps::tour(grid, name)).await,
        Box::pin(ordered::tour(grid, name)).await,
        Box::pin(queues::delayed_tour(grid, name)).await,
        Box::pin(queues::bounded_tour(grid, name)).await,
        Box::pin(queues::ring_tour(grid, name)).await,
        Box::pin(queues::id_tour(grid, name)).await,
        Box::pin(map_cache::tour(grid, name)).await,
        Box::pin(local_map::tour(grid, name)).await,
    ]
}

async fn tour(grid: &Grid, name: &str) -> Result<()> {
    tours(grid, name).await.into_iter().collect()
}

#[test]
fn under_both_protocols_and_other_codecs_with_no_runtime() -> Result<()> {
    let server = Server::start();
    let codecs = Codecs::default().key(Codec::jdk()).field(Codec::json()).value(Codec::message_pack());
    for (protocol, codecs) in [(Protocol::Resp2, Codecs::default()), (Protocol::Resp3, codecs)] {
        let grid = Grid::connect(config(server.url()).protocol(protocol)).block()?;
        tour(&grid.with_codec(codecs).with_prefix("app:"), "stray}{").block()?;
        assert_eq!(server.cli(["KEYS", "*"]), "");
    }
    Ok(())
}

#[tokio::test]
async fn in_a_cluster_each_name_works_or_is_refused_with_the_reason() -> Result<()> {
    let cluster = Cluster::start();
    let grid =
        connect(Config::default().cluster(cluster.addrs().iter().map(ToString::to_string)).timeout(AMPLE))
            .await;
    for name in ["plain", "a{tag}b", "order\u{2010}7", "}{tag}"] {
        tour(&grid, name).await?;
    }
    for name in ["a{b", "a}b", "a{}b", "{}{b}"] {
        for error in tours(&grid, name).await.map(Result::unwrap_err) {
            assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::NotSent));
            assert_says(&error, "would put its keys in different cluster slots");
        }
    }

    let multimap = grid.set_multimap::<u8, u8>("{t}a");
    multimap.insert(&1, &1).await?;
    assert_says(&multimap.rename("elsewhere").await.unwrap_err(), "different cluster slots");
    multimap.rename("{t}b").await?;
    assert_eq!(grid.set_multimap::<u8, u8>("{t}b").get(&1).await?, [1]);
    Ok(())
}

#[tokio::test]
async fn under_sentinel_and_through_its_failover() -> Result<()> {
    let sentinel = Sentinel::start();
    let sentinels = sentinel.addrs().into_iter().map(|addr| addr.to_string());
    let grid = connect(Config::default().sentinel(sentinel.name(), sentinels).timeout(AMPLE)).await;
    tour(&grid, "name").await?;

    let map = grid.local_cached_map::<u32, u32>("m", 9);
    assert_eq!(map.get(&1).await?, None);
    let id = grid.id_generator("ids").next_id().await?;
    sentinel.kill_master().cli(["HSET", "m", "1", "7"]);
    local_map::comes_to_read(&map, 1, Some(7)).await;
    assert_eq!((id, grid.id_generator("ids").next_id().await?), (1, 5001));
    Ok(())
}

#[tokio::test]
async fn with_a_replica_that_serves_a_views_reads() -> Result<()> {
    let servers = Replication::start(1);
    let (master, replica) = (servers.master(), servers.replicas()[0]);
    let config = Config::default().master_replica(master.addr().to_string(), [replica.addr().to_string()]);
    let grid = connect(config.read_from(ReadFrom::Master).timeout(AMPLE)).await;
    tour(&grid, "name").await?;

    let view = grid.read_from(ReadFrom::Replica);
    let (filter, cache) = (view.bloom_filter::<u8>("f"), view.map_cache::<u8, u8>("c"));
    grid.pipeline((filter.try_init(9, 0.1), filter.insert(&1), cache.insert(&1, &1).ttl(mins(9)))).await?;
    eventually_async("the replica's copy", async || cache.contains_key(&1).await.unwrap()).await;
    assert!(filter.contains(&1).await? && replica.calls("BITFIELD_RO") == 1);
    assert_eq!(cache.get(&1).await?, Some(1));
    Ok(())
}

#[tokio::test]
async fn expiry_rename_and_delete_cover_every_key() -> Result<()> {
    let (server, grid) = direct().await;
    let keys = || server.cli(["KEYS", "*"]).lines().map(String::from).collect::<Vec<_>>();
    let expiring = || keys().iter().filter(|key| server.cli(["PTTL", key]) != "-1").count();
    // `$grow` makes keys that the object did not have when its expiry was set.
    macro_rules! check {
        ($open:expr, |$it:ident| $start:expr, $grow:expr, $keys:literal) => {
            let $it = $open("old");
            assert!(!$it.exists().await? && !$it.expire(mins(9)).await?);
            assert_says(&$it.rename("new").await.unwrap_err(), "no such key");
            grid.pipeline($start).await?;
            assert!($it.expire(mins(9)).await?);
            grid.pipeline($grow).await?;
            assert_eq!((keys().len(), expiring()), ($keys, $keys), "{:?}", keys());
            assert!($it.time_to_live().await?.is_some_and(|left| left > mins(8)));
            assert!($it.persist().await? && expiring() == 0);
            grid.pipeline(($it.rename("old"), $it.rename("new"))).await?;
            assert_eq!(keys().iter().filter(|key| key.contains("new")).count(), $keys);
            assert!($open("new").delete().await? && keys().is_empty());
        };
    }
    check!(|name| grid.bloom_filter::<u8>(name), |it| it.try_init(9, 0.1), it.insert(&1), 2);
    check!(
        |name| grid.set_multimap::<u8, u8>(name),
        |it| it.insert(&1, &1),
        (it.insert(&2, &1), it.replace(&1, &[2])),
        3
    );
    check!(|name| grid.ring_buffer::<u8>(name), |it| it.try_set_capacity(2), it.push(&1), 2);
    check!(|name| grid.bounded_queue::<u8>(name), |it| it.try_set_capacity(2), it.try_push(&1), 2);
    check!(|name| grid.id_generator(name), |it| it.try_init(1, 1), it.try_init(1, 1), 2);
    check!(
        |name| grid.delayed_queue::<u8>(name),
        |it| it.push(&1, mins(9)),
        (it.push(&2, secs(0)), it.push(&3, secs(0)), it.pop()),
        3
    );
    check!(
        |name| grid.map_cache::<u8, u8>(name),
        |it| it.insert(&1, &1),
        (it.set_max_size(9, Eviction::Lru), it.insert(&2, &2).ttl(mins(9)).max_idle(mins(9))),
        5
    );
    Ok(())
}

#[tokio::test]
async fn background_work_ends_with_its_last_handle_and_at_shutdown() -> Result<()> {
    let server = Server::start();
    let channels = || server.cli(["PUBSUB", "CHANNELS"]).lines().count();
    for shuts_down in [false, true] {
        let grid = connect(config(server.url())).await;
        let (cache, map) = (grid.map_cache::<u8, u8>("c"), grid.local_cached_map::<u8, u8>("m", 9));
        let (queue, twin) = (grid.delayed_queue::<u8>("q"), grid.delayed_queue::<u8>("q"));
        let events = cache.events().await?;
        map.get(&1).await?;
        drop(queue);
        twin.push(&1, millis(1)).await?;
        eventually_async("the work", async || channels() == 6 && server.cli(["LPOP", "q"]) == "1").await;

        // A task that lived on would keep the client, and so its connections.
        let mut handles = Some((cache, map, twin, events, grid.clone()));
        if shuts_down {
            grid.shutdown(AMPLE).await;
        } else {
            handles.take();
        }
        drop(grid);
        eventually_async("the end", async || server.info("connected_clients").as_deref() == Some("1")).await;
    }
    Ok(())
}
