//! Locks that replicas confirm.

use redgrid::ErrorKind;
use redgrid_testkit::{Action, Replication};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn an_unconfirmed_acquire_is_not_held_and_is_undone() {
    let group = Replication::start_with(1, Server::builder().proxied());
    let (master, replica) = (group.master(), group.replicas()[0]);
    let hasty = connect(&one(master).replica_timeout(millis(200))).await;
    for cut_before_wait in [false, true] {
        replica.freeze();
        // Sent again on a new connection, the script must write again, or WAIT would confirm nothing.
        let cut = cut_before_wait.then(|| master.proxy().once("WAIT", Action::CutJustBefore));
        let error = hasty.lock("order").acquire().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unconfirmed, "{error}");
        assert!(cut.is_none_or(|cut| cut.fired()));
        eventually("the undo is done", || hasty.stats().lock_releases_queued == 0);
        assert_eq!((master.cli(["EXISTS", "order"]), hasty.stats().locks_held), ("0".into(), 0));
        group.settle();

        let guard = connect(&one(master)).await.lock("order").try_acquire().await.unwrap().unwrap();
        assert_eq!(replica.cli(["EXISTS", "order"]), "1");
        guard.release().await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_left_with_the_old_master_hears_of_its_loss_before_a_rival_gets_in() {
    let deployment = Sentinel::builder().servers(Server::builder().proxied()).start();
    // The holder reaches the sentinels by a way of its own, which the partition closes.
    let gateways: Vec<_> = deployment.sentinels().iter().map(redgrid_testkit::Proxy::start).collect();
    let inside: Vec<_> = deployment.sentinels().iter().map(address).collect();
    let outside: Vec<_> = gateways.iter().map(|gateway| Address::tcp("127.0.0.1", gateway.port())).collect();
    let config = patient().sentinel(deployment.name(), texts([gateways[0].addr()])).lock_lease(secs(6));
    let config = config.address_mapper(move |announced| {
        inside.iter().position(|it| it == announced).map_or(announced, |at| &outside[at]).clone()
    });
    let (holder, old) = (connect(&config).await, deployment.master());
    let mut events = holder.events();
    let guard = holder.lock("order").acquire().await.unwrap();

    gateways.iter().for_each(|gateway| gateway.stall_all());
    deployment.isolate_master();
    deployment.wait_for_promotion(old);
    let rival = connect(&by_sentinels(&deployment)).await;
    let _theirs = in_time("the rival gets in", rival.lock("order").acquire()).await.unwrap();

    assert!(!guard.is_held());
    expect_event(&mut events, "the loss is reported", |event| matches!(event, Event::LockLost { .. })).await;
    holder.counter("stale").increment().await.unwrap();
    assert_eq!(old.cli(["GET", "stale"]), "1", "the holder still reaches the old master");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redirected_acquire_is_confirmed_by_the_replicas_of_the_node_that_grants_it() {
    let cluster = Cluster::builder().masters(2).replicas(1).node_timeout(PATIENCE).start();
    let config = by_seed(&cluster).scan_interval(NEVER);
    let (from, slot) = (cluster.owner("order"), cluster.slot("order"));
    let grid = connect(&config).await;
    eventually("every replica is listed", || grid.nodes().list().len() == 4);
    grid.lock("order").acquire().await.unwrap().release().await.unwrap();

    // The client takes the new master for a replica, which has none to wait for.
    let old = cluster.other_master(from);
    let to = cluster.fail_over(old);
    old.wait_for_sync(to);
    let _moving = cluster.begin_move(slot, to);
    let (waits, writes) = (to.calls("wait"), old.calls("hset"));
    let _guard = grid.lock("order").acquire().await.unwrap();
    assert!(to.calls("wait") > waits);
    assert!(old.calls("hset") > writes);
}
