//! Where a cache's entries lie in Redis, and the commands that read and write one.

use std::time::Duration;

use redgrid_driver::Command;
use redgrid_driver::commands::table;

use crate::data::{Encode, script};
use crate::grid::Name;

pub(super) enum Layout {
    /// Spring Data's: a string for each entry, whose key is the prefix and the entry's.
    Strings { prefix: Name },
    /// Redisson's for a cache with no limits: one hash.
    Hash { name: Name, prefix: Name },
}

impl Layout {
    pub fn hash(name: Name) -> Self {
        Self::Hash { prefix: [&name[..], b":field:"].concat().into(), name }
    }

    /// Before an entry's key, it names the entry among those of all caches.
    pub fn prefix(&self) -> &[u8] {
        let (Self::Strings { prefix } | Self::Hash { prefix, .. }) = self;
        prefix
    }

    /// The Redis key that holds an entry.
    pub fn home(&self, key: &[u8]) -> Vec<u8> {
        match self {
            Self::Strings { prefix } => [prefix, key].concat(),
            Self::Hash { name, .. } => name.to_vec(),
        }
    }

    /// Its reply is the value or nil. With `idle`, the entry then lives that long again.
    pub fn read(&self, key: &[u8], idle: Option<Duration>) -> Command {
        let home = self.home(key);
        match (self, idle) {
            (Self::Strings { .. }, None) => Command::new(&table::GET).arg(home),
            (Self::Strings { .. }, idle) => {
                expiring(Command::new(&table::GETEX).arg(home), idle).repeatable()
            }
            (Self::Hash { .. }, _) => Command::new(&table::HGET).arg((home, key)),
        }
    }

    pub fn write(&self, key: &[u8], value: &[u8], ttl: Option<Duration>) -> Command {
        match self {
            Self::Strings { .. } => expiring(Command::new(&table::SET).arg((self.home(key), value)), ttl),
            Self::Hash { .. } => Command::new(&table::HSET).arg((self.home(key), key, value)),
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
        let call = script!("leased.lua", "add.lua").call(2).arg((self.home(key), lease));
        match self {
            Self::Strings { .. } => expiring(call.arg(("SET", value, "NX")), ttl).arg(owner),
            Self::Hash { .. } => call.arg(("HSETNX", key, value)).arg(owner),
        }
    }

    pub fn remove(&self, key: &[u8]) -> Command {
        match self {
            Self::Strings { .. } => Command::new(&table::UNLINK).arg(self.home(key)),
            Self::Hash { .. } => Command::new(&table::HDEL).arg((self.home(key), key)),
        }
        .repeatable()
    }
}

fn expiring(command: Command, ttl: Option<Duration>) -> Command {
    ttl.into_iter().fold(command, |command, ttl| command.arg("PX").millis("a time to live", ttl))
}
