//! Commands that a cluster must run in parts, one for each slot or master, and joining their replies.

use std::collections::BTreeMap;

use super::batch;
use crate::commands::Flag;
use crate::topology::slot;
use crate::{Client, Command, Outcome, Reader, Reply, Result};

/// How the replies to a command's parts make one.
enum Join {
    /// It was not split, or all parts answer alike.
    Last,
    Sum,
    Concatenate,
    /// For each part, the positions of its keys in the whole.
    Interleave(Vec<Vec<usize>>),
}

/// Runs a pipeline, and returns a result for each command.
pub(crate) async fn run(client: &Client, commands: Vec<Command>) -> Vec<Result<Reply>> {
    if !client.context().is_cluster() || client.session().is_some() {
        return batch::run(client, commands).await;
    }
    let mut parts = Vec::with_capacity(commands.len());
    let plan = |command| {
        let start = parts.len();
        let join = split(client, command, &mut parts);
        (parts.len() - start, join)
    };
    let plans: Vec<_> = commands.into_iter().map(plan).collect();
    let mut results = batch::run(client, parts).await.into_iter();
    let whole = |(count, join): (usize, Join)| match count {
        1 => results.next().expect("a batch has one result for each command"),
        _ => join.apply(results.by_ref().take(count).collect()),
    };
    plans.into_iter().map(whole).collect()
}

fn split(client: &Client, command: Command, parts: &mut Vec<Command>) -> Join {
    let (width, join) = match command.spec().name {
        _ if command.node().is_some() || command.frames() > 1 => (None, None),
        "MGET" => (Some(1), Some(Join::Interleave(Vec::new()))),
        "DEL" | "UNLINK" | "EXISTS" | "TOUCH" => (Some(1), Some(Join::Sum)),
        "MSET" if command.has(Flag::Splittable) => (Some(2), Some(Join::Last)),
        "DBSIZE" => (None, Some(Join::Sum)),
        "KEYS" => (None, Some(Join::Concatenate)),
        "FLUSHDB" | "FLUSHALL" => (None, Some(Join::Last)),
        "SCRIPT" | "FUNCTION" if command.subcommand_is(&["LOAD", "FLUSH", "DELETE", "RESTORE"]) => {
            (None, Some(Join::Last))
        }
        _ => (None, None),
    };
    match (width, join) {
        (None, Some(join)) => {
            let layout = client.directory().layout();
            parts.extend(
                layout.shards.iter().map(|shard| command.clone().on_node(shard.master.address().clone())),
            );
            join
        }
        (Some(width), Some(join)) if command.slot().is_err() => {
            let arguments: Vec<_> = command.arguments().skip(1).collect();
            let mut by_slot = BTreeMap::<u16, Vec<usize>>::new();
            for (position, entry) in arguments.chunks(width).enumerate() {
                by_slot.entry(slot(entry[0])).or_default().push(position);
            }
            for positions in by_slot.values() {
                let entries =
                    positions.iter().flat_map(|position| arguments[position * width..].iter().take(width));
                parts.push(command.rebuilt(command.spec(), entries));
            }
            if let Join::Interleave(_) = join {
                Join::Interleave(by_slot.into_values().collect())
            } else {
                join
            }
        }
        _ => {
            parts.push(command);
            Join::Last
        }
    }
}

impl Join {
    fn apply(self, results: Vec<Result<Reply>>) -> Result<Reply> {
        let wrote = results.iter().flatten().any(|reply| !reply.request.command.is_read());
        let mut replies =
            results.into_iter().collect::<Result<Vec<_>>>().map_err(|error| match error.outcome() {
                Outcome::NotSent | Outcome::Refused if wrote => error.with_outcome(Outcome::Failed),
                _ => error,
            })?;
        let members = || replies.iter().map(|reply| Reader::new(&reply.frames).list(Reader::skip));
        let array =
            |members: Vec<&[u8]>| [format!("*{}\r\n", members.len()).into_bytes(), members.concat()].concat();
        let joined = match self {
            Self::Last => None,
            Self::Sum => {
                Some(format!(":{}\r\n", replies.iter().map(Reply::read::<i64>).sum::<Result<i64>>()?).into())
            }
            Self::Concatenate => Some(array(members().collect::<Result<Vec<_>>>()?.concat())),
            Self::Interleave(positions) => {
                let members = members().collect::<Result<Vec<_>>>()?.concat();
                let ordered: BTreeMap<_, _> = positions.iter().flatten().zip(members).collect();
                Some(array(ordered.into_values().collect()))
            }
        };
        let mut reply = replies.pop().expect("a command has at least one part");
        reply.frames = joined.map_or(reply.frames, Into::into);
        Ok(reply)
    }
}
