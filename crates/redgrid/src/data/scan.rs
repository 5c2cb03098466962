//! Streams over the `SCAN` family, which hold one page at a time.

use std::time::Instant;

use futures_util::{StreamExt, TryStreamExt, stream};
use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::commands::{Spec, table};
use redgrid_driver::{Command, Reader, Reply};

use super::Key;
use crate::config::Address;
use crate::operation::Decoder;
use crate::{ErrorKind, Grid, Items, Result};

const PAGE: usize = 1000;

impl Grid {
    /// The keys that match a glob pattern, on every master. The view's prefix is put before the pattern and
    /// taken off the results.
    ///
    /// A key that is there throughout comes at least once, unless its slot moves meanwhile.
    #[doc(alias("SCAN", "KEYS", "getKeysByPattern"))]
    pub fn keys(&self, pattern: impl AsRef<[u8]>) -> Items<Result<Vec<u8>>> {
        let literal = self.prefix().iter().flat_map(|&byte| [b'\\', byte]);
        let pattern: Vec<u8> = literal.chain(pattern.as_ref().iter().copied()).collect();
        let masters = self.client().nodes().into_iter().filter(|node| node.is_master());
        let (grid, prefix) = (self.clone(), self.prefix().len());
        let per_master = stream::iter(masters).flat_map(move |master| {
            let (client, pattern) = (grid.client().clone(), pattern.clone());
            let slot = master.slots.first().map(|range| *range.start());
            let page = move |cursor| {
                let command = Command::new(&table::SCAN).arg(cursor).arg("MATCH").arg(&pattern);
                Ok(command.on_node(client.master_of_slot(slot)?))
            };
            pages(grid.clone(), page, |reply, _| reply.read::<Vec<Vec<u8>>>())
        });
        Items::new(per_master.map_ok(move |mut key| {
            key.drain(..prefix);
            key
        }))
    }
}

/// The members of one collection.
pub(crate) fn members<T: Send + 'static>(
    key: &Key,
    spec: &'static Spec,
    decode: Decoder<Vec<T>>,
) -> Items<Result<T>> {
    let start = key.command(spec);
    pages(key.grid().clone(), move |cursor| Ok(start.clone().arg(cursor)), decode)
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
