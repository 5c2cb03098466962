//! What a proxy has been told to do, and how that applies to each request.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use memchr::memmem;

use super::link::{Link, State};

/// What [`Connections::once`](super::Connections::once) does with the request that it waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Forwards the request and nothing after it, lets the server run it, drops the reply and cuts the connection.
    /// Replies to earlier requests that are still on their way are lost too.
    LoseReply,
    /// Cuts the connection at once. The request is not forwarded, nor any that is still in the proxy.
    Cut,
    /// Cuts the connection just before the request. Earlier ones, even in the same write, run and are answered.
    CutJustBefore,
    /// Forwards the request, and holds the connection's replies until
    /// [`release_replies`](super::Connections::release_replies).
    HoldReplies,
    /// Stalls the connection, with the request not forwarded, until [`heal`](super::Connections::heal).
    Stall,
}

/// Tells whether a rule made by [`Connections::once`](super::Connections::once) has met its request.
#[derive(Clone, Debug, Default)]
pub struct Trigger(Arc<AtomicBool>);

impl Trigger {
    /// Whether the request has reached the proxy. The server may not have run it yet.
    pub fn fired(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// A fault that lasts until it is lifted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    DelayRequests(Duration),
    DelayReplies(Duration),
    Stall,
    HoldReplies,
    DropReplies,
    WriteBeforeReading,
}

pub(super) struct Rule {
    /// What the connection must have sent.
    pub(super) marker: Vec<u8>,
    /// What the request must contain.
    pub(super) bytes: Vec<u8>,
    pub(super) action: Action,
    pub(super) trigger: Trigger,
}

/// Locked before any link's state.
pub(super) struct Plan {
    pub(super) upstream: SocketAddr,
    pub(super) silent: bool,
    /// Every connection so far, the oldest first.
    pub(super) links: Vec<Arc<Link>>,
    /// Faults for connections yet to come, each with what they must send first.
    pub(super) standing: Vec<(Vec<u8>, Fault)>,
    pub(super) rules: Vec<Rule>,
}

impl Plan {
    pub(super) fn new(upstream: SocketAddr) -> Self {
        Self { upstream, silent: false, links: Vec::new(), standing: Vec::new(), rules: Vec::new() }
    }

    pub(super) fn add(&mut self, link: &Arc<Link>) {
        link.update(|state| self.apply_standing(state, b""));
        self.links.push(Arc::clone(link));
    }

    /// Records a request, and forwards it unless a rule says otherwise.
    pub(super) fn route(&mut self, state: &mut State, request: &[u8]) {
        state.sent.extend_from_slice(request);
        if state.requests.ended {
            return;
        }
        self.apply_standing(state, request);
        let met = |rule: &Rule| contains(request, &rule.bytes) && contains(&state.sent, &rule.marker);
        let Some(rule) = self.rules.iter().position(met).map(|index| self.rules.remove(index)) else {
            return state.requests.push(request);
        };
        rule.trigger.0.store(true, Ordering::SeqCst);
        match rule.action {
            Action::LoseReply => state.lose_reply_to(request),
            Action::Cut => state.close(),
            Action::CutJustBefore => state.requests.ended = true,
            Action::HoldReplies => state.forward_with(Fault::HoldReplies, request),
            Action::Stall => state.forward_with(Fault::Stall, request),
        }
    }

    fn apply_standing(&self, state: &mut State, request: &[u8]) {
        for (marker, fault) in &self.standing {
            // A fault for everyone applies once, at the start, or it would undo a later, narrower one.
            if marker.is_empty() == request.is_empty() && contains(request, marker) {
                state.faults.set(*fault);
            }
        }
    }
}

pub(super) fn contains(bytes: &[u8], part: &[u8]) -> bool {
    memmem::find(bytes, part).is_some()
}
