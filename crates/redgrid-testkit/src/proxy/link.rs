//! One proxied connection: in each direction a thread that reads, a queue, and a thread that writes.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use parking_lot::{Condvar, Mutex};

use super::plan::{Fault, Plan};
use super::request::{Parsed, parse};

const READ_SIZE: usize = 64 * 1024;

/// A reader pauses while this much is queued, so that a stall pushes back on the sender as a network would.
const QUEUE_LIMIT: usize = 1024 * 1024;

#[derive(Default)]
pub(super) struct Link {
    pub(super) state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) faults: Faults,
    pub(super) requests: Lane,
    pub(super) replies: Lane,
    /// Bytes for the client that pass every fault.
    pub(super) injected: Vec<u8>,
    /// Every whole request so far.
    pub(super) sent: Vec<u8>,
    pub(super) client_left: bool,
    pub(super) closed: bool,
    /// Replies are thrown away for good, since the connection is about to be cut.
    losing: bool,
    /// The server must not see the end of the requests yet: it would give up a blocking command.
    awaiting_reply: bool,
    writing_to_client: bool,
    sockets: Vec<Arc<TcpStream>>,
}

#[derive(Default)]
pub(super) struct Faults {
    request_delay: Duration,
    reply_delay: Duration,
    stalled: bool,
    pub(super) holding: bool,
    dropping: bool,
    write_before_reading: bool,
}

impl Faults {
    pub(super) fn set(&mut self, fault: Fault) {
        match fault {
            Fault::DelayRequests(delay) => self.request_delay = delay,
            Fault::DelayReplies(delay) => self.reply_delay = delay,
            Fault::Stall => self.stalled = true,
            Fault::HoldReplies => self.holding = true,
            Fault::DropReplies => self.dropping = true,
            Fault::WriteBeforeReading => self.write_before_reading = true,
        }
    }
}

impl State {
    pub(super) fn close(&mut self) {
        self.closed = true;
        self.requests = Lane { ended: true, ..Lane::default() };
        self.replies = Lane::default();
        for socket in self.sockets.drain(..) {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    pub(super) fn forward_with(&mut self, fault: Fault, request: &[u8]) {
        self.faults.set(fault);
        self.requests.push(request);
    }

    /// The server hangs up after it has run all that it was sent, and that cuts the client.
    pub(super) fn lose_reply_to(&mut self, request: &[u8]) {
        self.requests.push(request);
        self.requests.ended = true;
        self.losing = true;
        self.awaiting_reply = true;
    }
}

/// The bytes on their way in one direction, with their times of arrival.
#[derive(Default)]
pub(super) struct Lane {
    chunks: VecDeque<(Instant, Vec<u8>)>,
    pub(super) queued: usize,
    pub(super) ended: bool,
}

enum Step {
    Write(Vec<u8>),
    Wait(Duration),
    End,
}

const UNTIL_CHANGED: Step = Step::Wait(Duration::MAX);

impl Lane {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.queued += bytes.len();
        self.chunks.push_back((Instant::now(), bytes.into()));
    }

    fn next(&mut self, delay: Duration) -> Step {
        let due = self.chunks.iter().take_while(|(arrived, _)| arrived.elapsed() >= delay).count();
        match self.chunks.front() {
            None if self.ended => Step::End,
            None => UNTIL_CHANGED,
            Some((arrived, _)) if due == 0 => Step::Wait(delay.saturating_sub(arrived.elapsed())),
            Some(_) => {
                let bytes = self.chunks.drain(..due).map(|(_, bytes)| bytes).collect::<Vec<_>>().concat();
                self.queued -= bytes.len();
                Step::Write(bytes)
            }
        }
    }
}

impl Link {
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.notify_all();
        result
    }

    /// Starts the threads. With no `server`, requests are recorded and go nowhere.
    pub(super) fn start(
        self: &Arc<Self>,
        client: TcpStream,
        server: Option<TcpStream>,
        plan: &Arc<Mutex<Plan>>,
    ) {
        let (client, plan) = (self.adopt(client), Arc::clone(plan));
        match server.map(|server| self.adopt(server)) {
            Some(server) => {
                self.spawn(&server, Self::write_requests);
                self.spawn(&server, Self::read_replies);
            }
            None => self.update(|state| state.requests.ended = true),
        }
        self.spawn(&client, Self::write_replies);
        self.spawn(&client, move |link, client| link.read_requests(client, &plan));
    }

    fn adopt(&self, socket: TcpStream) -> Arc<TcpStream> {
        let _ = socket.set_nodelay(true);
        let socket = Arc::new(socket);
        self.state.lock().sockets.push(Arc::clone(&socket));
        socket
    }

    fn spawn(
        self: &Arc<Self>,
        socket: &Arc<TcpStream>,
        work: impl FnOnce(&Self, &TcpStream) + Send + 'static,
    ) {
        let (link, socket) = (Arc::clone(self), Arc::clone(socket));
        thread::spawn(move || work(&link, &socket));
    }

    fn read_requests(&self, client: &TcpStream, plan: &Mutex<Plan>) {
        let mut buffer = vec![0; READ_SIZE];
        let mut pending = Vec::new();
        let mut opaque = false;
        while let Some(bytes) = self.read(client, &mut buffer, |state| {
            let answering = state.writing_to_client || state.replies.queued > 0;
            state.requests.queued > QUEUE_LIMIT
                || state.faults.stalled && pending.len() > QUEUE_LIMIT
                || state.faults.write_before_reading && answering
        }) {
            pending.extend_from_slice(bytes);
            let mut rest = &pending[..];
            let mut plan = plan.lock();
            self.update(|state| {
                while !rest.is_empty() {
                    let length = match if opaque { Parsed::Opaque } else { parse(rest) } {
                        Parsed::Request { length, .. } => length,
                        Parsed::Incomplete => break,
                        Parsed::Opaque => {
                            opaque = true;
                            rest.len()
                        }
                    };
                    plan.route(state, &rest[..length]);
                    rest = &rest[length..];
                }
            });
            pending.drain(..pending.len() - rest.len());
        }
        self.update(|state| {
            state.client_left = true;
            state.requests.ended = true;
            state.awaiting_reply = false;
            // With no server, nobody else will end the replies.
            state.replies.ended |= state.sockets.len() == 1;
        });
    }

    fn write_requests(&self, server: &TcpStream) {
        self.write(server, |state| match state.faults.stalled {
            true => UNTIL_CHANGED,
            false => match state.requests.next(state.faults.request_delay) {
                Step::End if state.awaiting_reply => UNTIL_CHANGED,
                step => step,
            },
        });
        let _ = server.shutdown(Shutdown::Write);
    }

    fn read_replies(&self, server: &TcpStream) {
        let mut buffer = vec![0; READ_SIZE];
        while let Some(bytes) = self.read(server, &mut buffer, |state| state.replies.queued > QUEUE_LIMIT) {
            self.update(|state| {
                state.awaiting_reply = false;
                if !state.losing && !state.faults.dropping {
                    state.replies.push(bytes);
                }
            });
        }
        self.update(|state| state.replies.ended = true);
    }

    fn write_replies(&self, client: &TcpStream) {
        self.write(client, |state| {
            let step = if !state.injected.is_empty() {
                Step::Write(mem::take(&mut state.injected))
            } else if state.faults.stalled || state.faults.holding && state.replies.queued > 0 {
                UNTIL_CHANGED
            } else {
                state.replies.next(state.faults.reply_delay)
            };
            state.writing_to_client = matches!(step, Step::Write(_));
            step
        });
        self.update(State::close);
    }

    /// The next bytes from `socket` once the link is not `paused`, or `None` at the end.
    fn read<'a>(
        &self,
        mut socket: &TcpStream,
        buffer: &'a mut [u8],
        paused: impl Fn(&State) -> bool,
    ) -> Option<&'a [u8]> {
        self.changed.wait_while(&mut self.state.lock(), |state| !state.closed && paused(state));
        loop {
            match socket.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return None,
                Ok(length) => return Some(&buffer[..length]),
            }
        }
    }

    fn write(&self, mut socket: &TcpStream, mut next: impl FnMut(&mut State) -> Step) {
        let mut state = self.state.lock();
        let mut wrote = false;
        while !state.closed {
            let step = next(&mut state);
            // A paused reader looks again when a write starts or ends.
            let writing = matches!(step, Step::Write(_));
            if mem::replace(&mut wrote, writing) || writing {
                self.changed.notify_all();
            }
            match step {
                // If the peer has gone, the thread that reads from it finds out.
                Step::Write(bytes) => {
                    drop(parking_lot::MutexGuard::unlocked(&mut state, || socket.write_all(&bytes)))
                }
                Step::Wait(time) => _ = self.changed.wait_for(&mut state, time),
                Step::End => return,
            }
        }
    }
}
