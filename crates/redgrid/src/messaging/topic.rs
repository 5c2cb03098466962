use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use redgrid_driver::Command;
use redgrid_driver::commands::table;
use redgrid_driver::pubsub::{Channel, ChannelKind};
use serde::Serialize;

use super::Subscribe;
use super::subscribe::Source;
use super::subscription::Reading;
use crate::codec::Data;
use crate::data::Encode;
use crate::data::scan::literal;
use crate::grid::Name;
use crate::{Call, Grid, Result};

/// A channel whose messages are `T`s, from [`Grid::topic`] or [`Grid::sharded_topic`].
///
/// A message reaches those who are subscribed at that moment, at most once, and is not stored.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let news = grid.topic::<String>("news");
/// let mut subscription = news.subscribe().await?;
/// news.publish("tea is ready").await?;
///
/// while let Some(event) = subscription.next().await {
///     match event {
///         TopicEvent::Message(message) => println!("{}", message.value),
///         other => eprintln!("{other:?}"),
///     }
/// #   break;
/// }
/// # Ok(()) }
/// ```
#[doc(alias("RTopic", "RShardedTopic", "ChannelTopic"))]
pub struct Topic<T> {
    route: Route,
    types: PhantomData<fn() -> T>,
}

/// All the channels that match a pattern, from [`Grid::pattern_topic`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let mut prices = grid.pattern_topic::<u64>("price.*").subscribe().await?;
/// grid.topic::<u64>("price.tea").publish(&4).await?;
///
/// let message = prices.next().await.and_then(TopicEvent::into_message).unwrap();
/// assert_eq!((&*message.channel(), message.value), ("price.tea", 4));
/// # Ok(()) }
/// ```
#[doc(alias("RPatternTopic", "PSUBSCRIBE"))]
pub struct PatternTopic<T> {
    route: Route,
    types: PhantomData<fn() -> T>,
}

#[derive(Clone)]
struct Route {
    grid: Grid,
    kind: ChannelKind,
    /// As the caller gave it.
    name: Name,
    /// As the server knows it.
    channel: Result<Name>,
}

impl Grid {
    /// A handle on a channel. Its name is behind the view's prefix.
    #[doc(alias = "getTopic")]
    pub fn topic<T: Data>(&self, name: impl AsRef<[u8]>) -> Topic<T> {
        Topic { route: Route::new(self, ChannelKind::Plain, name.as_ref()), types: PhantomData }
    }

    /// A handle on a sharded channel, whose messages stay within one shard of a cluster. It takes Redis 7.0,
    /// and shares no messages with the plain topic of the same name or with patterns.
    #[doc(alias("getShardedTopic", "SPUBLISH", "SSUBSCRIBE"))]
    pub fn sharded_topic<T: Data>(&self, name: impl AsRef<[u8]>) -> Topic<T> {
        Topic { route: Route::new(self, ChannelKind::Sharded, name.as_ref()), types: PhantomData }
    }

    /// A handle on the channels that match a glob pattern. The view's prefix goes before it as literal text.
    #[doc(alias = "getPatternTopic")]
    pub fn pattern_topic<T: Data>(&self, pattern: impl AsRef<[u8]>) -> PatternTopic<T> {
        PatternTopic { route: Route::new(self, ChannelKind::Pattern, pattern.as_ref()), types: PhantomData }
    }
}

impl<T: Data> Topic<T> {
    /// Sends a message, and tells how many subscriptions got it. All of one client's listeners count as one,
    /// and in a cluster only those on the node that took the message count.
    #[inline]
    #[doc(alias("PUBLISH", "convertAndSend"))]
    pub fn publish<Q: Serialize + ?Sized>(&self, value: &Q) -> Call<u64>
    where
        T: Borrow<Q>,
    {
        let Route { grid, kind, .. } = &self.route;
        let spec = if *kind == ChannelKind::Sharded { &table::SPUBLISH } else { &table::PUBLISH };
        Call::plain(grid, self.route.push_to(Command::new(spec)).value::<T, Q>(grid.codecs(), value))
    }

    /// Subscribes. Any number of subscriptions share one at the server, and each gets every message.
    #[doc(alias = "SUBSCRIBE")]
    pub fn subscribe(&self) -> Subscribe<T> {
        self.route.subscribe()
    }

    /// How many clients are subscribed to it by name, on all nodes.
    #[doc(alias("countSubscribers", "NUMSUB", "SHARDNUMSUB"))]
    pub fn subscriber_count(&self) -> impl Future<Output = Result<u64>> + Send + use<T> {
        let query = if self.route.kind == ChannelKind::Sharded { "SHARDNUMSUB" } else { "NUMSUB" };
        let command = self.route.push_to(Command::new(&table::PUBSUB).arg(query));
        let counts = self.route.grid.nodes().call_on_all::<(Vec<u8>, u64)>(command);
        async move { counts.await.into_iter().map(|(_, count)| Ok(count?.1)).sum() }
    }
}

impl<T: Data> PatternTopic<T> {
    /// Subscribes. Each message carries its [channel](super::Message::channel).
    pub fn subscribe(&self) -> Subscribe<T> {
        self.route.subscribe()
    }
}

impl Route {
    fn new(grid: &Grid, kind: ChannelKind, name: &[u8]) -> Self {
        let channel = match kind {
            ChannelKind::Pattern => Ok([&literal(grid.prefix()), name].concat().into()),
            _ => grid.full_name(name),
        };
        Self { grid: grid.clone(), kind, name: Name::from_slice(name), channel }
    }

    #[inline]
    fn push_to(&self, mut command: Command) -> Command {
        match &self.channel {
            Ok(channel) => command.push(channel),
            Err(error) => command.fail(error.clone()),
        }
        command
    }

    fn subscribe<T: Data>(&self) -> Subscribe<T> {
        let codec = self.grid.codecs().value_codec().clone();
        let reading = Reading {
            subscribed: Arc::from(&*self.name),
            pattern_prefix: (self.kind == ChannelKind::Pattern).then(|| self.grid.prefix().len()),
            decode: Box::new(move |_, payload| codec.decode(payload)),
        };
        let channel = self.channel.clone().map(|channel| Channel::new(self.kind, channel.into_vec()));
        Subscribe::new(&self.grid, Source::Channel(channel), reading)
    }
}

macro_rules! topic_handle {
    ($($handle:ident),+) => {$(
        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                Self { route: self.route.clone(), types: PhantomData }
            }
        }

        impl<T> fmt::Debug for $handle<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&String::from_utf8_lossy(&self.route.name)).finish()
            }
        }
    )+};
}
topic_handle!(Topic, PatternTopic);
