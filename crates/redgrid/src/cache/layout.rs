//! Where a cache's entries lie in Redis, and the commands that read and write one.

use std::sync::OnceLock;
use std::time::Duration;

use redgrid_driver::commands::table;
use redgrid_driver::{Command, Reader, Script};

use crate::codec::Codec;
use crate::data::{Encode, script};
use crate::grid::Name;
use crate::objects::{Eviction, InsertEntry, MapCache};
use crate::{Grid, Operation, Result};

pub(super) enum Layout {
    /// Spring Data's: a string for each entry, whose key is the prefix and the entry's.
    Strings { prefix: Name },
    /// Redisson's for a cache with no limits: one hash.
    Hash { name: Name, prefix: Name },
    /// Redisson's for a cache with limits. The handle makes the commands, and keeps the purging going.
    MapCache { name: Name, prefix: Name, map: Box<RawMap>, idle: Option<Duration> },
}

type RawMap = MapCache<Vec<u8>, Vec<u8>>;

impl Layout {
    pub fn redisson(grid: &Grid, name: &str, has_limits: bool, idle: Option<Duration>) -> Result<Self> {
        let map = has_limits.then(|| Box::new(grid.with_codec(Codec::bytes()).map_cache(name)));
        let name = grid.full_name(name.as_bytes())?;
        let prefix = [&name[..], b":field:"].concat().into();
        Ok(match map {
            Some(map) => Self::MapCache { name, prefix, map, idle },
            None => Self::Hash { name, prefix },
        })
    }

    /// Before an entry's key, it names the entry among those of all caches.
    pub fn prefix(&self) -> &[u8] {
        let (Self::Strings { prefix } | Self::Hash { prefix, .. } | Self::MapCache { prefix, .. }) = self;
        prefix
    }

    /// The Redis key that holds an entry.
    pub fn home(&self, key: &[u8]) -> Vec<u8> {
        match self {
            Self::Strings { prefix } => [prefix, key].concat(),
            Self::Hash { name, .. } | Self::MapCache { name, .. } => name.to_vec(),
        }
    }

    /// Its reply is for [`value_in`](Self::value_in). With `idle`, the entry then lives that long again.
    pub fn read(&self, key: &[u8], idle: Option<Duration>) -> Command {
        let home = self.home(key);
        match (self, idle) {
            (Self::Strings { .. }, None) => Command::new(&table::GET).arg(home),
            (Self::Strings { .. }, idle) => {
                expiring(Command::new(&table::GETEX).arg(home), idle).repeatable()
            }
            (Self::Hash { .. }, _) => Command::new(&table::HGET).arg((home, key)),
            (Self::MapCache { map, .. }, _) => map.get(key).command,
        }
    }

    pub fn value_in<'a>(&self, reply: &mut Reader<'a>) -> Result<Option<&'a [u8]>> {
        if let Self::MapCache { .. } = self {
            reply.array_of(1)?;
        }
        reply.optional(Reader::bytes)
    }

    /// Gives the object a maximum size, unless it has one.
    pub fn bound(&self, max_size: Option<usize>) -> Option<Command> {
        let Self::MapCache { map, .. } = self else { return None };
        Some(map.try_set_max_size(max_size?, Eviction::Lru).command)
    }

    pub fn write(&self, key: &[u8], value: &[u8], ttl: Option<Duration>) -> Command {
        match self {
            Self::Strings { .. } => expiring(Command::new(&table::SET).arg((self.home(key), value)), ttl),
            Self::Hash { .. } => Command::new(&table::HSET).arg((self.home(key), key, value)),
            Self::MapCache { map, idle, .. } => limited(map.insert(key, value), ttl, *idle),
        }
    }

    /// Writes if the entry is absent and the lease is still the owner's, and ends the lease. Its reply is 1 if
    /// it wrote, 0 if there was an entry, and -1 if the lease was revoked.
    pub fn add(
        &self,
        key: &[u8],
        value: &[u8],
        ttl: Option<Duration>,
        lease: &[u8],
        owner: &[u8],
    ) -> Command {
        let call = || script!("leased.lua", "add.lua").call(2).arg((self.home(key), lease));
        match self {
            Self::Strings { .. } => expiring(call().arg(("SET", value, "NX")), ttl).arg(owner),
            Self::Hash { .. } => call().arg(("HSETNX", key, value)).arg(owner),
            Self::MapCache { map, idle, .. } => {
                leased(&limited(map.insert(key, value).if_absent(), ttl, *idle), lease).arg(owner)
            }
        }
    }

    pub fn remove(&self, key: &[u8]) -> Command {
        match self {
            Self::Strings { .. } => Command::new(&table::UNLINK).arg(self.home(key)),
            Self::Hash { .. } => Command::new(&table::HDEL).arg((self.home(key), key)),
            Self::MapCache { map, .. } => map.remove(key).command,
        }
        .repeatable()
    }
}

fn limited(insert: InsertEntry, ttl: Option<Duration>, idle: Option<Duration>) -> Command {
    let insert = ttl.into_iter().fold(insert, InsertEntry::ttl);
    idle.into_iter().fold(insert, InsertEntry::max_idle).into_call().command
}

/// The call of a map cache's insert script, with the check of a lease put before that script.
fn leased(insert: &Command, lease: &[u8]) -> Command {
    static SCRIPT: OnceLock<Script> = OnceLock::new();
    let source = insert.script().expect("an insert is a script").text();
    let script = SCRIPT.get_or_init(|| Script::new([include_str!("leased.lua"), source].concat()));
    let (keys, words): (Vec<_>, Vec<_>) = (insert.keys().collect(), insert.arguments().skip(3).collect());
    let mut call = script.call(keys.len() + 1).arg((&keys, lease, &words[keys.len()..]));
    if let Some(fault) = insert.fault() {
        call.fail(fault.clone());
    }
    call
}

fn expiring(command: Command, ttl: Option<Duration>) -> Command {
    ttl.into_iter().fold(command, |command, ttl| command.arg("PX").millis("a time to live", ttl))
}
