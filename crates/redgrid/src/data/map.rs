use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::marker::PhantomData;

use redgrid_driver::Command;
use redgrid_driver::commands::{Spec, table};
use serde::Serialize;

use super::{Encode, Key, handle, read_entries, read_optional, scan};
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
        Map { key: self.key(name), types: PhantomData }
    }
}

impl<K: Data, V: Data> Map<K, V> {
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
        self.key.plain(self.on_field(&table::HSET, field).value::<V, R>(self.key.codecs(), value))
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
        self.len().decoded_by(|reply, _| Ok(reply.read::<usize>()? == 0))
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

    /// The entries, fetched a page at a time. One that is there throughout comes at least once.
    #[doc(alias("HSCAN", "scan"))]
    pub fn iter(&self) -> Items<Result<(K, V)>> {
        scan::members(&self.key, &table::HSCAN, read_entries)
    }

    #[inline]
    fn on_field<Q: Serialize + ?Sized>(&self, spec: &'static Spec, field: &Q) -> Command
    where
        K: Borrow<Q>,
    {
        self.key.command(spec).field::<K, Q>(self.key.codecs(), field)
    }
}
