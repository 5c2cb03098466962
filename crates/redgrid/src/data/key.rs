use std::fmt;
use std::time::Duration;

use redgrid_driver::commands::{Spec, table};
use redgrid_driver::{Command, FromReply, ToArgs};

use super::Encode;
use crate::codec::Codecs;
use crate::grid::Name;
use crate::operation::Decoder;
use crate::{Call, Grid, Result};

/// A key of any type, from [`Grid::key`]. Its operations are those of [`Object`].
#[derive(Clone)]
pub struct Key {
    grid: Grid,
    /// A name that does not encode fails each operation, since making a handle cannot fail.
    stored: Result<Name>,
}

impl Grid {
    /// A handle on a key whatever its type.
    #[inline]
    pub fn key(&self, name: impl AsRef<[u8]>) -> Key {
        let codec = self.codecs().key_codec();
        let mut stored = self.full_name(name.as_ref());
        if !codec.is_plain_text() {
            stored = stored.and_then(|name| Ok(codec.encode_name(&name)?.into()));
        }
        Key { grid: self.clone(), stored }
    }
}

impl Key {
    #[inline]
    pub(crate) fn grid(&self) -> &Grid {
        &self.grid
    }

    #[inline]
    pub(crate) fn codecs(&self) -> &Codecs {
        self.grid.codecs()
    }

    /// A command with this key as its first argument.
    #[inline]
    pub(crate) fn command(&self, spec: &'static Spec) -> Command {
        Command::new(spec).arg(self)
    }

    #[inline]
    pub(crate) fn call<T>(&self, command: Command, decode: Decoder<T>) -> Call<T> {
        Call::new(&self.grid, command, decode)
    }

    #[inline]
    pub(crate) fn plain<T: FromReply>(&self, command: Command) -> Call<T> {
        Call::plain(&self.grid, command)
    }
}

/// The key as Redis stores it, with its prefix, for use in a raw command.
impl ToArgs for Key {
    #[inline]
    fn write_args(&self, command: &mut Command) {
        match &self.stored {
            Ok(name) => command.push(name),
            Err(error) => command.fail(error.clone()),
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.stored {
            Ok(name) => String::from_utf8_lossy(name).fmt(f),
            Err(error) => error.fmt(f),
        }
    }
}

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
    #[doc(alias("DEL", "UNLINK"))]
    fn delete(&self) -> Call<bool> {
        self.key().plain(self.key().command(&table::UNLINK))
    }

    /// Makes the key expire after `ttl`, and tells whether it exists.
    #[doc(alias = "PEXPIRE")]
    fn expire(&self, ttl: Duration) -> Call<bool> {
        self.key().plain(self.key().command(&table::PEXPIRE).millis("a time to live", ttl))
    }

    /// Takes the key's expiry away, and tells whether it had one.
    fn persist(&self) -> Call<bool> {
        self.key().plain(self.key().command(&table::PERSIST))
    }

    /// The time until the key expires; `None` if it never does, or does not exist.
    #[doc(alias("PTTL", "getExpire", "remainTimeToLive"))]
    fn time_to_live(&self) -> Call<Option<Duration>> {
        let command = self.key().command(&table::PTTL);
        self.key()
            .call(command, |reply, _| Ok(u64::try_from(reply.read::<i64>()?).ok().map(Duration::from_millis)))
    }
}

impl Object for Key {
    fn key(&self) -> &Key {
        self
    }
}
