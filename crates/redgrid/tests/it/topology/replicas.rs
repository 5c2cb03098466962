//! Masters and replicas with nobody to oversee them, and the read policies.

use redgrid::ErrorKind;
use redgrid_testkit::{Proxy, Replication, eventually_async};

use super::*;

fn fixed(group: &Replication) -> Config {
    let nodes = texts(group.addrs());
    patient().master_replica(&nodes[0], &nodes[1..])
}

#[tokio::test(flavor = "multi_thread")]
async fn each_policy_reads_where_it_says_and_locks_stay_on_the_master() {
    let group = Replication::start(2);
    let grid = connect(&fixed(&group)).await;
    let cases = [
        (ReadFrom::Master, [true, false, false]),
        (ReadFrom::PreferReplica, [false, true, true]),
        (ReadFrom::Replica, [false, true, true]),
        (ReadFrom::Any, [true, true, true]),
    ];
    for (policy, expected) in cases {
        group.servers().iter().for_each(|server| drop(server.cli(["CONFIG", "RESETSTAT"])));
        let view = grid.read_from(policy);
        let reads = || group.servers().iter().map(|server| server.calls("get") > 0).collect::<Vec<_>>();
        for _ in 0..100 {
            view.counter("n").get().await.unwrap();
        }
        assert_eq!(reads(), expected, "{policy:?}");

        let guard = view.lock("lock").acquire().await.unwrap();
        assert!(view.lock("lock").is_locked().await.unwrap());
        guard.release().await.unwrap();
        let (written, read) =
            view.pipeline((view.counter("n").increment(), view.counter("n").get())).await.unwrap();
        assert_eq!(written, read);
        for replica in group.replicas() {
            assert_eq!(
                (replica.calls("exists"), replica.info("errorstat_READONLY")),
                (0, None),
                "{policy:?}"
            );
        }
    }

    group.replicas().iter().for_each(|replica| replica.kill());
    assert_eq!(grid.read_from(ReadFrom::PreferReplica).counter("n").get().await.unwrap(), 4);
    assert_eq!(grid.read_from(ReadFrom::Any).counter("n").get().await.unwrap(), 4);
    let strict =
        grid.read_from(ReadFrom::Replica).raw().execute(cmd("GET").arg("n").timeout(millis(300))).await;
    assert!(matches!(strict.unwrap_err().kind(), ErrorKind::Connection | ErrorKind::Timeout));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replica_that_never_answers_is_passed_over_until_it_does() {
    let group = Replication::start_with(1, Server::builder().proxied());
    let (master, replica) = (group.master(), group.replicas()[0]);
    replica.proxy().never_answer();
    let grid = connect(&fixed(&group).timeout(secs(4)).connect_timeout(secs(4))).await;
    let counter = grid.read_from(ReadFrom::PreferReplica).counter("n");

    let first_read = tokio::spawn(counter.get().into_future());
    eventually("the read waits for the replica", || replica.proxy().accepted() > 0);
    assert_eq!(counter.increment().await.unwrap(), 1);
    first_read.await.unwrap().unwrap();
    let retries = grid.stats().retries;
    for _ in 0..50 {
        assert_eq!(counter.get().await.unwrap(), 1);
    }
    assert_eq!((master.calls("get"), grid.stats().retries), (51, retries));

    replica.proxy().accept();
    eventually_async("reads return", async || counter.get().await.is_ok() && replica.calls("get") > 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn replicated_mode_finds_the_master_and_follows_a_promotion() {
    let group = Replication::start(2);
    let grid = connect(&patient().replicated(texts(group.addrs().into_iter().rev()))).await;
    let (mut events, [first, second, third]) = (grid.events(), [0, 1, 2].map(|at| &group.servers()[at]));
    assert_eq!(grid.nodes().masters(), [address(first)]);
    let popping = blocked_pop(&grid, "queue", first);

    // The old master still calls itself one, and still has a replica.
    group.promote(second);
    expect_new_master(&mut events, first, second).await;
    grid.raw().execute(cmd("RPUSH").arg("queue").arg("job")).await.unwrap();
    assert_eq!(in_time("the pop moves", popping).await.unwrap().unwrap().1, "job");
    assert_eq!(first.calls("rpush"), 0);

    group.settle();
    second.freeze();
    group.promote(third);
    expect_new_master(&mut events, second, third).await;
    grid.counter("n").increment().await.unwrap();
    assert_eq!(third.cli(["GET", "n"]), "1");
}

#[tokio::test(flavor = "multi_thread")]
async fn replicated_mode_does_not_go_back_to_an_old_master_that_restarts_as_one() {
    let group = Replication::start(2);
    let [first, second, third] = [0, 1, 2].map(|at| &group.servers()[at]);
    let config = patient().replicated(texts(group.addrs())).scan_interval(millis(50));
    let grid = connect(&config).await;
    let mut events = grid.events();
    first.kill();
    group.promote(second);
    expect_new_master(&mut events, first, second).await;
    grid.value::<Vec<u8>>("newer").set(&vec![0; 100_000]).await.unwrap();

    // It even gets a replica back, which the new master lacks.
    first.restart();
    third.wait_for_sync(first);
    assert_eq!(connect(&config).await.nodes().masters(), [address(second)]);
    second.kill();
    let asked = grid.stats().commands;
    eventually_async("several more looks", async || grid.stats().commands > asked + 20).await;
    assert_eq!(grid.nodes().masters(), [address(second)]);
}

/// A proxy that is pointed elsewhere stands for a DNS name: only new connections notice.
#[tokio::test(flavor = "multi_thread")]
async fn a_writer_name_is_looked_up_again_when_its_server_is_demoted() {
    let group = Replication::start(1);
    let (old, new) = (group.master(), group.replicas()[0]);
    let (writer, reader) = (Proxy::start(old), Proxy::start(new));
    let names = patient().writer_reader(writer.addr().to_string(), reader.addr().to_string());
    let (writing, reading) = (connect(&names.clone().scan_interval(NEVER)).await, connect(&names).await);
    let as_one_server = connect(&patient().url(writer.url())).await;
    let popping = blocked_pop(&writing, "queue", old);

    group.promote(new);
    group.settle();
    let refused = Grid::connect(names).await.unwrap_err();
    assert_says(&refused, "it is a replica, not the master");
    let writes =
        [&writing, &as_one_server].map(|grid| tokio::spawn(grid.counter("n").increment().into_future()));
    eventually("the old master refuses", || old.info("errorstat_READONLY").is_some());
    writer.retarget(new.addr());
    reader.retarget(old.addr());

    for write in writes {
        write.await.unwrap().unwrap();
    }
    assert_eq!(new.cli(["GET", "n"]), "2");
    new.cli(["RPUSH", "queue", "job"]);
    assert_eq!(in_time("the pop moves", popping).await.unwrap().unwrap().1, "job");
    let moved = async || reading.counter("n").get().await.is_ok() && new.calls("get") > 1;
    eventually_async("a client that only reads moves too", moved).await;
}
