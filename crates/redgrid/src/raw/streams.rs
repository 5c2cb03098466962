use std::time::Duration;

use redgrid_driver::{FromReply, Reader, ToArgs};

use super::declare::{At, builders, commands, options};
use super::types::{
    AutoClaimed, ConsumerInfo, GroupInfo, IdRange, PendingEntry, PendingSummary, ReadAfter, StreamEntry,
    StreamId, StreamInfo, Trim, keywords, read_code,
};
use super::words::{One, Rows, counted, each, many, since, wait_millis};
use crate::{Call, Result};

/// For each stream that had any, its name and its entries.
pub type StreamsRead<K, F, V> = Vec<(K, Vec<StreamEntry<F, V>>)>;

commands! {
    /// Acknowledges entries, and returns how many were pending.
    fn xack(key, group, ids) -> Call<u64> = XACK(One(key), One(group), many(ids));
    /// Acknowledges entries and deletes them (Redis 8.2).
    fn xackdel(key, group, references: References, ids) -> Call<Vec<EntryDeletion>>
        = XACKDEL(One(key), One(group), references, "IDS", counted(ids));
    /// Adds an entry of pairs of field and value, and returns its id.
    fn xadd(key, pairs) -> XAdd<StreamId> = XADD(One(key), "*", Rows(2, pairs));
    /// As [`xadd`](Self::xadd), under an id that must be higher than any before.
    fn xadd_with_id(key, id: StreamId, pairs) -> XAdd<StreamId> = XADD(One(key), id, Rows(2, pairs));
    /// Takes over the pending entries from `start` on that have been idle for `min_idle`.
    fn xautoclaim<F, V>(key, group, consumer, min_idle: Duration, start: StreamId)
        -> XAutoClaim<AutoClaimed<StreamEntry<F, V>>>
        = XAUTOCLAIM(One(key), One(group), One(consumer), min_idle.as_millis(), start);
    /// As [`xautoclaim`](Self::xautoclaim), but gives only ids, and counts no delivery.
    fn xautoclaim_justid(key, group, consumer, min_idle: Duration, start: StreamId) -> XAutoClaim<AutoClaimed<StreamId>>
        = XAUTOCLAIM(One(key), One(group), One(consumer), min_idle.as_millis(), start, "JUSTID");
    /// Takes over those of these pending entries that have been idle for `min_idle`.
    fn xclaim<F, V>(key, group, consumer, min_idle: Duration, ids) -> XClaim<Vec<StreamEntry<F, V>>>
        = XCLAIM(One(key), One(group), One(consumer), min_idle.as_millis(), many(ids));
    /// As [`xclaim`](Self::xclaim), but gives only ids, and counts no delivery.
    fn xclaim_justid(key, group, consumer, min_idle: Duration, ids) -> XClaim<Vec<StreamId>>
        = XCLAIM(One(key), One(group), One(consumer), min_idle.as_millis(), many(ids), "JUSTID");
    /// Deletes entries, and returns how many existed.
    fn xdel(key, ids) -> Call<u64> = XDEL(One(key), many(ids));
    /// Deletes entries, minding the groups that refer to them (Redis 8.2).
    fn xdelex(key, references: References, ids) -> Call<Vec<EntryDeletion>>
        = XDELEX(One(key), references, "IDS", counted(ids));
    /// Makes a consumer group that delivers what comes after `start`.
    fn xgroup_create(key, group, start: impl Into<ReadAfter>) -> XGroupCreate<()>
        = XGROUP("CREATE", One(key), One(group), start.into());
    /// Adds a consumer to a group, and tells whether it is new.
    fn xgroup_createconsumer(key, group, consumer) -> Call<bool>
        = XGROUP("CREATECONSUMER", One(key), One(group), One(consumer));
    /// Removes a consumer, and returns how many pending entries the group forgot with it.
    fn xgroup_delconsumer(key, group, consumer) -> Call<u64> = XGROUP("DELCONSUMER", One(key), One(group), One(consumer));
    /// Removes a group, and tells whether it existed.
    fn xgroup_destroy(key, group) -> Call<bool> = XGROUP("DESTROY", One(key), One(group));
    /// Makes a group go on with what comes after `start`.
    fn xgroup_setid(key, group, start: impl Into<ReadAfter>) -> Call<()>
        = XGROUP("SETID", One(key), One(group), start.into());
    /// A group's consumers.
    fn xinfo_consumers(key, group) -> Call<Vec<ConsumerInfo>> = XINFO("CONSUMERS", One(key), One(group));
    /// A stream's groups.
    fn xinfo_groups(key) -> Call<Vec<GroupInfo>> = XINFO("GROUPS", One(key));
    /// A stream's length and ends.
    fn xinfo_stream(key) -> Call<StreamInfo> = XINFO("STREAM", One(key));
    /// How many entries there are.
    fn xlen(key) -> Call<u64> = XLEN(One(key));
    /// Hands pending entries back for others to claim at once, and returns how many (Redis 8.8).
    fn xnack(key, group, why: Nack, ids) -> Call<u64> = XNACK(One(key), One(group), why, "IDS", counted(ids));
    /// A group's pending entries, in sum.
    fn xpending(key, group) -> Call<PendingSummary> = XPENDING(One(key), One(group));
    /// Up to `count` of a group's pending entries.
    fn xpending_range(key, group, ids: impl Into<IdRange>, count: u64) -> XPending<Vec<PendingEntry>>
        = XPENDING(One(key), One(group), ids.into(), count);
    /// The entries in a range, oldest first.
    fn xrange<F, V>(key, ids: impl Into<IdRange>) -> XRange<Vec<StreamEntry<F, V>>> = XRANGE(One(key), ids.into());
    /// Reads streams, each given as its key and where to start.
    fn xread<K, F, V>(streams: impl IntoIterator<Item = (impl ToArgs, impl Into<ReadAfter>)>)
        -> XRead<StreamsRead<K, F, V>> = XREAD(keys_then_ids(streams));
    /// Reads streams as a group's consumer. [`ReadAfter::Delivered`] gives entries that nobody has had.
    fn xreadgroup<K, F, V>(group, consumer, streams: impl IntoIterator<Item = (impl ToArgs, impl Into<ReadAfter>)>)
        -> XReadGroup<StreamsRead<K, F, V>> = XREADGROUP("GROUP", One(group), One(consumer), keys_then_ids(streams));
    /// The entries in a range, newest first. The range is written from its lower end, as for `xrange`.
    fn xrevrange<F, V>(key, ids: impl Into<IdRange>) -> XRange<Vec<StreamEntry<F, V>>>
        = XREVRANGE(One(key), ids.into().reversed(true));
    /// Drops the oldest entries, and returns how many.
    fn xtrim(key, trim: Trim) -> Call<u64> = XTRIM(One(key), trim);
}

builders! {
    /// An `XADD` and its options.
    XAdd;
    /// An `XAUTOCLAIM` and its option.
    XAutoClaim;
    /// An `XCLAIM` and its options.
    XClaim;
    /// An `XGROUP CREATE` and its option.
    XGroupCreate;
    /// An `XPENDING` over a range, and its options.
    XPending;
    /// An `XRANGE` or `XREVRANGE` and its option.
    XRange;
    /// An `XREAD` and its options.
    XRead;
    /// An `XREADGROUP` and its options.
    XReadGroup;
}

options!(impl[R] XAdd<R> {
    /// Drops the oldest entries in the same step.
    fn trim(trim: Trim) = (At(2, trim));
    /// Adds nothing if `producer` has lately added an entry with this `token`, and gives that one's id (Redis 8.6).
    fn idmp(producer, token) = (At(2, ("IDMP", One(producer), One(token))), since(8, 6));
});

options!(impl[] XAdd<StreamId> {
    /// Gives `None` if there is no stream, instead of making one.
    fn nomkstream() -> XAdd<Option<StreamId>> = (At(2, "NOMKSTREAM"));
});

options!(impl[R] XAutoClaim<R> {
    /// Takes at most this many; by default 100.
    fn count(count: u64) = ("COUNT", count);
});

options!(impl[R] XClaim<R> {
    /// Counts the entries as idle for this long already.
    fn idle(idle: Duration) = ("IDLE", idle.as_millis());
    /// Sets their count of deliveries.
    fn retrycount(count: u64) = ("RETRYCOUNT", count);
    /// Takes entries that are not pending too.
    fn force() = ("FORCE");
});

options!(impl[R] XGroupCreate<R> {
    /// Makes the stream if there is none.
    fn mkstream() = ("MKSTREAM");
});

options!(impl[R] XPending<R> {
    /// Only entries that have been idle for this long.
    fn idle(idle: Duration) = (At(3, ("IDLE", idle.as_millis())));
    /// Only this consumer's entries.
    fn consumer(consumer) = (One(consumer));
});

options!(impl[R] XRange<R> {
    /// At most this many.
    fn count(count: u64) = ("COUNT", count);
});

options!(impl[R] XRead<R> {
    /// At most this many from each stream.
    fn count(count: u64) = (At(1, ("COUNT", count)));
    /// Waits for an entry; with `None`, without limit.
    #[doc(alias = "BLOCK")]
    fn wait(limit: impl Into<Option<Duration>>) = (At(1, ("BLOCK", wait_millis(limit.into()))));
});

options!(impl[R] XReadGroup<R> {
    /// At most this many from each stream.
    fn count(count: u64) = (At(4, ("COUNT", count)));
    /// Waits for an entry; with `None`, without limit.
    #[doc(alias = "BLOCK")]
    fn wait(limit: impl Into<Option<Duration>>) = (At(4, ("BLOCK", wait_millis(limit.into()))));
    /// Counts the entries as acknowledged at once.
    fn noack() = (At(4, "NOACK"));
});

keywords! {
    /// What deleting an entry does about the groups that refer to it.
    References {
        /// It stays among their pending entries.
        Keep = "KEEPREF",
        /// It leaves their pending entries too.
        Delete = "DELREF",
        /// It is deleted only if every group has acknowledged it.
        Acknowledged = "ACKED",
    }
}

keywords! {
    /// Why an entry is handed back, which decides its count of deliveries.
    Nack {
        /// Through no fault of the entry: this delivery is not counted.
        Silent = "SILENT",
        /// It failed: this delivery counts.
        Fail = "FAIL",
        /// It can never succeed: the count becomes the highest there is.
        Fatal = "FATAL",
    }
}

/// What came of deleting a stream's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryDeletion {
    /// There is no such entry.
    Missing,
    /// It is gone.
    Deleted,
    /// It stays, since a group has yet to acknowledge it.
    Kept,
}

impl FromReply for EntryDeletion {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        read_code(reply, &[(-1, Self::Missing), (1, Self::Deleted), (2, Self::Kept)])
    }
}

fn keys_then_ids(streams: impl IntoIterator<Item = (impl ToArgs, impl Into<ReadAfter>)>) -> impl ToArgs {
    let (keys, starts): (Vec<_>, Vec<_>) =
        streams.into_iter().map(|(key, start)| (key, start.into())).unzip();
    ("STREAMS", each(keys, One), starts)
}
