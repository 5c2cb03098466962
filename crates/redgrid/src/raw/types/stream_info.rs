//! What the server tells about a stream, its groups and their pending entries.

use std::time::Duration;

use redgrid_driver::{FromReply, Reader};

use super::{StreamId, named_fields};
use crate::Result;

/// A group's entries that were delivered and are not yet acknowledged, in sum.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(alias("PendingMessagesSummary", "PendingResult"))]
pub struct PendingSummary {
    /// How many there are.
    pub count: u64,
    /// The lowest id among them.
    pub first: Option<StreamId>,
    /// The highest id among them.
    pub last: Option<StreamId>,
    /// The consumers that have any, and how many.
    pub consumers: Vec<(String, u64)>,
}

impl FromReply for PendingSummary {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        reply.read().map(|(count, first, last, consumers)| Self { count, first, last, consumers })
    }
}

/// An entry that was delivered and is not yet acknowledged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "PendingMessage")]
pub struct PendingEntry {
    /// Its id.
    pub id: StreamId,
    /// The consumer that has it.
    pub consumer: String,
    /// The time since it was last delivered.
    pub idle: Duration,
    /// How often it has been delivered.
    pub deliveries: u64,
}

impl FromReply for PendingEntry {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        let (id, consumer, idle, deliveries): (_, _, i64, _) = reply.read()?;
        Ok(Self { id, consumer, idle: idle_time(idle), deliveries })
    }
}

/// The server's clock may have been set back.
fn idle_time(millis: i64) -> Duration {
    Duration::from_millis(millis.try_into().unwrap_or(0))
}

/// A stream, from `XINFO STREAM`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamInfo {
    /// How many entries it has.
    pub length: u64,
    /// How many consumer groups it has.
    pub groups: u64,
    /// The highest id that it has given out.
    pub last_generated: StreamId,
    /// The id of its first entry.
    pub first: Option<StreamId>,
    /// The id of its last entry.
    pub last: Option<StreamId>,
    /// How many entries it has ever had (Redis 7).
    pub entries_added: Option<u64>,
}

impl FromReply for StreamInfo {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        let id = |entry: Option<(StreamId, ())>| entry.map(|(id, ())| id);
        named_fields!(reply,
            b"length" => length,
            b"groups" => groups,
            b"last-generated-id" => last_generated,
            b"first-entry" => first as id,
            b"last-entry" => last as id,
            b"entries-added" => entries_added,
        )
    }
}

/// A consumer group, from `XINFO GROUPS`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupInfo {
    /// Its name.
    pub name: String,
    /// How many consumers it has.
    pub consumers: u64,
    /// How many of its entries are not yet acknowledged.
    pub pending: u64,
    /// The last entry that it delivered.
    pub last_delivered: StreamId,
    /// How many entries it has yet to deliver, where the server can tell (Redis 7).
    pub lag: Option<u64>,
}

impl FromReply for GroupInfo {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        named_fields!(reply,
            b"name" => name,
            b"consumers" => consumers,
            b"pending" => pending,
            b"last-delivered-id" => last_delivered,
            b"lag" => lag,
        )
    }
}

/// A member of a consumer group, from `XINFO CONSUMERS`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConsumerInfo {
    /// Its name.
    pub name: String,
    /// How many of its entries are not yet acknowledged.
    pub pending: u64,
    /// The time since it last asked for entries.
    pub idle: Duration,
}

impl FromReply for ConsumerInfo {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        named_fields!(reply, b"name" => name, b"pending" => pending, b"idle" => idle as idle_time,)
    }
}
