use std::borrow::Borrow;
use std::marker::PhantomData;
use std::time::Duration;

use redgrid_driver::commands::table;
use serde::Serialize;

use super::{Encode, Key, handle, read_optional};
use crate::codec::Data;
use crate::operation::operation;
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
        let command = self.key.command(&table::SET).value::<T, Q>(self.key.codecs(), value);
        SetValue { call: self.key.plain(command), expiry: Expiry::Never }
    }

    /// Deletes the value and returns it.
    #[doc(alias("GETDEL", "getAndDelete"))]
    pub fn take(&self) -> Call<Option<T>> {
        self.key.call(self.key.command(&table::GETDEL), read_optional)
    }
}

/// A `SET` and its options, from [`Value::set`]. `R` is its reply.
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct SetValue<R> {
    call: Call<R>,
    expiry: Expiry,
}

#[derive(Debug)]
enum Expiry {
    Never,
    Keep,
    After(Duration),
}

impl<R> SetValue<R> {
    /// Makes the value expire after `ttl`.
    #[doc(alias("SETEX", "PX"))]
    pub fn ttl(self, ttl: Duration) -> Self {
        Self { expiry: Expiry::After(ttl), ..self }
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

operation!([R] SetValue<R> => R, |set| match set.expiry {
    Expiry::Never => set.call,
    Expiry::Keep => set.call.map_command(|command| command.arg("KEEPTTL")),
    Expiry::After(ttl) => set.call.map_command(|command| command.arg("PX").millis("a time to live", ttl)),
});
