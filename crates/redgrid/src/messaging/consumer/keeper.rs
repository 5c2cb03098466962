//! Acknowledges and renews a consumer's entries from the background thread.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::runtime;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::member::Member;
use crate::raw::StreamId;
use crate::{Error, Result};

const MAX_PAUSE: Duration = Duration::from_secs(1);

/// The worker's end. Dropping it ends the renewals, so entries cannot be held for a task that is gone.
pub(super) struct Keeper {
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct Shared {
    ledger: Mutex<Ledger>,
    changed: Notify,
}

#[derive(Default)]
struct Ledger {
    /// Being handled, or waiting for their turn.
    held: BTreeSet<StreamId>,
    /// Handled, until the server has confirmed the acknowledgement.
    done: BTreeSet<StreamId>,
    /// For the worker to report: the error handler is the application's code.
    failure: Option<Error>,
    closed: bool,
}

impl Keeper {
    pub fn start(member: Arc<Member>) -> Self {
        let shared = Arc::<Shared>::default();
        Self { task: runtime::background().spawn(keep(member, shared.clone())), shared }
    }

    /// Renews these entries from now on.
    pub fn hold(&self, ids: impl Iterator<Item = StreamId>) {
        self.shared.ledger.lock().held.extend(ids);
    }

    /// False for an entry that another consumer has taken meanwhile.
    pub fn holds(&self, id: StreamId) -> bool {
        self.shared.ledger.lock().held.contains(&id)
    }

    pub fn acknowledge(&self, id: StreamId) {
        let mut ledger = self.shared.ledger.lock();
        ledger.held.remove(&id);
        ledger.done.insert(id);
        drop(ledger);
        self.shared.changed.notify_one();
    }

    pub fn leave_pending(&self, id: StreamId) {
        self.shared.ledger.lock().held.remove(&id);
    }

    /// In order.
    pub fn unacknowledged(&self) -> Vec<StreamId> {
        self.shared.done()
    }

    pub fn unacknowledged_count(&self) -> usize {
        self.shared.ledger.lock().done.len()
    }

    pub fn take_failure(&self) -> Option<Error> {
        self.shared.ledger.lock().failure.take()
    }

    /// Sends the last acknowledgements and hands back what is still held.
    pub async fn finish(&mut self) {
        self.close();
        let _ = (&mut self.task).await;
    }

    fn close(&self) {
        self.shared.ledger.lock().closed = true;
        self.shared.changed.notify_one();
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.close();
    }
}

async fn keep(member: Arc<Member>, shared: Arc<Shared>) {
    let interval = member.options.renewal_interval();
    let mut backoff = Backoff::up_to(MAX_PAUSE.min(interval / 2));
    let mut renewal = Instant::now() + interval;
    while !shared.ledger.lock().closed {
        let mut result = shared.acknowledge(&member).await;
        let now = Instant::now();
        if now >= renewal {
            result = result.and(shared.renew(&member).await.inspect(|()| renewal = now + interval));
        }
        if shared.note(result) {
            backoff.reset();
            let _ = timeout_at(renewal, shared.changed.notified()).await;
        } else {
            pause(backoff.next_pause()).await;
        }
    }
    let leaving = async {
        shared.acknowledge(&member).await?;
        let held = shared.held();
        if !held.is_empty() {
            member.hand_back(&held).await?;
        }
        member.forget_unused_names().await;
        Ok(())
    };
    shared.note(leaving.await);
}

impl Shared {
    fn held(&self) -> Vec<StreamId> {
        self.ledger.lock().held.iter().copied().collect()
    }

    fn done(&self) -> Vec<StreamId> {
        self.ledger.lock().done.iter().copied().collect()
    }

    /// Keeps a failure, and tells whether there was none.
    fn note(&self, result: Result<()>) -> bool {
        result.map_err(|error| self.ledger.lock().failure = Some(error)).is_ok()
    }

    async fn acknowledge(&self, member: &Member) -> Result<()> {
        let done = self.done();
        if !done.is_empty() {
            member.acknowledge(&done).await?;
            self.ledger.lock().done.retain(|id| done.binary_search(id).is_err());
        }
        Ok(())
    }

    async fn renew(&self, member: &Member) -> Result<()> {
        let held = self.held();
        if !held.is_empty() {
            let lost = member.renew(&held).await?;
            let mut ledger = self.ledger.lock();
            for id in lost {
                ledger.held.remove(&id);
            }
        }
        Ok(())
    }
}
