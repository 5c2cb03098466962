mod group;
mod read;

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::Bound;

pub use group::{Group, PendingEntries};
pub use read::{ReadEntries, StreamRange};
use redgrid_driver::commands::table;
use redgrid_driver::{Command, Reader};
use serde::Serialize;

use super::{Encode, Key, handle, read_entries, read_is_zero, scan};
use crate::codec::{Codecs, Data};
use crate::operation::operation;
use crate::raw::{GroupInfo, IdRange, ReadAfter, StreamEntry, StreamId, StreamInfo, Trim};
use crate::{Call, Grid, Items, Result};

/// A log of entries, each with an id and typed fields and values, from [`Grid::stream`].
///
/// ```
/// use redgrid::prelude::*;
/// use redgrid::raw::{StreamId, Trim};
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let readings = grid.stream::<String, f64>("readings");
/// let id = readings.add([("celsius", &21.5)]).trim(Trim::AboutMaxLen(10_000)).await?;
///
/// let alarms = readings.group("alarms");
/// alarms.create(StreamId::MIN).await?;
/// let entries = alarms.read("worker-1").limit(10).wait(secs(1)).await?;
/// assert_eq!((entries[0].id, entries[0].get("celsius")), (id, Some(&21.5)));
/// alarms.ack([id]).await?;
/// # Ok(()) }
/// ```
#[doc(alias("RStream", "StreamOperations", "opsForStream"))]
pub struct Stream<F, V> {
    key: Key,
    types: PhantomData<fn() -> (F, V)>,
}

handle!(Stream<F, V>);

impl Grid {
    /// A handle on a stream.
    #[inline]
    pub fn stream<F: Data, V: Data>(&self, name: impl AsRef<[u8]>) -> Stream<F, V> {
        Stream { key: self.key(name), types: PhantomData }
    }
}

impl<F: Data, V: Data> Stream<F, V> {
    /// Appends an entry of one or more fields, and returns its id.
    #[doc(alias = "XADD")]
    pub fn add<'a, Q: Serialize + ?Sized + 'a, R: Serialize + ?Sized + 'a>(
        &self,
        fields: impl IntoIterator<Item = (&'a Q, &'a R)>,
    ) -> AddEntry<StreamId>
    where
        F: Borrow<Q>,
        V: Borrow<R>,
    {
        let (codecs, mut fields) = (self.key.codecs(), fields.into_iter().peekable());
        let mut command = self.key.command(&table::XADD).arg("*");
        if fields.peek().is_none() {
            command = command.refuse("a stream entry needs at least one field");
        }
        for (field, value) in fields {
            command = command.field::<F, Q>(codecs, field).value::<V, R>(codecs, value);
        }
        AddEntry { call: self.key.plain(command), id: None, trim: None, creates: true }
    }

    /// The entry with this id.
    pub fn get(&self, id: StreamId) -> Call<Option<StreamEntry<F, V>>> {
        let command = self.key.command(&table::XRANGE).arg(id).arg(id);
        self.key.call(command, |reply, codecs| Ok(read_stream_entries(reply, codecs)?.pop()))
    }

    /// The entries in a range of ids, oldest first.
    #[doc(alias("XRANGE", "XREVRANGE"))]
    pub fn range(&self, ids: impl Into<IdRange>) -> StreamRange<F, V> {
        StreamRange::new(self.clone(), ids.into())
    }

    /// The entries after an id, or with [`ReadAfter::Last`] those that come during the wait.
    #[doc(alias = "XREAD")]
    pub fn read(&self, after: impl Into<ReadAfter>) -> ReadEntries<F, V> {
        ReadEntries::new(self.clone(), Command::new(&table::XREAD), after.into())
    }

    /// All entries, oldest first, fetched a page at a time.
    pub fn iter(&self) -> Items<Result<StreamEntry<F, V>>> {
        let stream = self.clone();
        scan::ranges(Bound::Unbounded, move |start: Bound<StreamId>| {
            let page = stream.range((start, Bound::Unbounded)).limit(scan::PAGE);
            async move {
                let entries = page.await?;
                let last = entries.get(scan::PAGE - 1).map(|entry| entry.id);
                Ok((entries, last.filter(|&id| id != StreamId::MAX).map(Bound::Excluded)))
            }
        })
    }

    /// Deletes entries, and returns how many there were.
    #[doc(alias("XDEL", "delete"))]
    pub fn remove(&self, ids: impl IntoIterator<Item = StreamId>) -> Call<usize> {
        self.key.batch(2, ids.into_iter().fold(self.key.command(&table::XDEL), Command::arg), |reply, _| {
            reply.read()
        })
    }

    /// Drops the oldest entries, and returns how many.
    #[doc(alias = "XTRIM")]
    pub fn trim(&self, trim: Trim) -> Call<usize> {
        self.key.plain(self.key.command(&table::XTRIM).arg(trim))
    }

    /// The number of entries.
    #[doc(alias("XLEN", "size"))]
    pub fn len(&self) -> Call<usize> {
        self.key.plain(self.key.command(&table::XLEN))
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> Call<bool> {
        self.len().decoded_by(read_is_zero)
    }

    /// The stream's length and ids. It is an error if the key does not exist.
    #[doc(alias = "XINFO")]
    pub fn info(&self) -> Call<StreamInfo> {
        self.key.plain(Command::new(&table::XINFO).arg("STREAM").arg(&self.key))
    }

    /// Its consumer groups. It is an error if the key does not exist.
    #[doc(alias = "listGroups")]
    pub fn groups(&self) -> Call<Vec<GroupInfo>> {
        self.key.plain(Command::new(&table::XINFO).arg("GROUPS").arg(&self.key))
    }

    /// A handle on one of its consumer groups.
    pub fn group(&self, name: impl Into<String>) -> Group<F, V> {
        Group::new(self.clone(), name.into())
    }
}

pub(crate) fn read_stream_entries<F: Data, V: Data>(
    reply: &mut Reader<'_>,
    codecs: &Codecs,
) -> Result<Vec<StreamEntry<F, V>>> {
    StreamEntry::read_many(reply, |fields| read_entries(fields, codecs))
}

/// A new entry and its options, from [`Stream::add`]. `R` is its reply.
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct AddEntry<R> {
    call: Call<R>,
    id: Option<StreamId>,
    trim: Option<Trim>,
    creates: bool,
}

impl<R> AddEntry<R> {
    /// Gives the entry this id, which must be above all earlier ones.
    pub fn id(self, id: StreamId) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Drops the oldest entries in the same step.
    pub fn trim(self, trim: Trim) -> Self {
        Self { trim: Some(trim), ..self }
    }

    /// Adds it only if the stream exists.
    #[doc(alias = "NOMKSTREAM")]
    pub fn if_present(self) -> AddEntry<Option<StreamId>> {
        AddEntry {
            call: self.call.decoded_by(|reply, _| reply.read()),
            id: self.id,
            trim: self.trim,
            creates: false,
        }
    }
}

operation!([R] AddEntry<R> => R, |add| match add {
    AddEntry { call, id: None, trim: None, creates: true } => call,
    AddEntry { call, id, trim, creates } => {
        let replaced = 2..2 + usize::from(id.is_some());
        let options = ((!creates).then_some("NOMKSTREAM"), trim, id);
        call.map_command(|command| command.spliced(&table::XADD, replaced, options))
    }
});
