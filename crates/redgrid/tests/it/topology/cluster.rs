//! A cluster's nodes, and their failures.

use redgrid::ErrorKind;
use redgrid_testkit::{Action, eventually_async};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_master_stalls_only_its_own_slots() {
    let cluster = Cluster::builder().replicas(1).start();
    let config = Config::default().cluster(texts([cluster.nodes()[0].addr()]));
    let (grid, client) = (connect(&config).await, driver(&config).await);
    let (victim, bystander) = (&cluster.nodes()[0], &cluster.nodes()[1]);
    let (key, other) = (cluster.key_on(victim, "k"), cluster.key_on(bystander, "k"));
    let mut kinds = vec![(ChannelKind::Plain, "PUBLISH"), (ChannelKind::Pattern, "PUBLISH")];
    kinds.extend(victim.version().at_least(7, 0).then_some((ChannelKind::Sharded, "SPUBLISH")));
    let mut ears = Vec::new();
    for (kind, _) in &kinds {
        ears.push(Ear::on(&client, *kind, &format!("{{{key}}}{kind:?}")).await.unwrap());
    }
    let (mut events, heir) = (grid.events(), cluster.replicas_of(victim)[0]);

    // With its replica frozen too, the slots stay unserved for as long as the test likes.
    heir.freeze();
    victim.kill();
    expect_event(&mut events, "the loss is reported", |event| matches!(event, Event::Disconnected { .. }))
        .await;
    let increment = |key: &str| grid.raw().call::<i64>(cmd("INCR").arg(key).timeout(PATIENCE));
    let waiting = tokio::spawn(increment(&key).into_future());
    for count in 1..=200 {
        assert_eq!(increment(&other).await.unwrap(), count);
    }
    assert!(!waiting.is_finished());
    heir.thaw();

    assert_eq!(cluster.wait_for_promotion(victim), heir);
    assert_eq!(waiting.await.unwrap().unwrap(), 1);
    expect_new_master(&mut events, victim, heir).await;
    let alone = |event: &Event| matches!(event, Event::FewerReplicas { remaining: 0, .. });
    expect_event(&mut events, "locks are said to be unconfirmed", alone).await;
    assert!(grid.lock(format!("{{{key}}}lock")).try_acquire().await.unwrap().is_some());
    for ((kind, publish), ear) in kinds.iter().zip(&mut ears) {
        assert_eq!(ear.next().await, Ear::GAP);
        heir.cli([publish, &*format!("{{{key}}}{kind:?}"), "back"]);
        assert_eq!(ear.next().await, "back");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn cut_links_late_answers_and_new_addresses() {
    let options = Server::builder().proxied().persistent();
    let cluster = Cluster::builder().servers(options).node_timeout(secs(15)).start();
    let seed = redgrid_testkit::Proxy::start(&cluster.nodes()[0]);
    let grid = connect(&patient().cluster(texts([seed.addr()])).scan_interval(NEVER)).await;
    let keys: Vec<_> = cluster.nodes().iter().map(|node| cluster.key_on(node, "k")).collect();
    let read_all = async || {
        for key in &keys {
            assert_eq!(grid.counter(key).get().await.unwrap(), 7);
        }
    };
    grid.pipeline(keys.iter().map(|key| grid.counter(key).set(7)).collect::<Vec<_>>()).await.unwrap();

    seed.cut();
    cluster.nodes().iter().for_each(|node| node.proxy().cut());
    read_all().await;

    let owner = cluster.owner("late");
    for action in [Action::HoldReplies, Action::LoseReply] {
        owner.proxy().once("INCRBY", action);
        let patience = if action == Action::HoldReplies { secs(2) } else { PATIENCE };
        let error = grid.raw().execute(cmd("INCRBY").arg("late").arg(5).timeout(patience)).await.unwrap_err();
        assert_eq!(error.outcome(), Outcome::Unknown);
        owner.proxy().release_replies();
        assert_eq!(grid.counter("late").get().await.unwrap(), 5);
        owner.cli(["DEL", "late"]);
    }
    assert_eq!(owner.calls("incrby"), 2);

    cluster.readdress();
    seed.retarget(cluster.nodes()[0].addr());
    read_all().await;
    let moved: Vec<_> = cluster.nodes().iter().map(address).collect();
    eventually("the new addresses are known", || grid.nodes().masters() == moved);
}

#[tokio::test(flavor = "multi_thread")]
async fn node_operations_split_commands_and_refusals() {
    let cluster = Cluster::builder().replicas(1).node_timeout(PATIENCE).start();
    let grid = connect(&by_seed(&cluster)).await;
    let (raw, nodes, masters) = (grid.raw(), grid.nodes(), cluster.masters());

    eventually("every replica is listed", || nodes.list().len() == 6);
    assert_eq!(nodes.masters(), masters.iter().map(|master| address(master)).collect::<Vec<_>>());
    let slots =
        nodes.list().into_iter().filter(|node| node.is_master()).flat_map(|node| node.slots).flatten();
    assert!(slots.eq(0..16384));
    for key in ["a", "{a}b", "{}a", "a{b}{c}", "{{a}}", "é"] {
        assert_eq!(redgrid::raw::slot(key.as_bytes()), cluster.slot(key));
        assert_eq!(nodes.master_of(key).unwrap(), address(cluster.owner(key)));
    }
    let ids = nodes.call_on_all::<String>(cmd("CLUSTER").arg("MYID")).await;
    for node in cluster.nodes() {
        assert!(
            ids.iter().any(|(at, id)| *at == address(node) && id.as_deref().unwrap() == cluster.id(node))
        );
    }
    let elsewhere = address(cluster.other_master(cluster.owner("a")));
    assert_eq!(nodes.call_on::<()>(&elsewhere, cmd("GET").arg("a")).await.unwrap_err().code(), Some("MOVED"));

    let keys: Vec<_> = (0..50).map(|number| format!("k{number}")).collect();
    let writes: Vec<_> = keys.iter().map(|key| grid.value::<String>(key).set(key)).collect();
    grid.pipeline(writes).await.unwrap();
    let found: Vec<Option<String>> = raw.call(cmd("MGET").arg("none").arg(&keys).arg("k0")).await.unwrap();
    let expected = [None].into_iter().chain(keys.iter().chain(&keys[..1]).cloned().map(Some));
    assert_eq!(found, expected.collect::<Vec<_>>());
    let sizes = nodes.call_on_masters::<u64>(cmd("DBSIZE")).await;
    assert_eq!(sizes.into_iter().map(|(_, size)| size.unwrap()).sum::<u64>(), 50);
    assert_eq!(raw.call::<u64>(cmd("DBSIZE")).await.unwrap(), 50);
    assert_eq!(raw.call::<Vec<String>>(cmd("KEYS").arg("k*")).await.unwrap().len(), 50);

    // A replica serves its own shard's keys, with no redirect.
    let (retries, on_replicas) = (grid.stats().retries, grid.read_from(ReadFrom::Replica));
    let exists = async || on_replicas.raw().call::<u64>(cmd("EXISTS").arg(&keys)).await.unwrap() == 50;
    eventually_async("the replicas have the keys", exists).await;
    assert!(masters.iter().all(|master| master.calls("exists") == 0));
    assert_eq!(grid.stats().retries, retries);
    assert_eq!(raw.call::<u64>(cmd("DEL").arg(&keys).arg("none")).await.unwrap(), 50);

    let (a, b) = (grid.counter("a"), grid.counter("b"));
    let session = grid.session();
    session.counter("a").get().await.unwrap();
    let refusals = [
        grid.transaction((a.increment(), b.increment())).await.unwrap_err(),
        grid.pipeline((a.increment(), raw.execute(cmd("RENAME").arg("a").arg("b")))).await.unwrap_err(),
        raw.execute(cmd("MSET").arg(["a", "1", "b", "2"])).await.unwrap_err(),
        raw.execute(cmd("EVAL").arg(["return 1", "2", "a", "b"])).await.unwrap_err(),
        raw.execute(cmd("SCAN").arg(0)).await.unwrap_err(),
        session.counter("b").increment().await.unwrap_err(),
        session.nodes().call_on::<()>(&elsewhere, cmd("FLUSHDB")).await.unwrap_err(),
    ];
    for error in refusals {
        assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::NotSent), "{error}");
    }
    assert_eq!(raw.call::<u64>(cmd("DBSIZE")).await.unwrap(), 0);

    let as_one_server = connect(&one(cluster.owner("b"))).await;
    assert_says(&as_one_server.counter("a").get().await.unwrap_err(), "it is a cluster node");
    let plain = Server::start();
    let as_a_cluster = Grid::connect(patient().cluster(texts([plain.addr()]))).await;
    assert_says(&as_a_cluster.unwrap_err(), "not a cluster node");
}
