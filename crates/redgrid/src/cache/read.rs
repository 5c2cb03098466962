//! Reading entries: from memory, or from Redis and into memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use redgrid_driver::commands::table;
use redgrid_driver::{Command, Reply};

use super::layout::Layout;
use super::near::Near;
use super::shared::Count;
use super::store::{BATCH, Store};
use crate::Result;
use crate::codec::Data;
use crate::data::Encode;
use crate::grid::Name;

/// What a look-up finds: nothing, a cached "not found", or a value.
pub(super) type Found<V> = Option<Option<V>>;

/// A cache whose options have been checked.
pub(super) struct Typed<V> {
    pub store: Store,
    near: Option<Arc<Near<V>>>,
}

impl<V: Data + Sync> Typed<V> {
    pub fn new(store: Store, clone: Option<fn(&V) -> V>) -> Self {
        let near = store.options.near.zip(clone).map(|(capacity, clone)| {
            let is_one_key = !matches!(store.layout, Layout::Strings { .. });
            let new = || Near::new(&store.client, &store.layout.home(b""), is_one_key, capacity, clone);
            store.shared.near(capacity, new)
        });
        Self { store, near }
    }

    /// Counts a hit, but not a miss.
    #[inline]
    pub fn recall(&self, key: &[u8]) -> Found<V> {
        let found = self.near.as_ref()?.copy.get(key)?;
        self.store.shared.count(Count::NearHit);
        Some(found)
    }

    /// Reads from Redis, and counts a hit or a miss.
    pub async fn look_up(&self, key: &Name) -> Result<Found<V>> {
        let found = self.fetch(key).await?;
        self.store.shared.count(if found.is_some() { Count::ServerHit } else { Count::Miss });
        Ok(found)
    }

    pub async fn get_many(&self, keys: &[Name]) -> Result<Vec<Option<V>>> {
        let mut values = Vec::with_capacity(keys.len());
        for batch in keys.chunks(BATCH) {
            let get = async |key: &Name| match self.recall(key) {
                Some(found) => Ok(found),
                None => self.look_up(key).await.map(Option::flatten),
            };
            values.extend(try_join_all(batch.iter().map(get)).await?);
        }
        Ok(values)
    }

    pub async fn fetch(&self, key: &Name) -> Result<Found<V>> {
        match &self.near {
            Some(near) => Box::pin(self.fetch_into(near, key)).await,
            None => self.found_in(&self.store.client.send(self.read(key)).await?),
        }
    }

    pub fn read(&self, key: &[u8]) -> Command {
        self.store.layout.read(key, self.store.options.idle)
    }

    pub fn found_in(&self, reply: &Reply) -> Result<Found<V>> {
        reply.decode(|reply| {
            self.store.layout.value_in(reply)?.map(|bytes| self.store.decode(bytes)).transpose()
        })
    }

    async fn fetch_into(&self, near: &Near<V>, key: &Name) -> Result<Found<V>> {
        let Store { client, layout, options, .. } = &self.store;
        if let Some(master) = self.store.master_of(key) {
            near.tracking.ready(&master).await?;
        }
        let (reservation, sent) = (near.reserve(key), Instant::now());
        // Not GETEX: to the server a new expiry is a change, which would undo the copy at once.
        let time_left = Command::new(&table::PTTL).arg(layout.home(key));
        let reply = client.send(layout.read(key, None).followed_by(&time_left)).await?;
        let Some(value) = self.found_in(&reply)? else { return Ok(None) };
        // It has no answer if the key has gone meanwhile, or its slot is on the move.
        let left = match reply.decode(|reply| reply.skip().and_then(|_| reply.read::<i64>())) {
            Ok(-1) => None,
            Ok(millis @ 0..) => Some(Duration::from_millis(millis.unsigned_abs())),
            _ => Some(Duration::ZERO),
        };
        let unreported = |idle: Duration| left.unwrap_or_default().min(idle).saturating_sub(idle - idle / 10);
        match (options.idle.map(unreported).or(left), options.idle) {
            (Some(Duration::ZERO), Some(idle)) => {
                let touch = Command::new(&table::PEXPIRE).arg(layout.home(key)).millis("the idle time", idle);
                client.send(touch.repeatable()).await?;
            }
            (life, _) => {
                reservation.fill(reply.server(), &value, life.and_then(|life| sent.checked_add(life)))
            }
        }
        Ok(Some(value))
    }
}
