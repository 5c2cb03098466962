use std::borrow::Borrow;
use std::marker::PhantomData;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use futures_util::TryStreamExt;
use redgrid_driver::commands::{Spec, table};
use redgrid_driver::{Command, Script};
use serde::Serialize;

use super::hash::hash;
use super::layout::{Layout, Shape, object, push_batch};
use crate::codec::Data;
use crate::data::{Encode, Key, List, read_field, read_is_some, read_is_zero, read_values, scan, script};
use crate::grid::Name;
use crate::{Call, Grid, Items, Result};

static SHAPE: Shape = Shape { has_value_keys: true, ..Shape::new("multimap", &[]) };

/// The commands for the collection that holds one key's values. Each is followed by its fixed arguments.
struct Collection {
    add: &'static Spec,
    len: &'static Spec,
    read: (&'static Spec, &'static [i64]),
    remove: (&'static Spec, &'static [i64]),
    is_list: bool,
}

static SET: Collection = Collection {
    add: &table::SADD,
    len: &table::SCARD,
    read: (&table::SMEMBERS, &[]),
    remove: (&table::SREM, &[]),
    is_list: false,
};

static LIST: Collection = Collection {
    add: &table::RPUSH,
    len: &table::LLEN,
    read: (&table::LRANGE, &[0, -1]),
    remove: (&table::LREM, &[1]),
    is_list: true,
};

/// A map with many values for each key: a set of them from [`Grid::set_multimap`], or a list from
/// [`Grid::list_multimap`].
///
/// Each key's values are a Redis key of their own. So [`len`](Self::len), and deleting, expiring or renaming the
/// whole, take a time that grows with the number of keys.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let orders = grid.list_multimap::<String, u64>("orders");
/// orders.insert("ann", &7).await?;
/// orders.extend("ann", &[8, 9]).await?;
/// assert_eq!(orders.get("ann").await?, [7, 8, 9]);
/// # Ok(()) }
/// ```
#[doc(alias("RMultimap", "RSetMultimap", "RListMultimap"))]
pub struct Multimap<K, V> {
    layout: Layout,
    collection: &'static Collection,
    value_key_prefix: Name,
    types: PhantomData<fn() -> (K, V)>,
}

object!(Multimap<K, V> { collection, value_key_prefix, types });

impl Grid {
    /// A handle on a multimap whose keys each have a set of values.
    #[doc(alias = "getSetMultimap")]
    pub fn set_multimap<K: Data, V: Data>(&self, name: impl AsRef<[u8]>) -> Multimap<K, V> {
        Multimap::new(self, name.as_ref(), &SET)
    }

    /// A handle on a multimap whose keys each have a list of values, in the order of their insertion.
    #[doc(alias = "getListMultimap")]
    pub fn list_multimap<K: Data, V: Data>(&self, name: impl AsRef<[u8]>) -> Multimap<K, V> {
        Multimap::new(self, name.as_ref(), &LIST)
    }
}

impl<K: Data, V: Data> Multimap<K, V> {
    fn new(grid: &Grid, name: &[u8], collection: &'static Collection) -> Self {
        let layout = Layout::new(grid, &SHAPE, name);
        Self { value_key_prefix: layout.value_key_prefix().into(), layout, collection, types: PhantomData }
    }

    /// Adds a value to a key, and tells whether it did so: a set takes each value once.
    #[doc(alias = "put")]
    #[inline]
    pub fn insert<Q: Serialize + ?Sized, R: Serialize + ?Sized>(&self, key: &Q, value: &R) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.layout.run(self.inserting(key, "add", [value]))
    }

    /// Adds up to 10,000 values to a key, and returns how many it added.
    #[doc(alias = "putAll")]
    pub fn extend<'a, Q: Serialize + ?Sized, R: Serialize + ?Sized + 'a>(
        &self,
        key: &Q,
        values: impl IntoIterator<Item = &'a R>,
    ) -> Call<usize>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.layout.run(self.inserting(key, "add", values))
    }

    /// Gives a key up to 10,000 values in place of those that it has.
    #[doc(alias("replaceValues", "fastReplaceValues"))]
    pub fn replace<'a, Q: Serialize + ?Sized, R: Serialize + ?Sized + 'a>(
        &self,
        key: &Q,
        values: impl IntoIterator<Item = &'a R>,
    ) -> Call<()>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.layout.run(self.inserting(key, "replace", values).repeatable())
    }

    /// A key's values in one reply. For a great many, use [`values`](Self::values).
    #[doc(alias = "getAll")]
    #[inline]
    pub fn get<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<Vec<V>>
    where
        K: Borrow<Q>,
    {
        let (read, arguments) = self.collection.read;
        self.layout.key.call(self.values_of(key).command(read).arg(arguments), read_values)
    }

    /// A key's values, fetched a page at a time.
    pub fn values<Q: Serialize + ?Sized>(&self, key: &Q) -> Items<Result<V>>
    where
        K: Borrow<Q>,
    {
        match self.collection.is_list {
            true => List::on(self.values_of(key)).iter(),
            false => scan::members(&self.values_of(key), &table::SSCAN, None, read_values),
        }
    }

    /// Whether the key has this value.
    #[doc(alias = "containsEntry")]
    pub fn contains<Q: Serialize + ?Sized, R: Serialize + ?Sized>(&self, key: &Q, value: &R) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        let values = self.values_of(key);
        match self.collection.is_list {
            true => values.call(values.on_members::<V, R>(&table::LPOS, [value]), read_is_some),
            false => values.plain(values.on_members::<V, R>(&table::SISMEMBER, [value])),
        }
    }

    /// Whether the key has any value.
    #[doc(alias = "containsKey")]
    pub fn contains_key<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.layout.run(self.values_of(key).command(&table::EXISTS))
    }

    /// Removes a value from a key, from a list its first occurrence. Tells whether it was there.
    pub fn remove<Q: Serialize + ?Sized, R: Serialize + ?Sized>(&self, key: &Q, value: &R) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.layout
            .run(self.removing(key, self.collection.remove).member::<V, R>(self.layout.key.codecs(), value))
    }

    /// Removes a key with its values, and tells whether it had any.
    #[doc(alias = "fastRemove")]
    pub fn remove_key<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.layout.run(self.removing(key, (&table::UNLINK, &[])))
    }

    /// Removes a key, and returns its values in one reply.
    #[doc(alias = "removeAll")]
    pub fn take<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<Vec<V>>
    where
        K: Borrow<Q>,
    {
        self.layout.key.call(self.removing(key, self.collection.read), read_values)
    }

    /// The number of a key's values.
    pub fn len_of<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<usize>
    where
        K: Borrow<Q>,
    {
        self.layout.run(self.values_of(key).command(self.collection.len))
    }

    /// The number of keys.
    #[doc(alias = "keySize")]
    pub fn key_count(&self) -> Call<usize> {
        self.layout.run(self.layout.key.command(&table::HLEN))
    }

    /// The number of values of all keys.
    #[doc(alias = "size")]
    pub fn len(&self) -> Call<usize> {
        let command = self.layout.script(script!("../value_keys.lua", "len.lua")).read_only();
        self.layout.run(command.arg((&*self.value_key_prefix, self.collection.len.name)))
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> Call<bool> {
        self.key_count().decoded_by(read_is_zero)
    }

    /// The keys, fetched a page at a time. One that is there throughout comes at least once.
    #[doc(alias = "keySet")]
    pub fn keys(&self) -> Items<Result<K>> {
        scan::members(&self.layout.key, &table::HSCAN, None, |reply, codecs| {
            reply.rows(2, |entry| read_field(entry, codecs).and_then(|key| entry.skip().map(|_| key)))
        })
    }

    /// Each key with all its values, as [`keys`](Self::keys) finds them.
    #[doc(alias = "entries")]
    pub fn iter(&self) -> Items<Result<(K, Vec<V>)>> {
        let multimap = self.clone();
        Items::new(self.keys().try_filter_map(move |key| {
            let values = multimap.get(&key).on_master();
            async { Ok(Some((key, values.await?)).filter(|(_, values)| !values.is_empty())) }
        }))
    }

    /// The Redis key that holds a key's values.
    #[inline]
    fn values_of<Q: Serialize + ?Sized>(&self, key: &Q) -> Key
    where
        K: Borrow<Q>,
    {
        let main = &self.layout.key;
        let name = main.stored().as_ref().map_err(Clone::clone).and_then(|_| {
            let hash = main.codecs().field_codec().encode_member_with::<K, Q, _>(key, hash)?;
            let (mut name, mut text) = (self.value_key_prefix.clone(), [0; 22]);
            STANDARD_NO_PAD.encode_slice(hash, &mut text).expect("16 bytes make 22 characters");
            name.extend_from_slice(&text);
            Ok(name)
        });
        Key::new(main.grid(), name)
    }

    #[inline]
    fn on_key<Q: Serialize + ?Sized>(&self, script: &Script, key: &Q) -> Command
    where
        K: Borrow<Q>,
    {
        script
            .call(2)
            .arg(&self.layout.key)
            .arg(self.values_of(key))
            .field::<K, Q>(self.layout.key.codecs(), key)
    }

    #[inline]
    fn inserting<'a, Q: Serialize + ?Sized, R: Serialize + ?Sized + 'a>(
        &self,
        key: &Q,
        how: &str,
        values: impl IntoIterator<Item = &'a R>,
    ) -> Command
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        let command =
            self.on_key(script!("../inherit.lua", "insert.lua"), key).arg((self.collection.add.name, how));
        push_batch(command, values, |command, value| command.member::<V, R>(self.layout.key.codecs(), value))
    }

    fn removing<Q: Serialize + ?Sized>(&self, key: &Q, (verb, arguments): (&Spec, &[i64])) -> Command
    where
        K: Borrow<Q>,
    {
        self.on_key(script!("remove.lua"), key).arg((verb.name, arguments))
    }
}
