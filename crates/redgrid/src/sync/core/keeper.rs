//! Renews leases from the background thread, where a blocked application cannot hold it up.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use redgrid_driver::{Command, runtime};
use slab::Slab;
use tokio::sync::Notify;

use super::Locks;
use super::batch::{self, Entry};
use super::clock::Stamp;
use super::lease::Lease;

/// Looks at the leases this many times in the life of the shortest, which is also how soon a failed renewal
/// is tried again.
const LOOKS_PER_LEASE: u32 = 24;
const LONGEST_PACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Keeper {
    state: Mutex<State>,
    hurry: Arc<Notify>,
}

#[derive(Default)]
struct State {
    leases: Slab<Weak<Lease>>,
    /// `None` while its task is not running.
    pace: Option<Duration>,
}

impl Keeper {
    pub fn add(&self, lease: &Arc<Lease>) -> usize {
        let wanted = pace_for(lease);
        let mut state = self.state.lock();
        match state.pace {
            None => drop(runtime::background().spawn(keep(Arc::downgrade(&lease.target().locks)))),
            Some(pace) if wanted < pace => self.hurry.notify_one(),
            Some(_) => return state.leases.insert(Arc::downgrade(lease)),
        }
        state.pace = Some(wanted);
        state.leases.insert(Arc::downgrade(lease))
    }

    pub fn remove(&self, entry: usize) {
        self.state.lock().leases.remove(entry);
    }

    pub fn leases(&self) -> Vec<Arc<Lease>> {
        self.state.lock().leases.iter().filter_map(|(_, lease)| lease.upgrade()).collect()
    }

    /// The leases and the time until the next look, or `None` when there is nothing left to keep.
    fn look(&self) -> Option<(Vec<Arc<Lease>>, Duration)> {
        let mut state = self.state.lock();
        let leases: Vec<_> = state.leases.iter().filter_map(|(_, lease)| lease.upgrade()).collect();
        state.pace = leases.iter().map(|lease| pace_for(lease)).min();
        if state.leases.is_empty() {
            state.leases = Slab::new();
        }
        Some((leases, state.pace?))
    }
}

fn pace_for(lease: &Lease) -> Duration {
    (lease.length / LOOKS_PER_LEASE).min(LONGEST_PACE)
}

/// Holds its client weakly while it sleeps, so that a dropped `Grid` closes at once.
async fn keep(locks: Weak<Locks>) {
    loop {
        let Some((pace, hurry)) =
            locks.upgrade().map(|locks| (locks.keeper.state.lock().pace, locks.keeper.hurry.clone()))
        else {
            return;
        };
        let _ = tokio::time::timeout(pace.unwrap_or_default(), hurry.notified()).await;
        let open = locks.upgrade().filter(|locks| locks.client.is_open());
        let Some((leases, pace)) = open.and_then(|locks| locks.keeper.look()) else { return };
        let now = Stamp::now();
        let due = leases
            .into_iter()
            .filter_map(|lease| lease.start_renewal(now, pace).map(|length| (lease, length)));
        for due in batch::batches(due.collect(), |(lease, _)| lease.target()) {
            tokio::spawn(renew(due, now));
        }
    }
}

async fn renew(due: Vec<(Arc<Lease>, Duration)>, sent: Stamp) {
    // Short enough that a dead connection is replaced, and the renewal tried again, within the lease.
    let timeout = due
        .iter()
        .map(|(lease, _)| lease.length / 4)
        .fold(due[0].0.target().client().settings().timeout, Duration::min);
    let entries: Vec<_> = due
        .iter()
        .map(|(lease, length)| Entry { owner: &lease.id, lease: *length, attempt: Default::default() })
        .collect();
    let replies =
        batch::run(&entries, |kind| kind.renew, |command: Command| command.timeout(timeout).impatient())
            .await;
    for ((lease, length), reply) in due.iter().zip(replies) {
        lease.finish_renewal(sent, *length, reply);
    }
}
