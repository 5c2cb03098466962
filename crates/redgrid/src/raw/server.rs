//! Commands about servers, connections and the cluster.

use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redgrid_driver::{FromReply, Reader};

use super::declare::{builders, commands, options};
use super::words::{One, many, wait_millis};
use crate::{Call, Error, ErrorKind, Result};

commands! {
    /// The user that the connection is logged in as.
    fn acl_whoami() -> Call<String> = ACL("WHOAMI");
    /// Has one node rewrite its append-only file in the background.
    fn bgrewriteaof() -> Call<()> = BGREWRITEAOF();
    /// Has one node save a snapshot in the background.
    fn bgsave() -> Call<()> = BGSAVE("SCHEDULE");
    /// The connection's name.
    fn client_getname() -> Call<Option<String>> = CLIENT("GETNAME");
    /// The connection's id.
    fn client_id() -> Call<u64> = CLIENT("ID");
    /// Closes the connection with this id on one node, and tells whether there was one.
    fn client_kill(id: u64) -> Call<bool> = CLIENT("KILL", "ID", id);
    /// One node's connections, each as its properties, such as `id` and `addr`.
    fn client_list() -> Call<Vec<HashMap<String, String>>> = CLIENT("LIST") => clients;
    /// Names the connection of a [session](crate::Grid::session).
    fn client_setname(name: &str) -> Call<()> = CLIENT("SETNAME", name);
    /// How many keys one node has in a slot. Name the slot's master with [`on_node`](Call::on_node).
    fn cluster_countkeysinslot(slot: u16) -> Call<u64> = CLUSTER("COUNTKEYSINSLOT", slot);
    /// Up to `count` of one node's keys in a slot. Name the slot's master with [`on_node`](Call::on_node).
    fn cluster_getkeysinslot<K>(slot: u16, count: u64) -> Call<Vec<K>> = CLUSTER("GETKEYSINSLOT", slot, count);
    /// The cluster's state as one node sees it, such as `cluster_state`.
    fn cluster_info() -> Call<HashMap<String, String>> = CLUSTER("INFO") => properties;
    /// A key's slot, by the server. [`slot`](super::slot) gives the same without asking.
    fn cluster_keyslot(key) -> Call<u16> = CLUSTER("KEYSLOT", One(key));
    /// One node's id.
    fn cluster_myid() -> Call<String> = CLUSTER("MYID");
    /// The nodes as one of them sees them, a line each. [`Grid::nodes`](crate::Grid::nodes) has them typed.
    fn cluster_nodes() -> Call<String> = CLUSTER("NODES");
    /// One node's settings whose names match a glob pattern.
    fn config_get(pattern: &str) -> Call<HashMap<String, String>> = CONFIG("GET", pattern);
    /// Sets one node's statistics back to zero.
    fn config_resetstat() -> Call<()> = CONFIG("RESETSTAT");
    /// Changes a setting of one node.
    fn config_set(name: &str, value) -> Call<()> = CONFIG("SET", name, One(value));
    /// How many keys the database has, over all masters.
    fn dbsize() -> Call<u64> = DBSIZE();
    /// Gives the message back.
    fn echo<T>(message) -> Call<T> = ECHO(One(message));
    /// Deletes all keys of all databases, on every master.
    fn flushall() -> Flush<()> = FLUSHALL();
    /// Deletes all keys of this database, on every master.
    fn flushdb() -> Flush<()> = FLUSHDB();
    /// One node's figures in a section, such as `memory`, `default` or `everything`.
    fn info(section: &str) -> Call<HashMap<String, String>> = INFO(section) => properties;
    /// When one node last saved a snapshot.
    fn lastsave() -> Call<SystemTime> = LASTSAVE() => |reply| moment(Reader::read(reply)?, 0);
    /// About how many bytes a key and its value take.
    fn memory_usage(key) -> Call<Option<u64>> = MEMORY("USAGE", One(key));
    /// Checks that one node answers.
    fn ping() -> Call<()> = PING();
    /// What one node is: `master`, `slave` or `sentinel`.
    fn role() -> Call<String> = ROLE() => first_member;
    /// Has one node save a snapshot, and do nothing else meanwhile.
    fn save() -> Call<()> = SAVE();
    /// Moves a [session](crate::Grid::session) to another database.
    fn select(database: u32) -> Call<()> = SELECT(database);
    /// One node's latest `count` slow commands, newest first.
    fn slowlog_get(count: u64) -> Call<Vec<SlowCommand>> = SLOWLOG("GET", count);
    /// How many slow commands one node remembers.
    fn slowlog_len() -> Call<u64> = SLOWLOG("LEN");
    /// Has one node forget its slow commands.
    fn slowlog_reset() -> Call<()> = SLOWLOG("RESET");
    /// Swaps the keys of two databases.
    fn swapdb(first: u32, second: u32) -> Call<()> = SWAPDB(first, second);
    /// One node's clock.
    fn time() -> Call<SystemTime> = TIME() => |reply| Reader::read(reply).and_then(|(s, micros)| moment(s, micros));
    /// Stops a [session](crate::Grid::session) watching keys.
    fn unwatch() -> Call<()> = UNWATCH();
    /// Waits until `replicas` have a [session's](crate::Grid::session) writes, and returns how many do.
    fn wait(replicas: u32, limit: impl Into<Option<Duration>>) -> Call<u32> = WAIT(replicas, wait_millis(limit.into()));
    /// Waits until the master, if `local`, and `replicas` have a [session's](crate::Grid::session) writes on disk,
    /// and tells which do (Redis 7.2).
    fn waitaof(local: bool, replicas: u32, limit: impl Into<Option<Duration>>) -> Call<(bool, u32)>
        = WAITAOF(local, replicas, wait_millis(limit.into()));
    /// Makes a [session's](crate::Grid::session) next transaction fail if one of these keys changes.
    /// [`Grid::watch`](crate::Grid::watch) also tries again.
    fn watch(keys) -> Call<()> = WATCH(many(keys));
}

builders! {
    /// A `FLUSHALL` or `FLUSHDB` and its option.
    Flush;
}

options!(impl[R] Flush<R> {
    /// Frees the memory in the background.
    #[doc(alias = "ASYNC")]
    fn in_background() = ("ASYNC");
});

/// An entry of the slow log.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlowCommand {
    /// Its number, which rises.
    pub id: u64,
    /// When it ran.
    pub at: SystemTime,
    /// How long it took.
    pub took: Duration,
    /// Its name and arguments, which the server may have shortened. `Debug` leaves them out.
    pub arguments: Vec<Vec<u8>>,
    /// The address of the client that sent it.
    pub client: String,
}

impl FromReply for SlowCommand {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        let mut entry = Reader::new(reply.skip()?);
        entry.array()?;
        let (id, at, took) = (entry.read()?, moment(entry.read()?, 0)?, Duration::from_micros(entry.read()?));
        Ok(Self { id, at, took, arguments: entry.read()?, client: entry.read()? })
    }
}

impl std::fmt::Debug for SlowCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SlowCommand").field("id", &self.id).field("took", &self.took).finish_non_exhaustive()
    }
}

fn moment(seconds: u64, micros: u64) -> Result<SystemTime> {
    let moment =
        UNIX_EPOCH.checked_add(Duration::from_secs(seconds).saturating_add(Duration::from_micros(micros)));
    moment.ok_or_else(|| Error::new(ErrorKind::Decode, "the reply is not a moment in time"))
}

fn first_member(reply: &mut Reader<'_>) -> Result<String> {
    reply.array()?;
    reply.read()
}

fn pairs<'a>(items: impl Iterator<Item = &'a str>, separator: char) -> HashMap<String, String> {
    items
        .filter_map(|item| item.split_once(separator))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn properties(reply: &mut Reader<'_>) -> Result<HashMap<String, String>> {
    Ok(pairs(String::from_utf8_lossy(reply.bytes()?).lines(), ':'))
}

fn clients(reply: &mut Reader<'_>) -> Result<Vec<HashMap<String, String>>> {
    Ok(String::from_utf8_lossy(reply.bytes()?).lines().map(|line| pairs(line.split(' '), '=')).collect())
}
