use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use redgrid_driver::Event;
use redgrid_driver::settings::MAX_DURATION;
use tokio::sync::Notify;

use super::claim::{Claim, OwnerId};
use super::clock::{Stamp, less_drift};
use super::target::Target;
use crate::sync::{LockGuard, Owner};
use crate::{Error, ErrorKind, Outcome, Result};

pub(super) const GONE: &str = "its key was deleted, or taken by another owner";
const RAN_OUT: &str = "its lease ran out";
const RELEASED: &str = "it was released";

/// How long a lock may pass between local waiters before others get their chance at it.
pub(super) const TURN: Duration = Duration::from_millis(4);
/// Timers follow the monotonic clock, so the wall clock is looked at this often.
const WALL_CHECK: Duration = Duration::from_millis(500);
const MIN_LEASE: Duration = Duration::from_millis(10);

/// What a caller asks of a hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    pub fixed_lease: Option<Duration>,
    pub max_hold: Option<Duration>,
    pub owner: Option<Owner>,
}

impl Terms {
    /// The lease to ask the server for.
    pub(super) fn first_lease(&self, default: Duration) -> Result<Duration> {
        let lease = self.fixed_lease.map_or(Ok(default), |lease| check_lease("a lease", lease))?;
        self.max_hold.map_or(Ok(lease), |limit| Ok(check_lease("max_hold", limit)?.min(lease)))
    }

    /// Whether any other caller's ordinary hold would serve as well.
    pub(super) fn are_ordinary(&self) -> bool {
        self.fixed_lease.is_none() && self.max_hold.is_none()
    }
}

/// Returns it in whole milliseconds, as the server will have it.
pub(super) fn check_lease(what: &str, lease: Duration) -> Result<Duration> {
    if (MIN_LEASE..=MAX_DURATION).contains(&lease) {
        return Ok(Duration::from_millis(lease.as_millis() as u64));
    }
    Err(Error::new(
        ErrorKind::InvalidInput,
        format!("{what} must be between 10 ms and 100 years, not {lease:?}"),
    ))
}

/// One acquisition from the server, for as long as this process relies on it.
pub(crate) struct Lease {
    pub(super) id: OwnerId,
    /// What each renewal asks for.
    pub(super) length: Duration,
    began: Stamp,
    /// How long renewals may stretch it in all.
    limit: Duration,
    passes: bool,
    changed: Notify,
    state: Mutex<State>,
}

struct State {
    /// Gone once the last guard is.
    claim: Option<Claim>,
    /// When the last confirmed acquire or renewal was sent, and the lease that it asked for.
    confirmed: (Stamp, Duration),
    lost: Option<&'static str>,
    turn: u64,
    guards: usize,
    owner: Option<Owner>,
    renewing: bool,
    /// Its place with the keeper.
    entry: usize,
}

impl Lease {
    /// Turns a granted claim into a guard. `sent` is when the acquire was sent.
    pub(super) fn begin(claim: Claim, sent: Stamp, terms: &Terms) -> LockGuard {
        let (id, length) = (claim.owner.clone(), claim.lease);
        let limit = terms.fixed_lease.or(terms.max_hold).unwrap_or(Duration::MAX);
        let state = Mutex::new(State {
            claim: Some(claim),
            confirmed: (sent, length),
            lost: None,
            turn: 0,
            guards: 1,
            owner: terms.owner.clone(),
            renewing: false,
            entry: 0,
        });
        let limit = limit.min(terms.max_hold.unwrap_or(limit));
        let lease = Arc::new(Self {
            id,
            length,
            began: sent,
            limit,
            passes: terms.are_ordinary(),
            changed: Notify::new(),
            state,
        });
        let entry = lease.target().locks.keeper.add(&lease);
        lease.state.lock().entry = entry;
        lease.id.line.set_holder(&lease);
        LockGuard::new(lease, 0)
    }

    pub fn target(&self) -> &Target {
        self.id.target()
    }

    /// How much longer this turn's hold can be relied on.
    pub fn check(&self, turn: u64) -> Result<Duration> {
        let mut state = self.state.lock();
        let standing =
            if state.turn == turn { self.standing(&mut state, Stamp::now()) } else { Err(RELEASED) };
        standing.map_err(|reason| lost(self.target(), reason))
    }

    pub(super) fn is_valid(&self) -> bool {
        self.standing(&mut self.state.lock(), Stamp::now()).is_ok()
    }

    /// Seeing that the time is up makes the loss final, whatever a clock or a late renewal says afterwards.
    fn standing(&self, state: &mut MutexGuard<'_, State>, now: Stamp) -> Result<Duration, &'static str> {
        if let Some(reason) = state.lost {
            return Err(reason);
        }
        let (sent, lease) = state.confirmed;
        let left = less_drift(lease).checked_sub(now.since(sent)).filter(|left| !left.is_zero());
        left.ok_or_else(|| self.end(state, RAN_OUT))
    }

    fn end(&self, state: &mut State, reason: &'static str) -> &'static str {
        if state.lost.is_none() && reason != RELEASED {
            self.target().client().emit(Event::LockLost { lock: self.target().display_name() });
        }
        let reason = *state.lost.get_or_insert(reason);
        self.changed.notify_waiters();
        reason
    }

    pub(super) fn lose(&self, reason: &'static str) {
        self.end(&mut self.state.lock(), reason);
    }

    /// Waits for this turn's hold to end.
    pub async fn ended(&self, turn: u64) -> Error {
        loop {
            let changed = self.changed.notified();
            match self.check(turn) {
                Ok(left) => drop(tokio::time::timeout(left.min(WALL_CHECK), changed).await),
                Err(error) => return error,
            }
        }
    }

    pub fn add_guard(&self) {
        self.state.lock().guards += 1;
    }

    /// A further guard, if `owner` is the one who has the lock.
    pub(super) fn reenter(self: &Arc<Self>, owner: &Owner) -> Option<LockGuard> {
        let mut state = self.state.lock();
        let is_theirs =
            state.owner.as_ref() == Some(owner) && self.standing(&mut state, Stamp::now()).is_ok();
        state.guards += usize::from(is_theirs);
        is_theirs.then(|| LockGuard::new(self.clone(), state.turn))
    }

    /// Returns whether the hold still stood, and the claim if it is now the caller's to release.
    pub fn remove_guard(self: &Arc<Self>, turn: u64) -> (Result<()>, Option<Claim>) {
        let now = Stamp::now();
        let mut state = self.state.lock();
        debug_assert_eq!(state.turn, turn, "a turn ends with its last guard");
        let standing = self.standing(&mut state, now).map(drop).map_err(|reason| lost(self.target(), reason));
        state.guards -= 1;
        if state.guards > 0 {
            return (standing, None);
        }
        let may_pass = self.passes && standing.is_ok() && now.since(self.began) < TURN;
        state.owner = None;
        state.turn += u64::from(standing.is_ok());
        drop(state);
        self.changed.notify_waiters();
        let claim = if may_pass && self.id.line.offer(self) { None } else { self.surrender() };
        (standing, claim)
    }

    /// A guard for the waiter to whom it was offered.
    pub(super) fn accept(self: &Arc<Self>, terms: &Terms) -> Option<LockGuard> {
        let mut state = self.state.lock();
        if !terms.are_ordinary() || self.standing(&mut state, Stamp::now()).is_err() {
            drop(state);
            self.surrender();
            return None;
        }
        (state.guards, state.owner) = (1, terms.owner.clone());
        Some(LockGuard::new(self.clone(), state.turn))
    }

    /// Stops relying on it. Dropping the claim releases it.
    pub(super) fn surrender(&self) -> Option<Claim> {
        let (mut claim, entry) = {
            let mut state = self.state.lock();
            (state.claim.take()?, state.entry)
        };
        // First, so that the lock never looks free to this process while the server still has it.
        claim.begin_release();
        self.lose(RELEASED);
        self.target().locks.keeper.remove(entry);
        Some(claim)
    }

    /// The lease to ask for, if a renewal should start within `soon`.
    pub(super) fn start_renewal(&self, now: Stamp, soon: Duration) -> Option<Duration> {
        let mut state = self.state.lock();
        let (sent, lease) = state.confirmed;
        let reaches_limit = sent.since(self.began) + lease + Duration::from_millis(1) >= self.limit;
        let is_due = now.since(sent) + soon >= self.length / 3 && !reaches_limit && !state.renewing;
        let starts = self.standing(&mut state, now).is_ok() && is_due;
        state.renewing |= starts;
        let left = self.limit.saturating_sub(now.since(self.began)).min(self.length);
        starts.then(|| Duration::from_millis(left.as_millis() as u64))
    }

    pub(super) fn finish_renewal(&self, sent: Stamp, lease: Duration, reply: Result<i64>) {
        let mut state = self.state.lock();
        state.renewing = false;
        match reply {
            _ if self.standing(&mut state, Stamp::now()).is_err() => {}
            Ok(1..) => state.confirmed = (sent, lease),
            Err(error) if error.kind() != ErrorKind::WrongType => {
                self.target()
                    .client()
                    .emit(Event::RenewalFailed { lock: self.target().display_name(), error });
            }
            _ => drop(self.end(&mut state, GONE)),
        }
    }
}

#[cold]
pub(super) fn lost(target: &Target, reason: &str) -> Error {
    let cause = format!("the lock {target:?} is no longer held: {reason}");
    Error::new(ErrorKind::LockLost, cause).with_outcome(Outcome::Refused)
}
