//! Faults and records for a set of connections.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::link::{Faults, State};
use super::plan::{Fault, Plan, Rule, contains};
use super::request::describe;
use super::{Action, Trigger};

/// All of a [`Proxy`](super::Proxy)'s connections, or those that [`only`](super::Proxy::only) picks.
///
/// Unless a method says otherwise, its fault also meets connections that join the set later, and lasts until
/// [`heal`](Self::heal).
#[derive(Clone)]
pub struct Connections {
    pub(super) plan: Arc<Mutex<Plan>>,
    /// What a connection must have sent. Empty for all.
    pub(super) marker: Vec<u8>,
    /// How far into what an existing connection has sent the marker is looked for.
    pub(super) within: usize,
}

impl Connections {
    /// Delivers each reply this much later.
    pub fn delay(&self, delay: Duration) {
        self.impose(Fault::DelayReplies(delay));
    }

    /// Forwards each request this much later, even if its client has gone by then.
    pub fn delay_requests(&self, delay: Duration) {
        self.impose(Fault::DelayRequests(delay));
    }

    /// Stops forwarding on the existing connections, in both directions, without closing them. Neither side learns
    /// that the other has closed. New connections work.
    pub fn stall(&self) {
        self.each(|state| state.faults.set(Fault::Stall));
    }

    /// Like [`stall`](Self::stall), for new connections too.
    pub fn stall_all(&self) {
        self.impose(Fault::Stall);
    }

    /// Closes the existing connections, and forgets what was on its way. New connections work.
    pub fn cut(&self) {
        self.each(State::close);
    }

    /// Forwards requests, and keeps the replies back until [`release_replies`](Self::release_replies).
    pub fn hold_replies(&self) {
        self.impose(Fault::HoldReplies);
    }

    /// Lets the held replies through, and holds no more.
    pub fn release_replies(&self) {
        self.lift(|fault| fault == Fault::HoldReplies, |faults| faults.holding = false);
    }

    /// Forwards requests, and throws the replies away. The connections stay open.
    pub fn drop_replies(&self) {
        self.impose(Fault::DropReplies);
    }

    /// Reads nothing from a client while a reply is being written to it. A client that does not read during its
    /// own writes then deadlocks on large values.
    pub fn write_before_reading(&self) {
        self.impose(Fault::WriteBeforeReading);
    }

    /// Sends `bytes` to the clients of the existing connections, ahead of any held, delayed or stalled replies.
    pub fn inject(&self, bytes: impl AsRef<[u8]>) {
        self.each(|state| state.injected.extend_from_slice(bytes.as_ref()));
    }

    /// Does `action` to the next request that contains `bytes`, such as a command's name or a key. Case matters.
    /// A request fires at most one rule, the oldest.
    pub fn once(&self, bytes: impl AsRef<[u8]>, action: Action) -> Trigger {
        let trigger = Trigger::default();
        let rule = Rule {
            marker: self.marker.clone(),
            bytes: bytes.as_ref().into(),
            action,
            trigger: trigger.clone(),
        };
        self.plan.lock().rules.push(rule);
        trigger
    }

    /// Lifts the faults and withdraws the rules that have not fired. What was stalled or held goes through.
    pub fn heal(&self) {
        self.plan.lock().rules.retain(|rule| !self.covers(&rule.marker));
        self.lift(|_| true, |faults| *faults = Faults::default());
    }

    /// How many connections there have been.
    pub fn accepted(&self) -> usize {
        self.each(|_| ()).len()
    }

    /// How many connections are open toward their clients.
    pub fn open_count(&self) -> usize {
        self.each(|state| usize::from(!state.closed && !state.client_left)).iter().sum()
    }

    /// How many bytes of replies wait in the proxy.
    pub fn held_bytes(&self) -> usize {
        self.each(|state| state.replies.queued).iter().sum()
    }

    /// What each connection has sent, forwarded or not, the oldest connection first. A request is its words joined
    /// by spaces, such as `SELECT 3`.
    pub fn requests(&self) -> Vec<Vec<String>> {
        self.each(|state| describe(&state.sent))
    }

    fn impose(&self, fault: Fault) {
        let mut plan = self.plan.lock();
        plan.standing.push((self.marker.clone(), fault));
        self.each_in(&plan, |state| state.faults.set(fault));
    }

    fn lift(&self, lifted: impl Fn(Fault) -> bool, undo: impl Fn(&mut Faults)) {
        let mut plan = self.plan.lock();
        plan.standing.retain(|(marker, fault)| !(self.covers(marker) && lifted(*fault)));
        self.each_in(&plan, |state| undo(&mut state.faults));
    }

    fn covers(&self, marker: &[u8]) -> bool {
        contains(marker, &self.marker)
    }

    fn each<T>(&self, visit: impl Fn(&mut State) -> T) -> Vec<T> {
        self.each_in(&self.plan.lock(), visit)
    }

    fn each_in<T>(&self, plan: &Plan, visit: impl Fn(&mut State) -> T) -> Vec<T> {
        let visit = |state: &mut State| {
            self.covers(&state.sent[..state.sent.len().min(self.within)]).then(|| visit(state))
        };
        plan.links.iter().filter_map(|link| link.update(visit)).collect()
    }
}

impl fmt::Debug for Connections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connections").finish_non_exhaustive()
    }
}
