use std::time::{Duration, SystemTime};

use redgrid_driver::Command;
use redgrid_driver::commands::{Spec, Version, table};

use super::{Encode, Key, read_unless_negative};
use crate::Call;
use crate::operation::operation;
use crate::raw::ExpireIf;

/// What every handle can do with its key.
#[doc(alias("RObject", "RExpirable", "BoundKeyOperations"))]
pub trait Object {
    /// The key.
    fn key(&self) -> &Key;

    /// Whether the key exists.
    #[doc(alias = "hasKey")]
    fn exists(&self) -> Call<bool> {
        self.key().plain(self.key().command(&table::EXISTS))
    }

    /// Deletes the key, and tells whether it existed. The server frees a large value in the background.
    #[doc(alias("DEL", "UNLINK", "clear"))]
    fn delete(&self) -> Call<bool> {
        self.key().plain(self.key().command(&table::UNLINK))
    }

    /// Makes the key expire after `ttl`, and tells whether it exists.
    #[doc(alias = "PEXPIRE")]
    fn expire(&self, ttl: Duration) -> Expire {
        Expire(self.key().plain(self.key().command(&table::PEXPIRE).millis("a time to live", ttl)))
    }

    /// Makes the key expire at a moment, and tells whether it exists. A past moment deletes it.
    #[doc(alias("PEXPIREAT", "expireAt"))]
    fn expire_at(&self, moment: SystemTime) -> Expire {
        Expire(self.key().plain(self.key().command(&table::PEXPIREAT).moment(moment)))
    }

    /// Takes the key's expiry away, and tells whether it had one.
    #[doc(alias = "clearExpire")]
    fn persist(&self) -> Call<bool> {
        self.key().plain(self.key().command(&table::PERSIST))
    }

    /// The time until the key expires; `None` if it never does, or does not exist.
    #[doc(alias("PTTL", "getExpire", "remainTimeToLive"))]
    fn time_to_live(&self) -> Call<Option<Duration>> {
        self.key().call(self.key().command(&table::PTTL), |reply, codecs| {
            Ok(read_unless_negative(reply, codecs)?.map(Duration::from_millis))
        })
    }

    /// Gives the key another name in this view, replacing what has that name. It is an error if the key does
    /// not exist. This handle keeps the old name.
    fn rename(&self, name: impl AsRef<[u8]>) -> Call<()>
    where
        Self: Sized,
    {
        self.key().plain(toward(self.key(), &table::RENAME, name))
    }

    /// Renames the key only if the name is free, and tells whether it did so.
    #[doc(alias("RENAMENX", "renameIfAbsent"))]
    fn rename_if_absent(&self, name: impl AsRef<[u8]>) -> Call<bool>
    where
        Self: Sized,
    {
        self.key().plain(toward(self.key(), &table::RENAMENX, name))
    }

    /// Copies the key to another name in this view, replacing what has that name. Tells whether the key exists.
    fn copy(&self, name: impl AsRef<[u8]>) -> Call<bool>
    where
        Self: Sized,
    {
        self.key().plain(toward(self.key(), &table::COPY, name).arg("REPLACE"))
    }

    /// Copies the key only if it exists and the name is free, and tells whether it did so.
    fn copy_if_absent(&self, name: impl AsRef<[u8]>) -> Call<bool>
    where
        Self: Sized,
    {
        self.key().plain(toward(self.key(), &table::COPY, name))
    }

    /// Moves the key to another database unless that has it too, and tells whether it did so.
    #[doc(alias = "MOVE")]
    fn move_to_database(&self, database: u32) -> Call<bool> {
        self.key().plain(self.key().command(&table::MOVE).arg(database))
    }

    /// Redis's name for what the key holds, such as `hash`.
    #[doc(alias = "TYPE")]
    fn stored_type(&self) -> Call<Option<String>> {
        let command = self.key().command(&table::TYPE);
        self.key().call(command, |reply, _| Ok(Some(reply.read()?).filter(|name| name != "none")))
    }

    /// About how many bytes the key takes at the server.
    #[doc(alias = "sizeInMemory")]
    fn memory_usage(&self) -> Call<Option<u64>> {
        self.key().plain(Command::new(&table::MEMORY).arg("USAGE").arg(self.key()).repeatable())
    }

    /// Marks the key as just used, which puts off its eviction. Tells whether it exists.
    fn touch(&self) -> Call<bool> {
        self.key().plain(self.key().command(&table::TOUCH)).on_master()
    }

    /// The key's content in the server's own format, for [`restore`](Self::restore).
    fn dump(&self) -> Call<Option<Vec<u8>>> {
        self.key().plain(self.key().command(&table::DUMP))
    }

    /// Replaces the key with what [`dump`](Self::dump) gave, with no expiry.
    fn restore(&self, dump: &[u8]) -> Call<()> {
        self.key().plain(self.key().command(&table::RESTORE).arg(0).arg(dump).arg("REPLACE"))
    }
}

fn toward(key: &Key, spec: &'static Spec, name: impl AsRef<[u8]>) -> Command {
    key.command(spec).arg(key.grid().key(name))
}

/// A new expiry, from [`Object::expire`] or [`Object::expire_at`].
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct Expire(Call<bool>);

impl Expire {
    /// Sets it only on a condition, and tells whether it did so. It takes Redis 7.
    #[doc(alias("expireIfSet", "expireIfNotSet", "expireIfGreater", "expireIfLess"))]
    pub fn only_if(self, condition: ExpireIf) -> Call<bool> {
        self.0.map_command(|command| command.arg(condition).since(Version(7, 0)))
    }
}

operation!([] Expire => bool, |expire| expire.0);
