use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use redgrid_driver::pubsub::Subscription;
use redgrid_driver::runtime;
use smallvec::SmallVec;
use tokio::sync::Semaphore;

use super::kind::Waiting;
use super::lease::{GONE, Lease, TURN};
use super::signal::Signal;
use super::target::Target;
use crate::{Error, Result};

/// However many rivals there are, a process stands back for no more turns than this.
const MAX_TURNS_GIVEN: u64 = 32;
/// Several permits may come free at once, and one script can take them all.
const SEATS_FOR_PERMITS: usize = 32;

/// All that one process knows about one lock: its holder here, and those who wait for it.
pub(super) struct Line {
    pub target: Target,
    /// Whoever has a seat is at the head, and contends at the server. They are handed on in order of arrival.
    pub seats: Semaphore,
    pub signal: Arc<Signal>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The one holder; or, where there can be several, those who may come back as the same owner.
    holders: SmallVec<[Weak<Lease>; 1]>,
    /// A hold that its last holder has left for the head, with no round trip.
    offered: Option<Arc<Lease>>,
    waiters: usize,
    /// Releases so far, and how many of them the server has had its chance to answer.
    releases: (u64, u64),
    /// Whether the server has said that the lock is taken, as opposed to saying nothing.
    seen_busy: bool,
    contention: Option<Box<Contention>>,
}

/// What only a contended lock needs.
#[derive(Default)]
struct Contention {
    subscription: Option<Subscription>,
    /// Until this time, or this count of messages, it is other processes' turn.
    giving_way: Option<(Instant, u64)>,
    /// Why the last head gave up, and when.
    failure: Option<(Instant, Error)>,
}

/// What the head should do next.
pub(super) enum Outlook {
    Offered(Arc<Lease>),
    Releasing,
    HeldHere,
    GivingWay(Instant),
    Open,
}

/// A caller's place in a line.
pub(super) struct Place(pub Arc<Line>);

impl Place {
    pub fn join(target: Target) -> Self {
        target.locks.waiting.fetch_add(1, Ordering::SeqCst);
        let locks = target.locks.clone();
        let mut lines = locks.lines.lock();
        let entry = lines.entry(target.line_key()).or_default();
        let line = entry.upgrade().unwrap_or_else(|| {
            let seats =
                Semaphore::new(if target.kind.waiting == Waiting::Counted { SEATS_FOR_PERMITS } else { 1 });
            let line = Arc::new(Line { target, seats, signal: Arc::default(), state: Mutex::default() });
            *entry = Arc::downgrade(&line);
            line
        });
        drop(lines);
        line.state.lock().waiters += 1;
        Self(line)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.waiters -= 1;
        if state.waiters == 0 {
            state.seen_busy = false;
            let unwanted =
                (state.offered.take(), state.contention.as_mut().and_then(|it| it.subscription.take()));
            drop(state);
            unwanted.0.map(|lease| lease.surrender());
        }
        self.0.target.locks.waiting.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Line {
    pub fn outlook(&self) -> Outlook {
        // The holder first: it stops being valid only after its release has been counted.
        let held_here = self.is_held_here();
        let mut state = self.state.lock();
        let giving_way = state.contention.as_ref().and_then(|contention| contention.giving_way);
        match (state.offered.take(), giving_way) {
            (Some(lease), _) => Outlook::Offered(lease),
            _ if state.releases.0 > state.releases.1 => Outlook::Releasing,
            _ if held_here => Outlook::HeldHere,
            (_, Some((until, messages))) if self.signal.messages() < messages && Instant::now() < until => {
                Outlook::GivingWay(until)
            }
            _ => Outlook::Open,
        }
    }

    pub fn holders(&self) -> SmallVec<[Arc<Lease>; 1]> {
        self.state.lock().holders.iter().filter_map(Weak::upgrade).collect()
    }

    fn is_held_here(&self) -> bool {
        self.target.kind.is_exclusive() && self.holders().iter().any(|lease| lease.is_valid())
    }

    pub fn add_holder(&self, lease: &Arc<Lease>, has_owner: bool) {
        let exclusive = self.target.kind.is_exclusive();
        let mut state = self.state.lock();
        let ousted = if exclusive { state.holders.pop().and_then(|before| before.upgrade()) } else { None };
        if exclusive || has_owner {
            state.holders.retain(|holder| holder.strong_count() > 0);
            state.holders.push(Arc::downgrade(lease));
        }
        // Permits stay scarce for as long as anyone stands in line for them.
        state.seen_busy |= exclusive;
        let others_may_reenter = has_owner && state.waiters > 1;
        drop(state);
        // The server has given the lock to this one, so whoever had it here has it no longer.
        if let Some(ousted) = ousted {
            ousted.lose(GONE);
        }
        if others_may_reenter {
            self.signal.raise();
        }
    }

    /// Leaves the hold for the head, if anyone waits.
    pub fn offer(&self, lease: &Arc<Lease>) -> bool {
        let mut state = self.state.lock();
        let wanted = state.waiters > 0 && state.offered.is_none();
        if wanted {
            state.offered = Some(lease.clone());
            drop(state);
            self.signal.raise();
        }
        wanted
    }

    pub fn begin_release(&self) {
        self.target.locks.cleaning.fetch_add(1, Ordering::SeqCst);
        self.state.lock().releases.0 += 1;
    }

    pub fn end_release(&self) {
        let mut state = self.state.lock();
        state.releases.1 += 1;
        drop(state);
        self.signal.raise();
    }

    /// A wait for the releases that are under way now, if there are any.
    pub fn releases_under_way(self: Arc<Self>) -> Option<impl Future<Output = ()>> {
        let (begun, ended) = self.state.lock().releases;
        (begun > ended).then_some(async move {
            loop {
                let raised = self.signal.raised();
                if self.state.lock().releases.1 >= begun {
                    return;
                }
                raised.await;
            }
        })
    }

    /// After a release that `listeners` heard, stands back until each other process has had a turn.
    /// Otherwise this one, which hears of its own release first, would nearly always win.
    pub fn give_way(self: &Arc<Self>, heard_before: u64, listeners: u64) {
        let own = u64::from(listeners > 0 && self.is_subscribed());
        let rivals = (listeners - own).min(MAX_TURNS_GIVEN);
        if rivals > 0 && matches!(self.target.kind.waiting, Waiting::Exclusive { .. }) {
            let until = Instant::now() + (TURN + TURN / 4) * rivals as u32;
            self.state.lock().contention.get_or_insert_default().giving_way =
                Some((until, heard_before + own + rivals));
            // A line with nobody in it would be forgotten, and this with it.
            let line = self.clone();
            runtime::background().spawn(async move {
                tokio::time::sleep_until(until.into()).await;
                drop(line);
            });
        }
    }

    pub fn is_subscribed(&self) -> bool {
        self.state.lock().contention.as_ref().is_some_and(|contention| contention.subscription.is_some())
    }

    /// Listens for releases until the last waiter has left.
    pub async fn subscribe(&self) -> Result<()> {
        let subscription = self.signal.subscribe(&self.target, self.target.channel()).await?;
        let mut state = self.state.lock();
        let earlier = state.contention.get_or_insert_default().subscription.replace(subscription);
        drop(state);
        drop(earlier);
        Ok(())
    }

    pub fn set_seen_busy(&self, busy: bool) {
        self.state.lock().seen_busy = busy;
    }

    pub fn is_known_busy(&self) -> bool {
        self.state.lock().seen_busy || self.is_held_here()
    }

    /// Lets those behind the head share its failure, rather than each wait out the same timeout in turn.
    pub fn set_failure(&self, error: &Error) {
        self.state.lock().contention.get_or_insert_default().failure = Some((Instant::now(), error.clone()));
    }

    pub fn failure_since(&self, arrival: Instant) -> Option<Error> {
        let state = self.state.lock();
        state
            .contention
            .as_ref()?
            .failure
            .as_ref()
            .filter(|(when, _)| *when > arrival)
            .map(|(_, error)| error.clone())
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let mut lines = self.target.locks.lines.lock();
        // A new line may have taken the name already.
        if let Entry::Occupied(entry) = lines.entry(self.target.line_key())
            && entry.get().strong_count() == 0
        {
            entry.remove();
        }
    }
}
