use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use redgrid_driver::pubsub::{Channel, Listener, Message, Subscription};
use redgrid_driver::runtime;
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use super::lease::{Lease, TURN};
use super::target::Target;
use crate::{Error, Result};

/// However many rivals there are, a process stands back for no more turns than this.
const MAX_TURNS_GIVEN: u64 = 32;

/// All that one process knows about one lock: its holder here, and those who wait for it.
pub(super) struct Line {
    pub target: Target,
    /// Whoever has it is the head, and alone contends at the server. It is handed on in order of arrival.
    pub head: tokio::sync::Mutex<()>,
    pub signal: Arc<Signal>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    holder: Weak<Lease>,
    /// A hold that its last holder has left for the head, with no round trip.
    offered: Option<Arc<Lease>>,
    waiters: usize,
    /// Releases that the server has not answered yet.
    releasing: usize,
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
            let (head, signal, state) = Default::default();
            let line = Arc::new(Line { target, head, signal, state });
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
        let held_here = self.holder().is_some_and(|lease| lease.is_valid());
        let mut state = self.state.lock();
        let giving_way = state.contention.as_ref().and_then(|contention| contention.giving_way);
        match (state.offered.take(), giving_way) {
            (Some(lease), _) => Outlook::Offered(lease),
            _ if state.releasing > 0 => Outlook::Releasing,
            _ if held_here => Outlook::HeldHere,
            (_, Some((until, messages))) if self.signal.messages() < messages && Instant::now() < until => {
                Outlook::GivingWay(until)
            }
            _ => Outlook::Open,
        }
    }

    pub fn holder(&self) -> Option<Arc<Lease>> {
        self.state.lock().holder.upgrade()
    }

    pub fn set_holder(&self, lease: &Arc<Lease>) {
        let mut state = self.state.lock();
        let before = std::mem::replace(&mut state.holder, Arc::downgrade(lease)).upgrade();
        let others_wait = state.waiters > 1;
        state.seen_busy = true;
        drop(state);
        // The server has given the lock to this one, so whoever had it here has it no longer.
        if let Some(before) = before {
            before.lose(super::lease::GONE);
        }
        if others_wait {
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
        self.state.lock().releasing += 1;
    }

    pub fn end_release(&self) {
        let mut state = self.state.lock();
        state.releasing -= 1;
        if state.waiters > 0 {
            drop(state);
            self.signal.raise();
        }
    }

    /// After a release that `listeners` heard, stands back until each other process has had a turn.
    /// Otherwise this one, which hears of its own release first, would nearly always win.
    pub fn give_way(self: &Arc<Self>, heard_before: u64, listeners: u64) {
        let own = u64::from(listeners > 0 && self.is_subscribed());
        let rivals = (listeners - own).min(MAX_TURNS_GIVEN);
        if rivals > 0 {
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

    /// Listens for releases until the last waiter has left. Only the head calls it.
    pub async fn subscribe(&self) -> Result<()> {
        let channel = Channel::new(self.target.channel_kind(), self.target.channel());
        let subscription = self.target.client().subscribe_wakeups(channel, self.signal.clone()).await?;
        self.state.lock().contention.get_or_insert_default().subscription = Some(subscription);
        Ok(())
    }

    pub fn set_seen_busy(&self, busy: bool) {
        self.state.lock().seen_busy = busy;
    }

    pub fn is_known_busy(&self) -> bool {
        self.state.lock().seen_busy || self.holder().is_some_and(|lease| lease.is_valid())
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
        if let std::collections::hash_map::Entry::Occupied(entry) = lines.entry(self.target.line_key())
            && entry.get().strong_count() == 0
        {
            entry.remove();
        }
    }
}

/// Wakes a line's head, for a message from the server or a change in this process.
#[derive(Default)]
pub(super) struct Signal {
    messages: AtomicU64,
    notify: Notify,
}

impl Signal {
    /// Completes at the first [`raise`](Self::raise) after this call.
    pub fn raised(&self) -> Notified<'_> {
        self.notify.notified()
    }

    pub fn raise(&self) {
        self.notify.notify_waiters();
    }

    /// How many releases have been announced, or may have been missed.
    pub fn messages(&self) -> u64 {
        self.messages.load(Ordering::Acquire)
    }
}

impl Listener for Signal {
    fn message(&self, _: Message<'_>) {
        self.resumed();
    }

    fn resumed(&self) {
        self.messages.fetch_add(1, Ordering::Release);
        self.raise();
    }
}
