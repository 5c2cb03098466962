use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use futures_util::future::BoxFuture;
use redgrid_driver::Client;
use redgrid_driver::pubsub::{self, Channel};

use super::key_events::Watch;
use super::listener::Stop;
use super::mailbox::{Load, Mailbox};
use super::problem::{Reporter, call_handler, catch};
use super::subscription::{Decode, Reading, Registration};
use super::{HandlerError, Listen, Listener, Message, Problem, Subscription, TopicEvent};
use crate::{Error, ErrorKind, Grid, Result};

const DEFAULT_BUFFER: Load = Load { messages: 1_000_000, bytes: 64 << 20 };

/// Where messages come from.
pub(super) enum Source {
    Channel(Result<Channel>),
    KeyEvents(Watch),
    Own(Subscriber),
}

/// Subscribes a listener, and returns what keeps it subscribed.
pub(crate) type Subscriber =
    Box<dyn FnOnce(Arc<dyn pubsub::Listener>) -> BoxFuture<'static, Result<Registration>> + Send + Sync>;

/// A subscription that has not been made yet. Await it for a [`Subscription`], or give it a handler with
/// [`listen`](Self::listen).
///
/// Either returns once the server has confirmed, so whatever is published afterwards arrives.
///
/// # Cancel safety
/// Dropping the future leaves nothing subscribed.
#[must_use = "nothing is subscribed until it is awaited or blocked on"]
pub struct Subscribe<T> {
    client: Client,
    source: Source,
    reading: Reading<T>,
    buffer: Load,
}

impl<T: Send + 'static> Subscribe<T> {
    pub(super) fn new(grid: &Grid, source: Source, reading: Reading<T>) -> Self {
        Self { client: grid.client().shared(), source, reading, buffer: DEFAULT_BUFFER }
    }

    /// A subscription to an object's own channels, whose messages carry its `name`.
    pub(crate) fn to_object(grid: &Grid, name: &[u8], subscriber: Subscriber, decode: Decode<T>) -> Self {
        Self::new(
            grid,
            Source::Own(subscriber),
            Reading { subscribed: name.into(), pattern_prefix: None, decode },
        )
    }

    /// The most messages that may wait to be read; by default a million. Any more are dropped and
    /// [counted](TopicEvent::Lagged).
    pub fn buffer(mut self, messages: usize) -> Self {
        self.buffer.messages = messages;
        self
    }

    /// The most bytes that may wait to be read; by default 64 MiB. A larger message arrives if none is waiting.
    pub fn buffer_bytes(mut self, bytes: usize) -> Self {
        self.buffer.bytes = bytes;
        self
    }

    /// Calls `handler` for each message, one at a time and in order.
    ///
    /// ```
    /// use redgrid::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> redgrid::Result<()> {
    /// # let server = redgrid_testkit::Server::start();
    /// # let grid = Grid::connect(server.url()).await?;
    /// let listener = grid
    ///     .topic::<u64>("orders")
    ///     .subscribe()
    ///     .listen(async |order| {
    ///         println!("order {}", order.value);
    ///         Ok(())
    ///     })
    ///     .on_error(|problem| eprintln!("{problem}"))
    ///     .await?;
    /// listener.stop().await;
    /// # Ok(()) }
    /// ```
    #[doc(alias("addListener", "addMessageListener", "RedisMessageListenerContainer"))]
    pub fn listen<Fut>(self, handler: impl FnMut(Message<T>) -> Fut + Send + 'static) -> Listen
    where
        Fut: Future<Output = Result<(), HandlerError>> + Send + 'static,
    {
        Listen::new(async move |reporter| {
            let subscription = self.await?;
            Ok(Listener::spawn(|stop| serve(subscription, handler, reporter, stop)))
        })
    }

    async fn start(self) -> Result<Subscription<T>> {
        let Self { client, source, reading, buffer } = self;
        if buffer.messages == 0 || buffer.bytes == 0 {
            return Err(Error::new(ErrorKind::InvalidInput, "a subscription's buffer cannot be of size 0"));
        }
        let mailbox = Mailbox::new(buffer);
        let registration: Registration = match source {
            Source::Channel(channel) => Box::new(client.subscribe(channel?, mailbox.clone()).await?),
            Source::KeyEvents(watch) => Box::new(watch.subscribe(&client, mailbox.clone()).await?),
            Source::Own(subscribe) => subscribe(mailbox.clone()).await?,
        };
        Ok(Subscription::new(client, registration, mailbox, reading))
    }
}

async fn serve<T, Fut: Future<Output = Result<(), HandlerError>>>(
    mut subscription: Subscription<T>,
    mut handler: impl FnMut(Message<T>) -> Fut,
    mut reporter: Reporter,
    stop: Stop,
) {
    while !stop.is_asked() {
        // Decoding runs the application's `Deserialize`, which may panic too.
        let next = poll_fn(|cx| match catch(None, || subscription.poll_event(cx)) {
            Ok(Poll::Pending) => stop.poll_asked(cx).map(|()| Ok(None)),
            Ok(event) => event.map(Ok),
            Err(panic) => Poll::Ready(Err(panic)),
        });
        reporter.report(match next.await {
            Ok(None) => return,
            Ok(Some(TopicEvent::Message(message))) => match call_handler(None, || handler(message)).await {
                Ok(()) => continue,
                Err(problem) => problem,
            },
            Ok(Some(TopicEvent::BadMessage { message, error })) => Problem::BadMessage { message, error },
            Ok(Some(TopicEvent::Lagged { missed })) => Problem::Lagged { missed },
            Ok(Some(TopicEvent::Gap)) => Problem::Gap,
            Err(panic) => panic,
        });
    }
}

impl<T: Send + 'static> IntoFuture for Subscribe<T> {
    type Output = Result<Subscription<T>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.start())
    }
}

impl<T> fmt::Debug for Subscribe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Subscribe").field(&String::from_utf8_lossy(&self.reading.subscribed)).finish()
    }
}
