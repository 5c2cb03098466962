use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use redgrid_driver::Event;
use redgrid_driver::settings::MAX_DURATION;
use tokio::sync::Notify;

use super::claim::{Claim, OwnerId};
use super::clock::{Stamp, less_drift};
use super::kind::Waiting;
use super::target::Target;
use super::tenure::Tenure;
use crate::sync::Owner;
use crate::{Error, ErrorKind, Outcome, Result};

pub(super) const GONE: &str = "its key was deleted, or taken by another owner";
const RAN_OUT: &str = "its lease ran out";
pub(super) const RELEASED: &str = "it was released";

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
    pub(super) fn first_lease(&self, target: &Target) -> Result<Duration> {
        let lease = self.fixed_lease.map_or(Ok(target.locks.lease), |lease| check_lease("a lease", lease))?;
        let lease = self
            .max_hold
            .map_or(Ok(lease), |limit| check_lease("max_hold", limit).map(|limit| limit.min(lease)))?;
        // A longer fixed lease is then made up of renewals.
        Ok(if target.kind.java_cuts_lease { lease.min(target.locks.java_watchdog) } else { lease })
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
pub(super) struct Lease {
    pub id: OwnerId,
    /// What each renewal asks for.
    pub length: Duration,
    /// What the acquire script replied.
    pub grant: i64,
    began: Stamp,
    /// How long renewals may stretch it in all.
    limit: Duration,
    passes: bool,
    changed: Notify,
    state: Mutex<State>,
}

struct State {
    /// Gone once the last tenure is.
    claim: Option<Claim>,
    /// When the last confirmed acquire or renewal was sent, and the lease that it asked for.
    confirmed: (Stamp, Duration),
    lost: Option<&'static str>,
    turn: u64,
    tenures: usize,
    owner: Option<Owner>,
    renewing: bool,
    /// Its place with the keeper.
    entry: usize,
}

impl Lease {
    /// Turns a granted claim into a hold. `sent` is when the acquire was sent.
    pub fn begin(claim: Claim, sent: Stamp, terms: &Terms, grant: i64) -> Tenure {
        let (id, length) = (claim.owner.clone(), claim.lease);
        let limit = terms.fixed_lease.into_iter().chain(terms.max_hold).min().unwrap_or(Duration::MAX);
        let passes = terms.are_ordinary() && id.target().kind.waiting == Waiting::Exclusive { passes: true };
        let state = Mutex::new(State {
            claim: Some(claim),
            confirmed: (sent, length),
            lost: None,
            turn: 0,
            tenures: 1,
            owner: terms.owner.clone(),
            renewing: false,
            entry: 0,
        });

        let lease =
            Arc::new(Self { id, length, grant, began: sent, limit, passes, changed: Notify::new(), state });
        let entry = lease.target().locks.keeper.add(&lease);
        lease.state.lock().entry = entry;
        lease.id.line.add_holder(&lease, terms.owner.is_some());
        Tenure::new(lease, 0)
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

    pub fn is_valid(&self) -> bool {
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

    pub fn lose(&self, reason: &'static str) {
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

    pub fn add_tenure(&self) {
        self.state.lock().tenures += 1;
    }

    /// A further share, if `owner` is the one who has the lock.
    pub fn reenter(self: &Arc<Self>, owner: &Owner) -> Option<Tenure> {
        let mut state = self.state.lock();
        let is_theirs =
            state.owner.as_ref() == Some(owner) && self.standing(&mut state, Stamp::now()).is_ok();
        state.tenures += usize::from(is_theirs);
        is_theirs.then(|| Tenure::new(self.clone(), state.turn))
    }

    /// Returns whether the hold still stood, and the claim if it is now the caller's to release.
    pub fn remove_tenure(self: &Arc<Self>) -> (Result<()>, Option<Claim>) {
        let now = Stamp::now();
        let mut state = self.state.lock();

        let standing = self.standing(&mut state, now).map(drop).map_err(|reason| lost(self.target(), reason));
        state.tenures -= 1;
        if state.tenures > 0 {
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

    /// The hold, for the waiter to whom it was offered.
    pub fn accept(self: &Arc<Self>, terms: &Terms) -> Option<Tenure> {
        let mut state = self.state.lock();
        if !terms.are_ordinary() || self.standing(&mut state, Stamp::now()).is_err() {
            drop(state);
            self.surrender();
            return None;
        }
        (state.tenures, state.owner) = (1, terms.owner.clone());
        Some(Tenure::new(self.clone(), state.turn))
    }

    /// The terms for a hold that is to take this one's place, if this has only one share.
    pub fn terms_of_successor(&self) -> Option<Terms> {
        let state = self.state.lock();
        let left = |limit: Duration| limit.saturating_sub(Stamp::now().since(self.began)).max(MIN_LEASE);
        let max_hold = Some(self.limit).filter(|limit| *limit != Duration::MAX).map(left);
        (state.tenures == 1).then(|| Terms { fixed_lease: None, max_hold, owner: state.owner.clone() })
    }

    /// Stops relying on it. Dropping the claim releases it.
    pub fn surrender(&self) -> Option<Claim> {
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
    pub fn start_renewal(&self, now: Stamp, soon: Duration) -> Option<Duration> {
        let mut state = self.state.lock();
        let (sent, lease) = state.confirmed;
        let reaches_limit = sent.since(self.began) + lease + Duration::from_millis(1) >= self.limit;
        let is_due = now.since(sent) + soon >= self.length / 3 && !reaches_limit && !state.renewing;
        let starts = self.standing(&mut state, now).is_ok() && is_due;
        state.renewing |= starts;
        let left = self.limit.saturating_sub(now.since(self.began)).min(self.length);
        starts.then(|| Duration::from_millis(left.as_millis() as u64))
    }

    pub fn finish_renewal(&self, sent: Stamp, lease: Duration, reply: Result<i64>) {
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
