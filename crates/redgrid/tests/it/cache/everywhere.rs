use redgrid::prelude::*;
use redgrid_testkit::{Cluster, Sentinel, eventually};

use super::{SlowLoad, Texts, load, text, until_near};
use crate::support::{AMPLE, assert_says, connect};

fn addresses(addrs: Vec<std::net::SocketAddr>) -> Vec<String> {
    addrs.iter().map(ToString::to_string).collect()
}

#[tokio::test]
async fn a_cluster_takes_any_name_and_the_copy_follows_slots_and_failovers() {
    let cluster = Cluster::builder().replicas(1).start();
    let grid = connect(Config::default().timeout(AMPLE).cluster(addresses(cluster.addrs()))).await;
    let keys = ["plain", "{tag}", "{}", "}{", "a\u{2010}b", ""];
    for name in ["c", "{c}", "c{", "c}", "{}", "a\u{2010}b"] {
        let plain: Texts = grid.cache(name);
        for cache in [plain.clone().near(10), plain.redisson_layout()] {
            for key in keys {
                assert_eq!(load(&cache, key, key).await.unwrap(), key);
            }
            assert_eq!(cache.get_many(keys).await.unwrap(), keys.map(|key| Some(key.to_owned())));
            let slow = SlowLoad::start(&cache, "slow").await;
            cache.clear().await.unwrap();
            slow.finish("old").await;
            assert!(cluster.masters().iter().all(|master| master.cli(["DBSIZE"]) == "0"), "{name}");
        }
    }

    for name in ["m", "{m}", "m\u{2010}n", "m{", "m}", "{}"] {
        let loaded = load(&grid.cache(name).redisson_layout().ttl(mins(60)), "k", "v").await;
        match name {
            "m{" | "m}" | "{}" => assert_says(&loaded.unwrap_err(), "braces"),
            _ => assert_eq!(loaded.unwrap(), "v"),
        }
    }

    let cache: Texts = grid.cache("c").near(10);
    cache.put("k", "1").await.unwrap();
    until_near(&cache, "k", "1").await;
    let target = cluster.other_master(cluster.owner("c::k"));
    let moving = cluster.begin_move(cluster.slot("c::k"), target);
    moving.move_key("c::k");
    cache.put("k", "2").await.unwrap();
    assert_eq!(load(&cache, "k", "unused").await.unwrap(), "2");
    moving.finish();
    target.cli(["SET", "c::k", "3"]);
    until_near(&cache, "k", "3").await;

    let heir = cluster.fail_over(target);
    heir.cli(["SET", "c::k", "4"]);
    until_near(&cache, "k", "4").await;
    heir.cli(["SET", "c::k", "5"]);
    until_near(&cache, "k", "5").await;
}

#[tokio::test]
async fn the_copy_follows_a_master_that_sentinels_replace() {
    let deployment = Sentinel::start();
    let config = Config::default().timeout(AMPLE).sentinel(deployment.name(), addresses(deployment.addrs()));
    let cache: Texts = connect(config).await.read_from(ReadFrom::Replica).cache("c").near(10);
    load(&cache, "k", "1").await.unwrap();
    until_near(&cache, "k", "1").await;
    let heir = deployment.kill_master();
    heir.cli(["SET", "c::k", "2"]);
    until_near(&cache, "k", "2").await;
    heir.cli(["DEL", "c::k"]);
    eventually("the new master's word arrives", || cache.stats().near_entries == 0);
    assert_eq!(text(&cache, "k").await, None);
}
