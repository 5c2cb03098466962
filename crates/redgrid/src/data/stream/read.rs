use std::fmt;
use std::time::Duration;

use redgrid_driver::Command;
use redgrid_driver::commands::table;
use redgrid_driver::settings::MAX_DURATION;

use super::{Stream, read_stream_entries};
use crate::codec::Data;
use crate::data::Encode;
use crate::operation::operation;
use crate::raw::{IdRange, ReadAfter, StreamEntry};

/// Entries by their ids, from [`Stream::range`].
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct StreamRange<F, V> {
    stream: Stream<F, V>,
    ids: IdRange,
    limit: usize,
    reversed: bool,
}

impl<F, V> StreamRange<F, V> {
    pub(super) fn new(stream: Stream<F, V>, ids: IdRange) -> Self {
        Self { stream, ids, limit: usize::MAX, reversed: false }
    }

    /// Gives at most this many.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Gives the newest first.
    #[doc(alias = "reverseRange")]
    pub fn rev(self) -> Self {
        Self { reversed: !self.reversed, ..self }
    }
}

operation!([F: Data, V: Data] StreamRange<F, V> => Vec<StreamEntry<F, V>>, |range| {
    let StreamRange { stream, ids, limit, reversed } = range;
    let command = stream.key.command(if reversed { &table::XREVRANGE } else { &table::XRANGE });
    stream.key.call(command.arg(ids.reversed(reversed)).arg("COUNT").count(limit), read_stream_entries)
});

impl<F, V> fmt::Debug for StreamRange<F, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StreamRange").field(&self.stream).field(&self.ids).finish()
    }
}

/// A read from some point on, from [`Stream::read`] or [`Group::read`](super::Group::read).
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct ReadEntries<F, V> {
    stream: Stream<F, V>,
    /// All that comes before the options.
    command: Command,
    after: ReadAfter,
    limit: usize,
    wait: Duration,
}

impl<F, V> ReadEntries<F, V> {
    pub(super) fn new(stream: Stream<F, V>, command: Command, after: ReadAfter) -> Self {
        Self { stream, command, after, limit: usize::MAX, wait: Duration::ZERO }
    }

    /// Gives at most this many, which must be 1 or more.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Waits up to this long for an entry, on a pooled connection. Zero does not wait.
    #[doc(alias = "BLOCK")]
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }
}

operation!([F: Data, V: Data] ReadEntries<F, V> => Vec<StreamEntry<F, V>>, |read| {
    let ReadEntries { stream, command, after, limit, wait } = read;
    // To Redis, a count or a wait of zero means no limit.
    let command = match limit {
        0 => command.refuse("a read's limit must be at least 1"),
        _ => command.arg("COUNT").count(limit),
    };
    let wait = (!wait.is_zero()).then(|| ("BLOCK", wait.min(MAX_DURATION).as_millis().max(1)));
    stream.key.call(command.arg(wait).arg(("STREAMS", &stream.key, after)), |reply, codecs| {
        let mut streams = reply.rows(2, |row| row.skip().and_then(|_| read_stream_entries(row, codecs)))?;
        Ok(streams.pop().unwrap_or_default())
    })
});

impl<F, V> fmt::Debug for ReadEntries<F, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReadEntries").field(&self.stream).field(&self.after).finish()
    }
}
