//! The same tour under each protocol, codec and topology.

use redgrid::Result;
use redgrid::codec::Codecs;
use redgrid::config::Protocol;
use redgrid::prelude::*;
use redgrid_testkit::{Cluster, Replication, Sentinel, Server, eventually_async, full, in_time};

use super::queues::until_blocked;
use super::{models, queues, streams, tour, values};
use crate::support::{AMPLE, assert_says, config, connect, direct};

fn texts(addresses: Vec<std::net::SocketAddr>) -> Vec<String> {
    addresses.iter().map(ToString::to_string).collect()
}

#[test]
fn under_both_protocols_with_no_runtime() -> Result<()> {
    let server = Server::start();
    for (protocol, prefix) in [(Protocol::Resp2, "2:"), (Protocol::Resp3, "3:")] {
        let grid = Grid::connect(config(server.url()).protocol(protocol)).block()?;
        tour(&grid.with_prefix(prefix), if full() { 20_000 } else { 600 }).block()?;
    }
    let keys = server.cli(["KEYS", "*"]);
    assert!(keys.lines().all(|key| key.starts_with("2:") || key.starts_with("3:")), "{keys}");
    Ok(())
}

#[tokio::test]
async fn with_other_codecs_for_keys_fields_and_values() -> Result<()> {
    let (server, plain) = direct().await;
    let grid = plain
        .with_codec(Codecs::default().key(Codec::jdk()).field(Codec::json()).value(Codec::message_pack()));
    models::all(&grid, 150).await?;
    values::tour(&grid).await?;
    streams::tour(&grid).await?;
    queues::tour(&grid).await?;
    assert_eq!(server.cli(["EXISTS", "stream", "price:20"]), "0");
    assert_says(&grid.keys("*").all::<Vec<_>>().await.unwrap_err(), "the default key codec");
    Ok(())
}

#[tokio::test]
async fn in_a_cluster_and_through_its_failover() -> Result<()> {
    let cluster = Cluster::builder().replicas(1).start();
    let grid = connect(Config::default().cluster(texts(cluster.addrs())).timeout(AMPLE)).await;
    tour(&grid, 100).await?;

    let (a, b) = (grid.set::<u8>("a"), grid.set::<u8>("b"));
    let apart = grid.values::<u8>().set([("a", &1), ("b", &1)]).if_absent();
    let errors = [
        a.union([&b]).await.unwrap_err(),
        a.rename("b").await.unwrap_err(),
        apart.await.unwrap_err(),
        grid.bitset("a").or([&grid.bitset("b")]).await.unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.outcome(), Outcome::NotSent);
        assert_says(&error, "different cluster slots");
    }

    let queue = grid.queue::<u8>("moving");
    let waiting = tokio::spawn(queue.take().into_future());
    until_blocked(cluster.owner("moving"), 1).await;
    cluster.fail_over(cluster.owner("moving")).cli(["RPUSH", "moving", "7"]);
    assert_eq!(in_time("the take", waiting).await.unwrap()?, 7);
    Ok(())
}

#[tokio::test]
async fn under_sentinel_and_through_its_masters_death() -> Result<()> {
    let sentinel = Sentinel::start();
    let grid =
        connect(Config::default().sentinel(sentinel.name(), texts(sentinel.addrs())).timeout(AMPLE)).await;
    tour(&grid, 30).await?;

    let waiting = tokio::spawn(grid.queue::<u8>("moving").take().into_future());
    until_blocked(sentinel.master(), 1).await;
    sentinel.kill_master().cli(["RPUSH", "moving", "7"]);
    assert_eq!(in_time("the take", waiting).await.unwrap()?, 7);
    Ok(())
}

#[tokio::test]
async fn with_a_replica_that_serves_a_views_reads() -> Result<()> {
    let servers = Replication::start(1);
    let (master, replica) = (servers.master(), servers.replicas()[0]);
    let config = Config::default().master_replica(master.addr().to_string(), [replica.addr().to_string()]);
    let grid = connect(config.read_from(ReadFrom::Master).timeout(AMPLE)).await;
    tour(&grid, 30).await?;

    let view = grid.read_from(ReadFrom::Replica);
    let (set, bits, before) = (view.set::<u8>("{r}"), view.bitset("{r}bits"), master.calls("SUNION"));
    grid.pipeline((set.insert(&1), set.union([]).store(&view.set("{r}copy")), bits.set(9, true))).await?;
    eventually_async("the replica's copy", async || bits.len().await.unwrap() == 10).await;
    assert_eq!(set.union([]).await?, [1].into());
    assert_eq!((master.calls("SUNION"), replica.calls("SUNION")), (before, 1));
    Ok(())
}
