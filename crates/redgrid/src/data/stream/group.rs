use std::fmt;
use std::time::Duration;

use redgrid_driver::Command;
use redgrid_driver::commands::{Spec, table};
use redgrid_driver::settings::MAX_DURATION;

use super::{ReadEntries, Stream, read_stream_entries};
use crate::Call;
use crate::codec::Data;
use crate::data::{Encode, Key, script};
use crate::operation::operation;
use crate::raw::{
    AutoClaimed, ConsumerInfo, IdRange, PendingEntry, PendingSummary, ReadAfter, StreamEntry, StreamId,
};

/// A stream's consumer group, from [`Stream::group`]. Each entry goes to one of its consumers, and is pending
/// until it is acknowledged. Group and consumer names are plain text, whatever the codec.
pub struct Group<F, V> {
    stream: Stream<F, V>,
    name: String,
}

impl<F, V> Group<F, V> {
    pub(super) fn new(stream: Stream<F, V>, name: String) -> Self {
        Self { stream, name }
    }

    /// Its stream.
    pub fn stream(&self) -> &Stream<F, V> {
        &self.stream
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn key(&self) -> &Key {
        &self.stream.key
    }

    fn command(&self, spec: &'static Spec) -> Command {
        self.key().command(spec).arg(&self.name)
    }

    fn subcommand(&self, spec: &'static Spec, word: &str) -> Command {
        Command::new(spec).arg((word, self.key(), &self.name))
    }
}

impl<F: Data, V: Data> Group<F, V> {
    /// Creates the group, and the stream if need be. Tells whether the group is new; an old one is left as it is.
    #[doc(alias("XGROUP", "createGroup"))]
    pub fn create(&self, after: impl Into<ReadAfter>) -> Call<bool> {
        self.key().plain(self.key().script(script!("create_group.lua")).arg(&self.name).arg(after.into()))
    }

    /// Deletes the group and its record of pending entries, and tells whether it existed.
    #[doc(alias("destroyGroup", "removeGroup"))]
    pub fn destroy(&self) -> Call<bool> {
        self.key().plain(self.subcommand(&table::XGROUP, "DESTROY"))
    }

    /// Makes the group deliver from another point on.
    #[doc(alias("SETID", "updateGroupMessageId"))]
    pub fn seek(&self, after: impl Into<ReadAfter>) -> Call<()> {
        self.key().plain(self.subcommand(&table::XGROUP, "SETID").arg(after.into()))
    }

    /// Entries that the group has not delivered yet. They become pending for `consumer`, even if the read is
    /// cancelled or they do not decode.
    #[doc(alias("XREADGROUP", "readGroup"))]
    pub fn read(&self, consumer: &str) -> ReadEntries<F, V> {
        ReadEntries::new(self.stream.clone(), self.reading(consumer), ReadAfter::Delivered)
    }

    /// As [`read`](Self::read), but the entries count as acknowledged at once.
    #[doc(alias("NOACK", "autoAcknowledge"))]
    pub fn read_acked(&self, consumer: &str) -> ReadEntries<F, V> {
        ReadEntries::new(self.stream.clone(), self.reading(consumer).arg("NOACK"), ReadAfter::Delivered)
    }

    /// The consumer's own pending entries after an id, once more.
    pub fn read_pending(&self, consumer: &str, after: StreamId) -> ReadEntries<F, V> {
        ReadEntries::new(self.stream.clone(), self.reading(consumer), after.into())
    }

    fn reading(&self, consumer: &str) -> Command {
        Command::new(&table::XREADGROUP).arg(("GROUP", &self.name, consumer))
    }

    /// Acknowledges entries, and returns how many were pending.
    #[doc(alias("XACK", "acknowledge"))]
    pub fn ack(&self, ids: impl IntoIterator<Item = StreamId>) -> Call<usize> {
        self.key()
            .batch(3, ids.into_iter().fold(self.command(&table::XACK), Command::arg), |reply, _| reply.read())
    }

    /// How many entries are pending, and for whom.
    #[doc(alias("XPENDING", "getPendingInfo"))]
    pub fn pending(&self) -> Call<PendingSummary> {
        self.key().plain(self.command(&table::XPENDING))
    }

    /// Up to `limit` pending entries in a range of ids.
    #[doc(alias = "listPending")]
    pub fn pending_entries(&self, ids: impl Into<IdRange>, limit: usize) -> PendingEntries {
        let call = self.key().plain(self.command(&table::XPENDING).arg(ids.into()).count(limit));
        PendingEntries { call, idle: None, consumer: None }
    }

    /// Hands those of these pending entries that have been idle for `min_idle` to `consumer`.
    #[doc(alias = "XCLAIM")]
    pub fn claim(
        &self,
        consumer: &str,
        min_idle: Duration,
        ids: impl IntoIterator<Item = StreamId>,
    ) -> Call<Vec<StreamEntry<F, V>>> {
        let command = self.command(&table::XCLAIM).arg(consumer).arg(idle_millis(min_idle));
        self.key().batch(5, ids.into_iter().fold(command, Command::arg), read_stream_entries)
    }

    /// Hands up to `limit` pending entries from `start` on, idle for `min_idle`, to `consumer`.
    #[doc(alias = "XAUTOCLAIM")]
    pub fn auto_claim(
        &self,
        consumer: &str,
        min_idle: Duration,
        start: StreamId,
        limit: usize,
    ) -> Call<AutoClaimed<StreamEntry<F, V>>> {
        let command = self.command(&table::XAUTOCLAIM).arg((consumer, idle_millis(min_idle), start));
        // The server sets memory aside for the whole count.
        self.key().call(command.arg("COUNT").count(limit.min(1 << 20)), |reply, codecs| {
            AutoClaimed::read(reply, |entries| read_stream_entries(entries, codecs))
        })
    }

    /// Its consumers.
    #[doc(alias = "listConsumers")]
    pub fn consumers(&self) -> Call<Vec<ConsumerInfo>> {
        self.key().plain(self.subcommand(&table::XINFO, "CONSUMERS"))
    }

    /// Adds a consumer, as its first read would. Tells whether it is new.
    #[doc(alias = "createConsumer")]
    pub fn add_consumer(&self, consumer: &str) -> Call<bool> {
        self.key().plain(self.subcommand(&table::XGROUP, "CREATECONSUMER").arg(consumer))
    }

    /// Removes a consumer, and returns how many entries were pending for it. The group forgets those.
    #[doc(alias = "deleteConsumer")]
    pub fn remove_consumer(&self, consumer: &str) -> Call<usize> {
        self.key().plain(self.subcommand(&table::XGROUP, "DELCONSUMER").arg(consumer))
    }
}

fn idle_millis(idle: Duration) -> u128 {
    idle.min(MAX_DURATION).as_millis()
}

impl<F, V> Clone for Group<F, V> {
    fn clone(&self) -> Self {
        Self::new(self.stream.clone(), self.name.clone())
    }
}

impl<F, V> fmt::Debug for Group<F, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(self.key()).field(&self.name).finish()
    }
}

/// A listing of pending entries, from [`Group::pending_entries`].
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct PendingEntries {
    call: Call<Vec<PendingEntry>>,
    idle: Option<Duration>,
    consumer: Option<String>,
}

impl PendingEntries {
    /// Only those that were delivered at least this long ago.
    pub fn idle(self, idle: Duration) -> Self {
        Self { idle: Some(idle), ..self }
    }

    /// Only this consumer's.
    pub fn consumer(self, consumer: impl Into<String>) -> Self {
        Self { consumer: Some(consumer.into()), ..self }
    }
}

operation!([] PendingEntries => Vec<PendingEntry>, |list| {
    let idle = list.idle.map(|idle| ("IDLE", idle_millis(idle)));
    list.call.with_option(3, idle).map_command(|command| command.arg(list.consumer))
});
