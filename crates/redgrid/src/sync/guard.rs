use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::core::Lease;
use crate::{Error, Result};

/// A view of one hold on a lock: whether it still stands. It keeps nothing held.
#[derive(Clone)]
pub struct Hold {
    lease: Arc<Lease>,
    /// A lease may pass from one local holder to the next. This says whose turn it was.
    turn: u64,
}

impl Hold {
    /// Whether the lock can still be relied on. Once false, it stays false.
    pub fn is_held(&self) -> bool {
        self.lease.check(self.turn).is_ok()
    }

    /// How long the lock can be relied on if no further renewal succeeds.
    pub fn valid_for(&self) -> Duration {
        self.lease.check(self.turn).unwrap_or_default()
    }

    /// Completes, with the reason, when the lock is lost or released. When a lease runs out, that is before
    /// the server lets a rival in.
    pub fn lost(&self) -> impl Future<Output = Error> + Send + use<> {
        let Self { lease, turn } = self.clone();
        async move { lease.ended(turn).await }
    }
}

impl fmt::Debug for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hold").field("lock", self.lease.target()).field("held", &self.is_held()).finish()
    }
}

/// A held lock. It has the methods of [`Hold`] too.
///
/// Dropping it queues the release and does not block. Before a process exits, [`release`](Self::release) it or
/// call [`Grid::shutdown`](crate::Grid::shutdown); otherwise others may have to wait for the lease to run out.
#[derive(Debug)]
#[must_use = "the lock is released when its guard is dropped"]
pub struct LockGuard {
    hold: Hold,
    released: bool,
}

impl LockGuard {
    /// The lease must have counted this guard already.
    pub(super) fn new(lease: Arc<Lease>, turn: u64) -> Self {
        Self { hold: Hold { lease, turn }, released: false }
    }

    /// A view of this hold that other tasks can watch.
    pub fn hold(&self) -> Hold {
        self.hold.clone()
    }

    /// Another guard for the same hold. The lock is released when its last guard is.
    pub fn reenter(&self) -> Self {
        self.hold.lease.add_guard();
        Self::new(self.hold.lease.clone(), self.hold.turn)
    }

    /// Releases the lock. It is [`LockLost`](crate::ErrorKind::LockLost) if the hold had ended, and then a
    /// rival's hold is left alone.
    ///
    /// # Cancel safety
    /// If this is dropped or cannot reach the server, the release goes on in the background.
    #[doc(alias = "unlock")]
    pub async fn release(mut self) -> Result<()> {
        self.released = true;
        let (standing, claim) = self.hold.lease.remove_guard(self.hold.turn);
        match claim {
            Some(claim) if standing.is_ok() => claim.release().await,
            _ => standing,
        }
    }
}

impl Deref for LockGuard {
    type Target = Hold;

    fn deref(&self) -> &Hold {
        &self.hold
    }
}

impl Drop for LockGuard {
    fn drop(&mut self) {
        if !self.released {
            drop(self.hold.lease.remove_guard(self.hold.turn));
        }
    }
}
