use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use bytes::Bytes;

use super::intake::Load;
use super::transport::{Transport, broken};
use super::{Connection, Request};
use crate::commands::Flag;
use crate::{Command, Error, ErrorKind, Outcome, Result};

/// The most that is gathered into one write. A larger command is written from where it lies.
const BATCH_BYTES: usize = 64 << 10;

/// The requests that a connection's task holds, from taking them in to their replies.
pub(super) struct Backlog {
    pub connection: Arc<Connection>,
    /// No byte of these has reached the socket.
    pub unsent: VecDeque<Arc<Request>>,
    /// Written in whole or in part, oldest first. One stays after its deadline, to keep replies paired.
    pub in_flight: VecDeque<Arc<Request>>,
    /// No deadline is earlier than this.
    pub earliest_deadline: Option<Instant>,
    /// How much of the last request in flight is written, if not all.
    partly_written: Option<usize>,
    /// Whether the socket refused the last write, so that gathering a batch would be wasted.
    blocked: bool,
    finished: Load,
    arrivals: Vec<Arc<Request>>,
    /// The batch being written, and where each request in it ends.
    batch: Vec<u8>,
    ends: Vec<usize>,
}

impl Backlog {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self {
            connection,
            unsent: VecDeque::new(),
            in_flight: VecDeque::new(),
            earliest_deadline: None,
            partly_written: None,
            blocked: false,
            finished: Load::default(),
            arrivals: Vec::new(),
            batch: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Takes in what callers have queued. Returns whether the connection is retired.
    pub fn collect(&mut self, task: Option<&Waker>) -> bool {
        let retired = self.connection.collect(std::mem::take(&mut self.finished), &mut self.arrivals, task);
        let deadlines = self.arrivals.iter().map(|request| request.deadline);
        self.earliest_deadline = deadlines.chain(self.earliest_deadline).min();
        self.unsent.extend(self.arrivals.drain(..));
        if retired && !self.unsent.is_empty() {
            self.fail_unsent(&self.connection.retirement(), |_| true);
        }
        retired
    }

    pub fn is_empty(&self) -> bool {
        self.unsent.is_empty() && self.in_flight.is_empty()
    }

    /// Whether there is room to give back to callers.
    pub fn has_finished_any(&self) -> bool {
        self.finished.count > 0
    }

    /// Whether the request that the next reply belongs to is still being written.
    pub fn is_writing_oldest(&self) -> bool {
        self.partly_written.is_some() && self.in_flight.len() == 1
    }

    /// Queues a command of the connection's own, behind `position` unsent requests.
    pub fn insert_own(&mut self, position: usize, command: Command, deadline: Instant) {
        let endpoint = self.connection.endpoint.clone();
        self.unsent.insert(position, Request::new(command.with(Flag::Internal), endpoint, deadline, None));
    }

    #[inline]
    pub fn finish(&mut self, request: &Request, result: Result<Bytes>) {
        self.let_go(request);
        request.finish(result);
    }

    #[inline]
    fn let_go(&mut self, request: &Request) {
        if !request.command.has(Flag::Internal) {
            self.finished.add(request);
        }
    }

    /// Writes up to `limit` requests, as far as the socket takes them. Returns whether any byte was taken.
    pub fn write(
        &mut self,
        to: &mut dyn Transport,
        mut limit: usize,
        now: Instant,
        cx: &mut Context<'_>,
    ) -> Result<bool> {
        let endpoint = self.connection.endpoint.clone();
        let mut wrote = false;
        let mut write = |bytes: &[u8]| match Pin::new(&mut *to).poll_write(cx, bytes) {
            Poll::Pending => Ok(0),
            Poll::Ready(Ok(0)) => Err(broken("it takes no more bytes")),
            Poll::Ready(written) => {
                wrote = true;
                endpoint.context.counters.writes.add(1);
                written.map_err(broken)
            }
        };
        loop {
            let written = if let Some(offset) = self.partly_written {
                let request = self.in_flight.back().ok_or_else(|| broken("it answered half a command"))?;
                let bytes = endpoint.encode(&request.command);
                let written = write(&bytes[offset..])?;
                self.partly_written = Some(offset + written).filter(|&offset| offset < bytes.len());
                written
            } else {
                let before = self.unsent.len();
                self.gather(if self.blocked { limit.min(1) } else { limit }, now);
                let written = match self.ends[..] {
                    [] if self.unsent.len() == before => break,
                    [] => 1,
                    [_] if self.batch.is_empty() => write(&endpoint.encode(&self.unsent[0].command))?,
                    _ => write(&self.batch)?,
                };
                self.launch(written);
                limit -= before - self.unsent.len();
                written
            };
            self.blocked = written == 0;
            if self.blocked {
                break;
            }
        }
        // TLS keeps what the socket did not take.
        match Pin::new(to).poll_flush(cx) {
            Poll::Ready(Err(error)) => Err(broken(error)),
            _ => Ok(wrote),
        }
    }

    /// Copies the first unsent requests into the batch, discarding those that were dropped or have expired.
    fn gather(&mut self, limit: usize, now: Instant) {
        self.batch.clear();
        self.ends.clear();
        for _ in 0..limit {
            let Some(request) = self.unsent.get(self.ends.len()) else { break };
            if request.is_abandoned() || (request.deadline <= now && !request.command.has(Flag::Internal)) {
                let request = self.unsent.remove(self.ends.len()).expect("it was just seen");
                self.give_up_unsent(&request, None);
                continue;
            }
            let bytes = request.endpoint.encode(&request.command);
            if self.batch.len() + bytes.len() > BATCH_BYTES {
                self.ends.extend(self.ends.is_empty().then_some(bytes.len()));
                break;
            }
            self.batch.extend_from_slice(&bytes);
            self.ends.push(self.batch.len());
        }
    }

    /// Counts the gathered requests that the first `written` bytes touch as in flight.
    fn launch(&mut self, written: usize) {
        let whole = self.ends.partition_point(|&end| end <= written);
        let start = whole.checked_sub(1).map_or(0, |last| self.ends[last]);
        self.partly_written = (whole < self.ends.len() && written > start).then(|| written - start);
        let count = whole + usize::from(self.partly_written.is_some());
        self.in_flight.extend(self.unsent.drain(..count));
        self.connection.endpoint.context.counters.commands.add(count);
    }

    /// Fails what is past its deadline. `obstacle` is why there is no socket, if that is known.
    pub fn expire(&mut self, now: Instant, obstacle: Option<&Error>) {
        let mut unsent = std::mem::take(&mut self.unsent);
        unsent.retain(|request| {
            let keep =
                request.command.has(Flag::Internal) || (request.deadline > now && !request.is_abandoned());
            if !keep {
                self.give_up_unsent(request, obstacle);
            }
            keep
        });
        self.unsent = unsent;
        for request in self.in_flight.iter().filter(|request| request.deadline <= now && request.is_waiting())
        {
            time_out(request, "timed out waiting for the reply", Outcome::Unknown);
        }
        let deadlines = self.unsent.iter().chain(&self.in_flight).map(|request| request.deadline);
        self.earliest_deadline = deadlines.filter(|&deadline| deadline > now).min();
    }

    fn give_up_unsent(&mut self, request: &Arc<Request>, obstacle: Option<&Error>) {
        self.let_go(request);
        match obstacle {
            _ if request.is_abandoned() => {}
            Some(error) => {
                request.endpoint.context.counters.timeouts.add(1);
                request.finish(Err(error.clone()));
            }
            None => time_out(request, "timed out before it could be sent", Outcome::NotSent),
        }
    }

    pub fn fail_unsent(&mut self, error: &Error, chosen: impl Fn(&Request) -> bool) {
        for request in std::mem::take(&mut self.unsent) {
            if chosen(&request) {
                self.finish(&request, Err(error.clone()));
            } else {
                self.unsent.push_back(request);
            }
        }
    }

    /// The socket is gone: what it took may have run, and the rest waits for the next one.
    pub fn fail_in_flight(&mut self, error: &Error) {
        let error = error.clone().with_outcome(Outcome::Unknown);
        for request in std::mem::take(&mut self.in_flight) {
            self.finish(&request, Err(error.clone()));
        }
        self.unsent.retain(|request| !request.command.has(Flag::Internal));
        (self.partly_written, self.blocked) = (None, false);
    }
}

pub(super) fn time_out(request: &Request, cause: &'static str, outcome: Outcome) {
    request.endpoint.context.counters.timeouts.add(1);
    request.finish(Err(Error::new(ErrorKind::Timeout, cause).with_outcome(outcome)));
}

/// The task has ended, or its runtime has. No caller is left waiting.
impl Drop for Backlog {
    fn drop(&mut self) {
        self.connection.retire();
        self.fail_in_flight(&self.connection.retirement());
        self.collect(None);
        self.collect(None);
    }
}
