use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;

use crate::Command;
use crate::commands::Version;
use crate::context::Context;
use crate::settings::Address;

/// What a connection is for. A node has at most one of each shared kind for each runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Ordinary commands.
    Shared,
    /// Writes that are followed by `WAIT`, which holds up whatever is behind it.
    Confirmed,
    /// Reads from a replica.
    Replica,
    /// Questions about the topology, whatever the node's role.
    Probe,
    /// Lent to one caller at a time. It never reconnects, since its state would be lost.
    Pooled,
    Subscriber,
}

/// One server, as its connections know it.
pub(crate) struct Endpoint {
    pub context: Arc<Context>,
    pub address: Address,
    pub is_sentinel: bool,
    /// Whether a connection for writes must refuse it when it turns out to be a replica.
    pub must_be_master: AtomicBool,
    /// How many replicas must confirm a confirmed write.
    pub confirmations: AtomicUsize,
    pub version: Mutex<Option<Version>>,
    responsive: AtomicBool,
}

impl Endpoint {
    pub fn new(context: Arc<Context>, address: Address, is_sentinel: bool) -> Arc<Self> {
        Arc::new(Self {
            context,
            address,
            is_sentinel,
            must_be_master: AtomicBool::new(false),
            confirmations: AtomicUsize::new(0),
            version: Mutex::new(None),
            responsive: AtomicBool::new(true),
        })
    }

    pub fn set_version(&self, version: Version) {
        *self.version.lock() = Some(version);
        if !self.is_sentinel {
            let mut oldest = self.context.oldest_version.lock();
            *oldest = Some(oldest.map_or(version, |oldest| oldest.min(version)));
        }
    }

    /// False from when a connection fails or falls silent until one hears from it again.
    #[inline]
    pub fn is_responsive(&self) -> bool {
        self.responsive.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn heard_from(&self) {
        if !self.is_responsive() {
            self.responsive.store(true, Ordering::Relaxed);
        }
    }

    pub fn suspect(&self) {
        if self.responsive.swap(false, Ordering::Relaxed) {
            self.context.doubt_topology();
        }
    }

    /// A command as this server must be sent it.
    #[inline]
    pub fn encode<'a>(&self, command: &'a Command) -> Cow<'a, [u8]> {
        match &self.context.settings.command_mapper {
            Some(mapper) if !self.is_sentinel => Cow::Owned(command.renamed(mapper)),
            _ => Cow::Borrowed(command.bytes()),
        }
    }
}
