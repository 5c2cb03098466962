mod expiry;

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::marker::PhantomData;

use redgrid_driver::Command;
use redgrid_driver::commands::{Spec, table};
use serde::Serialize;

use super::{
    Encode, Key, handle, read_entries, read_field, read_is_zero, read_optional, read_optionals, read_values,
    scan, script,
};
use crate::codec::Data;
use crate::{Call, Grid, Items, Result};

/// A hash with typed fields and values, from [`Grid::map`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let stock = grid.map::<String, u64>("stock");
/// stock.insert("sku-1", &10).await?;
/// assert_eq!(stock.get("sku-1").await?, Some(10));
/// # Ok(()) }
/// ```
#[doc(alias("RMap", "HashOperations", "opsForHash"))]
pub struct Map<K, V> {
    key: Key,
    types: PhantomData<fn() -> (K, V)>,
}

handle!(Map<K, V>);

impl Grid {
    /// A handle on a hash.
    #[inline]
    pub fn map<K: Data, V: Data>(&self, name: impl AsRef<[u8]>) -> Map<K, V> {
        Map::on(self.key(name))
    }
}

impl<K: Data, V: Data> Map<K, V> {
    #[inline]
    pub(crate) fn on(key: Key) -> Self {
        Self { key, types: PhantomData }
    }

    /// The value of a field.
    #[doc(alias = "HGET")]
    pub fn get<Q: Serialize + ?Sized>(&self, field: &Q) -> Call<Option<V>>
    where
        K: Borrow<Q>,
    {
        self.key.call(self.on_field(&table::HGET, field), read_optional)
    }

    /// Sets a field, and tells whether it is new.
    #[doc(alias("HSET", "put", "fastPut"))]
    pub fn insert<Q: Serialize + ?Sized, R: Serialize + ?Sized>(&self, field: &Q, value: &R) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.key.plain(self.on_field(&table::HSET, field).member::<V, R>(self.key.codecs(), value))
    }

    /// Sets a field only if it is not there, and tells whether it did so.
    #[doc(alias("HSETNX", "putIfAbsent", "fastPutIfAbsent"))]
    pub fn insert_if_absent<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        field: &Q,
        value: &R,
    ) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.key.plain(self.on_field(&table::HSETNX, field).member::<V, R>(self.key.codecs(), value))
    }

    /// Sets many fields, and returns how many are new.
    #[doc(alias("HMSET", "putAll"))]
    pub fn extend<'a, Q: Serialize + ?Sized + 'a, R: Serialize + ?Sized + 'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a Q, &'a R)>,
    ) -> Call<usize>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        let (codecs, mut command) = (self.key.codecs(), self.key.command(&table::HSET));
        for (field, value) in entries {
            command = command.field::<K, Q>(codecs, field).member::<V, R>(codecs, value);
        }
        self.key.batch(2, command, |reply, _| reply.read())
    }

    /// Sets a field, and returns its old value.
    pub fn swap<Q: Serialize + ?Sized, R: Serialize + ?Sized>(&self, field: &Q, value: &R) -> Call<Option<V>>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.key.call(self.changing(field, "always").member::<V, R>(self.key.codecs(), value), read_optional)
    }

    /// Sets a field only if it is there, and returns its old value.
    #[doc(alias("putIfExists", "fastReplace"))]
    pub fn replace<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        field: &Q,
        value: &R,
    ) -> Call<Option<V>>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.key.call(self.changing(field, "present").member::<V, R>(self.key.codecs(), value), read_optional)
    }

    /// Sets a field only if its value is `expected`, and tells whether it did so.
    pub fn compare_and_set<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        field: &Q,
        expected: &R,
        new: &R,
    ) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.key.plain(self.changing(field, "equal").members::<V, R>(self.key.codecs(), [expected, new]))
    }

    /// Removes a field only if its value is `expected`, and tells whether it did so.
    pub fn compare_and_remove<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        field: &Q,
        expected: &R,
    ) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.key.plain(self.changing(field, "equal").member::<V, R>(self.key.codecs(), expected))
    }

    /// Removes a field, and returns its value.
    #[doc(alias("HGETDEL", "getAndDelete"))]
    pub fn take<Q: Serialize + ?Sized>(&self, field: &Q) -> Call<Option<V>>
    where
        K: Borrow<Q>,
    {
        self.key.call(self.changing(field, "present"), read_optional)
    }

    /// Adds to an integer field, which counts as 0 if missing, and returns the sum. The codec must store
    /// numbers as decimal text, as the default and JSON ones do.
    #[doc(alias("HINCRBY", "increment", "addAndGet"))]
    pub fn add<Q: Serialize + ?Sized>(&self, field: &Q, amount: i64) -> Call<i64>
    where
        K: Borrow<Q>,
    {
        self.key.plain(self.on_field(&table::HINCRBY, field).arg(amount))
    }

    /// As [`add`](Self::add), for a floating-point field.
    #[doc(alias = "HINCRBYFLOAT")]
    pub fn add_float<Q: Serialize + ?Sized>(&self, field: &Q, amount: f64) -> Call<f64>
    where
        K: Borrow<Q>,
    {
        self.key.plain(self.on_field(&table::HINCRBYFLOAT, field).decimal(amount))
    }

    /// The value of each field, in order.
    #[doc(alias("HMGET", "multiGet"))]
    pub fn get_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        fields: impl IntoIterator<Item = &'a Q>,
    ) -> Call<Vec<Option<V>>>
    where
        K: Borrow<Q>,
    {
        self.key.batch(
            2,
            self.key.command(&table::HMGET).fields::<K, Q>(self.key.codecs(), fields),
            read_optionals,
        )
    }

    /// Removes fields, and returns how many were there.
    pub fn remove_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        fields: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        K: Borrow<Q>,
    {
        self.key.batch(
            2,
            self.key.command(&table::HDEL).fields::<K, Q>(self.key.codecs(), fields),
            |reply, _| reply.read(),
        )
    }

    /// The size of a field's stored bytes; 0 if it is not there.
    #[doc(alias("HSTRLEN", "lengthOfValue", "valueSize"))]
    pub fn byte_len_of<Q: Serialize + ?Sized>(&self, field: &Q) -> Call<usize>
    where
        K: Borrow<Q>,
    {
        self.key.plain(self.on_field(&table::HSTRLEN, field))
    }

    /// Removes a field, and tells whether it was there.
    #[doc(alias("HDEL", "fastRemove"))]
    pub fn remove<Q: Serialize + ?Sized>(&self, field: &Q) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.key.plain(self.on_field(&table::HDEL, field))
    }

    /// Whether the field is there.
    #[doc(alias("HEXISTS", "containsKey"))]
    pub fn contains_key<Q: Serialize + ?Sized>(&self, field: &Q) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.key.plain(self.on_field(&table::HEXISTS, field))
    }

    /// The number of fields.
    #[doc(alias("HLEN", "size"))]
    pub fn len(&self) -> Call<usize> {
        self.key.plain(self.key.command(&table::HLEN))
    }

    /// Whether there is no field.
    pub fn is_empty(&self) -> Call<bool> {
        self.len().decoded_by(read_is_zero)
    }

    /// The whole map in one reply. For a large one, use [`iter`](Self::iter).
    #[doc(alias("HGETALL", "entries", "readAllMap"))]
    pub fn get_all(&self) -> Call<HashMap<K, V>>
    where
        K: Eq + Hash,
    {
        self.key.call(self.key.command(&table::HGETALL), |reply, codecs| {
            read_entries(reply, codecs).map(HashMap::from_iter)
        })
    }

    /// All fields in one reply.
    #[doc(alias("HKEYS", "readAllKeySet"))]
    pub fn keys(&self) -> Call<Vec<K>> {
        self.key.call(self.key.command(&table::HKEYS), |reply, codecs| {
            reply.list(|reply| read_field(reply, codecs))
        })
    }

    /// All values in one reply.
    #[doc(alias("HVALS", "readAllValues"))]
    pub fn values(&self) -> Call<Vec<V>> {
        self.key.call(self.key.command(&table::HVALS), read_values)
    }

    /// Up to `count` different entries, picked at random.
    #[doc(alias("HRANDFIELD", "randomEntries", "randomKeys"))]
    pub fn sample(&self, count: usize) -> Call<Vec<(K, V)>> {
        self.key.call(self.key.command(&table::HRANDFIELD).count(count).arg("WITHVALUES"), read_entries)
    }

    /// The entries, fetched a page at a time. One that is there throughout comes at least once.
    #[doc(alias("HSCAN", "scan"))]
    pub fn iter(&self) -> Items<Result<(K, V)>> {
        scan::members(&self.key, &table::HSCAN, None, read_entries)
    }

    /// As [`iter`](Self::iter), but only the fields whose stored bytes match a glob pattern.
    pub fn iter_matching(&self, pattern: impl AsRef<[u8]>) -> Items<Result<(K, V)>> {
        scan::members(&self.key, &table::HSCAN, Some(pattern.as_ref()), read_entries)
    }

    fn changing<Q: Serialize + ?Sized>(&self, field: &Q, when: &str) -> Command
    where
        K: Borrow<Q>,
    {
        self.key.script(script!("change.lua")).field::<K, Q>(self.key.codecs(), field).arg(when)
    }

    #[inline]
    fn on_field<Q: Serialize + ?Sized>(&self, spec: &'static Spec, field: &Q) -> Command
    where
        K: Borrow<Q>,
    {
        self.key.command(spec).field::<K, Q>(self.key.codecs(), field)
    }
}
