//! What happens to connections, topologies and locks.

use std::fmt;

use crate::Error;
use crate::settings::Address;

/// Something that an operator may want to know. Each is also logged through `tracing`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A connection was opened.
    Connected {
        /// To this server.
        server: Address,
    },
    /// A connection broke, or could not be opened.
    Disconnected {
        /// To this server.
        server: Address,
        /// For this reason.
        error: Error,
    },
    /// Another node took over from a master.
    MasterChanged {
        /// The old master.
        from: Address,
        /// The new one.
        to: Address,
    },
    /// Fewer replicas confirm this master's locks than before. With none, a failover can lose a lock.
    FewerReplicas {
        /// The master.
        master: Address,
        /// The replicas that still confirm.
        remaining: usize,
    },
    /// The credentials provider failed; connections keep the credentials that they have.
    CredentialsFailed {
        /// The provider's error.
        error: Error,
    },
    /// A lock's renewal failed, and is tried again while the hold is valid.
    RenewalFailed {
        /// The lock's key.
        lock: String,
        /// The cause.
        error: Error,
    },
    /// A held lock was lost.
    LockLost {
        /// The lock's key.
        lock: String,
    },
    /// Redis cannot serve a cache, so its callers go straight to their loaders.
    CacheBypassed {
        /// The cache's name.
        cache: String,
        /// The cause.
        error: Error,
    },
    /// A server that a cache went round answers again.
    CacheRestored {
        /// The cache's name.
        cache: String,
    },
    /// This stream was read too slowly.
    Lagged {
        /// The number of events that it skipped.
        missed: u64,
    },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connected { server } => write!(f, "connected to {server}"),
            Self::Disconnected { server, error } => {
                write!(f, "not connected to {server}: {}", error.reason().escape_debug())
            }
            Self::MasterChanged { from, to } => write!(f, "the master moved from {from} to {to}"),
            Self::FewerReplicas { master, remaining } => {
                write!(f, "locks on {master} are now confirmed by {remaining} replicas")
            }
            Self::CredentialsFailed { error } => error.fmt(f),
            Self::RenewalFailed { lock, error } => write!(f, "could not renew the lock {lock:?}: {error}"),
            Self::LockLost { lock } => write!(f, "lost the lock {lock:?}"),
            Self::CacheBypassed { cache, error } => write!(f, "loading without the cache {cache:?}: {error}"),
            Self::CacheRestored { cache } => write!(f, "the cache {cache:?} is in use again"),
            Self::Lagged { missed } => write!(f, "missed {missed} events"),
        }
    }
}
