use std::borrow::Borrow;
use std::fmt;

use redgrid_driver::commands::{Spec, table};
use redgrid_driver::{Command, FromReply, Reader, Script, ToArgs};
use serde::Serialize;

use super::{Encode, Object};
use crate::codec::{Codecs, Data};
use crate::grid::Name;
use crate::operation::Decoder;
use crate::{Call, Error, ErrorKind, Grid, Result};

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
        Key { grid: self.clone(), stored: self.stored_name(name.as_ref()) }
    }

    /// A name behind the prefix, through the name mapper and through the key codec.
    #[inline]
    pub(crate) fn stored_name(&self, name: &[u8]) -> Result<Name> {
        let (codec, full) = (self.codecs().key_codec(), self.full_name(name)?);
        Ok(if codec.is_plain_text() { full } else { codec.encode_name(&full)?.into() })
    }
}

impl Key {
    /// A key by its stored name.
    pub(crate) fn new(grid: &Grid, stored: Result<Name>) -> Self {
        Self { grid: grid.clone(), stored }
    }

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

    #[inline]
    pub(crate) fn stored(&self) -> &Result<Name> {
        &self.stored
    }

    /// A command with this key and then members.
    #[inline]
    pub(crate) fn on_members<'a, T: Data + Borrow<Q>, Q: Serialize + ?Sized + 'a>(
        &self,
        spec: &'static Spec,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Command {
        self.command(spec).members::<T, Q>(self.codecs(), members)
    }

    /// A script's call with this key as its only one.
    pub(crate) fn script(&self, script: &Script) -> Command {
        script.call(1).arg(self)
    }

    /// A call whose command has `fixed` words, its name among them, and then a batch. Redis refuses an empty
    /// batch, so a harmless read of the key takes its place.
    pub(crate) fn batch<T: Default>(&self, fixed: usize, command: Command, decode: Decoder<T>) -> Call<T> {
        if command.arguments().len() > fixed {
            return self.call(command, decode);
        }
        self.call(self.command(&table::EXISTS), read_default)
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

impl Object for Key {
    fn key(&self) -> &Key {
        self
    }
}

pub(super) fn read_default<T: Default>(reply: &mut Reader<'_>, _: &Codecs) -> Result<T> {
    reply.skip().map(|_| T::default())
}

/// Another handle's key, as an argument of a command that this grid sends.
pub(crate) struct Other<'a>(pub &'a Grid, pub &'a Key);

impl ToArgs for Other<'_> {
    fn write_args(&self, command: &mut Command) {
        if !self.0.is_same_client(&self.1.grid) {
            let cause = format!("the key {:?} belongs to another Grid", self.1);
            command.fail(Error::new(ErrorKind::InvalidInput, cause));
        }
        self.1.write_args(command);
    }
}

impl Key {
    /// Appends other handles' keys.
    pub(crate) fn with_others<'a, O: Object + 'a>(
        &self,
        command: Command,
        others: impl IntoIterator<Item = &'a O>,
    ) -> Command {
        others.into_iter().fold(command, |command, other| command.arg(Other(&self.grid, other.key())))
    }

    /// A command on this key and other handles' keys, with their number before them.
    pub(crate) fn counted_with<'a, O: Object + 'a>(
        &self,
        spec: &'static Spec,
        others: impl IntoIterator<Item = &'a O>,
    ) -> Command {
        let others: Vec<_> = others.into_iter().collect();
        self.with_others(Command::new(spec).arg(others.len() + 1).arg(self), others)
    }
}

impl<T> Call<T> {
    /// The variant of this read that stores its result at `destination`, and replies with its size.
    pub(crate) fn stored_by(self, spec: &'static Spec, destination: &Key) -> Call<usize> {
        Call::plain(&self.grid, self.command.spliced(spec, 1..1, Other(&self.grid, destination)))
    }

    /// Puts options before the argument at this position.
    pub(crate) fn with_option(self, at: usize, words: impl ToArgs) -> Self {
        self.map_command(|command| command.spliced(command.spec(), at..at, words))
    }
}
