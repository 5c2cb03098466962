use redgrid_testkit::{Replication, Server};

use crate::client::Client;

/// How many replicas confirm a write, waiting for `replicas` of them.
pub fn confirmed(master: &Server, key: &str, replicas: usize) -> String {
    let mut client = Client::connect(master.addr());
    assert_eq!(client.call(&format!("SET {key} v")), "+OK");
    client.call(&format!("WAIT {replicas} 0"))
}

#[test]
fn replicas_are_online_from_the_start() {
    let group = Replication::start(2);
    assert_eq!(group.master().cli(["INFO", "replication"]).matches("state=online").count(), 2);
    assert_eq!(confirmed(group.master(), "k", 2), ":2");
}

#[test]
fn an_old_master_takes_writes_until_the_group_settles() {
    let group = Replication::start(2);
    let (old, new) = (group.master(), group.replicas()[1]);
    let mut client = Client::connect(old.addr());
    group.promote(new);
    assert_eq!(client.call("SET lost v"), "+OK");
    group.settle();
    assert!(client.call("SET k v").starts_with("-READONLY"));
    assert_eq!((group.master(), old.cli(["DBSIZE"]).as_str()), (new, "0"));
    assert_eq!(confirmed(new, "k", 2), ":2");
}

#[test]
fn settling_revives_everyone() {
    let group = Replication::start_with(2, Server::builder().proxied());
    group.replicas()[0].kill();
    group.replicas()[1].freeze();
    group.master().proxy().refuse();
    group.settle();
    assert_eq!(confirmed(group.master(), "k", 2), ":2");
}
