use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use bytes::Bytes;

use super::Request;
use super::backlog::{Backlog, time_out};
use crate::commands::{Flag, table};
use crate::{Command, Error, ErrorKind, Outcome, Reader, Result};

/// Holds back the replies to a batch of writes until the one `WAIT` behind them has confirmed them all.
///
/// `WAIT` speaks only for its own connection's writes, so it is never sent again by itself.
#[derive(Default)]
pub(super) struct Confirmer {
    required: usize,
    open: bool,
    held: Vec<(Arc<Request>, Bytes)>,
}

impl Confirmer {
    /// Closes a batch if none is open, and returns how many of the unsent requests may be written.
    pub fn admit(&mut self, backlog: &mut Backlog, now: Instant) -> usize {
        if !self.open && !backlog.unsent.is_empty() {
            let endpoint = &backlog.connection.endpoint;
            let settings = &endpoint.context.settings;
            let patience = settings.replica_timeout.min(settings.timeout / 2);
            self.required = endpoint.confirmations.load(Ordering::Relaxed);
            self.open = true;
            let wait = Command::new(&table::WAIT).arg(self.required).arg(patience.as_millis().max(1));
            backlog.insert_own(backlog.unsent.len(), wait, now + settings.timeout);
        }
        match backlog.in_flight.back() {
            Some(last) if is_wait(last) => 0,
            _ => backlog.unsent.iter().position(|request| is_wait(request)).map_or(0, |at| at + 1),
        }
    }

    pub fn receive(&mut self, backlog: &mut Backlog, request: Arc<Request>, frames: Bytes) {
        if is_wait(&request) {
            let verdict = self.judge(&frames);
            if verdict.is_err() {
                request.endpoint.context.doubt_topology();
            }
            self.settle(backlog, verdict);
        } else if frames.starts_with(b"-") || request.command.has(Flag::Internal) {
            backlog.finish(&request, Ok(frames));
        } else {
            self.held.push((request, frames));
        }
    }

    fn judge(&self, reply: &[u8]) -> Result<()> {
        let required = self.required;
        let error = match Reader::new(reply).read::<usize>() {
            Ok(confirmed) if confirmed >= required => return Ok(()),
            Ok(confirmed) => Error::new(
                ErrorKind::Unconfirmed,
                format!("only {confirmed} of {required} replicas confirmed the write in time"),
            ),
            Err(error) if error.code() == Some("NOPERM") || error.reason().contains("unknown command") => {
                let cause = "the server has replicas but refuses WAIT, so a failover could lose this write; \
                             set confirm_with_replicas to false to accept that risk";
                Error::new(ErrorKind::Config, cause)
            }
            Err(error) => Error::new(ErrorKind::Unconfirmed, format!("WAIT failed: {}", error.reason())),
        };
        Err(error.with_outcome(Outcome::Failed))
    }

    /// Ends the open batch.
    pub fn settle(&mut self, backlog: &mut Backlog, verdict: Result<()>) {
        self.open = false;
        for (request, frames) in self.held.drain(..) {
            backlog.finish(&request, verdict.clone().map(|()| frames));
        }
    }

    /// Fails what is past its deadline, and returns the next deadline.
    pub fn expire(&mut self, now: Instant) -> Option<Instant> {
        let requests = self.held.iter().map(|(request, _)| request);
        for request in requests.clone().filter(|request| request.deadline <= now && request.is_waiting()) {
            time_out(request, "timed out waiting for the replicas", Outcome::Unknown);
        }
        requests.map(|request| request.deadline).filter(|&deadline| deadline > now).min()
    }
}

impl Drop for Confirmer {
    fn drop(&mut self) {
        let error =
            Error::new(ErrorKind::Connection, "the connection was closed").with_outcome(Outcome::Unknown);
        self.held.iter().for_each(|(request, _)| request.finish(Err(error.clone())));
    }
}

fn is_wait(request: &Request) -> bool {
    request.command.has(Flag::Internal) && request.command.spec().name == "WAIT"
}
