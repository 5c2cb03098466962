//! Subscriptions and consumers across restarts and failovers.

use redgrid::messaging::{KeyEvent, Topic};
use redgrid_testkit::eventually_async;

use super::consumers::{Observed, add, group};
use super::*;

/// A subscription of each kind, each with the topic that feeds it.
struct Kinds(Vec<(Topic<u64>, Subscription<u64>)>);

impl Kinds {
    /// In a cluster they all start on the owner of `{a}`.
    async fn subscribe(config: Config, server: &Server) -> Self {
        let mut kinds = Vec::new();
        for protocol in PROTOCOLS {
            let grid = connect(config.clone().protocol(protocol)).await.with_prefix(format!("{protocol:?}"));
            let (plain, sharded) = (grid.topic("{a}plain"), grid.sharded_topic("{a}sharded"));
            kinds.push((plain.clone(), plain.subscribe().await.unwrap()));
            kinds.push((grid.topic("{a}match"), grid.pattern_topic("{a}m*").subscribe().await.unwrap()));
            if server.version().at_least(7, 0) {
                kinds.push((sharded.clone(), sharded.subscribe().await.unwrap()));
            }
        }
        let mut kinds = Self(kinds);
        kinds.all_hear(0).await;
        kinds
    }

    async fn all_resume(&mut self, number: u64) {
        for (_, subscription) in &mut self.0 {
            gap(subscription).await;
        }
        self.all_hear(number).await;
    }

    async fn all_hear(&mut self, number: u64) {
        for (topic, subscription) in &mut self.0 {
            // The publisher's own connection may not have noticed the failure yet.
            eventually_async("a publish", async || topic.publish(&number).await.is_ok()).await;
            assert_eq!(message_after_gaps(subscription).await.value, number);
        }
    }
}

async fn consuming(config: Config, master: &Server) -> Observed {
    let mut consumer = Observed::free(group(&connect(config).await).consumer()).await;
    add(master, [1]);
    assert_eq!(consumer.started.next().await, (1, 1));
    consumer
}

async fn goes_on(consumer: &mut Observed, promoted: &Server) {
    add(promoted, [2]);
    // The first comes again if its delivery had not reached the replica.
    while consumer.started.next().await.0 != 2 {}
}

#[tokio::test]
async fn all_kinds_resume_after_a_restart() {
    let server = Server::start();
    let mut kinds = Kinds::subscribe(config(server.url()), &server).await;
    server.restart_empty();
    kinds.all_resume(1).await;
}

#[tokio::test]
async fn subscriptions_expirations_and_consumers_resume_after_a_sentinel_failover() {
    let sentinel = Sentinel::start();
    let mut kinds = Kinds::subscribe(of_sentinel(&sentinel), sentinel.master()).await;
    let mut expired = connect(of_sentinel(&sentinel)).await.expirations().subscribe().await.unwrap();
    let mut consumer = consuming(of_sentinel(&sentinel), sentinel.master()).await;
    let promoted = sentinel.kill_master();
    goes_on(&mut consumer, promoted).await;
    kinds.all_resume(1).await;
    gap(&mut expired).await;
    promoted.cli(["SET", "brief", "x", "PX", "1"]);
    assert_eq!(message_after_gaps(&mut expired).await.value.key_text(), "brief");
}

#[tokio::test]
async fn everything_resumes_and_each_key_expires_once_across_a_cluster_failover() {
    let cluster = Cluster::builder().replicas(1).start();
    let doomed = cluster.owner("{a}");
    let mut kinds = Kinds::subscribe(of_cluster(&cluster), doomed).await;
    let mut expired = connect(of_cluster(&cluster)).await.expirations().subscribe().await.unwrap();
    expire_everywhere(&cluster, "before", &mut expired).await;

    // As if it had restarted since.
    cluster.replicas_of(doomed)[0].cli(["CONFIG", "SET", "notify-keyspace-events", ""]);
    let mut consumer = consuming(of_cluster(&cluster), doomed).await;
    let promoted = cluster.kill_master(doomed);
    cluster.settle();
    goes_on(&mut consumer, promoted).await;
    kinds.all_resume(1).await;
    gap(&mut expired).await;
    assert!(promoted.cli(["CONFIG", "GET", "notify-keyspace-events"]).contains('x'));
    expire_everywhere(&cluster, "after", &mut expired).await;
    // A second event for any key would be taken for one of these.
    expire_everywhere(&cluster, "last", &mut expired).await;
}

async fn expire_everywhere(cluster: &Cluster, word: &str, expired: &mut Subscription<KeyEvent>) {
    let (mut set, mut heard) = (Vec::new(), Vec::new());
    for master in cluster.masters() {
        let key = cluster.key_on(master, word);
        assert_eq!(master.cli(["SET", &key, "x", "PX", "1"]), "OK");
        set.push(key);
    }
    for _ in 0..3 {
        heard.push(message_after_gaps(expired).await.value.key_text().into_owned());
    }
    set.sort();
    heard.sort();
    assert_eq!(heard, set);
}
