use std::time::Duration;

use redgrid_testkit::{Sentinel, Server, full};

use crate::client::Client;
use crate::replication::confirmed;

#[test]
fn every_sentinel_knows_every_member_from_the_start() {
    let deployment = Sentinel::builder().replicas(2).start();
    for sentinel in deployment.sentinels() {
        let expected = format!("status=ok,address={},slaves=2,sentinels=3", deployment.servers()[0].addr());
        assert!(sentinel.info("master0").unwrap().ends_with(&expected));
    }
    assert_eq!(confirmed(deployment.master(), "k", 2), ":2");
}

#[test]
fn an_ordered_failover_leaves_the_old_master_alive_until_it_settles() {
    let deployment = Sentinel::builder().down_after(Duration::from_secs(3600)).start();
    let (old, replica) = (deployment.master(), deployment.replicas()[0]);
    assert_eq!(deployment.fail_over(), replica);
    assert!(old.is_up());
    deployment.settle();
    assert!(old.cli(["SET", "k", "v"]).starts_with("READONLY"));
    assert_eq!(deployment.fail_over(), old);
}

#[test]
fn killed_masters_are_replaced_with_passwords_on_both_sides() {
    let deployment =
        Sentinel::builder().servers(Server::builder().password("data")).sentinel_password("watch").start();
    assert_eq!(Client::dial(deployment.addrs()[0]).call("AUTH watch"), "+OK");
    deployment.master().cli(["SET", "k", "v"]);
    for _ in 0..if full() { 5 } else { 2 } {
        deployment.settle();
        let replica = deployment.replicas()[0];
        assert_eq!(deployment.kill_master(), replica);
        assert_eq!(replica.cli(["GET", "k"]), "v");
    }
}

#[test]
fn an_isolated_master_still_serves_clients_after_the_promotion() {
    let deployment = Sentinel::builder().servers(Server::builder().proxied()).start();
    let old = deployment.master();
    let mut client = Client::connect(old.addr());
    deployment.isolate_master();
    let new = deployment.wait_for_promotion(old);
    assert_eq!([client.call("SET k v"), client.call("WAIT 1 50")], ["+OK", ":0"]);
    assert_eq!(new.cli(["DBSIZE"]), "0");
    deployment.settle();
    assert_eq!(confirmed(deployment.master(), "other", 1), ":1");
}

#[cfg(feature = "tls")]
#[test]
fn it_fails_over_under_mutual_tls() {
    let deployment = Sentinel::builder().servers(Server::builder().mutual_tls()).start();
    assert!(deployment.sentinels()[0].url().starts_with("rediss://"));
    assert_eq!(deployment.kill_master().cli(["SET", "k", "v"]), "OK");
}
