//! What one member of a consumer group says to the server.

use std::time::Duration;

use redgrid_driver::commands::table;
use redgrid_driver::{Client, Command, Reader, Script};

use super::Options;
use crate::Result;
use crate::data::{Key, script};
use crate::raw::StreamId;

/// Marks the names that nobody will come back for.
const GENERATED: &str = "redgrid:";
/// How long an unused generated name stays in the group.
const FORGET_AFTER: Duration = Duration::from_secs(3600);

pub(super) struct Member {
    pub client: Client,
    pub options: Options,
    stream: Key,
    group: String,
    name: String,
    /// Creates the group before the first entry.
    recreate: Command,
}

/// An entry that is pending for this member. It is decoded later, so that a bad one spoils no other.
pub(super) struct Fetched {
    pub id: StreamId,
    pub deliveries: u64,
    pub fields: Vec<u8>,
}

/// One page of pending entries that were taken over.
pub(super) struct Reclaimed {
    /// Where the next page starts, if there may be one.
    pub more_after: Option<StreamId>,
    pub entries: Vec<Fetched>,
    pub deleted: Vec<StreamId>,
}

/// Whose pending entries to take.
#[derive(Clone, Copy)]
pub(super) enum Claim {
    /// This member's, however recent.
    Own,
    /// Anyone's that have been left alone for long enough.
    Abandoned,
}

impl Member {
    pub fn new(stream: &Key, group: &str, recreate: Command, options: Options) -> Self {
        let name = options.name.clone().unwrap_or_else(|| {
            let host = gethostname::gethostname();
            format!("{GENERATED}{}:{}:{:016x}", host.display(), std::process::id(), fastrand::u64(..))
        });
        let client = stream.grid().client().shared();
        Self { client, options, stream: stream.clone(), group: group.to_owned(), name, recreate }
    }

    fn script(&self, script: &Script) -> Command {
        self.stream.script(script).arg((&self.group, &self.name))
    }

    pub async fn recreate_group(&self) -> Result<()> {
        self.client.send(self.recreate.clone()).await.map(drop)
    }

    /// Entries that the group has not delivered yet.
    pub async fn read_new(&self, wait: Option<Duration>) -> Result<Vec<Fetched>> {
        let command = Command::new(&table::XREADGROUP)
            .arg(("GROUP", &self.group, &self.name))
            .arg(("COUNT", self.options.batch))
            .arg(wait.map(|wait| ("BLOCK", wait.as_millis())))
            .arg(("STREAMS", &self.stream, ">"));
        let streams = self.client.send(command).await?.decode(|reply| {
            reply.rows(2, |stream| {
                stream.skip()?;
                stream.list(|entry| read_entry(entry, 1))
            })
        });
        Ok(streams?.pop().unwrap_or_default())
    }

    pub async fn reclaim(&self, claim: Claim, after: StreamId) -> Result<Reclaimed> {
        let Options { batch, max_deliveries, reclaim_after, .. } = self.options;
        let idle = match claim {
            Claim::Own => 0,
            Claim::Abandoned => reclaim_after.as_millis(),
        };
        let command = self.script(script!("reclaim.lua")).arg((idle, after)).arg((batch, max_deliveries));
        self.client.send(command).await?.decode(|reply| {
            reply.array_of(3)?;
            let more_after = reply.read()?;
            let entries = reply.list(|taken| {
                taken.array_of(2)?;
                let deliveries = taken.read()?;
                read_entry(taken, deliveries)
            })?;
            Ok(Reclaimed { more_after, entries, deleted: reply.read()? })
        })
    }

    pub async fn acknowledge(&self, ids: &[StreamId]) -> Result<()> {
        let command = self.stream.command(&table::XACK).arg((&self.group, ids));
        self.client.send(command.repeatable()).await.map(drop)
    }

    /// Returns the entries that are no longer this member's.
    pub async fn renew(&self, ids: &[StreamId]) -> Result<Vec<StreamId>> {
        self.client.send(self.script(script!("renew.lua")).arg(ids).repeatable()).await?.read()
    }

    /// Lets the next consumer that looks have entries which were never started.
    pub async fn hand_back(&self, ids: &[StreamId]) -> Result<()> {
        self.client.send(self.script(script!("hand_back.lua")).arg(ids)).await.map(drop)
    }

    /// Removes generated names that are out of use, so that they do not pile up with each deployment.
    pub async fn forget_unused_names(&self) {
        let command = self.script(script!("forget.lua")).arg((GENERATED, FORGET_AFTER.as_millis()));
        if let Err(error) = self.client.send(command).await {
            tracing::debug!(target: "redgrid", "could not remove unused consumers: {error}");
        }
    }
}

fn read_entry(reply: &mut Reader<'_>, deliveries: u64) -> Result<Fetched> {
    reply.array_of(2)?;
    Ok(Fetched { id: reply.read()?, deliveries, fields: reply.skip()?.to_vec() })
}
