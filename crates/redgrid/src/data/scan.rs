//! Streams over the `SCAN` family, which hold one page at a time.

use std::ops::Range;
use std::time::Instant;

use futures_util::{StreamExt, TryFutureExt, TryStreamExt, stream};
use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::commands::{Spec, table};
use redgrid_driver::{Command, Reader, Reply};

use super::Key;
use crate::config::Address;
use crate::operation::Decoder;
use crate::{Call, ErrorKind, Grid, Items, Result};

pub(crate) const PAGE: usize = 1000;

/// The pattern that matches just this text. It escapes no more than it must, since an ACL compares a pattern
/// with the allowed ones as text.
pub(crate) fn literal(text: &[u8]) -> Vec<u8> {
    text.iter()
        .flat_map(|&byte| b"*?[]\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]))
        .collect()
}

/// The keys of every master that match a pattern, and have this type if one is given.
pub(crate) fn keys(grid: &Grid, pattern: Vec<u8>, stored_type: Option<String>) -> Items<Result<Vec<u8>>> {
    let masters = grid.client().nodes().into_iter().filter(|node| node.is_master());
    let grid = grid.clone();
    Items::new(stream::iter(masters).flat_map(move |master| {
        let (client, pattern, stored_type) = (grid.client().clone(), pattern.clone(), stored_type.clone());
        let slot = master.slots.first().map(|range| *range.start());
        let page = move |cursor| {
            let command = Command::new(&table::SCAN).arg((cursor, "MATCH", &pattern));
            let command = command.arg(stored_type.as_ref().map(|name| ("TYPE", name)));
            Ok(command.on_node(client.master_of_slot(slot)?))
        };
        pages(grid.clone(), page, |reply, _| reply.read::<Vec<Vec<u8>>>())
    }))
}

/// The members of one collection, or those whose stored bytes match a glob pattern.
///
/// Scans stay on the master whatever the read policy, since a cursor belongs to one server.
pub(crate) fn members<T: Send + 'static>(
    key: &Key,
    spec: &'static Spec,
    pattern: Option<&[u8]>,
    decode: Decoder<Vec<T>>,
) -> Items<Result<T>> {
    let (start, filter) = (key.command(spec), pattern.map(|pattern| ("MATCH", pattern.to_vec())));
    pages(key.grid().clone(), move |cursor| Ok(start.clone().arg(cursor).arg(&filter)), decode)
}

/// Something ordered, read range by range. `page` gives the items from a place on, and the next place.
pub(crate) fn ranges<P, I, F>(
    start: P,
    mut page: impl FnMut(P) -> F + Send + 'static,
) -> Items<Result<I::Item>>
where
    P: Send + 'static,
    I: IntoIterator<IntoIter: Send + 'static, Item: Send + 'static>,
    F: Future<Output = Result<(I, Option<P>)>> + Send + 'static,
{
    let pages = stream::try_unfold(Some(start), move |place| {
        let page = place.map(&mut page);
        async move {
            let Some(page) = page else { return Result::Ok(None) };
            let (items, next) = page.await?;
            Ok(Some((stream::iter(items).map(Ok), next)))
        }
    });
    Items::new(pages.try_flatten())
}

/// Something that has indexes from 0 on, read range by range.
pub(crate) fn by_index<T: Send + 'static>(
    range: impl Fn(Range<i64>) -> Call<Vec<T>> + Send + 'static,
) -> Items<Result<T>> {
    ranges(0, move |start| {
        let end = start + PAGE as i64;
        range(start..end).into_future().map_ok(move |items| {
            let next = (items.len() == PAGE).then_some(end);
            (items, next)
        })
    })
}

fn pages<T: Send + 'static>(
    grid: Grid,
    page: impl Fn(u64) -> Result<Command> + Send + Sync + 'static,
    decode: Decoder<Vec<T>>,
) -> Items<Result<T>> {
    let scan = Scan { grid, page, cursor: Some(0), server: None };
    let pages = stream::try_unfold(scan, move |mut scan| async move {
        let Some(reply) = scan.next_page().await? else { return Ok(None) };
        let items = reply.decode(|reader| {
            scan.cursor = Some(cursor(reader)?).filter(|&cursor| cursor != 0);
            decode(reader, scan.grid.codecs())
        })?;
        Result::Ok(Some((stream::iter(items).map(Ok), scan)))
    });
    Items::new(pages.try_flatten())
}

fn cursor(reply: &mut Reader<'_>) -> Result<u64> {
    reply.array_of(2)?;
    reply.read()
}

struct Scan<P> {
    grid: Grid,
    page: P,
    /// `None` after the last page.
    cursor: Option<u64>,
    /// The server that the cursor came from.
    server: Option<Address>,
}

impl<P: Fn(u64) -> Result<Command>> Scan<P> {
    async fn next_page(&mut self) -> Result<Option<Reply>> {
        let timeout = self.grid.client().settings().timeout;
        let (deadline, mut backoff) = (Instant::now() + timeout * 2, Backoff::up_to(timeout / 10));
        while let Some(cursor) = self.cursor {
            let reply = match self.grid.client().send((self.page)(cursor)?.arg("COUNT").arg(PAGE)).await {
                // The next attempt names the master of that time.
                Err(error) if error.kind() == ErrorKind::Connection && Instant::now() < deadline => {
                    pause(backoff.next_pause()).await;
                    continue;
                }
                reply => reply?,
            };
            // A cursor means nothing to another server, so after a failover the scan starts over.
            if self
                .server
                .replace(reply.server().clone())
                .is_none_or(|before| cursor == 0 || before == *reply.server())
            {
                return Ok(Some(reply));
            }
            self.cursor = Some(0);
        }
        Ok(None)
    }
}
