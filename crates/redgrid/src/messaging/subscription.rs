use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::Stream;
use redgrid_driver::Client;
use tokio::task::coop;

use super::mailbox::{Mail, MailReader, Mailbox};
use super::{Message, TopicEvent};
use crate::Result;
use crate::grid::Name;

/// Events for each unit of Tokio's budget: a busy subscription lets other tasks run, but not so often that
/// polling the sockets costs more than the messages.
const EVENTS_PER_TURN: u8 = 8;

/// Turns a message's channel and payload into its value.
pub(super) type Decode<T> = Box<dyn Fn(&[u8], &[u8]) -> Result<T> + Send + Sync>;

/// Keeps a listener subscribed until it is dropped.
pub(super) type Registration = Box<dyn Send + Sync>;

/// How a subscription's bytes become [`Message`]s.
pub(super) struct Reading<T> {
    /// The topic's name or the pattern, as the subscriber gave it.
    pub subscribed: Arc<[u8]>,
    /// For a pattern, the length of the prefix to take off each channel.
    pub pattern_prefix: Option<usize>,
    pub decode: Decode<T>,
}

/// The [`Stream`] of what arrives on a topic, from [`Subscribe`](super::Subscribe). Dropping it unsubscribes.
///
/// It follows restarts and failovers, and ends only when its client is [shut down](crate::Grid::shutdown).
#[must_use = "dropping a subscription unsubscribes"]
pub struct Subscription<T> {
    mail: MailReader,
    reading: Reading<T>,
    turn: u8,
    _registration: Registration,
    /// Keeps the connections open if this outlives its `Grid`.
    _client: Client,
}

impl<T> Subscription<T> {
    pub(super) fn new(
        client: Client,
        registration: Registration,
        mailbox: Arc<Mailbox>,
        reading: Reading<T>,
    ) -> Self {
        Self {
            mail: MailReader::new(mailbox),
            reading,
            turn: 0,
            _registration: registration,
            _client: client,
        }
    }

    /// The next event, or `None` after a shutdown, once all that had arrived has been read.
    ///
    /// # Cancel safety
    /// Cancelling it loses nothing.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "it is named after `StreamExt::next`")]
    pub fn next(&mut self) -> impl Future<Output = Option<TopicEvent<T>>> + Send {
        poll_fn(|cx| self.poll_event(cx))
    }

    #[inline]
    pub(super) fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Option<TopicEvent<T>>> {
        if self.turn == 0 {
            ready!(coop::poll_proceed(cx)).made_progress();
            self.turn = EVENTS_PER_TURN;
        }
        let mail = ready!(self.mail.poll_next(cx));
        self.turn -= 1;
        Poll::Ready(mail.map(|mail| match mail {
            Mail::Message { channel, payload } => self.reading.event(channel, payload),
            Mail::Lagged(missed) => TopicEvent::Lagged { missed },
            Mail::Gap => TopicEvent::Gap,
        }))
    }
}

impl<T> Reading<T> {
    #[inline]
    fn event(&self, channel: &[u8], payload: &[u8]) -> TopicEvent<T> {
        let subscribed = self.subscribed.clone();
        let matched =
            self.pattern_prefix.map(|prefix| Name::from_slice(channel.get(prefix..).unwrap_or(channel)));
        match (self.decode)(channel, payload) {
            Ok(value) => TopicEvent::Message(Message { value, subscribed, matched }),
            Err(error) => {
                let message = Message { value: payload.to_vec(), subscribed, matched };
                let error = error.during(format_args!("a message on {}", message.channel()));
                TopicEvent::BadMessage { message, error }
            }
        }
    }
}

impl<T> Stream for Subscription<T> {
    type Item = TopicEvent<T>;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().poll_event(cx)
    }
}

impl<T> fmt::Debug for Subscription<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Subscription").field(&String::from_utf8_lossy(&self.reading.subscribed)).finish()
    }
}
