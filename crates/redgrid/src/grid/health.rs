use std::ops::Deref;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use redgrid_driver::commands::table;
use redgrid_driver::{Command, DriverStats, NodeInfo};

use crate::{Grid, Result};

/// What [`Grid::health`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Health {
    /// Each master, followed by its replicas.
    pub nodes: Vec<NodeHealth>,
}

/// One node's answer to `PING`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeHealth {
    /// The node.
    pub node: NodeInfo,
    /// How long it took to answer, or why it did not.
    pub latency: Result<Duration>,
}

impl Health {
    /// Whether every master answered.
    pub fn is_up(&self) -> bool {
        self.nodes.iter().all(|health| health.latency.is_ok() || !health.node.is_master())
    }
}

/// Counts at one moment. The driver's own, such as `commands` and `pools`, are reached through it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// Locks that are held now.
    pub locks_held: usize,
    /// Callers that are now acquiring a lock.
    pub lock_waiters: usize,
    /// Releases that are queued or under way in the background.
    pub lock_releases_queued: usize,
    driver: DriverStats,
}

impl Deref for Stats {
    type Target = DriverStats;

    fn deref(&self) -> &DriverStats {
        &self.driver
    }
}

/// What [`Grid::shutdown`] ran out of time for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShutdownReport {
    /// Locks that were still held, or not yet released. They run out at the server.
    pub locks_left: usize,
    /// Commands that had no reply yet.
    pub commands_abandoned: usize,
}

impl ShutdownReport {
    /// Whether everything was finished.
    pub fn is_clean(&self) -> bool {
        self.locks_left == 0 && self.commands_abandoned == 0
    }
}

impl Grid {
    /// Pings every node at once. It takes at most the command timeout.
    pub fn health(&self) -> impl Future<Output = Health> + Send + use<> {
        let client = self.client().shared();
        async move {
            let ping = async |node: NodeInfo| {
                let start = Instant::now();
                let answer = client.send(Command::new(&table::PING).on_node(node.address.clone())).await;
                NodeHealth { node, latency: answer.map(|_| start.elapsed()) }
            };
            Health { nodes: join_all(client.nodes().into_iter().map(ping)).await }
        }
    }

    /// The counts at this moment, with no call to a server.
    pub fn stats(&self) -> Stats {
        let locks = self.locks();
        Stats {
            locks_held: locks.held(),
            lock_waiters: locks.waiting(),
            lock_releases_queued: locks.cleaning(),
            driver: self.client().stats(),
        }
    }
}
