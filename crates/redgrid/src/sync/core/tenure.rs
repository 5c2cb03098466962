use std::sync::Arc;
use std::time::Duration;

use super::claim::Claim;
use super::lease::{Lease, RELEASED};
use super::target::Target;
use crate::{Error, Result};

/// One holder's view of a lease. It keeps nothing held.
#[derive(Clone)]
pub(crate) struct Watch {
    pub(super) lease: Arc<Lease>,
    /// A lease may pass from one local holder to the next. This says whose turn it was.
    pub(super) turn: u64,
}

impl Watch {
    pub fn target(&self) -> &Target {
        self.lease.target()
    }

    /// How much longer the hold can be relied on, or why it cannot.
    pub fn check(&self) -> Result<Duration> {
        self.lease.check(self.turn)
    }

    /// Waits for the hold to end.
    pub async fn ended(self) -> Error {
        self.lease.ended(self.turn).await
    }

    /// Ends the hold for all who watch it, ahead of a step that gives it up at the server.
    pub fn end_early(&self) {
        self.lease.lose(RELEASED);
    }

    /// The owner id at the server.
    pub fn owner(&self) -> Vec<u8> {
        self.lease.id.text()
    }

    /// What the acquire script replied.
    pub fn grant(&self) -> i64 {
        self.lease.grant
    }
}

/// One counted share in a lease. Dropping the last queues the release.
pub(crate) struct Tenure {
    pub watch: Watch,
    ended: bool,
}

impl Tenure {
    /// The lease must have counted it already.
    pub(super) fn new(lease: Arc<Lease>, turn: u64) -> Self {
        Self { watch: Watch { lease, turn }, ended: false }
    }

    pub fn reenter(&self) -> Self {
        self.watch.lease.add_tenure();
        Self::new(self.watch.lease.clone(), self.watch.turn)
    }

    /// Releases on the caller's own connection, if this is the last share.
    pub async fn release(mut self) -> Result<()> {
        match self.end() {
            (Ok(()), Some(claim)) => claim.release().await,
            (standing, _) => standing,
        }
    }

    /// Ends it with nothing sent, because the server no longer has it or is not to give it back.
    pub fn forget(mut self) {
        if let (_, Some(claim)) = self.end() {
            claim.forget();
        }
    }

    fn end(&mut self) -> (Result<()>, Option<Claim>) {
        self.ended = true;
        self.watch.lease.remove_tenure()
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        if !self.ended {
            drop(self.end());
        }
    }
}
