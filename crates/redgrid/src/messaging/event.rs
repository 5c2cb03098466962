//! What a subscription yields.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::Error;
use crate::grid::Name;

/// The next thing that happened on a [`Subscription`](super::Subscription). None of them ends it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TopicEvent<T> {
    /// A message.
    Message(Message<T>),
    /// A message that did not decode.
    BadMessage {
        /// The message, with its bytes as the value.
        message: Message<Vec<u8>>,
        /// Why it did not decode.
        error: Error,
    },
    /// The subscription's buffer was full, and messages were dropped at this point.
    Lagged {
        /// Exactly how many.
        missed: u64,
    },
    /// The subscription is back after a reconnect or a failover. What was published meanwhile is lost.
    Gap,
}

impl<T> TopicEvent<T> {
    /// The message, if this is one that decoded.
    pub fn into_message(self) -> Option<Message<T>> {
        match self {
            Self::Message(message) => Some(message),
            _ => None,
        }
    }
}

/// A published value, and where it came from.
#[derive(Clone)]
pub struct Message<T> {
    /// What was published.
    pub value: T,
    /// The topic's name or the pattern, as the subscriber gave it.
    pub(super) subscribed: Arc<[u8]>,
    /// The channel, if what was subscribed to is a pattern.
    pub(super) matched: Option<Name>,
}

impl<T> Message<T> {
    /// The channel that it was published on, without the view's prefix. Bytes that are not UTF-8 are replaced.
    pub fn channel(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.channel_bytes())
    }

    /// The exact bytes of [`channel`](Self::channel).
    pub fn channel_bytes(&self) -> &[u8] {
        self.matched.as_deref().unwrap_or(&self.subscribed)
    }

    /// The pattern that matched, without the view's prefix, if it came through a pattern.
    pub fn pattern(&self) -> Option<Cow<'_, str>> {
        self.matched.as_ref().map(|_| String::from_utf8_lossy(&self.subscribed))
    }
}

impl<T: fmt::Debug> fmt::Debug for Message<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message")
            .field("value", &self.value)
            .field("channel", &self.channel())
            .field("pattern", &self.pattern())
            .finish()
    }
}
