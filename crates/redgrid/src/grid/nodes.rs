use futures_util::future::join_all;
use redgrid_driver::{Command, FromReply, NodeInfo};

use crate::config::Address;
use crate::{Call, Grid, Result};

/// The nodes of a deployment, from [`Grid::nodes`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// for (node, keys) in grid.nodes().call_on_masters::<u64>(cmd("DBSIZE")).await {
///     println!("{node} has {} keys", keys?);
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("ClusterOperations", "opsForCluster", "RedisNodes"))]
pub struct Nodes {
    grid: Grid,
}

impl Grid {
    /// The nodes and their slots, and commands on chosen nodes.
    pub fn nodes(&self) -> Nodes {
        Nodes { grid: self.clone() }
    }
}

impl Nodes {
    /// Each master followed by its healthy replicas, as last seen.
    pub fn list(&self) -> Vec<NodeInfo> {
        self.grid.client().nodes()
    }

    /// The masters, in the order of their slots.
    pub fn masters(&self) -> Vec<Address> {
        self.list().into_iter().filter(NodeInfo::is_master).map(|node| node.address).collect()
    }

    /// The master that serves this key, as Redis stores it.
    pub fn master_of(&self, key: impl AsRef<[u8]>) -> Result<Address> {
        self.grid.client().master_of(key.as_ref())
    }

    /// Runs a command on one node. It follows no redirect.
    pub fn call_on<T: FromReply>(&self, node: &Address, command: Command) -> Call<T> {
        self.grid.raw().call(command.on_node(node.clone()))
    }

    /// Runs a command on these nodes at once, and gives each node's result.
    pub fn call_on_each<T: FromReply + Send>(
        &self,
        nodes: Vec<Address>,
        command: Command,
    ) -> impl Future<Output = Vec<(Address, Result<T>)>> + Send + use<T> {
        let calls = join_all(nodes.iter().map(|node| self.call_on(node, command.clone()).into_future()));
        async move { nodes.into_iter().zip(calls.await).collect() }
    }

    /// Runs a command on every master.
    pub fn call_on_masters<T: FromReply + Send>(
        &self,
        command: Command,
    ) -> impl Future<Output = Vec<(Address, Result<T>)>> + Send + use<T> {
        self.call_on_each(self.masters(), command)
    }

    /// Runs a command on every master and replica.
    pub fn call_on_all<T: FromReply + Send>(
        &self,
        command: Command,
    ) -> impl Future<Output = Vec<(Address, Result<T>)>> + Send + use<T> {
        self.call_on_each(self.list().into_iter().map(|node| node.address).collect(), command)
    }
}
