mod events;
mod insert;
mod upkeep;

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

pub use events::EntryEvent;
use futures_util::{TryFutureExt, TryStreamExt, stream};
pub use insert::InsertEntry;
use redgrid_driver::commands::table;
use redgrid_driver::{Command, Reader};
use serde::Serialize;
pub use upkeep::Eviction;

use super::chores::Chore;
use super::layout::{Layout, Shape, object, push_batch, read_millis};
use crate::codec::{Codecs, Data};
use crate::data::{Encode, read_field, read_optional, read_optionals, read_value, read_values, scan, script};
use crate::{Call, Grid, Items, Result};

static SHAPE: Shape = Shape::new(
    "map cache",
    &[
        ("redisson__timeout__set:", ""),
        ("redisson__idle__set:", ""),
        ("redisson__map_cache__last_access__set:", ""),
        ("", ":redisson_options"),
    ],
);

/// A map whose entries each have their own TTL and idle time, from [`Grid::map_cache`].
///
/// An entry is hidden the moment that it expires, by the server's clock. It is purged in the background while
/// any client has a handle, and by later inserts.
///
/// ```
/// use redgrid::objects::Eviction;
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let sessions = grid.map_cache::<String, u64>("sessions");
/// sessions.set_max_size(10_000, Eviction::Lru).await?;
/// sessions.insert("f3a9", &42).ttl(mins(60)).max_idle(mins(10)).await?;
/// assert_eq!(sessions.get("f3a9").await?, Some(42));
/// # Ok(()) }
/// ```
#[doc(alias("RMapCache", "getMapCache"))]
pub struct MapCache<K, V> {
    layout: Layout,
    purging: Option<Arc<Chore>>,
    types: PhantomData<fn() -> (K, V)>,
}

object!(MapCache<K, V> { purging, types });

impl Grid {
    /// A handle on a map cache. Expired entries are purged for as long as it or a clone lives.
    pub fn map_cache<K: Data, V: Data>(&self, name: impl AsRef<[u8]>) -> MapCache<K, V> {
        let layout = Layout::new(self, &SHAPE, name.as_ref());
        MapCache { purging: Chore::of(&layout, upkeep::keep_purging), layout, types: PhantomData }
    }
}

impl<K: Data, V: Data> MapCache<K, V> {
    /// The value of a key. This starts its idle time again and counts as a use, so it goes to the master.
    #[inline]
    pub fn get<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<Option<V>>
    where
        K: Borrow<Q>,
    {
        self.get_many([key]).decoded_by(|reply, codecs| {
            reply.array_of(1)?;
            read_optional(reply, codecs)
        })
    }

    /// The value of each of up to 10,000 keys, in order.
    #[doc(alias = "getAll")]
    #[inline]
    pub fn get_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        keys: impl IntoIterator<Item = &'a Q>,
    ) -> Call<Vec<Option<V>>>
    where
        K: Borrow<Q>,
    {
        let command = self.layout.script(script!("../../sync/common.lua", "entry.lua", "get.lua"));
        self.layout.key.call(self.with_keys(command, keys).repeatable(), read_optionals)
    }

    /// Whether the key has a live entry. This is not a use.
    #[doc(alias = "containsKey")]
    pub fn contains_key<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.layout.key.call(self.with_keys(peeking(&self.layout), [key]), |reply, _| {
            Ok(!reply.read::<Vec<()>>()?.is_empty())
        })
    }

    /// The time until an entry expires unless it is used; `None` if it never does, or is not there.
    pub fn time_to_live_of<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<Option<Duration>>
    where
        K: Borrow<Q>,
    {
        self.layout.key.call(self.with_keys(peeking(&self.layout), [key]), |reply, codecs| {
            let times = reply.list(|entry| {
                entry.array_of(3)?;
                entry.skip()?;
                entry.skip()?;
                read_millis(entry, codecs)
            });
            Ok(times?.pop().flatten())
        })
    }

    /// Sets a key, and tells whether it is new. The entry has only the limits that this call gives it.
    #[doc(alias("put", "fastPut"))]
    pub fn insert<Q: Serialize + ?Sized, R: Serialize + ?Sized>(&self, key: &Q, value: &R) -> InsertEntry
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        let (layout, codecs) = (&self.layout, self.layout.key.codecs());
        let script =
            script!("../../sync/common.lua", "../inherit.lua", "entry.lua", "change.lua", "insert.lua");
        let command = layout.script(script).arg(layout.publish().name);
        InsertEntry::new(layout.run(command.field::<K, Q>(codecs, key).member::<V, R>(codecs, value)))
    }

    /// Removes a key, and tells whether it had a live entry.
    #[doc(alias = "fastRemove")]
    pub fn remove<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.layout.run(self.with_keys(self.removing("count"), [key]))
    }

    /// Removes up to 10,000 keys, and returns how many had a live entry.
    pub fn remove_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        keys: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        K: Borrow<Q>,
    {
        self.layout.run(self.with_keys(self.removing("count"), keys))
    }

    /// Removes a key, and returns its value.
    pub fn take<Q: Serialize + ?Sized>(&self, key: &Q) -> Call<Option<V>>
    where
        K: Borrow<Q>,
    {
        let command = self.with_keys(self.removing("values"), [key]);
        self.layout.key.call(command, |reply, codecs| Ok(read_values(reply, codecs)?.pop()))
    }

    /// Removes all entries, with no events. The maximum size stays, and so do subscriptions to events.
    pub fn clear(&self) -> Call<()> {
        let sets = SHAPE.side_keys[..3].iter().map(|&affixes| self.layout.side_key(affixes));
        self.layout.run(sets.fold(self.layout.key.command(&table::UNLINK), Command::arg))
    }

    /// The number of entries, with those that have expired but are not purged yet.
    #[doc(alias = "size")]
    pub fn len(&self) -> Call<usize> {
        self.layout.run(self.layout.key.command(&table::HLEN))
    }

    /// Whether [`len`](Self::len) is 0.
    pub fn is_empty(&self) -> Call<bool> {
        self.len().decoded_by(crate::data::read_is_zero)
    }

    /// The live entries, fetched a page at a time. This is not a use. One that is there throughout comes at
    /// least once.
    #[doc(alias("entrySet", "readAllMap"))]
    pub fn iter(&self) -> Items<Result<(K, V)>> {
        let layout = self.layout.clone();
        let stored =
            scan::members(&layout.key, &table::HSCAN, None, |reply, _| reply.read::<Vec<(Vec<u8>, ())>>());
        let pages = stored.map_ok(|(field, ())| field).try_chunks(200).map_err(|chunks| chunks.1);
        let live = pages.and_then(move |fields| {
            let page = layout.key.call(peeking(&layout).arg(fields), read_peeked).on_master();
            page.into_future().map_ok(|entries| stream::iter(entries.into_iter().map(Ok)))
        });
        Items::new(live.try_flatten())
    }

    fn removing(&self, reply: &str) -> Command {
        let script = script!("../../sync/common.lua", "entry.lua", "change.lua", "remove.lua");
        self.layout.script(script).arg((self.layout.publish().name, reply))
    }

    #[inline]
    fn with_keys<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        command: Command,
        keys: impl IntoIterator<Item = &'a Q>,
    ) -> Command
    where
        K: Borrow<Q>,
    {
        push_batch(command, keys, |command, key| command.field::<K, Q>(self.layout.key.codecs(), key))
    }
}

fn peeking(layout: &Layout) -> Command {
    layout.script(script!("../../sync/common.lua", "entry.lua", "peek.lua")).read_only()
}

fn read_peeked<K: Data, V: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Vec<(K, V)>> {
    reply.list(|entry| {
        entry.array_of(3)?;
        let pair = (read_field(entry, codecs)?, read_value(entry, codecs)?);
        entry.skip().map(|_| pair)
    })
}
