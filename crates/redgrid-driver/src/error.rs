//! The one error type.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// A result whose error is redgrid's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A URL, setting or config file is wrong.
    Config,
    /// An argument cannot be used, such as a zero lease.
    InvalidInput,
    /// The server could not be reached, or the connection broke.
    Connection,
    /// The server did not accept the credentials.
    Auth,
    /// The server did not answer in time.
    Timeout,
    /// The peer does not speak Redis's protocol, or a reply passed a limit.
    Protocol,
    /// The server answered with an error; see [`Error::code`].
    Server,
    /// The key holds another type of value.
    WrongType,
    /// The server is too old for the command.
    Unsupported,
    /// A value could not be turned into bytes.
    Encode,
    /// A reply could not be turned into the type asked for.
    Decode,
    /// The master took the write, but its replicas did not confirm it.
    Unconfirmed,
    /// A watched key changed, so the transaction did not run.
    Conflict,
    /// Someone else held the lock for as long as the caller would wait.
    LockBusy,
    /// The lock is no longer held.
    LockLost,
    /// The client was shut down.
    Closed,
}

/// What became of a failed command at the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// It never left this process.
    NotSent,
    /// The server turned it down and changed nothing.
    Refused,
    /// It ran, wholly or in part: a script or transaction that failed midway, or a reply that did not decode.
    Failed,
    /// It was sent and no reply came, so it may have run.
    Unknown,
}

/// Any failure. Its message names the operation, the server and the cause, and never a secret.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    outcome: Outcome,
    cause: Cow<'static, str>,
    code: Option<Box<str>>,
    operation: Option<String>,
    server: Option<String>,
}

impl Error {
    /// An error of this kind, with the outcome [`Outcome::NotSent`].
    pub fn new(kind: ErrorKind, cause: impl Into<Cow<'static, str>>) -> Self {
        let outcome = if kind == ErrorKind::Decode { Outcome::Failed } else { Outcome::NotSent };
        let cause = cause.into();
        Self(Arc::new(Details { kind, outcome, cause, code: None, operation: None, server: None }))
    }

    /// What any call gets once its client has been shut down.
    #[doc(hidden)]
    #[cold]
    pub fn closed() -> Self {
        Self::new(ErrorKind::Closed, "the client is shut down")
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether the command ran, which tells whether it is safe to send again.
    pub fn outcome(&self) -> Outcome {
        self.0.outcome
    }

    /// The first word of the server's error, such as `NOPERM`.
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    /// The message without the operation and the server.
    pub fn reason(&self) -> &str {
        &self.0.cause
    }

    /// The same error with another outcome.
    #[doc(hidden)]
    pub fn with_outcome(mut self, outcome: Outcome) -> Self {
        Arc::make_mut(&mut self.0).outcome = outcome;
        self
    }

    /// The same error under another kind and explanation.
    #[doc(hidden)]
    pub fn explained(mut self, kind: ErrorKind, cause: impl Into<Cow<'static, str>>) -> Self {
        let details = Arc::make_mut(&mut self.0);
        (details.kind, details.cause) = (kind, cause.into());
        self
    }

    /// Names the operation that failed, replacing any earlier name.
    #[doc(hidden)]
    pub fn during(mut self, operation: impl fmt::Display) -> Self {
        Arc::make_mut(&mut self.0).operation = Some(operation.to_string());
        self
    }

    /// Names the operation, unless one is named already.
    pub(crate) fn or_during(self, operation: impl fmt::Display) -> Self {
        if self.0.operation.is_some() { self } else { self.during(operation) }
    }

    /// Names the server, unless one is named already.
    #[doc(hidden)]
    pub fn at(mut self, server: impl fmt::Display) -> Self {
        if self.0.server.is_none() {
            Arc::make_mut(&mut self.0).server = Some(server.to_string());
        }
        self
    }

    /// An error reply.
    pub(crate) fn from_server(text: &[u8]) -> Self {
        let text = String::from_utf8_lossy(text);
        // Redis quotes the arguments of a command that it does not know, and they may be secret.
        let text = text.split(", with args beginning with").next().unwrap_or_default();
        // The library's own scripts refuse with these, before they have changed anything.
        for (mark, kind) in
            [("REDGRID-INVALID ", ErrorKind::InvalidInput), ("REDGRID-LOST ", ErrorKind::LockLost)]
        {
            if let Some((_, cause)) = text.split_once(mark) {
                let cause = cause.split(" script: ").next().unwrap_or_default();
                return Self::new(kind, cause.to_owned()).with_outcome(Outcome::Refused);
            }
        }
        let code = text.split(' ').next().unwrap_or_default();
        let kind = match code {
            "NOAUTH" | "WRONGPASS" => ErrorKind::Auth,
            // Redis 6 wraps an error that a script met in one of its own.
            _ if text.contains("WRONGTYPE ") => ErrorKind::WrongType,
            _ => ErrorKind::Server,
        };
        let mut error = Self::new(kind, text.to_owned()).with_outcome(Outcome::Refused);
        Arc::make_mut(&mut error.0).code = Some(code.into());
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { operation, server, cause, outcome, .. } = &*self.0;
        let message = match (operation, server) {
            (Some(operation), Some(server)) => format!("{operation} on {server}: {cause}"),
            (Some(context), None) | (None, Some(context)) => format!("{context}: {cause}"),
            (None, None) => cause.to_string(),
        };
        // Key names and server text end up in logs and terminals.
        for character in message.chars() {
            if character.is_control() {
                write!(f, "{}", character.escape_default())?;
            } else {
                write!(f, "{character}")?;
            }
        }
        if *outcome == Outcome::Unknown {
            f.write_str(" (it may have run)")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} [{:?}, {:?}]", self.kind(), self.outcome())
    }
}

impl std::error::Error for Error {}
