//! The same on a cluster, where wake-ups go over sharded channels unless the config says otherwise.

use redgrid_interop::{Generation, Jvm, Target};
use redgrid_testkit::{Cluster, full};

use crate::locks::{every_kind, others};
use crate::support::*;
use crate::{handles, topics};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn locks_data_and_topics_are_shared() {
    let cluster = Cluster::start();
    let published = |command| cluster.nodes().iter().map(|node| node.calls(command)).sum::<u64>();
    let has_shards = cluster.nodes()[0].version().at_least(7, 0);
    let generations = if full() { &Generation::ALL[..] } else { &[Generation::Current] };
    for &generation in generations {
        for mode in ["AUTO", "OFF"] {
            let yaml = Target::from(&cluster).setting(LONG_LEASE).redisson_yaml();
            let yaml =
                yaml.replace("nodeAddresses", &format!("shardedSubscriptionMode: '{mode}', nodeAddresses"));
            let sides = Sides::from_file(Jvm::shared(generation), &yaml).await;
            let unused = if mode == "AUTO" && has_shards { "PUBLISH" } else { "SPUBLISH" };
            let before = published(unused);
            every_kind::exclude_and_wake(&sides, mode, |key| cluster.owner(key)).await;
            others::open_latches(&sides, "ready", cluster.owner("ready")).await;
            assert_eq!(published(unused), before, "{unused} in mode {mode}");
        }

        let sides = Sides::on(generation, &cluster).await;
        others::spend_one_rate(&sides).await;
        sides.java.run("#codec = #redisson.config.codec");
        handles::with_redisson(&sides.java, &sides.grid).await;
        topics::with_redisson(&sides.java, &sides.grid, has_shards).await;
        sides.java.run("#redisson.keys.flushall()");

        sides.java.connect_spring(&cluster);
        sides.java.run("#template = new StringRedisTemplate(#spring)");
        handles::with_spring(&sides.java, &sides.grid.with_codec(redgrid::codec::Codec::string())).await;
        sides.java.run("#redisson.keys.flushall()");
    }
}
