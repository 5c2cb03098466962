//! A listener for a stream's consumer group.
//!
//! The [`worker`] fetches entries and calls the handler. The [`keeper`], on the background thread, acknowledges
//! them and tells the server that those in hand are not abandoned, whatever the handler does to its thread.

mod keeper;
mod member;
mod worker;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use redgrid_driver::Reader;
use redgrid_driver::settings::MAX_DURATION;

use self::member::{Fetched, Member};
use self::worker::Worker;
use super::{HandlerError, Listen, Listener};
use crate::codec::{Codecs, Data};
use crate::data::{Group, Object, read_entries};
use crate::raw::{ReadAfter, StreamEntry, StreamId};
use crate::{Error, ErrorKind, Result};

const MAX_BATCH: usize = 10_000;
/// Any shorter, and ordinary delays would make live consumers look dead.
const MIN_RECLAIM_AFTER: Duration = Duration::from_millis(100);

/// The settings of one consumer in a group, from [`Group::consumer`]. Start it with [`listen`](Self::listen).
///
/// Each entry is handled at least once. It is acknowledged when the handler succeeds; otherwise it stays
/// pending and is delivered again later, as is whatever a dead consumer left.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let orders = grid.stream::<String, String>("orders");
/// let listener = orders
///     .group("billing")
///     .consumer()
///     .listen(async |order| {
///         let customer = order.get("customer").ok_or("an order without a customer")?;
///         println!("billing {customer} for {}", order.id);
///         Ok(())
///     })
///     .on_error(|problem| eprintln!("{problem}"))
///     .await?;
/// listener.stop().await;
/// # Ok(()) }
/// ```
#[must_use = "nothing is consumed without `listen`"]
#[doc(alias("StreamMessageListenerContainer", "StreamReceiver"))]
pub struct Consumer<F, V> {
    group: Group<F, V>,
    options: Options,
}

#[derive(Debug)]
struct Options {
    name: Option<String>,
    start_after: ReadAfter,
    batch: usize,
    reclaim_after: Duration,
    max_deliveries: u64,
}

/// An entry as a [`Consumer`]'s handler gets it. It dereferences to the entry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Delivery<F, V> {
    /// The entry.
    pub entry: StreamEntry<F, V>,
    /// How often the group has delivered it, this time included.
    pub count: u64,
}

impl<F, V> Deref for Delivery<F, V> {
    type Target = StreamEntry<F, V>;

    fn deref(&self) -> &Self::Target {
        &self.entry
    }
}

impl<F: Data, V: Data> Group<F, V> {
    /// A consumer that gives this group's entries to a handler.
    pub fn consumer(&self) -> Consumer<F, V> {
        let options = Options {
            name: None,
            start_after: StreamId::MIN.into(),
            batch: 16,
            reclaim_after: Duration::from_secs(30),
            max_deliveries: u64::MAX,
        };
        Consumer { group: self.clone(), options }
    }
}

impl<F: Data, V: Data> Consumer<F, V> {
    /// Its name, which no other running consumer of the group may have. It starts with whatever is pending
    /// under that name. By default it gets a new one.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.options.name = Some(name.into());
        self
    }

    /// Where the group starts if it does not exist yet; by default before the first entry.
    pub fn start_after(mut self, after: impl Into<ReadAfter>) -> Self {
        self.options.start_after = after.into();
        self
    }

    /// How many entries it takes at a time; by default 16, at most 10,000. No other consumer gets them meanwhile.
    #[doc(alias = "batchSize")]
    pub fn batch(mut self, entries: usize) -> Self {
        self.options.batch = entries;
        self
    }

    /// How long a pending entry must have been left alone before it is delivered again; by default 30 s, at
    /// least 100 ms. Give all of a group's consumers the same.
    ///
    /// It does not limit a handler: the entries in hand are renewed three times in this period.
    #[doc(alias("XAUTOCLAIM", "min-idle-time"))]
    pub fn reclaim_after(mut self, idle: Duration) -> Self {
        self.options.reclaim_after = idle;
        self
    }

    /// Leaves an entry alone, and pending, once it has been delivered this often. By default there is no limit.
    pub fn max_deliveries(mut self, count: u64) -> Self {
        self.options.max_deliveries = count;
        self
    }

    /// Calls `handler` for each entry, one at a time. Awaiting the result creates the group and the stream if
    /// need be, and starts the listener.
    pub fn listen<Fut>(self, mut handler: impl FnMut(Delivery<F, V>) -> Fut + Send + 'static) -> Listen
    where
        Fut: Future<Output = Result<(), HandlerError>> + Send + 'static,
    {
        let Self { group, options } = self;
        let key = group.stream().key();
        let (codecs, create) = (key.codecs().clone(), group.create(options.start_after).command);
        let member = Arc::new(Member::new(key, group.name(), group.create(StreamId::MIN).command, options));
        let decode_and_handle = move |fetched: &Fetched| decode(fetched, &codecs).map(&mut handler);
        Listen::new(async move |reporter| {
            member.options.check()?;
            member.client.send(create.repeatable()).await?;
            Ok(Listener::spawn(|stop| Worker::new(member, reporter, stop).run(decode_and_handle)))
        })
    }
}

fn decode<F: Data, V: Data>(fetched: &Fetched, codecs: &Codecs) -> Result<Delivery<F, V>> {
    let fields = read_entries(&mut Reader::new(&fetched.fields), codecs)?;
    Ok(Delivery { entry: StreamEntry { id: fetched.id, fields }, count: fetched.deliveries })
}

impl Options {
    fn check(&self) -> Result<()> {
        let Self { batch, reclaim_after, .. } = self;
        let cause = if !(1..=MAX_BATCH).contains(batch) {
            format!("a consumer's batch must be between 1 and {MAX_BATCH}, not {batch}")
        } else if !(MIN_RECLAIM_AFTER..=MAX_DURATION).contains(reclaim_after) {
            format!(
                "reclaim_after must be between {MIN_RECLAIM_AFTER:?} and 100 years, not {reclaim_after:?}"
            )
        } else if self.max_deliveries == 0 {
            "max_deliveries must be at least 1".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidInput, cause))
    }

    /// Short enough that one renewal may fail.
    fn renewal_interval(&self) -> Duration {
        self.reclaim_after / 3
    }
}

impl<F, V> fmt::Debug for Consumer<F, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Consumer").field(&self.group).field(&self.options).finish()
    }
}
