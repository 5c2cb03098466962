//! Keeping a map cache small: purging, and the maximum size.

use std::time::Duration;

use redgrid_driver::Command;
use redgrid_driver::backoff::pause;

use super::MapCache;
use crate::Call;
use crate::data::script;
use crate::objects::layout::{Layout, push_size, read_millis};

/// Entries that expire close together are purged together.
const MIN_PAUSE: Duration = Duration::from_millis(250);
/// Nothing announces a new deadline, so this is how late a purge can be.
const MAX_PAUSE: Duration = Duration::from_secs(5);

/// Which entries a full [`MapCache`] gives up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "EvictionMode")]
pub enum Eviction {
    /// The least recently used.
    #[default]
    Lru,
    /// The least often used.
    Lfu,
}

impl<K, V> MapCache<K, V> {
    /// Bounds the number of entries, for all clients. If there are more already, each insert and each purge
    /// evicts a batch of them.
    #[doc(alias = "setMaxSize")]
    pub fn set_max_size(&self, entries: usize, eviction: Eviction) -> Call<()> {
        self.layout.run(self.bounding("HSET", entries, eviction).repeatable())
    }

    /// As [`set_max_size`](Self::set_max_size), unless the cache has one. Tells whether it did so.
    #[doc(alias = "trySetMaxSize")]
    pub fn try_set_max_size(&self, entries: usize, eviction: Eviction) -> Call<bool> {
        self.layout.run(self.bounding("HSETNX", entries, eviction))
    }

    fn bounding(&self, how: &str, entries: usize, eviction: Eviction) -> Command {
        let mode = if eviction == Eviction::Lfu { "LFU" } else { "LRU" };
        push_size(setting(&self.layout, how).arg("max-size"), "a maximum size", entries).arg(("mode", mode))
    }
}

/// The start of a call that sets options. The caller appends their names and values.
pub(super) fn setting(layout: &Layout, how: &str) -> Command {
    layout.script(script!("../inherit.lua", "set_option.lua")).arg(how)
}

pub(super) async fn keep_purging(layout: Layout) {
    let script = script!("../../sync/common.lua", "entry.lua", "change.lua", "purge.lua");
    loop {
        let purge = layout.key.call(layout.script(script).arg(layout.publish().name), read_millis);
        pause(match purge.await {
            Ok(Some(Duration::ZERO)) => Duration::ZERO,
            Ok(wait) => wait.unwrap_or(MAX_PAUSE).clamp(MIN_PAUSE, MAX_PAUSE),
            Err(error) => {
                tracing::warn!(target: "redgrid", "could not purge the map cache {:?}: {error}", layout.key);
                MAX_PAUSE
            }
        })
        .await;
    }
}
