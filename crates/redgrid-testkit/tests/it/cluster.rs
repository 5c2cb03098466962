use std::net::TcpStream;
use std::time::Duration;

use redgrid_testkit::{Cluster, Server, full};

use crate::client::Client;
use crate::replication::confirmed;

#[test]
fn a_slot_half_way_gives_ask_and_tryagain() {
    let cluster = Cluster::builder().servers(Server::builder().password("p\"w 'x'")).start();
    let (slot, from) = (cluster.slot("{t}"), cluster.owner("{t}"));
    let to = cluster.other_master(from);
    from.cli(["MSET", "{t}a", "1", "{t}b", "2"]);
    from.cli(["EVAL", r"for i = 1, 600 do redis.call('SET', '{t}\0\255\n) ' .. i, i) end", "1", "{t}"]);

    let moving = cluster.begin_move(slot, to);
    moving.move_key("{t}a");
    assert_eq!(from.cli(["GET", "{t}a"]), format!("ASK {slot} {}", to.addr()));
    // Redis 6.2 leaves the TRYAGAIN to the new owner; `-c` follows the ASK there.
    let split = from.cli(["-c", "MGET", "{t}a", "{t}b"]);
    assert!(split.contains("TRYAGAIN"), "{split}");

    moving.finish();
    assert_eq!(from.cli(["GET", "{t}b"]), format!("MOVED {slot} {}", to.addr()));
    assert_eq!([from.cli(["DBSIZE"]), to.cli(["DBSIZE"])], ["0", "602"]);
}

#[test]
fn it_fails_over_by_order_and_by_kill() {
    let cluster = Cluster::builder().replicas(1).start();
    assert_eq!(cluster.masters().len(), 3);
    for master in cluster.masters() {
        assert_eq!(confirmed(master, &cluster.key_on(master, "k"), 1), ":1");
    }
    let first = cluster.owner("k0");
    for _ in 0..if full() { 3 } else { 1 } {
        let replica = cluster.replicas_of(first)[0];
        assert_eq!(cluster.fail_over(first), replica);
        assert_eq!(replica.cli(["GET", "k0"]), "v");
        cluster.settle();
        assert_eq!(cluster.kill_master(replica), first);
        assert_eq!(first.cli(["GET", "k0"]), "v");
        cluster.settle();
        assert_eq!(confirmed(first, "k0", 1), ":1");
    }
}

#[test]
fn the_same_node_can_be_elected_again_at_once() {
    let cluster = Cluster::builder().replicas(1).start();
    let mut master = cluster.owner("k");
    for round in 1..=4 {
        master = cluster.fail_over(master);
        assert_eq!(master.cli(["INCR", "k"]), round.to_string());
    }
    cluster.settle();
    assert_eq!(cluster.kill_master(master).cli(["GET", "k"]), "4");
}

#[test]
fn redirects_name_the_proxies_and_follow_new_addresses() {
    let cluster = Cluster::builder().replicas(1).servers(Server::builder().proxied().persistent()).start();
    cluster.owner("k").cli(["SET", "k", "v"]);
    cluster.settle();
    let before = cluster.addrs();
    cluster.readdress();
    assert!(before.iter().all(|addr| TcpStream::connect(addr).is_err()));
    let owner = cluster.owner("k");
    let redirect = Client::connect(cluster.other_master(owner).addr()).call("GET k");
    assert_eq!(redirect, format!("-MOVED {} {}", cluster.slot("k"), owner.proxy().addr()));
    assert_eq!(owner.cli(["GET", "k"]), "v");
}

#[test]
fn an_isolated_master_is_replaced() {
    let cluster = Cluster::builder().replicas(1).servers(Server::builder().proxied()).start();
    let old = &cluster.nodes()[0];
    let key = cluster.key_on(old, "k");
    let mut client = Client::connect(old.addr());
    cluster.isolate_master(old);
    let new = cluster.wait_for_promotion(old);
    assert!(client.call("PING") == "+PONG" && old.info("role").unwrap() == "master");
    cluster.settle();
    assert_eq!(confirmed(new, &key, 1), ":1");
}

#[test]
fn an_isolated_master_does_not_hear_of_a_takeover() {
    let builder = Cluster::builder().replicas(1).servers(Server::builder().proxied());
    let cluster = builder.node_timeout(Duration::from_secs(3600)).start();
    let old = &cluster.nodes()[1];
    let (key, heir) = (cluster.key_on(old, "k"), cluster.replicas_of(old)[0]);
    let mut client = Client::connect(old.addr());
    cluster.isolate_master(old);
    heir.cli(["CLUSTER", "FAILOVER", "TAKEOVER"]);
    assert_eq!(cluster.wait_for_promotion(old), heir);
    assert_eq!([client.call(&format!("SET {key} v")), client.call("WAIT 1 50")], ["+OK", ":0"]);
    assert_eq!(heir.cli(["DBSIZE"]), "0");
    cluster.settle();
    assert_eq!(cluster.replicas_of(heir), [old]);
    assert!(old.cli(["CONFIG", "GET", "cluster-node-timeout"]).ends_with("\n3600000"));
}

#[cfg(feature = "tls")]
#[test]
fn slots_move_and_masters_change_under_tls() {
    let cluster = Cluster::builder().replicas(1).servers(Server::builder().tls()).start();
    let from = cluster.owner("k");
    let to = cluster.other_master(from);
    from.cli(["SET", "k", "v"]);
    cluster.move_slot(cluster.slot("k"), to);
    assert_eq!(cluster.fail_over(to).cli(["GET", "k"]), "v");
}
