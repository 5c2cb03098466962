mod copy;
mod follower;
mod notice;
mod writes;

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgrid_driver::commands::table;
use redgrid_driver::pubsub::Subscription;
use serde::Serialize;
use tokio::sync::OnceCell;

use self::copy::{LocalCopy, Lookup, Stored, Ticket};
use self::follower::Follower;
use super::hash::{Hash, hash};
use super::layout::{Affixes, Layout, Shape, layout_handle};
use crate::codec::Data;
use crate::data::{Key, Map, Object};
use crate::grid::Name;
use crate::{Call, Error, ErrorKind, Grid, Items, Result};

const CHANNEL: Affixes = ("", ":topic");
const UPDATE_LOG: Affixes = ("redisson__cache_updates_log:", "");
static SHAPE: Shape = Shape::new("local cached map", &[UPDATE_LOG]);

/// A map that is read from memory, from [`Grid::local_cached_map`].
///
/// Every write tells all copies, Java's too, in the same step. A handle and its clones share one copy and always
/// read their own writes; others' writes reach it a message later. While its subscription is down, it reads from
/// the server. A write that goes around it, by [`Grid::map`] or `redis-cli`, is not heard of.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let flags = grid.local_cached_map::<String, bool>("flags", 10_000);
/// flags.insert("dark-mode", &true).await?;
/// assert_eq!(flags.get("dark-mode").await?, Some(true));
/// # Ok(()) }
/// ```
#[doc(alias("RLocalCachedMap", "getLocalCachedMap"))]
pub struct LocalCachedMap<K, V> {
    layout: Layout,
    local: Arc<Local>,
    logs_updates: bool,
    types: PhantomData<fn() -> (K, V)>,
}

layout_handle!(LocalCachedMap<K, V> { local, logs_updates, types });

struct Local {
    follower: Arc<Follower>,
    /// Made by the first read.
    subscription: OnceCell<Subscription>,
    max_age: Option<Duration>,
}

impl Grid {
    /// A handle on a local cached map, with a new copy that keeps the `capacity` keys that were read last.
    pub fn local_cached_map<K: Data, V: Data>(
        &self,
        name: impl AsRef<[u8]>,
        capacity: usize,
    ) -> LocalCachedMap<K, V> {
        let mut layout = Layout::new(self, &SHAPE, name.as_ref());
        if capacity == 0 {
            let cause = "a local cached map's capacity must be at least 1";
            layout.key = Key::new(self, Err(Error::new(ErrorKind::InvalidInput, cause)));
        }
        let local = Local::new(&layout, capacity, None);
        LocalCachedMap { layout, local, logs_updates: false, types: PhantomData }
    }
}

impl<K: Data, V: Data> LocalCachedMap<K, V> {
    /// The handle with a new copy, which keeps nothing for longer than this. That bounds how stale a write that
    /// went around the map can leave it.
    #[must_use]
    #[doc(alias = "timeToLive")]
    pub fn max_age(self, age: Duration) -> Self {
        let capacity = self.local.follower.copy.lock().capacity();
        Self { local: Local::new(&self.layout, capacity, Some(age)), ..self }
    }

    /// Makes writes also go to the log that Java's `ReconnectionStrategy.LOAD` relies on.
    #[must_use]
    pub fn log_updates(self) -> Self {
        Self { logs_updates: true, ..self }
    }

    /// The value of a key: from memory, or else from the master. That a key has no value is remembered too.
    #[inline]
    pub fn get<Q: Serialize + ?Sized>(
        &self,
        key: &Q,
    ) -> impl Future<Output = Result<Option<V>>> + Send + use<K, V, Q>
    where
        K: Borrow<Q>,
    {
        let (local, field) = (self.local.clone(), self.field(key));
        async move {
            let codec = local.follower.layout.key.codecs().value_codec();
            local.read(&field?).await?.map(|stored| codec.decode(&stored)).transpose()
        }
    }

    /// Whether the key has a value, found as by [`get`](Self::get).
    #[doc(alias = "containsKey")]
    pub fn contains_key<Q: Serialize + ?Sized>(
        &self,
        key: &Q,
    ) -> impl Future<Output = Result<bool>> + Send + use<K, V, Q>
    where
        K: Borrow<Q>,
    {
        let (local, field) = (self.local.clone(), self.field(key));
        async move { Ok(local.read(&field?).await?.is_some()) }
    }

    /// The number of keys at the server.
    #[doc(alias = "size")]
    pub fn len(&self) -> Call<usize> {
        self.map().len()
    }

    /// Whether the server has no key.
    pub fn is_empty(&self) -> Call<bool> {
        self.map().is_empty()
    }

    /// The entries at the server, fetched a page at a time.
    pub fn iter(&self) -> Items<Result<(K, V)>> {
        self.map().iter()
    }

    /// The time until the map expires; `None` if it never does, or does not exist.
    pub fn time_to_live(&self) -> Call<Option<Duration>> {
        self.layout.key.time_to_live()
    }

    /// The number of keys in this copy.
    pub fn local_len(&self) -> usize {
        self.local.follower.copy.lock().len()
    }

    fn map(&self) -> Map<K, V> {
        Map::on(self.layout.key.clone())
    }

    #[inline]
    fn field<Q: Serialize + ?Sized>(&self, key: &Q) -> Result<Name>
    where
        K: Borrow<Q>,
    {
        self.layout.key.codecs().field_codec().encode_member_with::<K, Q, _>(key, Name::from_slice)
    }
}

impl Local {
    fn new(layout: &Layout, capacity: usize, max_age: Option<Duration>) -> Arc<Self> {
        let follower = Follower { layout: layout.detached(), copy: Mutex::new(LocalCopy::new(capacity)) };
        Arc::new(Self { follower: Arc::new(follower), subscription: OnceCell::new(), max_age })
    }

    #[inline]
    async fn read(&self, field: &[u8]) -> Result<Stored> {
        if !self.subscription.initialized() {
            Box::pin(self.subscription.get_or_try_init(|| self.subscribe())).await?;
        }
        let key = hash(field);
        let found = self.follower.copy.lock().look_up(&key);
        match found {
            Lookup::Hit(stored) => Ok(stored),
            Lookup::Miss(ticket) => Box::pin(self.fetch(field, key, ticket)).await,
        }
    }

    async fn subscribe(&self) -> Result<Subscription> {
        let Follower { layout, copy } = &*self.follower;
        layout.key.stored().clone()?;
        copy.lock().set_listening(true);
        layout.grid().client().subscribe(layout.channel(CHANNEL), self.follower.clone()).await
    }

    async fn fetch(&self, field: &[u8], key: Hash, ticket: Option<Ticket>) -> Result<Stored> {
        let Follower { layout, copy } = &*self.follower;
        let get = layout.key.command(&table::HGET).arg(field);
        let get = layout.key.call(get, |reply, _| reply.optional(|reply| reply.bytes().map(Arc::from)));
        // The time is asked for first: a map that expires in between has no value.
        let (asked, reads) = (Instant::now(), (layout.key.time_to_live().on_master(), get.on_master()));
        let (left, stored) = layout.grid().pipeline(reads).await?;
        if let Some(ticket) = ticket {
            let until = left.into_iter().chain(self.max_age).min().and_then(|time| asked.checked_add(time));
            copy.lock().fill(&key, ticket, stored.clone(), until);
        }
        Ok(stored)
    }
}
