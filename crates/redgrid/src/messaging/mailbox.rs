//! Carries messages from the background thread to one subscriber.
//!
//! The connection appends to one batch while the subscriber reads another, and they swap when the subscriber
//! runs out. So a message costs one copy, and neither an allocation nor a wake-up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};

use parking_lot::{Mutex, MutexGuard};
use redgrid_driver::{pubsub, runtime};

/// The room that a batch keeps once a burst is over.
const KEPT_BYTES: usize = 1 << 20;

/// An amount of messages.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    pub messages: usize,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
enum Record {
    /// The lengths of its two parts.
    Message { channel: usize, payload: usize },
    /// All that was lost between two messages, as one record so that losses take no unbounded room.
    Loss { missed: u64, gap: bool },
}

#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    bytes: Vec<u8>,
    messages: usize,
}

#[derive(Default)]
struct Incoming {
    batch: Batch,
    /// At least what the reader has left. It is brought up to date only when the buffer looks full.
    ahead: Load,
    reader: Option<Waker>,
    closed: bool,
}

/// What is left of the reader's batch, on a cache line of its own since each message changes it.
#[derive(Default)]
#[repr(align(128))]
struct Unread {
    messages: AtomicUsize,
    bytes: AtomicUsize,
}

/// The connection's end.
pub(super) struct Mailbox {
    limit: Load,
    incoming: Mutex<Incoming>,
    unread: Unread,
}

impl Mailbox {
    pub fn new(limit: Load) -> Arc<Self> {
        Arc::new(Self { limit, incoming: Mutex::default(), unread: Unread::default() })
    }

    /// A message larger than the whole buffer fits in an empty one, or it could never arrive.
    #[inline]
    fn has_room(&self, incoming: &Incoming, size: usize) -> bool {
        let Incoming { batch, ahead, .. } = incoming;
        let messages = ahead.messages + batch.messages;
        messages == 0
            || (messages < self.limit.messages && ahead.bytes + batch.bytes.len() + size <= self.limit.bytes)
    }

    fn record_loss(mut incoming: MutexGuard<'_, Incoming>, more_missed: u64, new_gap: bool) {
        match incoming.batch.records.last_mut() {
            Some(Record::Loss { missed, gap }) => (*missed, *gap) = (*missed + more_missed, *gap || new_gap),
            _ => incoming.batch.records.push(Record::Loss { missed: more_missed, gap: new_gap }),
        }
        Self::wake_soon(incoming);
    }

    /// Wakes the reader once the connection's task has delivered all that it has read. Woken at once, the
    /// reader would take the core for a single message and go back to sleep.
    #[inline]
    fn wake_soon(mut incoming: MutexGuard<'_, Incoming>) {
        if let Some(reader) = incoming.reader.take() {
            drop(incoming);
            runtime::background().spawn(async { reader.wake() });
        }
    }
}

impl pubsub::Listener for Mailbox {
    #[inline]
    fn message(&self, message: pubsub::Message<'_>) {
        let channel = if message.pattern.is_some() { message.channel } else { &[] };
        let size = channel.len() + message.payload.len();
        let mut incoming = self.incoming.lock();
        if !self.has_room(&incoming, size) {
            incoming.ahead = self.unread.get();
            if !self.has_room(&incoming, size) {
                return Self::record_loss(incoming, 1, false);
            }
        }
        let batch = &mut incoming.batch;
        batch.bytes.extend_from_slice(channel);
        batch.bytes.extend_from_slice(message.payload);
        batch.records.push(Record::Message { channel: channel.len(), payload: message.payload.len() });
        batch.messages += 1;
        Self::wake_soon(incoming);
    }

    fn resumed(&self) {
        Self::record_loss(self.incoming.lock(), 0, true);
    }

    fn closed(&self) {
        let mut incoming = self.incoming.lock();
        incoming.closed = true;
        Self::wake_soon(incoming);
    }
}

impl Unread {
    fn get(&self) -> Load {
        Load { messages: self.messages.load(Ordering::Relaxed), bytes: self.bytes.load(Ordering::Relaxed) }
    }

    #[inline]
    fn set(&self, load: Load) {
        self.messages.store(load.messages, Ordering::Relaxed);
        self.bytes.store(load.bytes, Ordering::Relaxed);
    }
}

/// One thing out of a mailbox.
pub(super) enum Mail<'a> {
    /// The channel is given only for a pattern's message.
    Message {
        channel: &'a [u8],
        payload: &'a [u8],
    },
    Lagged(u64),
    Gap,
}

/// The subscriber's end.
pub(super) struct MailReader {
    mailbox: Arc<Mailbox>,
    batch: Batch,
    next_record: usize,
    next_byte: usize,
}

impl MailReader {
    pub fn new(mailbox: Arc<Mailbox>) -> Self {
        Self { mailbox, batch: Batch::default(), next_record: 0, next_byte: 0 }
    }

    /// `None` once the client has shut down and all has been read.
    #[inline]
    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Mail<'_>>> {
        if self.next_record == self.batch.records.len() && !std::task::ready!(self.poll_swap(cx)) {
            return Poll::Ready(None);
        }
        let mail = match &mut self.batch.records[self.next_record] {
            &mut Record::Message { channel, payload } => {
                let (message, rest) = self.batch.bytes[self.next_byte..].split_at(channel + payload);
                self.next_byte += message.len();
                self.batch.messages -= 1;
                self.mailbox.unread.set(Load { messages: self.batch.messages, bytes: rest.len() });
                let (channel, payload) = message.split_at(channel);
                Mail::Message { channel, payload }
            }
            Record::Loss { missed: 0, .. } => Mail::Gap,
            &mut Record::Loss { missed, gap: false } => Mail::Lagged(missed),
            // The record stays, to give its gap next.
            Record::Loss { missed, .. } => return Poll::Ready(Some(Mail::Lagged(std::mem::take(missed)))),
        };
        self.next_record += 1;
        Poll::Ready(Some(mail))
    }

    /// Trades the used batch for the incoming one, and tells whether there was one.
    fn poll_swap(&mut self, cx: &mut Context<'_>) -> Poll<bool> {
        let Batch { records, bytes, .. } = &mut self.batch;
        records.clear();
        records.shrink_to(KEPT_BYTES / size_of::<Record>());
        bytes.clear();
        bytes.shrink_to(KEPT_BYTES);
        (self.next_record, self.next_byte) = (0, 0);

        let mut incoming = self.mailbox.incoming.lock();
        if !incoming.batch.records.is_empty() {
            std::mem::swap(&mut self.batch, &mut incoming.batch);
            incoming.ahead = Load { messages: self.batch.messages, bytes: self.batch.bytes.len() };
            self.mailbox.unread.set(incoming.ahead);
            Poll::Ready(true)
        } else if incoming.closed {
            Poll::Ready(false)
        } else {
            incoming.reader = Some(cx.waker().clone());
            Poll::Pending
        }
    }
}
