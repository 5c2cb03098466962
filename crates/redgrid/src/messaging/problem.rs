//! What goes wrong around a handler, and how it is told.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;

use super::Message;
use crate::Error;
use crate::raw::StreamId;

/// What a handler fails with. `?` turns any error into it, and `.into()` any text.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

/// What a listener's [error handler](super::Listen::on_error) is told. The listener goes on after each.
#[derive(Debug)]
#[non_exhaustive]
pub enum Problem {
    /// The handler returned an error.
    Failed {
        /// For a stream, the entry, which stays pending.
        entry: Option<StreamId>,
        /// The handler's error.
        error: HandlerError,
    },
    /// The handler panicked, or the value's `Deserialize` did.
    Panicked {
        /// For a stream, the entry, which stays pending.
        entry: Option<StreamId>,
        /// The panic's text.
        message: String,
    },
    /// A topic's message did not decode.
    BadMessage {
        /// The message, with its bytes as the value.
        message: Message<Vec<u8>>,
        /// Why it did not decode.
        error: Error,
    },
    /// A topic's handler fell too far behind, and messages were dropped.
    Lagged {
        /// Exactly how many.
        missed: u64,
    },
    /// A subscription is back after a reconnect or a failover. What was published meanwhile is lost.
    Gap,
    /// A stream's entry did not decode. It stays pending.
    BadEntry {
        /// The entry.
        entry: StreamId,
        /// Why it did not decode.
        error: Error,
    },
    /// A stream's entry was trimmed or deleted while it was pending. It is pending no longer.
    EntryDeleted {
        /// The entry.
        entry: StreamId,
    },
    /// A command of a stream's listener failed.
    Server(Error),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on =
            |entry: &Option<StreamId>| entry.map(|entry| format!(" on entry {entry}")).unwrap_or_default();
        match self {
            Self::Failed { entry, error } => write!(f, "the handler failed{}: {error}", on(entry)),
            Self::Panicked { entry, message } => write!(f, "the handler panicked{}: {message}", on(entry)),
            Self::BadMessage { error, .. } | Self::Server(error) => error.fmt(f),
            Self::Lagged { missed } => write!(f, "the handler fell behind and missed {missed} messages"),
            Self::Gap => f.write_str("the subscription was interrupted and may have missed messages"),
            Self::BadEntry { entry, error } => write!(f, "entry {entry}: {error}"),
            Self::EntryDeleted { entry } => write!(f, "entry {entry} was deleted while it was pending"),
        }
    }
}

impl std::error::Error for Problem {}

/// A listener's error handler.
pub(super) struct Reporter(Box<dyn FnMut(Problem) + Send>);

impl Reporter {
    pub fn new(handler: impl FnMut(Problem) + Send + 'static) -> Self {
        Self(Box::new(handler))
    }

    pub fn to_log() -> Self {
        Self::new(|problem| tracing::warn!(target: "redgrid", "{problem}"))
    }

    pub fn report(&mut self, problem: Problem) {
        if let Err(panic) = catch(None, || (self.0)(problem)) {
            tracing::error!(target: "redgrid", "while reporting a problem, {panic}");
        }
    }
}

/// Runs a handler to its end. A panic is caught whether it comes before its future or in it.
#[inline]
pub(super) async fn call_handler<Fut: Future<Output = Result<(), HandlerError>>>(
    entry: Option<StreamId>,
    call: impl FnOnce() -> Fut,
) -> Result<(), Problem> {
    match AssertUnwindSafe(async { call().await }).catch_unwind().await {
        Ok(result) => result.map_err(|error| Problem::Failed { entry, error }),
        Err(panic) => Err(panicked(entry, &*panic)),
    }
}

/// Runs the application's code, which may panic.
#[inline]
pub(super) fn catch<T>(entry: Option<StreamId>, call: impl FnOnce() -> T) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|panic| panicked(entry, &*panic))
}

fn panicked(entry: Option<StreamId>, panic: &(dyn Any + Send)) -> Problem {
    let text = panic.downcast_ref::<&str>().copied();
    let text = text.or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    Problem::Panicked { entry, message: text.unwrap_or("no message").to_owned() }
}
