use std::pin::pin;
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use tokio::io::AsyncReadExt;

use super::transport::{Transport, broken};
use crate::Result;
use crate::resp::Scanner;

const CHUNK: usize = 64 << 10;
const MIN_ROOM: usize = 8 << 10;

/// The bytes read from a server, cut into replies without copying.
pub(crate) struct Inbox {
    buffer: BytesMut,
    scanner: Scanner,
}

impl Inbox {
    pub fn new(max_reply_size: usize) -> Self {
        Self { buffer: BytesMut::new(), scanner: Scanner::new(max_reply_size) }
    }

    /// Reads once.
    pub fn poll_fill(&mut self, transport: &mut dyn Transport, cx: &mut Context<'_>) -> Poll<Result<()>> {
        let missing = self.scanner.expected_length().saturating_sub(self.buffer.len());
        let room = self.buffer.capacity() - self.buffer.len();
        if room < missing.max(MIN_ROOM) && !self.buffer.try_reclaim(missing + MIN_ROOM) {
            self.buffer.reserve(missing + CHUNK);
        }
        Poll::Ready(match ready!(pin!((&mut &mut *transport).read_buf(&mut self.buffer)).poll(cx)) {
            Ok(0) => Err(broken("the server closed it")),
            Ok(_) => Ok(()),
            Err(error) => Err(broken(error)),
        })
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
            self.buffer = BytesMut::new();
        }
    }
}
