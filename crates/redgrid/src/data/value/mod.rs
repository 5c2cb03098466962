mod counter;
mod many;

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::time::{Duration, SystemTime};

pub use counter::{Counter, FloatCounter};
pub use many::{SetValues, Values};
use redgrid_driver::Command;
use redgrid_driver::commands::table;
use serde::Serialize;

use super::{Encode, Key, handle, positions, read_optional, script};
use crate::codec::Data;
use crate::operation::operation;
use crate::raw::Expiry;
use crate::{Call, Grid};

/// One value under one key, from [`Grid::value`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let token = grid.value::<String>("token");
/// assert!(token.set("first").ttl(secs(60)).if_absent().await?);
/// assert!(!token.set("second").if_absent().await?);
/// assert_eq!(token.get().await?.as_deref(), Some("first"));
/// # Ok(()) }
/// ```
#[doc(alias("RBucket", "ValueOperations", "opsForValue"))]
pub struct Value<T> {
    key: Key,
    types: PhantomData<fn() -> (T,)>,
}

handle!(Value<T>);

impl Grid {
    /// A handle on one value.
    #[inline]
    pub fn value<T: Data>(&self, name: impl AsRef<[u8]>) -> Value<T> {
        Value { key: self.key(name), types: PhantomData }
    }
}

impl<T: Data> Value<T> {
    /// The value, if there is one.
    #[inline]
    pub fn get(&self) -> Call<Option<T>> {
        self.key.call(self.key.command(&table::GET), read_optional)
    }

    /// Stores the value, and by default takes any expiry away.
    #[inline]
    pub fn set<Q: Serialize + ?Sized>(&self, value: &Q) -> SetValue<()>
    where
        T: Borrow<Q>,
    {
        let command = self.key.command(&table::SET).member::<T, Q>(self.key.codecs(), value);
        SetValue { call: self.key.plain(command), expiry: Expiry::Never }
    }

    /// Deletes the value and returns it.
    #[doc(alias("GETDEL", "getAndDelete"))]
    pub fn take(&self) -> Call<Option<T>> {
        self.key.call(self.key.command(&table::GETDEL), read_optional)
    }

    /// Stores the value and returns the old one. Like [`set`](Self::set), it takes any expiry away by default.
    #[doc(alias("GETSET", "getAndSet"))]
    pub fn swap<Q: Serialize + ?Sized>(&self, value: &Q) -> SetValue<Option<T>>
    where
        T: Borrow<Q>,
    {
        let call = self.set(value).call.map_command(|command| command.arg("GET"));
        SetValue { call: call.decoded_by(read_optional), expiry: Expiry::Never }
    }

    /// The value, which gets a new expiry: a [`Duration`], a [`SystemTime`] or [`Expiry::Never`].
    #[doc(alias("GETEX", "getAndExpire", "getAndPersist", "getAndClearExpire"))]
    pub fn get_and_expire(&self, expiry: impl Into<Expiry>) -> Call<Option<T>> {
        let mut command = self.key.command(&table::GETEX);
        expiry.into().on_read(&mut command);
        self.key.call(command, read_optional)
    }

    /// Stores `new` only if the value is `expected`, and tells whether it did so. It keeps any expiry.
    pub fn compare_and_set<Q: Serialize + ?Sized>(&self, expected: &Q, new: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(comparing(&self.key, "bytes").members::<T, Q>(self.key.codecs(), [expected, new]))
    }

    /// Deletes the value only if it is `expected`, and tells whether it did so.
    pub fn compare_and_delete<Q: Serialize + ?Sized>(&self, expected: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(comparing(&self.key, "bytes").member::<T, Q>(self.key.codecs(), expected))
    }

    /// The size of the stored bytes; 0 if there are none.
    #[doc(alias("STRLEN", "size"))]
    pub fn byte_len(&self) -> Call<usize> {
        self.key.plain(self.key.command(&table::STRLEN))
    }

    /// Adds to the end of the stored bytes, through no codec, and returns their new size.
    #[doc(alias = "APPEND")]
    pub fn append_bytes(&self, bytes: impl AsRef<[u8]>) -> Call<usize> {
        self.key.plain(self.key.command(&table::APPEND).arg(bytes.as_ref()))
    }

    /// A part of the stored bytes.
    #[doc(alias = "GETRANGE")]
    pub fn get_bytes(&self, range: impl RangeBounds<u64>) -> Call<Vec<u8>> {
        self.key.plain(self.key.command(&table::GETRANGE).arg(positions(range)))
    }

    /// Overwrites the stored bytes from `offset` on, filling any gap with zeros. Returns their new size.
    #[doc(alias = "SETRANGE")]
    pub fn set_bytes(&self, offset: u32, bytes: impl AsRef<[u8]>) -> Call<usize> {
        self.key.plain(self.key.command(&table::SETRANGE).arg(offset).arg(bytes.as_ref()))
    }
}

/// Append what is expected, then what is to be stored, if anything.
fn comparing(key: &Key, how: &str) -> Command {
    key.script(script!("compare_and_set.lua")).arg(how)
}

/// A `SET` and its options, from [`Value::set`]. `R` is its reply.
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct SetValue<R> {
    call: Call<R>,
    expiry: Expiry,
}

impl<R> SetValue<R> {
    /// Makes the value expire after `ttl`.
    #[doc(alias("SETEX", "PX"))]
    pub fn ttl(self, ttl: Duration) -> Self {
        Self { expiry: Expiry::After(ttl), ..self }
    }

    /// Makes the value expire at a moment.
    #[doc(alias = "PXAT")]
    pub fn expires_at(self, moment: SystemTime) -> Self {
        Self { expiry: Expiry::At(moment), ..self }
    }

    /// Keeps the expiry that the key has.
    #[doc(alias = "KEEPTTL")]
    pub fn keep_ttl(self) -> Self {
        Self { expiry: Expiry::Keep, ..self }
    }
}

impl SetValue<()> {
    /// Stores it only if the key does not exist, and tells whether it did so.
    #[doc(alias("SETNX", "NX", "setIfAbsent"))]
    pub fn if_absent(self) -> SetValue<bool> {
        self.only("NX")
    }

    /// Stores it only if the key exists, and tells whether it did so.
    #[doc(alias("XX", "setIfPresent", "setIfExists"))]
    pub fn if_present(self) -> SetValue<bool> {
        self.only("XX")
    }

    fn only(self, condition: &str) -> SetValue<bool> {
        let call =
            self.call.map_command(|command| command.arg(condition)).decoded_by(|reply, _| reply.read());
        SetValue { call, expiry: self.expiry }
    }
}

operation!([R] SetValue<R> => R, |set| {
    let SetValue { mut call, expiry } = set;
    expiry.on_write(&mut call.command);
    call
});
