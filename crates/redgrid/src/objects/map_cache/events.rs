//! A map cache's four channels, as one subscription.

use std::sync::Arc;

use futures_util::future::try_join_all;
use redgrid_driver::pubsub::{Listener, Message};
use redgrid_driver::runtime;

use super::MapCache;
use super::upkeep::setting;
use crate::codec::{Codecs, Data};
use crate::messaging::Subscribe;
use crate::objects::layout::Layout;
use crate::{Call, Error, ErrorKind, Result};

/// Each channel's messages reach the subscriber behind its letter.
const CHANNELS: [(u8, &str); 4] = [
    (b'c', "redisson_map_cache_created:"),
    (b'u', "redisson_map_cache_updated:"),
    (b'r', "redisson_map_cache_removed:"),
    (b'e', "redisson_map_cache_expired:"),
];

/// What happened to an entry of a [`MapCache`]. Each has the entry's key and value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryEvent<K, V> {
    /// It was inserted.
    Created(K, V),
    /// It was given another value.
    Updated {
        /// Its key.
        key: K,
        /// The new value.
        value: V,
        /// The value before.
        old: V,
    },
    /// It was removed, or evicted from a full cache.
    Removed(K, V),
    /// It was purged after its time had run out.
    Expired(K, V),
}

impl<K: Data, V: Data> MapCache<K, V> {
    /// Subscribes to every client's changes, in the order in which they happen. The subscription keeps the
    /// purge going, as a handle does.
    ///
    /// Writers announce changes once a subscriber has asked for it in the cache's settings, so subscribe again
    /// after the cache has been [deleted](Self::delete) or has expired as a whole.
    #[doc(alias("addListener", "EntryCreatedListener", "EntryExpiredListener"))]
    pub fn events(&self) -> Subscribe<EntryEvent<K, V>> {
        let (layout, purging) = (self.layout.detached(), self.purging.clone());
        let codecs = layout.key.codecs().clone();
        let subscribe = async move |subscriber: Arc<dyn Listener>| {
            ask_for_events(&layout).await?;
            let subscriptions = try_join_all(CHANNELS.map(|(letter, prefix)| {
                let relay = Relay { letter, layout: layout.clone(), subscriber: subscriber.clone() };
                layout.grid().client().subscribe(layout.channel((prefix, "")), Arc::new(relay))
            }));
            Ok(Box::new((subscriptions.await?, purging)) as Box<dyn Send + Sync>)
        };
        Subscribe::to_object(
            self.layout.grid(),
            self.layout.name(),
            Box::new(|subscriber| Box::pin(subscribe(subscriber))),
            Box::new(move |_, payload| decode(&codecs, payload)),
        )
    }
}

fn ask_for_events(layout: &Layout) -> Call<()> {
    layout.run(setting(layout, "HSET").arg(("has-listeners", 1)).repeatable())
}

struct Relay {
    letter: u8,
    layout: Layout,
    subscriber: Arc<dyn Listener>,
}

impl Listener for Relay {
    fn message(&self, message: Message<'_>) {
        self.subscriber.message(Message { payload: &[&[self.letter], message.payload].concat(), ..message });
    }

    /// The server may have come back empty. The gap is reported once it announces again.
    fn resumed(&self) {
        let (asking, subscriber) = (ask_for_events(&self.layout), self.subscriber.clone());
        runtime::background().spawn(async move {
            if let Err(error) = asking.await {
                tracing::warn!(target: "redgrid", "could not ask for a map cache's events again: {error}");
            }
            subscriber.resumed();
        });
    }

    fn closed(&self) {
        self.subscriber.closed();
    }
}

fn decode<K: Data, V: Data>(codecs: &Codecs, payload: &[u8]) -> Result<EntryEvent<K, V>> {
    let (letter, mut rest) = payload.split_first().ok_or_else(malformed)?;
    let key = codecs.field_codec().decode(next_part(&mut rest)?)?;
    let mut value = || codecs.value_codec().decode(next_part(&mut rest)?);
    Ok(match letter {
        b'c' => EntryEvent::Created(key, value()?),
        b'u' => EntryEvent::Updated { key, value: value()?, old: value()? },
        b'r' => EntryEvent::Removed(key, value()?),
        _ => EntryEvent::Expired(key, value()?),
    })
}

/// Bytes behind their length, as a 64-bit little-endian server packs them.
fn next_part<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8]> {
    let (length, after) = rest.split_first_chunk().ok_or_else(malformed)?;
    let length = usize::try_from(u64::from_le_bytes(*length)).unwrap_or(usize::MAX);
    *rest = after;
    rest.split_off(..length).ok_or_else(malformed)
}

fn malformed() -> Error {
    Error::new(ErrorKind::Decode, "it is not a map cache's event")
}
