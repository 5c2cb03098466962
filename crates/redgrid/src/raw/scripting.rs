use redgrid_driver::{FromReply, Reader};

use super::declare::{At, builders, commands, options};
use super::types::{keywords, named_fields};
use super::words::{Counted, One, many};
use crate::{Call, Result};

commands! {
    /// Runs Lua with these `KEYS` and `ARGV`; `()` gives none. A [`Script`](crate::Script) sends only a hash.
    fn eval<T>(source: &str, keys, arguments) -> Call<T> = EVAL(source, Counted(1, keys), arguments);
    /// As [`eval`](Self::eval), for Lua that may not write (Redis 7).
    fn eval_ro<T>(source: &str, keys, arguments) -> Call<T> = EVAL_RO(source, Counted(1, keys), arguments);
    /// Runs a loaded script. Unlike a [`Script`](crate::Script), it fails if the server has lost it.
    fn evalsha<T>(sha1: &str, keys, arguments) -> Call<T> = EVALSHA(sha1, Counted(1, keys), arguments);
    /// As [`evalsha`](Self::evalsha), for Lua that may not write (Redis 7).
    fn evalsha_ro<T>(sha1: &str, keys, arguments) -> Call<T> = EVALSHA_RO(sha1, Counted(1, keys), arguments);
    /// Calls a function (Redis 7).
    fn fcall<T>(function: &str, keys, arguments) -> Call<T> = FCALL(function, Counted(1, keys), arguments);
    /// Calls a function that has the `no-writes` flag (Redis 7).
    fn fcall_ro<T>(function: &str, keys, arguments) -> Call<T> = FCALL_RO(function, Counted(1, keys), arguments);
    /// Deletes a library on every master (Redis 7).
    fn function_delete(library: &str) -> Call<()> = FUNCTION("DELETE", library);
    /// All libraries, in the form that [`function_restore`](Self::function_restore) takes (Redis 7).
    fn function_dump() -> Call<Vec<u8>> = FUNCTION("DUMP");
    /// Deletes all libraries on every master (Redis 7).
    fn function_flush() -> Call<()> = FUNCTION("FLUSH");
    /// Stops one node's running function, unless it has written (Redis 7).
    fn function_kill() -> Call<()> = FUNCTION("KILL");
    /// One node's libraries (Redis 7).
    fn function_list() -> Call<Vec<Library>> = FUNCTION("LIST");
    /// Loads a library on every master, and returns its name (Redis 7).
    fn function_load(source: &str) -> FunctionLoad<String> = FUNCTION("LOAD", source);
    /// Loads dumped libraries on every master (Redis 7).
    fn function_restore(dumped: &[u8], policy: RestorePolicy) -> Call<()> = FUNCTION("RESTORE", dumped, policy);
    /// Whether one node has each of these scripts.
    fn script_exists(hashes) -> Call<Vec<bool>> = SCRIPT("EXISTS", many(hashes));
    /// Forgets all scripts on every master.
    fn script_flush() -> Call<()> = SCRIPT("FLUSH");
    /// Stops one node's running script, unless it has written.
    fn script_kill() -> Call<()> = SCRIPT("KILL");
    /// Loads a script on every master, and returns its hash.
    fn script_load(source) -> Call<String> = SCRIPT("LOAD", One(source));
}

builders! {
    /// A `FUNCTION LOAD` and its option.
    FunctionLoad;
}

options!(impl[R] FunctionLoad<R> {
    /// Replaces a library of the same name.
    fn replace() = (At(2, "REPLACE"));
});

keywords! {
    /// What restoring libraries does with those that are there.
    RestorePolicy {
        /// Keeps them, and fails if a name is taken.
        Append = "APPEND",
        /// Replaces those with the same names.
        Replace = "REPLACE",
        /// Deletes them all first.
        Flush = "FLUSH",
    }
}

/// A library of functions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Library {
    /// Its name.
    pub name: String,
    /// Its functions.
    pub functions: Vec<Function>,
}

impl FromReply for Library {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        named_fields!(reply, b"library_name" => name, b"functions" => functions,)
    }
}

/// A function in a [`Library`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Its name.
    pub name: String,
    /// What its author said about it.
    pub description: Option<String>,
    /// Its flags, such as `no-writes`.
    pub flags: Vec<String>,
}

impl FromReply for Function {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        named_fields!(reply, b"name" => name, b"description" => description, b"flags" => flags,)
    }
}
