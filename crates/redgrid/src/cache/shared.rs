//! What all of one client's handles on a cache have in common, however often they are made.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::flight::Flights;
use super::near::Near;
use super::outage::Outage;
use super::stripes::{Apart, Striped};
use crate::config::CacheDefaults;

/// With fewer caches than this, those that have no handle are kept too.
const KEPT_CACHES: usize = 1024;

/// One client's caches, by what their keys start with.
pub(crate) struct Caches {
    pub(super) defaults: CacheDefaults,
    known: Mutex<HashMap<Vec<u8>, Arc<Shared>>>,
}

impl Caches {
    pub fn new(defaults: CacheDefaults) -> Arc<Self> {
        Arc::new(Self { defaults, known: Mutex::default() })
    }

    pub(super) fn shared(&self, prefix: &[u8]) -> Arc<Shared> {
        let mut known = self.known.lock();
        if let Some(shared) = known.get(prefix) {
            return shared.clone();
        }
        if known.len() >= KEPT_CACHES && known.len() == known.capacity() {
            known.retain(|_, shared| Arc::strong_count(shared) > 1);
        }
        known.entry(prefix.to_vec()).or_default().clone()
    }
}

#[derive(Default)]
pub(super) struct Shared {
    pub flights: Flights,
    pub outage: Outage,
    counts: Striped<Apart<[AtomicU64; 4]>>,
    /// One for each type and capacity.
    copies: Mutex<Vec<Arc<dyn AnyNear>>>,
}

#[derive(Clone, Copy)]
pub(super) enum Count {
    NearHit,
    ServerHit,
    Miss,
    Load,
}

trait AnyNear: Any + Send + Sync {
    fn forget(&self, key: Option<&[u8]>);
    fn len(&self) -> usize;
}

impl<V: Send + Sync + 'static> AnyNear for Near<V> {
    fn forget(&self, key: Option<&[u8]>) {
        match key {
            Some(key) => self.copy.forget(key),
            None => redgrid_driver::tracking::Invalidate::all(&*self.copy),
        }
    }

    fn len(&self) -> usize {
        self.copy.len()
    }
}

impl Shared {
    #[inline]
    pub fn count(&self, what: Count) {
        self.counts.mine().0[what as usize].fetch_add(1, Ordering::Relaxed);
    }

    pub fn near<V: Send + Sync + 'static>(
        &self,
        capacity: usize,
        new: impl FnOnce() -> Near<V>,
    ) -> Arc<Near<V>> {
        let mut copies = self.copies.lock();
        let typed =
            |near: &Arc<dyn AnyNear>| (near.clone() as Arc<dyn Any + Send + Sync>).downcast::<Near<V>>().ok();
        let found = copies.iter().filter_map(typed).find(|near| near.copy.capacity == capacity);
        found.unwrap_or_else(|| {
            let near = Arc::new(new());
            copies.push(near.clone());
            near
        })
    }

    /// Takes a key, or with `None` all, out of memory. The server's word of a write may trail its reply.
    pub fn forget(&self, key: Option<&[u8]>) {
        self.copies.lock().iter().for_each(|near| near.forget(key));
    }

    pub fn stats(&self) -> CacheStats {
        let sum = |what| self.counts.all().iter().map(|it| it.0[what as usize].load(Ordering::Relaxed)).sum();
        let near_hits: u64 = sum(Count::NearHit);
        CacheStats {
            hits: near_hits + sum(Count::ServerHit),
            near_hits,
            misses: sum(Count::Miss),
            loads: sum(Count::Load),
            near_entries: self.copies.lock().iter().map(|near| near.len()).sum(),
        }
    }
}

/// What one client has done with one cache, through all its handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "CacheStatistics")]
pub struct CacheStats {
    /// Look-ups that found a value, or a cached "not found".
    pub hits: u64,
    /// Those of the hits that were served from memory.
    pub near_hits: u64,
    /// Look-ups that found nothing at first, or that went to the loader because Redis was down.
    pub misses: u64,
    /// Loaders that were started.
    pub loads: u64,
    /// The entries in memory now.
    pub near_entries: usize,
}
