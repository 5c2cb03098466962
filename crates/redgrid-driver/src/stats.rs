//! Counts of what the driver has done and what it holds.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::settings::Address;

/// The driver's counts at one moment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DriverStats {
    /// Commands written to a socket, retries included.
    pub commands: u64,
    /// Writes to a socket. `commands / writes` is the average batch.
    pub writes: u64,
    /// Commands that passed their deadline.
    pub timeouts: u64,
    /// Commands sent again or redirected.
    pub retries: u64,
    /// Connections opened so far.
    pub connects: u64,
    /// Connections open now.
    pub connections: u64,
    /// Commands now queued or awaiting a reply on the shared connections.
    pub pending: usize,
    /// Channels and patterns now subscribed to.
    pub subscriptions: usize,
    /// The pools that have been used.
    pub pools: Vec<PoolStats>,
}

/// One pool at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoolStats {
    /// Its node.
    pub server: Address,
    /// Whether it serves blocking commands, rather than sessions.
    pub blocking: bool,
    /// Connections lent out.
    pub active: usize,
    /// Connections ready to lend.
    pub idle: usize,
    /// Callers waiting for one.
    pub waiting: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Counters {
    pub commands: Counter,
    pub writes: Counter,
    pub timeouts: Counter,
    pub retries: Counter,
    pub connects: Counter,
    pub disconnects: Counter,
}

impl Counters {
    pub fn snapshot(&self) -> DriverStats {
        let (disconnects, connects) = (self.disconnects.get(), self.connects.get());
        DriverStats {
            commands: self.commands.get(),
            writes: self.writes.get(),
            timeouts: self.timeouts.get(),
            retries: self.retries.get(),
            connects,
            connections: connects.saturating_sub(disconnects),
            ..DriverStats::default()
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count as u64, Ordering::Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
