//! What an attempt's result means, and what to do next.

use std::sync::Arc;

use bytes::Bytes;

use crate::commands::{Flag, Version};
use crate::connection::Request;
use crate::settings::Address;
use crate::topology::parse_address;
use crate::{Command, Error, ErrorKind, Outcome, Reader, Reply, Result, Token};

/// Refusals that come before a command has changed anything, and that pass. They are matched by their words
/// as well as their code, since a script may return a code of its own choice after it has written.
const PASSING_REFUSALS: &[&str] = &[
    "READONLY You can't write",
    "TRYAGAIN Multiple keys",
    "CLUSTERDOWN The cluster is down",
    "CLUSTERDOWN Hash slot not served",
    "MASTERDOWN Link with",
    " is loading the dataset in memory",
    "UNBLOCKED force unblock",
];

pub(super) enum Next {
    Stop,
    /// After a pause, by the layout of that time.
    Retry,
    Redirect {
        to: Address,
        asking: bool,
    },
    SendSource,
}

pub(crate) struct Failure {
    pub error: Error,
    pub request: Arc<Request>,
}

/// Turns an error reply into an error, and names the command and server in any error.
#[inline]
pub(crate) fn interpret(request: Arc<Request>, frames: Result<Bytes>) -> Result<Reply, Failure> {
    match frames {
        Ok(frames) if !matches!(frames[0], b'-' | b'!') && !request.command.has(Flag::Transaction) => {
            Ok(Reply { frames, request })
        }
        frames => interpret_slowly(request, frames),
    }
}

fn interpret_slowly(request: Arc<Request>, frames: Result<Bytes>) -> Result<Reply, Failure> {
    let checked = frames.and_then(|frames| {
        let mut reader = Reader::new(&frames);
        // A transaction's result is its last reply, but the cause of a failure is in an earlier one.
        loop {
            let frame = reader.skip()?;
            if let Token::Error(text) = Reader::new(frame).token()? {
                let error = refusal(&request, text);
                // Where MULTI itself is refused, as by an ACL, the commands behind it run one by one.
                let is_first = frame.as_ptr() == frames.as_ptr();
                let ran = is_first
                    && std::iter::from_fn(|| reader.skip().ok()).any(|rest| !matches!(rest[0], b'-' | b'!'));
                return Err(if ran { error.with_outcome(Outcome::Failed) } else { error });
            } else if reader.is_empty() {
                return Ok(frames.slice_ref(frame));
            }
        }
    });
    match checked {
        Ok(frames) => Ok(Reply { frames, request }),
        Err(error) => Err(Failure { error: request.explain(error), request }),
    }
}

fn refusal(request: &Request, text: &[u8]) -> Error {
    let Request { command, endpoint, .. } = request;
    let error = Error::from_server(text);
    let (needed, version) = (command.needs_version(), *endpoint.version.lock());
    let unknown = error.reason().starts_with("ERR unknown command") && needed > Version::OLDEST;
    // Valkey numbers its versions by itself, and lacks some of Redis's commands.
    if unknown && version.is_some_and(|version| version >= needed) {
        let cause = format!("the server does not have this command, which came with Redis {needed}");
        return error.explained(ErrorKind::Unsupported, cause);
    }
    if error.code() == Some("ERR") && version.map_or(unknown, |version| version < needed) {
        let found = version.map(|version| format!("; this one is {version}")).unwrap_or_default();
        return error.explained(
            ErrorKind::Unsupported,
            format!("the server is too old: it takes Redis {needed}{found}"),
        );
    }
    if error.code() == Some("MOVED") && !endpoint.context.is_cluster() {
        return error
            .explained(ErrorKind::Config, "it is a cluster node; configure a cluster, not one server");
    }
    let before_start =
        matches!(error.code(), None | Some("MOVED" | "ASK" | "NOSCRIPT" | "CROSSSLOT" | "NOAUTH" | "BUSY"));
    if command.runs_in_steps() && !before_start && !error.is_passing() {
        return error.with_outcome(Outcome::Failed);
    }
    error
}

impl Error {
    /// Whether it is a refusal that passes. From inside a script it may have another code.
    #[doc(hidden)]
    pub fn is_passing(&self) -> bool {
        self.kind() == ErrorKind::Server && PASSING_REFUSALS.iter().any(|words| self.reason().contains(words))
    }
}

/// What to do about a command that `server` failed.
pub(super) fn next_step(command: &Command, error: &Error, server: &Address) -> Next {
    match (error.kind(), error.outcome(), error.code()) {
        (ErrorKind::Server, _, Some(code @ ("MOVED" | "ASK"))) => {
            let to = error.reason().split(' ').nth(2).and_then(|to| parse_address(to, server));
            to.map_or(Next::Stop, |to| Next::Redirect { to, asking: code == "ASK" })
        }
        (ErrorKind::Server, _, Some("NOSCRIPT")) if command.has_source() => Next::SendSource,
        _ if error.is_passing() => Next::Retry,
        // A timeout leaves time for another attempt only where the first was given less than all of it.
        (ErrorKind::Connection | ErrorKind::Timeout, Outcome::NotSent, _) => Next::Retry,
        (ErrorKind::Connection | ErrorKind::Timeout, Outcome::Unknown, _) if command.may_run_twice() => {
            Next::Retry
        }
        _ => Next::Stop,
    }
}
