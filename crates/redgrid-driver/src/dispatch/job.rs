use std::sync::Arc;
use std::time::Instant;

use bytes::{Buf, Bytes};

use super::verdict::{Failure, Next, interpret, next_step};
use crate::commands::{Access, Flag};
use crate::connection::{Connection, Request, Ticket};
use crate::settings::Address;
use crate::{Client, Command, Error, ErrorKind, Outcome, Reply, Result};

/// One command across its attempts.
pub(super) struct Job {
    /// Its request has it while an attempt is under way, and keeps it after a success.
    pub command: Option<Command>,
    pub deadline: Instant,
    pub slot: Option<u16>,
    /// Of the last attempt.
    pub result: Option<Result<Reply>>,
    pub next: Next,
    pub redirects: u32,
    /// Whether a replica has let it down.
    pub shuns_replicas: bool,
    may_have_run: bool,
}

impl Job {
    /// A job that has its result already if the command cannot be sent.
    pub fn new(client: &Client, command: Command, deadline: Instant) -> Self {
        let (slot, result) = match admit(client, &command) {
            Ok(slot) => (slot, None),
            Err(error) => (None, Some(Err(error.or_during(&command)))),
        };
        let (command, next) = (Some(command), Next::Retry);
        Self {
            command,
            deadline,
            slot,
            result,
            next,
            redirects: 0,
            shuns_replicas: false,
            may_have_run: false,
        }
    }

    pub fn after_failure(client: &Client, Failure { error, request }: Failure) -> Self {
        let mut job = Self::new(client, request.command.clone(), request.deadline);
        job.record_failure(error, &request.endpoint.address);
        job
    }

    pub fn command(&self) -> &Command {
        self.command.as_ref().expect("an open job has its command between attempts")
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.next, Next::Stop)
    }

    /// The node that a redirect or the caller has named.
    pub fn named_node(&self) -> Option<&Address> {
        match &self.next {
            Next::Redirect { to, .. } => Some(to),
            _ => self.command().node(),
        }
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.next, Next::Redirect { asking: true, .. })
    }

    /// With `fallback`, half of the time that is left is kept for the master.
    pub async fn send(&mut self, connection: &Connection, fallback: bool) -> Ticket {
        self.shuns_replicas |= fallback;
        let now = Instant::now();
        let deadline = match self.command().wait() {
            // To give up on a pop that the server is still serving would lose its element.
            Some((_, wait)) => {
                let timeout =
                    self.command().own_timeout().unwrap_or(connection.endpoint.context.settings.timeout);
                self.deadline.max(now + wait + timeout)
            }
            None if fallback => self.deadline - self.deadline.saturating_duration_since(now) / 2,
            None => self.deadline,
        };
        let command = if self.is_asking() { Some(self.command().asking()) } else { self.command.take() };
        connection.send(command.expect("an open job has its command"), deadline).await
    }

    pub fn record(&mut self, request: Arc<Request>, mut frames: Result<Bytes>) {
        if let Ok(frames) = &mut frames
            && self.is_asking()
            && frames.starts_with(b"+OK\r\n")
        {
            frames.advance(5);
        }
        match interpret(request, frames) {
            Ok(reply) => (self.result, self.next) = (Some(Ok(reply)), Next::Stop),
            Err(Failure { error, request }) => {
                self.command.get_or_insert_with(|| request.command.clone());
                self.record_failure(error, &request.endpoint.address);
            }
        }
    }

    fn record_failure(&mut self, error: Error, server: &Address) {
        self.may_have_run |= error.outcome() == Outcome::Unknown;
        self.next = next_step(self.command(), &error, server);
        self.keep_error(error);
    }

    /// Records that there was no connection to send it on.
    pub fn record_unsent(&mut self, error: Error) {
        self.next = if error.kind() == ErrorKind::Connection { Next::Retry } else { Next::Stop };
        self.keep_error(error.during(self.command()));
    }

    /// Running out of time on a retry says less than the failure that led to the retry.
    fn keep_error(&mut self, error: Error) {
        let out_of_time = (error.kind(), error.outcome()) == (ErrorKind::Timeout, Outcome::NotSent);
        if !(out_of_time && self.result.is_some()) {
            self.result = Some(Err(error));
        }
    }

    /// Readies the next attempt, or gives up if there is to be none.
    pub fn prepare_retry(&mut self, client: &Client, resumed: Instant) {
        let context = client.context();
        let Some(Err(error)) = &self.result else { return };
        // A session has one connection, and its state is lost with it.
        let stuck = client.session().is_some() && !matches!(self.next, Next::SendSource);
        let told_where = self.command().node().is_some() && matches!(self.next, Next::Redirect { .. });
        if !matches!(self.next, Next::SendSource | Next::Redirect { asking: true, .. }) {
            context.doubt_topology();
        }
        let asked_once = self.command().has(Flag::Probe) && matches!(self.next, Next::Retry);
        // These refusals are ours to handle. One is the last word only if time runs out, so that is what to report.
        let ours = matches!(self.next, Next::SendSource | Next::Redirect { .. }) && !stuck && !told_where;
        let error = error.clone();
        if ours {
            let cause =
                format!("timed out before it could be sent again after {}", error.code().unwrap_or_default());
            self.result = Some(Err(error.clone().explained(ErrorKind::Timeout, cause)));
        }
        match &mut self.next {
            _ if resumed >= self.deadline || stuck || told_where || asked_once => self.next = Next::Stop,
            Next::SendSource => self.command = self.command().with_source(),
            Next::Redirect { .. } if self.redirects >= context.settings.max_redirects => {
                let cause =
                    format!("gave up after {} redirects (max_redirects): {}", self.redirects, error.reason());
                (self.result, self.next) = (Some(Err(error.explained(ErrorKind::Server, cause))), Next::Stop);
            }
            Next::Redirect { to, .. } => {
                *to = client.directory().locate(to);
                self.redirects += 1;
            }
            // It starts over from the layout, as it does each time that a moving slot says TRYAGAIN.
            Next::Retry => self.redirects = 0,
            Next::Stop => {}
        }
    }

    pub fn into_result(self) -> Result<Reply> {
        let result = self.result.expect("a job has had an attempt");
        result.map_err(|error| match error.outcome() {
            Outcome::NotSent | Outcome::Refused if self.may_have_run => error.with_outcome(Outcome::Unknown),
            _ => error,
        })
    }
}

/// Checks that the command may be sent, and returns its slot in a cluster.
fn admit(client: &Client, command: &Command) -> Result<Option<u16>> {
    let refuse = |cause| Err(Error::new(ErrorKind::InvalidInput, cause));
    let routed = client.context().is_cluster() && command.node().is_none();
    match (command.fault(), command.access()) {
        (Some(fault), _) => Err(fault.clone()),
        (_, Access::Reserved) => refuse("the driver manages this; use the configuration, or a subscription"),
        (_, Access::Session) if client.session().is_none() => {
            refuse("it depends on its connection, which other callers share; run it in a session")
        }
        _ if routed && command.spec().name == "SCAN" => {
            refuse("a cursor belongs to one node; name one, or use keys()")
        }
        _ if routed => command.slot(),
        _ => Ok(None),
    }
}
