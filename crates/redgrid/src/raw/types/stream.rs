use std::fmt;
use std::str::FromStr;

use redgrid_driver::{Command, FromReply, Reader, ToArgs};

use super::invalid;
use crate::{Error, ErrorKind, Result};

/// The place of an entry in a stream, written `millis-sequence`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias("RecordId", "StreamMessageId", "StreamEntryID"))]
pub struct StreamId {
    /// When it was added, in milliseconds since 1970, unless its writer chose the id.
    pub millis: u64,
    /// Its place among the entries of that millisecond.
    pub sequence: u64,
}

impl StreamId {
    /// Before every entry.
    pub const MIN: Self = Self::new(0, 0);
    /// The last id that an entry can have.
    pub const MAX: Self = Self::new(u64::MAX, u64::MAX);

    /// An id from its two parts.
    pub const fn new(millis: u64, sequence: u64) -> Self {
        Self { millis, sequence }
    }
}

impl fmt::Display for StreamId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.millis, self.sequence)
    }
}

impl fmt::Debug for StreamId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The sequence may be left out, and is then 0.
impl FromStr for StreamId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (millis, sequence) = text.split_once('-').unwrap_or((text, "0"));
        match (millis.parse(), sequence.parse()) {
            (Ok(millis), Ok(sequence)) => Ok(Self { millis, sequence }),
            _ => Err(invalid("a stream id is two numbers, as in 1700000000000-0")),
        }
    }
}

impl ToArgs for StreamId {
    fn write_args(&self, command: &mut Command) {
        let (mut millis, mut sequence) = (itoa::Buffer::new(), itoa::Buffer::new());
        let (millis, sequence) = (millis.format(self.millis), sequence.format(self.sequence));
        command.push_joined(&[millis.as_bytes(), b"-", sequence.as_bytes()]);
    }
}

impl FromReply for StreamId {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        let id = str::from_utf8(reply.bytes()?).ok().and_then(|text| text.parse().ok());
        id.ok_or_else(|| Error::new(ErrorKind::Decode, "the reply is not a stream id"))
    }
}

/// Where the reading of a stream starts. A [`StreamId`] converts into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "ReadOffset")]
pub enum ReadAfter {
    /// After this entry. A group's consumer gets its own pending entries after it.
    Id(StreamId),
    /// After the entry that is last now: `$`.
    Last,
    /// After the last entry that the group has delivered: `>`.
    Delivered,
}

impl From<StreamId> for ReadAfter {
    fn from(id: StreamId) -> Self {
        Self::Id(id)
    }
}

impl ToArgs for ReadAfter {
    fn write_args(&self, command: &mut Command) {
        match self {
            Self::Id(id) => id.write_args(command),
            Self::Last => command.push(b"$"),
            Self::Delivered => command.push(b">"),
        }
    }
}

/// Which of a stream's oldest entries are dropped. The approximate forms drop only whole nodes, which is cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trim {
    /// All but this many.
    #[doc(alias = "MAXLEN")]
    MaxLen(u64),
    /// All but at least this many.
    AboutMaxLen(u64),
    /// Those before this id.
    #[doc(alias = "MINID")]
    MinId(StreamId),
    /// Most of those before this id.
    AboutMinId(StreamId),
}

impl ToArgs for Trim {
    fn write_args(&self, command: &mut Command) {
        match self {
            Self::MaxLen(length) => ("MAXLEN", length).write_args(command),
            Self::AboutMaxLen(length) => ("MAXLEN", "~", length).write_args(command),
            Self::MinId(id) => ("MINID", id).write_args(command),
            Self::AboutMinId(id) => ("MINID", "~", id).write_args(command),
        }
    }
}

/// One entry of a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias("MapRecord", "StreamMessage"))]
pub struct StreamEntry<F = String, V = String> {
    /// Its id.
    pub id: StreamId,
    /// Its fields and values, in order. Empty only for a pending entry that has been deleted.
    pub fields: Vec<(F, V)>,
}

impl<F, V> StreamEntry<F, V> {
    /// The value of the first field with this name.
    pub fn get<Q: PartialEq + ?Sized>(&self, field: &Q) -> Option<&V>
    where
        F: std::borrow::Borrow<Q>,
    {
        self.fields.iter().find(|(name, _)| name.borrow() == field).map(|(_, value)| value)
    }

    /// Takes an entry, its array of fields and values with `fields`.
    pub(crate) fn read(
        reply: &mut Reader<'_>,
        fields: impl FnOnce(&mut Reader<'_>) -> Result<Vec<(F, V)>>,
    ) -> Result<Self> {
        reply.array_of(2)?;
        Ok(Self { id: reply.read()?, fields: fields(reply)? })
    }

    /// Takes an array of entries. Redis 6 answers a claim of a deleted entry with a nil, which is left out.
    pub(crate) fn read_many(
        reply: &mut Reader<'_>,
        fields: impl Fn(&mut Reader<'_>) -> Result<Vec<(F, V)>>,
    ) -> Result<Vec<Self>> {
        let entries = reply.list(|reply| reply.optional(|reply| Self::read(reply, &fields)))?;
        Ok(entries.into_iter().flatten().collect())
    }
}

impl<F: FromReply, V: FromReply> FromReply for StreamEntry<F, V> {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        Self::read(reply, Vec::from_reply)
    }

    fn many_from_reply(reply: &mut Reader<'_>) -> Result<Vec<Self>> {
        Self::read_many(reply, Vec::from_reply)
    }
}

/// What `XAUTOCLAIM` took over. `T` is an entry, or a [`StreamId`] alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AutoClaimed<T = StreamEntry> {
    /// Where the next call should start; [`StreamId::MIN`] once all have been seen.
    pub next: StreamId,
    /// What now belongs to the caller.
    pub entries: Vec<T>,
    /// Pending entries that had been deleted, and are pending no longer. Redis 6 does not list them.
    pub deleted: Vec<StreamId>,
}

impl<T> AutoClaimed<T> {
    pub(crate) fn read(
        reply: &mut Reader<'_>,
        entries: impl FnOnce(&mut Reader<'_>) -> Result<Vec<T>>,
    ) -> Result<Self> {
        let lists_deleted = reply.array()? > 2;
        let (next, entries) = (reply.read()?, entries(reply)?);
        Ok(Self { next, entries, deleted: if lists_deleted { reply.read()? } else { Vec::new() } })
    }
}

impl<T: FromReply> FromReply for AutoClaimed<T> {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        Self::read(reply, Vec::from_reply)
    }
}
