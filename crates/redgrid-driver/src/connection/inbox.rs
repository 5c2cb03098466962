use std::pin::pin;
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use tokio::io::AsyncReadExt;

use super::transport::{Transport, broken};
use crate::Result;
use crate::resp::Scanner;

const CHUNK: usize = 64 << 10;
const MIN_ROOM: usize = 8 << 10;
const MAX_SPARES: usize = 3;
const MAX_SPARE_SIZE: usize = 8 << 20;

/// The bytes read from a server, cut into replies without copying.
pub(crate) struct Inbox {
    buffer: BytesMut,
    spares: Vec<BytesMut>,
    scanner: Scanner,
}

impl Inbox {
    pub fn new(max_reply_size: usize) -> Self {
        Self { buffer: BytesMut::new(), spares: Vec::new(), scanner: Scanner::new(max_reply_size) }
    }

    /// Reads once.
    pub fn poll_fill(&mut self, transport: &mut dyn Transport, cx: &mut Context<'_>) -> Poll<Result<()>> {
        let missing = self.scanner.expected_length().saturating_sub(self.buffer.len());
        let room = self.buffer.capacity() - self.buffer.len();
        if room < missing.max(MIN_ROOM) {
            self.make_room(missing + MIN_ROOM);
        }
        Poll::Ready(match ready!(pin!((&mut &mut *transport).read_buf(&mut self.buffer)).poll(cx)) {
            Ok(0) => Err(broken("the server closed it")),
            Ok(_) => Ok(()),
            Err(error) => Err(broken(error)),
        })
    }

    /// Callers may still be decoding from this buffer. Fresh memory would cost a page fault for each 4 KiB, so an
    /// earlier buffer is taken if its replies are done with.
    fn make_room(&mut self, room: usize) {
        if self.buffer.try_reclaim(room) {
            return;
        }
        let needed = self.buffer.len() + room;
        let free = self.spares.iter_mut().position(|spare| spare.try_reclaim(needed));
        // Doubling keeps a reply of many parts from being copied again for each.
        let fresh = || BytesMut::with_capacity(self.buffer.len().saturating_mul(2).max(needed) + CHUNK);
        let mut next = free.map_or_else(fresh, |at| self.spares.remove(at));
        next.extend_from_slice(&self.buffer);
        let mut full = std::mem::replace(&mut self.buffer, next);
        full.clear();
        if needed <= MAX_SPARE_SIZE {
            self.spares.insert(0, full);
        }
        self.spares.truncate(if needed <= MAX_SPARE_SIZE { MAX_SPARES } else { 0 });
    }

    /// Takes the next `frames` replies as one, if they have arrived.
    #[inline]
    pub fn take(&mut self, frames: usize) -> Result<Option<Bytes>> {
        Ok(self.scanner.scan(&self.buffer, frames)?.map(|length| self.buffer.split_to(length).freeze()))
    }

    /// Whether what was taken last holds an error.
    #[inline]
    pub fn took_error(&self) -> bool {
        self.scanner.saw_error()
    }

    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.buffer
    }

    /// Lets go of a buffer that a large reply has grown.
    pub fn shrink(&mut self) {
        if self.buffer.is_empty() {
            (self.buffer, self.spares) = Default::default();
        }
    }
}
