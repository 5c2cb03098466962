//! A Redis Cluster: who owns what, and failovers.

mod builder;
mod slot_move;
mod view;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use builder::ClusterBuilder;
pub use slot_move::SlotMove;
use view::{Member, is_serving, view_from};

use crate::wait::found;
use crate::{Server, eventually, must};

const SLOTS: usize = 16_384;

const NODE_TIMEOUT: Duration = Duration::from_secs(2);

/// A replica gives up on an ordered failover after five seconds.
const ORDER_AGAIN_AFTER: Duration = Duration::from_secs(6);

/// A cluster whose other slots go on working while a master is down (`cluster-require-full-coverage no`).
///
/// A replica that once won an election is restarted by [`settle`](Self::settle), or else before the next failover
/// that is asked for here, since Redis could otherwise count its old votes again and split the cluster.
///
/// ```
/// use redgrid_testkit::Cluster;
///
/// let cluster = Cluster::start();
/// let owner = cluster.owner("greeting");
/// assert_eq!(owner.cli(["SET", "greeting", "hello"]), "OK");
///
/// let other = cluster.other_master(owner);
/// cluster.move_slot(cluster.slot("greeting"), other);
/// assert_eq!(other.cli(["GET", "greeting"]), "hello");
/// ```
#[derive(Debug)]
pub struct Cluster {
    /// Nodes whose indexes are equal modulo `shards` hold the same data.
    nodes: Vec<Server>,
    ids: Vec<String>,
    shards: usize,
    node_timeout: Duration,
    /// The indexes of the nodes that are cut off from the rest.
    isolated: Mutex<Vec<usize>>,
}

impl Cluster {
    /// Starts three masters and waits until they serve, which a new node does after two seconds.
    #[track_caller]
    pub fn start() -> Self {
        Self::builder().start()
    }

    /// Options for a cluster.
    pub fn builder() -> ClusterBuilder {
        ClusterBuilder::default()
    }

    /// Every node, in an order that never changes. Those that began as masters come first.
    pub fn nodes(&self) -> &[Server] {
        &self.nodes
    }

    /// The address of every node.
    pub fn addrs(&self) -> Vec<SocketAddr> {
        self.nodes.iter().map(Server::addr).collect()
    }

    /// The id of `node` in the cluster.
    #[track_caller]
    pub fn id(&self, node: &Server) -> &str {
        &self.ids[self.index(node)]
    }

    /// The nodes that own slots.
    #[track_caller]
    pub fn masters(&self) -> Vec<&Server> {
        self.agreed("the masters", |member| !member.slots.is_empty())
    }

    /// A master that is not `master`.
    #[track_caller]
    pub fn other_master(&self, master: &Server) -> &Server {
        self.masters().into_iter().find(|other| *other != master).expect("the cluster has one master")
    }

    /// The nodes that replicate `master`, up or not.
    #[track_caller]
    pub fn replicas_of(&self, master: &Server) -> Vec<&Server> {
        self.agreed("the replicas", |member| member.follows.as_deref() == Some(self.id(master)))
    }

    /// The slot of `key`, by the server's own reckoning.
    #[doc(alias = "KEYSLOT")]
    #[track_caller]
    pub fn slot(&self, key: &str) -> u16 {
        let reply = self.up().next().expect("a node is up").cli(["CLUSTER", "KEYSLOT", key]);
        reply.parse().unwrap_or_else(|_| panic!("CLUSTER KEYSLOT was refused: {reply}"))
    }

    /// The master that owns `key`.
    #[track_caller]
    pub fn owner(&self, key: &str) -> &Server {
        self.slot_owner(self.slot(key))
    }

    /// The master that owns `slot`.
    #[track_caller]
    pub fn slot_owner(&self, slot: u16) -> &Server {
        let owners = self.agreed("the slot's owner", |member| member.owns(slot));
        owners.first().unwrap_or_else(|| panic!("no node owns slot {slot}"))
    }

    /// A key that `master` owns: `prefix` followed by a number.
    #[track_caller]
    pub fn key_on(&self, master: &Server, prefix: &str) -> String {
        let mut keys = (0..200).map(|number| format!("{prefix}{number}"));
        let key = keys.find(|key| self.owner(key) == master);
        key.unwrap_or_else(|| panic!("found no key that starts with {prefix:?} on {master:?}"))
    }

    /// Has a replica take over from `master`, which becomes its replica with no write lost. Returns the new master.
    #[track_caller]
    pub fn fail_over(&self, master: &Server) -> &Server {
        self.forget_elections(master);
        let heir = self.replicas_of(master).into_iter().find(|replica| replica.is_up());
        let heir = heir.unwrap_or_else(|| panic!("{master:?} has no replica that is up"));
        let mut ordered: Option<Instant> = None;
        found("the cluster has failed over", || {
            if ordered.is_none_or(|at| at.elapsed() > ORDER_AGAIN_AFTER) {
                heir.cli(["CLUSTER", "FAILOVER"]);
                ordered = Some(Instant::now());
            }
            self.successor(master)
        })
    }

    /// Kills `master`, and returns the new one when the cluster has promoted it.
    #[track_caller]
    pub fn kill_master(&self, master: &Server) -> &Server {
        self.forget_elections(master);
        master.kill();
        self.wait_for_promotion(master)
    }

    /// Waits until the nodes that are up all see a replica in the place of `old`, and returns it.
    #[track_caller]
    pub fn wait_for_promotion(&self, old: &Server) -> &Server {
        found("the cluster has promoted a replica", || self.successor(old))
    }

    /// Cuts `master` off from every other node, while clients still reach it. It takes writes for the node timeout,
    /// and then a promotion follows. For one while it still takes writes, set a long timeout and send a replica
    /// `CLUSTER FAILOVER TAKEOVER`. [`settle`](Self::settle) ends the partition.
    ///
    /// # Panics
    /// Unless the nodes are [`proxied`](crate::ServerBuilder::proxied) and without TLS.
    #[track_caller]
    pub fn isolate_master(&self, master: &Server) {
        self.forget_elections(master);
        master.stall_followers();
        // A bus message has its sender's id followed by a bitmap of its slots. Gossip about a node has the id alone.
        let own = view_from(master).into_iter().find(|member| member.id == self.id(master));
        let own = own.unwrap_or_else(|| panic!("{master:?} is not up"));
        let bitmap = (0..64).fold(0u64, |bits, slot| bits | u64::from(own.owns(slot)) << slot);
        let sent_by_master = [own.id.as_bytes(), &bitmap.to_le_bytes()].concat();
        for node in &self.nodes {
            let marker = if node == master { &[] } else { &sent_by_master[..] };
            node.bus_proxy.iter().for_each(|bus| bus.only(marker).stall_all());
        }
        self.isolated.lock().push(self.index(master));
    }

    /// Restarts every node at a new address, as when all of a cluster's containers are replaced. The old addresses
    /// refuse connections. The data is kept if the nodes are [`persistent`](crate::ServerBuilder::persistent).
    ///
    /// # Panics
    /// Unless the nodes are [`proxied`](crate::ServerBuilder::proxied).
    #[track_caller]
    pub fn readdress(&self) {
        for node in &self.nodes {
            node.kill();
            node.proxy().relocate();
        }
        for node in &self.nodes {
            must(node.boot(&[]));
        }
        self.wait_until_ready();
    }

    /// Restarts or thaws what is down, heals the proxies, and waits until the cluster is ready for another failover.
    #[track_caller]
    pub fn settle(&self) {
        self.nodes.iter().for_each(Server::revive);
        self.isolated.lock().clear();
        self.wait_until_ready();
        self.masters().iter().for_each(|master| self.forget_elections(master));
        self.wait_until_ready();
    }

    /// A Redis node that has won an election keeps the votes for two node timeouts. If it stands again in that time,
    /// it wins unasked with an outdated epoch, and the cluster never recovers.
    #[track_caller]
    fn forget_elections(&self, master: &Server) {
        for replica in self.replicas_of(master).into_iter().filter(|replica| replica.is_up()) {
            let this_run = format!("{}:", replica.pid().unwrap_or_default());
            if replica.log().lines().any(|line| line.starts_with(&this_run) && line.contains("election won"))
            {
                replica.restart();
                replica.wait_for_sync(master);
            }
        }
    }

    #[track_caller]
    fn wait_until_ready(&self) {
        // Nodes ping and reconnect at fractions of the timeout, so under a long one news may never get around.
        let set_timeout = |timeout: Duration| {
            for node in self.nodes.iter().filter(|_| self.node_timeout > NODE_TIMEOUT) {
                node.cli(["CONFIG", "SET", "cluster-node-timeout", &timeout.as_millis().to_string()]);
            }
        };
        set_timeout(NODE_TIMEOUT);
        self.wait_until_all_agree();
        set_timeout(self.node_timeout);
    }

    #[track_caller]
    fn wait_until_all_agree(&self) {
        eventually("every node serves", || self.nodes.iter().all(is_serving));
        eventually("the nodes agree that all are healthy", || {
            let view = view_from(&self.nodes[0]);
            view.len() == self.nodes.len()
                && view
                    .iter()
                    .all(|member| member.healthy && member.slots.is_empty() == member.follows.is_some())
                && self.nodes[1..].iter().all(|node| view_from(node) == view)
        });
        for master in self.masters() {
            self.replicas_of(master).iter().for_each(|replica| replica.wait_for_sync(master));
        }
        for node in &self.nodes {
            eventually(&format!("{node:?} lists every node in CLUSTER SLOTS"), || {
                let listing = node.cli(["CLUSTER", "SLOTS"]);
                self.nodes
                    .iter()
                    .all(|other| listing.contains(&format!("\n{}\n{}", other.port(), self.id(other))))
            });
        }
    }

    #[track_caller]
    fn successor(&self, old: &Server) -> Option<&Server> {
        let shard = self.index(old) % self.shards;
        let masters = self.agreement(&|member| !member.slots.is_empty())?;
        let new = masters.iter().find(|master| self.index(master) % self.shards == shard)?;
        (!masters.contains(&old) && self.up().all(is_serving)).then_some(new)
    }

    #[track_caller]
    fn agreed(&self, what: &str, picked: impl Fn(&Member) -> bool) -> Vec<&Server> {
        found(&format!("the nodes agree on {what}"), || self.agreement(&picked))
    }

    /// The nodes that are `picked`, if the nodes that are up all pick the same.
    fn agreement(&self, picked: &dyn Fn(&Member) -> bool) -> Option<Vec<&Server>> {
        let mut opinions = self.up().map(|witness| {
            let view = view_from(witness);
            let is_picked =
                |node: &&Server| view.iter().any(|member| member.id == self.id(node) && picked(member));
            self.nodes.iter().filter(is_picked).collect::<Vec<_>>()
        });
        let first = opinions.next()?;
        opinions.all(|other| other == first).then_some(first)
    }

    /// The nodes whose opinion counts.
    fn up(&self) -> impl Iterator<Item = &Server> {
        self.nodes.iter().filter(|node| node.is_up() && !self.isolated.lock().contains(&self.index(node)))
    }

    #[track_caller]
    fn index(&self, node: &Server) -> usize {
        self.nodes.iter().position(|other| other == node).expect("not a node of this cluster")
    }
}
