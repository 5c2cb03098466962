//! Users' Lua scripts.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use redgrid_driver::commands::table;
use redgrid_driver::{Command, FromReply, ToArgs};

use crate::codec::{Codec, Codecs, Data};
use crate::config::text_file;
use crate::data::{Encode, Key, Object, read_optional};
use crate::operation::{Decoder, operation};
use crate::{Call, Error, ErrorKind, Grid, Result};

/// A Lua script, for [`Grid::eval`]. Make it once; it is cheap to clone, and belongs to no `Grid`.
///
/// It is called by its hash, and sent whole when a server does not have it, as after a restart or a failover.
/// In a pipeline or transaction it is always sent whole, so that it cannot miss its turn.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let add = Script::new("return redis.call('INCRBY', KEYS[1], ARGV[1])");
/// let total: i64 = grid.eval(&add).key("total").arg(5).await?;
/// assert_eq!(total, 5);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[doc(alias("RedisScript", "DefaultRedisScript", "RScript"))]
pub struct Script {
    source: redgrid_driver::Script,
    read_only: bool,
    repeatable: bool,
}

impl Script {
    /// A script with this source. A byte order mark, which `include_str!` keeps, is dropped.
    pub fn new(source: impl AsRef<str>) -> Self {
        let source = redgrid_driver::Script::new(source.as_ref().trim_start_matches('\u{feff}'));
        Self { source, read_only: false, repeatable: false }
    }

    /// Reads a script of up to 4 MiB, in UTF-8, or in UTF-16 with a byte order mark.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refuse = |cause: &dyn fmt::Display| {
            Error::new(ErrorKind::InvalidInput, format!("cannot read the script {}: {cause}", path.display()))
        };
        let source = text_file::read(path).map_err(|error| refuse(&error))?;
        // Running it anyway would store other text than its author wrote.
        match source.lines().position(|line| line.contains([char::REPLACEMENT_CHARACTER, '\0'])) {
            Some(at) => {
                Err(refuse(&format_args!("line {} is not UTF-8 text; save the file as UTF-8", at + 1)))
            }
            None => Ok(Self::new(source)),
        }
    }

    /// Promises that it writes nothing. It then follows the view's read policy, and is sent again after a lost
    /// reply. To have Redis 7 enforce the promise, start the source with `#!lua flags=no-writes`.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    /// Promises that running it twice gives the same state and reply, so it is sent again after a lost reply.
    #[must_use]
    pub fn repeatable(self) -> Self {
        Self { repeatable: true, ..self }
    }

    /// The source.
    pub fn source(&self) -> &str {
        self.source.text()
    }

    /// The SHA-1 of the source, in hex, by which servers know it.
    pub fn sha1(&self) -> &str {
        self.source.sha1()
    }

    fn command(&self, keys: &[Key]) -> Command {
        let command = self.source.call(keys.len()).arg(keys);
        match self {
            Self { read_only: true, .. } => command.read_only(),
            Self { repeatable: true, .. } => command.repeatable(),
            _ => command,
        }
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

impl Grid {
    /// Runs a script, and reads its result as it is: a number, text, bytes, a `Vec`, a tuple or an `Option`.
    ///
    /// Redis undoes nothing, so the outcome of an error in the script is [`Failed`](crate::Outcome::Failed).
    #[doc(alias("EVALSHA", "execute"))]
    pub fn eval<T: FromReply>(&self, script: &Script) -> Eval<T> {
        Eval::new(self, script, |reply, _| reply.read())
    }

    /// Runs a script that returns a stored value or nil, and decodes that with the value codec.
    pub fn eval_value<T: Data>(&self, script: &Script) -> Eval<Option<T>> {
        Eval::new(self, script, read_optional)
    }

    /// Runs a script that returns a table of stored values, and decodes each with the value codec.
    pub fn eval_values<T: Data>(&self, script: &Script) -> Eval<Vec<Option<T>>> {
        Eval::new(self, script, |reply, codecs| reply.list(|member| read_optional(member, codecs)))
    }
}

/// A call of a [`Script`], from [`Grid::eval`]. Keys and arguments are each numbered in the order that they are added.
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct Eval<R> {
    grid: Grid,
    script: Script,
    keys: Vec<Key>,
    /// Holds the arguments until the number of keys is known.
    rest: Command,
    result_codec: Option<Codec>,
    timeout: Option<Duration>,
    decode: Decoder<R>,
}

impl<R> Eval<R> {
    fn new(grid: &Grid, script: &Script, decode: Decoder<R>) -> Self {
        let (grid, script, rest) = (grid.clone(), script.clone(), Command::new(&table::EVALSHA));
        Self { grid, script, keys: Vec::new(), rest, result_codec: None, timeout: None, decode }
    }

    /// Adds to `KEYS` the key that a handle of this name would have, with the view's prefix.
    pub fn key(mut self, name: impl AsRef<[u8]>) -> Self {
        self.keys.push(self.grid.key(name));
        self
    }

    /// Adds several names, as [`key`](Self::key) does.
    pub fn keys(self, names: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        names.into_iter().fold(self, Self::key)
    }

    /// Adds a handle's key to `KEYS`.
    pub fn key_of(mut self, handle: &impl Object) -> Self {
        self.keys.push(handle.key().clone());
        self
    }

    /// Adds text, bytes or a number to `ARGV` as it is, or each member of a collection.
    pub fn arg(self, argument: impl ToArgs) -> Self {
        Self { rest: self.rest.arg(argument), ..self }
    }

    /// Adds a value to `ARGV` as the view's handles would store it.
    pub fn value<T: Data>(self, value: &T) -> Self {
        Self { rest: self.rest.value::<T, T>(self.grid.codecs(), value), ..self }
    }

    /// Adds a value to `ARGV` as `codec` would store it.
    pub fn value_with<T: Data>(self, codec: &Codec, value: &T) -> Self {
        Self { rest: self.rest.value::<T, T>(&Codecs::from(codec.clone()), value), ..self }
    }

    /// Adds a map's field to `ARGV` as the view's handles would store it.
    pub fn field<K: Data>(self, field: &K) -> Self {
        Self { rest: self.rest.field::<K, K>(self.grid.codecs(), field), ..self }
    }

    /// Decodes the result of [`Grid::eval_value`] or [`Grid::eval_values`] with this codec, not the view's.
    pub fn result_codec(self, codec: Codec) -> Self {
        Self { result_codec: Some(codec), ..self }
    }

    /// Gives this call a deadline other than the configured one.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    fn assemble(self) -> Call<R> {
        let command = self.script.command(&self.keys).with_arguments_of(&self.rest);
        let grid = self.result_codec.map(|codec| self.grid.with_codec(codec)).unwrap_or(self.grid);
        self.timeout.into_iter().fold(Call::new(&grid, command, self.decode), Call::timeout)
    }
}

operation!([R] Eval<R> => R, |eval| eval.assemble());

impl<R> fmt::Debug for Eval<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Eval").field("script", &self.script).field("keys", &self.keys).finish_non_exhaustive()
    }
}
