//! Asking nodes about the topology.

use std::collections::HashMap;
use std::future::ready;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::commands::{Flag, table};
use crate::connection::Lane;
use crate::dispatch::interpret;
use crate::node::Node;
use crate::{Command, Error, ErrorKind, FromReply, Result, Value};

/// Asks once, failing as soon as the connection does.
pub(super) async fn ask<T: FromReply>(node: &Node, command: Command, deadline: Instant) -> Result<T> {
    // With one server, the first question doubles as the check of the callers' own connection.
    let lane = if node.endpoint.context.is_standalone() { Lane::Shared } else { Lane::Probe };
    let command = if lane == Lane::Probe { command.impatient() } else { command };
    let mut ticket = node.connection(lane).send(command.with(Flag::Probe), deadline).await;
    let frames = (&mut ticket).await;
    interpret(ticket.0, frames).map_err(|failure| failure.error)?.read()
}

/// The answers that come in soon after the first, so that a silent node delays little. With none, the most
/// telling error.
pub(super) async fn gather<T>(
    questions: impl IntoIterator<Item = impl Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    let start = Instant::now();
    let mut questions: FuturesUnordered<_> = questions.into_iter().collect();
    let mut failure = None;
    let mut answers = loop {
        match questions.next().await {
            Some(Ok(answer)) => break vec![answer],
            Some(Err(error)) if failure.is_none() || !is_silence(&error) => failure = Some(error),
            Some(Err(_)) => {}
            None => {
                return Err(failure.unwrap_or_else(|| Error::new(ErrorKind::Connection, "no node to ask")));
            }
        }
    };
    answers.extend(stragglers(questions, start).await);
    Ok(answers)
}

/// The answers that come within a moment, or within twice the time that has passed since `start`.
pub(super) async fn stragglers<T>(
    questions: FuturesUnordered<impl Future<Output = Result<T>>>,
    start: Instant,
) -> Vec<T> {
    let grace = tokio::time::sleep((start.elapsed() * 2).max(Duration::from_millis(150)));
    questions.take_until(grace).filter_map(|answer| ready(answer.ok())).collect().await
}

fn is_silence(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout)
}

/// `None` if the server does not have or allow the command.
async fn ask_if_allowed<T: FromReply>(node: &Node, command: Command, deadline: Instant) -> Result<Option<T>> {
    match ask(node, command, deadline).await {
        // A refusal in the handshake keeps its code, but is of another kind.
        Err(error) if error.kind() == ErrorKind::Server && matches!(error.code(), Some("ERR" | "NOPERM")) => {
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

/// What a node says of its own replication.
#[derive(Clone)]
pub(super) enum Replication {
    Info(HashMap<String, String>),
    /// Where `INFO` is denied. `ROLE` tells less.
    Role(Vec<Value>),
    Unknown,
}

impl Replication {
    /// A replica that has not acknowledged for this many seconds has been left behind.
    const MAX_LAG: u64 = 10;

    pub async fn of(node: &Node, deadline: Instant) -> Result<Self> {
        let info = Command::new(&table::INFO).arg("replication");
        if let Some(text) = ask_if_allowed::<String>(node, info, deadline).await? {
            let fields = text.lines().filter_map(|line| line.split_once(':'));
            return Ok(Self::Info(fields.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()));
        }
        Ok(ask_if_allowed(node, Command::new(&table::ROLE), deadline)
            .await?
            .map_or(Self::Unknown, Self::Role))
    }

    /// A field of `INFO`, or the word at a position in the reply to `ROLE`.
    fn fact(&self, name: &str, position: Option<usize>) -> Option<&str> {
        match self {
            Self::Info(fields) => fields.get(name).map(String::as_str),
            Self::Role(words) => words.get(position?)?.as_str(),
            Self::Unknown => None,
        }
    }

    pub fn is_known(&self) -> bool {
        self.fact("role", Some(0)).is_some()
    }

    pub fn is_replica(&self) -> bool {
        matches!(self.fact("role", Some(0)), Some("slave" | "replica"))
    }

    pub fn is_in_sync(&self) -> bool {
        matches!(self.fact("master_link_status", Some(3)), Some("up" | "connected"))
    }

    pub fn has_never_synced(&self) -> bool {
        self.fact("master_link_down_since_seconds", None) == Some("-1")
    }

    /// How much it has had to replicate, or 0 if it will not say.
    pub fn offset(&self) -> u64 {
        self.fact("master_repl_offset", None).and_then(|offset| offset.parse().ok()).unwrap_or(0)
    }

    /// Whether it was promoted out of `other`'s replicas.
    pub fn succeeds(&self, other: &Self) -> bool {
        self.fact("master_replid2", None).is_some_and(|id| Some(id) == other.fact("master_replid", None))
    }

    /// A master's replicas that are keeping up.
    pub fn online_replicas(&self) -> usize {
        let keeps_up = |replica: &&String| {
            let lag = replica.rsplit_once("lag=").and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
            replica.contains("state=online") && lag.unwrap_or(0) <= Self::MAX_LAG
        };
        match self {
            Self::Info(fields) => fields.values().filter(keeps_up).count(),
            Self::Role(words) => match words.get(2) {
                Some(Value::Array(online)) => online.len(),
                _ => 0,
            },
            Self::Unknown => 0,
        }
    }
}
