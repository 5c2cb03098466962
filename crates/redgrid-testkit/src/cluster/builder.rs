//! Forming a cluster.

use std::time::Duration;

use super::{Cluster, NODE_TIMEOUT, SLOTS};
use crate::server::Role;
use crate::{Server, ServerBuilder, eventually};

/// The options of a [`Cluster`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ClusterBuilder {
    masters: usize,
    replicas: usize,
    servers: ServerBuilder,
    node_timeout: Duration,
}

impl Default for ClusterBuilder {
    fn default() -> Self {
        Self { masters: 3, replicas: 0, servers: Server::builder(), node_timeout: NODE_TIMEOUT }
    }
}

impl ClusterBuilder {
    /// How many masters share the slots. The default is three, the fewest that can vote on a failover.
    pub fn masters(mut self, masters: usize) -> Self {
        self.masters = masters;
        self
    }

    /// How many replicas each master has. The default is none.
    pub fn replicas(mut self, replicas: usize) -> Self {
        self.replicas = replicas;
        self
    }

    /// Options for every node, such as a password, TLS or a proxy.
    pub fn servers(mut self, options: ServerBuilder) -> Self {
        self.servers = options;
        self
    }

    /// How long a node may be silent before it counts as failed. The default is two seconds.
    #[doc(alias = "cluster-node-timeout")]
    pub fn node_timeout(mut self, node_timeout: Duration) -> Self {
        self.node_timeout = node_timeout;
        self
    }

    /// Starts the nodes, and waits until every one serves, knows the others and lists the replicas, in sync.
    #[track_caller]
    pub fn start(self) -> Cluster {
        assert!((1..=SLOTS).contains(&self.masters), "a cluster needs from 1 to {SLOTS} masters");
        let timeout = format!("cluster-node-timeout {}", self.node_timeout.as_millis());
        let options = self.servers.role(Role::ClusterNode).config(timeout);
        let nodes: Vec<_> =
            (0..self.masters * (1 + self.replicas)).map(|_| options.clone().start()).collect();
        let ids = nodes.iter().map(|node| node.cli(["CLUSTER", "MYID"])).collect();
        let cluster = Cluster {
            nodes,
            ids,
            shards: self.masters,
            node_timeout: self.node_timeout,
            isolated: Default::default(),
        };
        cluster.assign_slots();
        cluster.introduce();
        cluster.attach_replicas();
        cluster.wait_until_ready();
        cluster
    }
}

impl Cluster {
    fn assign_slots(&self) {
        for (index, master) in self.nodes[..self.shards].iter().enumerate() {
            let share = SLOTS * index / self.shards..SLOTS * (index + 1) / self.shards;
            let slots: Vec<_> = share.map(|slot| slot.to_string()).collect();
            let args: Vec<_> =
                ["CLUSTER", "ADDSLOTS"].into_iter().chain(slots.iter().map(String::as_str)).collect();
            master.order(&args);
        }
    }

    /// Every pair meets, with epochs that do not collide, so that nothing waits for gossip.
    fn introduce(&self) {
        for (index, node) in self.nodes.iter().enumerate() {
            node.order(&["CLUSTER", "SET-CONFIG-EPOCH", &(index + 1).to_string()]);
            for earlier in &self.nodes[..index] {
                let [port, bus] = [earlier.port(), earlier.bus_port()].map(|port| port.to_string());
                node.order(&["CLUSTER", "MEET", "127.0.0.1", &port, &bus]);
            }
        }
    }

    fn attach_replicas(&self) {
        let pairs = || self.nodes[self.shards..].iter().zip(self.nodes[..self.shards].iter().cycle());
        for (replica, master) in pairs() {
            eventually(&format!("{replica:?} has met {master:?}"), || {
                replica.cli(["CLUSTER", "REPLICATE", self.id(master)]) == "OK"
            });
        }
        for (replica, master) in pairs() {
            replica.wait_for_sync(master);
            // CLUSTER SLOTS hides a replica that has replicated nothing, and this is always replicated.
            master.cli(["FLUSHALL"]);
        }
    }
}
