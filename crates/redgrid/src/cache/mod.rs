//! A cache in Redis with one loader for each key, an optional copy in memory, and Spring's entries.
//!
//! Start with [`Grid::cache`], or put `#[cached]` on a function.

mod flight;
mod layout;
mod lease;
mod load;
mod near;
mod options;
mod outage;
mod read;
mod shared;
mod simple_key;
mod store;
mod stripes;

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
pub use load::Loaded;
use options::Options;
use read::Typed;
use serde::Serialize;
pub use shared::CacheStats;
pub(crate) use shared::Caches;
pub use simple_key::SimpleKey;
use store::{Change, Store};
use stripes::{Apart, Striped};

use crate::codec::Data;
use crate::grid::Name;
use crate::{Error, Grid, Result};

/// A named cache, from [`Grid::cache`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # async fn name_in_database(id: u64) -> redgrid::Result<Option<String>> { Ok((id == 7).then(|| "tea".into())) }
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let names = grid.cache::<u64, String>("names").ttl(mins(10)).near(10_000);
/// let name = names.get_or_load(&7, || name_in_database(7)).await?;
/// assert_eq!(name.as_deref(), Some("tea"));
///
/// names.evict(&7).await?;
/// assert_eq!(names.get(&7).await?, None);
/// # Ok(()) }
/// ```
#[must_use]
#[doc(alias("RedisCache", "RedissonCache", "Cacheable"))]
pub struct Cache<K, V>(Arc<Handle<V>>, PhantomData<fn() -> K>);

struct Handle<V> {
    grid: Grid,
    name: String,
    options: Options,
    clone: Option<fn(&V) -> V>,
    /// Made by the first operation, when the options are final.
    typed: OnceLock<Result<Arc<Typed<V>>>>,
    /// A future owns its cache. With one count of references for all, two cores would be slower than one.
    references: Striped<OnceLock<Reference<V>>>,
}

type Reference<V> = Arc<Apart<Arc<Typed<V>>>>;

impl Grid {
    /// A handle on a cache, with the defaults that the config has under `spring.cache.redis`.
    ///
    /// An entry's Redis key is `name::key`, as in Spring. Handles of one name share their counts, their loads
    /// and their copy in memory.
    #[doc(alias("getCache", "RedisCacheManager"))]
    pub fn cache<K: Data, V: Data + Sync>(&self, name: impl Into<String>) -> Cache<K, V> {
        Cache::new(self.clone(), name.into(), Options::DEFAULT, None)
    }
}

impl<K: Data, V: Data + Sync> Cache<K, V> {
    /// The value; `None` if there is no entry, or a cached "not found".
    #[inline]
    pub fn get<Q: Serialize + ?Sized>(
        &self,
        key: &Q,
    ) -> impl Future<Output = Result<Option<V>>> + Send + use<K, V, Q>
    where
        K: Borrow<Q>,
    {
        let entry = self.entry(key);
        async move {
            let (cache, key) = entry.parts()?;
            match cache.recall(key) {
                Some(value) => Ok(value),
                None => Ok(Box::pin(cache.look_up(key)).await?.flatten()),
            }
        }
    }

    /// The values of these keys, in their order.
    pub fn get_many<'a, Q: Serialize + ?Sized + 'a, I: IntoIterator<Item = &'a Q>>(
        &self,
        keys: I,
    ) -> BoxFuture<'static, Result<Vec<Option<V>>>>
    where
        K: Borrow<Q>,
    {
        let job = self
            .prepare(|store| keys.into_iter().map(|key| store.key::<K, Q>(key)).collect::<Result<Vec<_>>>());
        Box::pin(async move {
            let (cache, keys) = job?;
            cache.0.get_many(&keys).await
        })
    }

    /// The cached value, or else what `loader` gives, which is then cached.
    ///
    /// The loader returns a `Result` of the value, or of an `Option` of it. Of all the callers that miss a key, in
    /// any process, one runs its loader and the others wait. If it fails, only that caller gets the error and the
    /// next takes over. A put or an evict during the load wins: the result is not stored, and the caller gets
    /// what was put.
    ///
    /// While Redis is down, loaders run [a few at a time](Self::loads_while_down) and nothing is stored. A loader
    /// must not ask for its own key.
    ///
    /// # Cancel safety
    /// Dropping it drops the loader, and the next caller takes over.
    #[inline]
    pub fn get_or_load<Q, L, F, T, E>(
        &self,
        key: &Q,
        loader: L,
    ) -> impl Future<Output = Result<T, E>> + use<K, V, Q, L, F, T, E>
    where
        K: Borrow<Q>,
        Q: Serialize + ?Sized,
        L: FnOnce() -> F,
        F: Future<Output = Result<T, E>>,
        T: Loaded<V>,
        E: From<Error>,
    {
        self.entry(key).or_load(loader)
    }

    /// Writes an entry. It wins over a load that is under way.
    #[doc(alias = "CachePut")]
    pub fn put<Q: Serialize + ?Sized, W: Serialize + ?Sized>(
        &self,
        key: &Q,
        value: &W,
    ) -> BoxFuture<'static, Result<()>>
    where
        K: Borrow<Q>,
        V: Borrow<W>,
    {
        self.put_many([(key, value)])
    }

    /// Writes several entries, which is not atomic.
    pub fn put_many<'a, Q: Serialize + ?Sized + 'a, W: Serialize + ?Sized + 'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a Q, &'a W)>,
    ) -> BoxFuture<'static, Result<()>>
    where
        K: Borrow<Q>,
        V: Borrow<W>,
    {
        self.change(entries, |store, (key, value)| {
            Ok((store.key::<K, Q>(key)?, Some(store.encode::<V, W>(value)?)))
        })
    }

    /// Removes an entry. A load that is under way, in any process, will not store its result.
    #[doc(alias = "CacheEvict")]
    pub fn evict<Q: Serialize + ?Sized>(&self, key: &Q) -> BoxFuture<'static, Result<()>>
    where
        K: Borrow<Q>,
    {
        self.evict_many([key])
    }

    /// Removes several entries, which is not atomic.
    pub fn evict_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        keys: impl IntoIterator<Item = &'a Q>,
    ) -> BoxFuture<'static, Result<()>>
    where
        K: Borrow<Q>,
    {
        self.change(keys, |store, key| Ok((store.key::<K, Q>(key)?, None)))
    }

    /// Evicts every entry. It finds them by `SCAN`, so its time grows with the whole database.
    #[doc(alias("allEntries", "invalidate"))]
    pub fn clear(&self) -> impl Future<Output = Result<()>> + Send + use<K, V> {
        let cache = self.reference();
        async move { cache?.0.store.clear().await }
    }

    /// This client's counts for the cache.
    #[doc(alias = "getStatistics")]
    pub fn stats(&self) -> CacheStats {
        self.reference().map(|cache| cache.0.store.shared.stats()).unwrap_or_default()
    }

    /// For `#[cached]`, whose loader may take the key by value.
    #[doc(hidden)]
    #[inline]
    pub fn entry<Q: Serialize + ?Sized>(&self, key: &Q) -> Entry<V>
    where
        K: Borrow<Q>,
    {
        Entry(self.prepare(|store| store.key::<K, Q>(key)))
    }

    fn new(grid: Grid, name: String, options: Options, clone: Option<fn(&V) -> V>) -> Self {
        let (typed, references) = Default::default();
        Self(Arc::new(Handle { grid, name, options, clone, typed, references }), PhantomData)
    }

    fn change<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        encode: impl Fn(&Store, T) -> Result<Change>,
    ) -> BoxFuture<'static, Result<()>> {
        let job = self
            .prepare(|store| items.into_iter().map(|item| encode(store, item)).collect::<Result<Vec<_>>>());
        Box::pin(async move {
            let (cache, changes) = job?;
            cache.0.store.change(&changes).await
        })
    }

    /// Encodes an operation's arguments, so that its future borrows nothing.
    #[inline]
    fn prepare<T>(&self, encode: impl FnOnce(&Store) -> Result<T>) -> Result<(Reference<V>, T)> {
        let cache = self.reference()?;
        let encoded = encode(&cache.0.store).map_err(|error| self.explain(error))?;
        Ok((cache, encoded))
    }

    #[inline]
    fn reference(&self) -> Result<Reference<V>> {
        self.0.references.mine().get().cloned().map_or_else(|| self.first_reference(), Ok)
    }

    #[cold]
    fn first_reference(&self) -> Result<Reference<V>> {
        let Handle { grid, name, options, clone, typed, references } = &*self.0;
        let new = || Ok(Arc::new(Typed::new(Store::new(grid, name, options.clone())?, *clone)));
        let typed = typed.get_or_init(new).clone().map_err(|error| self.explain(error))?;
        Ok(references.mine().get_or_init(|| Arc::new(Apart(typed))).clone())
    }

    #[cold]
    fn explain(&self, error: Error) -> Error {
        error.during(format_args!("using the cache {:?}", self.0.name))
    }
}

/// One key of a cache.
#[doc(hidden)]
pub struct Entry<V>(Result<(Reference<V>, Name)>);

impl<V: Data + Sync> Entry<V> {
    #[inline]
    pub async fn or_load<T: Loaded<V>, E: From<Error>, F: Future<Output = Result<T, E>>>(
        self,
        loader: impl FnOnce() -> F,
    ) -> Result<T, E> {
        let (cache, key) = self.parts()?;
        let value = match cache.recall(key) {
            Some(value) => value,
            None => Box::pin(cache.load(key, loader)).await?,
        };
        Ok(T::from_option(value)
            .map_err(|error| error.during(format_args!("using the cache {:?}", cache.store.name)))?)
    }

    #[inline]
    fn parts(&self) -> Result<(&Typed<V>, &Name)> {
        self.0.as_ref().map(|(cache, key)| (&*cache.0, key)).map_err(Error::clone)
    }
}

impl<V> fmt::Debug for Entry<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Entry")
    }
}

impl<K, V> Clone for Cache<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K, V> fmt::Debug for Cache<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cache").field(&self.0.name).finish()
    }
}
