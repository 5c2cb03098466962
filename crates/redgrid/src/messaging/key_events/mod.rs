//! Redis's keyspace notifications.

mod flags;
mod watch;

use std::borrow::Cow;
use std::sync::Arc;

use redgrid_driver::pubsub::Message;
pub(super) use watch::Watch;

use super::Subscribe;
use super::subscribe::Source;
use super::subscription::Reading;
use crate::data::scan::literal;
use crate::{Error, ErrorKind, Grid};

/// Something that happened to a key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("RedisKeyExpiredEvent", "RedisKeyspaceEvent"))]
pub struct KeyEvent {
    /// The key, without the view's prefix.
    pub key: Vec<u8>,
    /// Redis's name for what happened, such as `set`, `del` or `expired`.
    pub name: String,
    /// The key's database.
    pub database: u32,
}

impl KeyEvent {
    /// The key as text. Bytes that are not UTF-8 are replaced.
    pub fn key_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.key)
    }
}

/// A choice of [`KeyEvent`]s, from [`Grid::key_events`] or [`Grid::expirations`].
///
/// They come from all databases and all masters. Subscribing adds the flags that it needs to the servers'
/// `notify-keyspace-events`, and does so again after a restart or a failover. It removes none.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let mut expired = grid.expirations().subscribe().await?;
/// grid.value::<String>("session:7").set("Ada").ttl(millis(10)).await?;
///
/// let event = expired.next().await.and_then(TopicEvent::into_message).unwrap().value;
/// assert_eq!(event.key_text(), "session:7");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is heard without `subscribe`"]
#[doc(alias("KeyspaceEventMessageListener", "notify-keyspace-events"))]
pub struct KeyEvents {
    grid: Grid,
    name: Option<String>,
    under: Option<Vec<u8>>,
    database: Option<u32>,
    configures: bool,
}

impl Grid {
    /// What happens to the keys behind the view's prefix.
    pub fn key_events(&self) -> KeyEvents {
        KeyEvents { grid: self.clone(), name: None, under: None, database: None, configures: true }
    }

    /// The keys behind the view's prefix, as they expire.
    #[doc(alias("KeyExpirationEventMessageListener", "ExpiredObjectListener"))]
    pub fn expirations(&self) -> KeyEvents {
        self.key_events().named("expired")
    }
}

impl KeyEvents {
    /// Only the events that Redis calls `name`, such as `del` or `hset`.
    pub fn named(self, name: impl AsRef<str>) -> Self {
        Self { name: Some(name.as_ref().to_ascii_lowercase()), ..self }
    }

    /// Only the keys that start with this text. The server picks them, which takes its `K` flag rather than `E`.
    pub fn under(self, start: impl AsRef<[u8]>) -> Self {
        Self { under: Some(start.as_ref().to_vec()), ..self }
    }

    /// Only the keys of one database.
    pub fn database(self, database: u32) -> Self {
        Self { database: Some(database), ..self }
    }

    /// Sends no `CONFIG` command: the servers' flags are set by other means.
    pub fn without_config(self) -> Self {
        Self { configures: false, ..self }
    }

    /// Subscribes.
    ///
    /// Where `CONFIG` is denied, it trusts that the flags are set. It fails where it can see that one is
    /// missing and may not add it.
    pub fn subscribe(&self) -> Subscribe<KeyEvent> {
        let prefix = self.grid.prefix().len();
        let key_start = [self.grid.prefix(), self.under.as_deref().unwrap_or_default()].concat();
        let database = self.database.map_or_else(|| "*".to_owned(), |database| database.to_string());
        let (kind, flag, subject): (_, _, Vec<u8>) = match (&self.under, &self.name) {
            (Some(_), _) => ("keyspace", 'K', [&literal(&key_start)[..], b"*"].concat()),
            (None, Some(name)) => ("keyevent", 'E', literal(name.as_bytes())),
            (None, None) => ("keyevent", 'E', b"*".into()),
        };
        let pattern = [format!("__{kind}@{database}__:").as_bytes(), &subject].concat();
        let reading = Reading {
            subscribed: Arc::from(&*pattern),
            pattern_prefix: Some(0),
            decode: Box::new(move |channel, payload| {
                let foreign = || Error::new(ErrorKind::Decode, "it is not a key event");
                let event = RawEvent::parse(channel, payload).ok_or_else(foreign)?;
                let name = String::from_utf8_lossy(event.name).into_owned();
                Ok(KeyEvent { key: event.key[prefix..].to_vec(), name, database: event.database })
            }),
        };
        let flags = self.configures.then(|| format!("{flag}{}", flags::class_of(self.name.as_deref())));
        let filter = Filter { key_start, name: self.name.clone() };
        Subscribe::new(&self.grid, Source::KeyEvents(Watch { pattern, filter, flags }), reading)
    }
}

/// An event in the bytes of its message.
struct RawEvent<'a> {
    key: &'a [u8],
    name: &'a [u8],
    database: u32,
}

impl<'a> RawEvent<'a> {
    /// The channel is `__keyspace@0__:key` with the name as payload, or `__keyevent@0__:name` with the key.
    fn parse(channel: &'a [u8], payload: &'a [u8]) -> Option<Self> {
        let (kind, rest) = channel.split_at_checked("__keyspace@".len())?;
        let (database, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
        let subject = rest.strip_prefix(b"__:")?;
        let (key, name) = if kind == b"__keyspace@" { (subject, payload) } else { (payload, subject) };
        Some(Self { key, name, database: str::from_utf8(database).ok()?.parse().ok()? })
    }
}

/// What a pattern cannot say. It is applied before the buffer, so that a lag counts only wanted events.
struct Filter {
    key_start: Vec<u8>,
    name: Option<String>,
}

impl Filter {
    /// What is no event passes, to be reported as a bad message.
    fn admits(&self, message: Message<'_>) -> bool {
        RawEvent::parse(message.channel, message.payload).is_none_or(|event| {
            event.key.starts_with(&self.key_start)
                && self.name.as_ref().is_none_or(|name| name.as_bytes() == event.name)
        })
    }
}
