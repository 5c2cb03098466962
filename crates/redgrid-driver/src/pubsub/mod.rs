//! Subscriptions. Local listeners share one server subscription, which follows its channel from node to
//! node and is made again after a reconnect. The connections run on the background thread.

mod hub;
mod subscriber;

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

pub(crate) use hub::Hub;

/// What to subscribe to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    /// The channel's name, or the pattern.
    pub name: Bytes,
    /// How the name is meant.
    pub kind: ChannelKind,
}

impl Channel {
    /// A channel of this kind.
    pub fn new(kind: ChannelKind, name: impl Into<Bytes>) -> Self {
        Self { name: name.into(), kind }
    }

    /// Keyspace events are not passed between nodes, so every master must be listened to.
    fn is_node_local(&self) -> bool {
        self.kind != ChannelKind::Sharded
            && ["__keyspace@", "__keyevent@", "__key*"]
                .iter()
                .any(|prefix| self.name.starts_with(prefix.as_bytes()))
    }
}

/// The kinds of subscription.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChannelKind {
    /// `SUBSCRIBE`.
    Plain,
    /// `PSUBSCRIBE`.
    Pattern,
    /// `SSUBSCRIBE`.
    Sharded,
}

/// One message, borrowed from the read buffer.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    /// Where it was published.
    pub channel: &'a [u8],
    /// The pattern that matched, for a pattern's listener.
    pub pattern: Option<&'a [u8]>,
    /// What was published.
    pub payload: &'a [u8],
}

/// Receives a subscription's messages on the connection's own task. It must return at once, and must not
/// subscribe or drop a [`Subscription`].
pub trait Listener: Send + Sync + 'static {
    /// A message has arrived.
    fn message(&self, message: Message<'_>);

    /// The subscription has broken, and messages are missed until it has [resumed](Self::resumed).
    fn interrupted(&self) {}

    /// The subscription is back after a break, in which messages may have been missed.
    fn resumed(&self);

    /// The client has shut down, and no more will come.
    fn closed(&self) {}
}

/// Keeps a listener subscribed until it is dropped.
pub struct Subscription {
    hub: Arc<Hub>,
    channel: Channel,
    id: u64,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.hub.leave(&self.channel, self.id);
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Subscription").field(&self.channel).finish()
    }
}
