//! Adds to a server's `notify-keyspace-events` without taking anything away.

use futures_util::future::join_all;
use redgrid_driver::commands::table;
use redgrid_driver::{Client, Command, Reply};

use crate::config::Address;
use crate::{Error, ErrorKind, Result};

const SETTING: &str = "notify-keyspace-events";
/// What `A` stands for on every supported server.
const ALL: &str = "g$lshzxetd";

/// The flag under which Redis sends the event with this name, or all ordinary events.
pub(super) fn class_of(name: Option<&str>) -> char {
    match name.unwrap_or_default() {
        "expired" => 'x',
        "evicted" => 'e',
        "keymiss" => 'm',
        "new" => 'n',
        "overwritten" => 'o',
        "type_changed" => 'c',
        "del" | "expire" | "persist" | "restore" | "rename_from" | "rename_to" | "move_from" | "move_to"
        | "copy_to" => 'g',
        "set" | "setrange" | "incrby" | "incrbyfloat" | "append" => '$',
        "lpush" | "rpush" | "lpop" | "rpop" | "linsert" | "lset" | "lrem" | "ltrim" | "sortstore" => 'l',
        "sadd" | "srem" | "spop" | "sinterstore" | "sunionstore" | "sdiffstore" => 's',
        "hset" | "hincrby" | "hincrbyfloat" | "hdel" | "hexpired" => 'h',
        "zadd" | "zincr" | "zrem" | "zrembyscore" | "zrembyrank" | "zinterstore" | "zunionstore" => 'z',
        "xadd" | "xdel" | "xtrim" | "xsetid" => 't',
        _ => 'A',
    }
}

/// Switches `flags` on at every master. Replicas get them too if they can, so that one which is promoted
/// sends events from the start.
pub(super) async fn switch_on(client: &Client, flags: &str) -> Result<()> {
    let nodes = client.nodes();
    let results = join_all(nodes.iter().map(|node| switch_on_at(client, &node.address, flags))).await;
    nodes.iter().zip(results).filter(|(node, _)| node.is_master()).try_for_each(|(_, result)| result)
}

async fn switch_on_at(client: &Client, node: &Address, flags: &str) -> Result<()> {
    let config = |action| Command::new(&table::CONFIG).arg(action).arg(SETTING).on_node(node.clone());
    let get = || config("GET").repeatable();
    let Some(mut current) = read_flags(client.send(get()).await)? else {
        tracing::info!(target: "redgrid", "{node} hides {SETTING}; key events arrive only if it has {flags}");
        return Ok(());
    };
    let mut wanted = flags.to_owned();
    // There is no compare-and-set for a setting. A GET right before the SET shows what another client has
    // added since the first look, and the next round puts that back.
    while !missing(&current, &wanted).is_empty() {
        current += &missing(&current, &wanted);
        let mut replies = client.pipeline(vec![get(), config("SET").arg(&current)]).await;
        if let Some(Err(error)) = replies.pop() {
            return Err(if is_denial(&error) { cannot_set(error, &wanted) } else { error });
        }
        wanted = replies.pop().map(read_flags).transpose()?.flatten().unwrap_or_default();
    }
    Ok(())
}

/// `None` if the server will not say.
fn read_flags(reply: Result<Reply>) -> Result<Option<String>> {
    match reply {
        Ok(reply) => Ok(reply.read::<Vec<String>>()?.pop()),
        Err(error) if is_denial(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

fn is_denial(error: &Error) -> bool {
    matches!(error.code(), Some("NOPERM" | "ERR"))
}

fn cannot_set(error: Error, flags: &str) -> Error {
    let cause =
        format!("these key events need {flags} in {SETTING}, which could not be set: {}", error.reason());
    error.explained(ErrorKind::Config, cause)
}

fn missing(current: &str, wanted: &str) -> String {
    let has = |flag| current.contains(flag) || (current.contains('A') && ALL.contains(flag));
    wanted.chars().filter(|&flag| !has(flag)).collect()
}
