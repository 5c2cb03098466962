//! Finding, describing and breaking locks without knowing their kinds.

mod info;

use std::collections::HashSet;
use std::future::ready;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
pub use info::{Holder, LockInfo, LockKind, OwnerId};
use redgrid_driver::Command;
use redgrid_driver::commands::table;
use redgrid_driver::pubsub::ChannelKind;

use super::core::{Kind, Target, lua};
use super::kinds::{FAIR, FENCED, READ, STRING};
use super::permits::{EXPIRABLE, LATCH};
use crate::{Call, ErrorKind, Grid, Items, Result};

/// Keeps a description short work for the server.
const MAX_NAMED: usize = 1000;
/// How many keys a listing looks at together.
const AT_ONCE: usize = 256;

/// Every side key that a name may have, in the order that the scripts expect.
static ANY: Kind = Kind {
    side_keys: |target| {
        let kinds = [&FAIR.kind, &FENCED.kind, &READ.kind, &EXPIRABLE];
        kinds.into_iter().flat_map(|kind| target.as_kind(kind).side_keys()).collect()
    },
    ..Kind::DEFAULT
};

/// The channels of the kinds that have holders, in the order that `break.lua` expects.
fn channels(target: &Target) -> [Vec<u8>; 4] {
    [&FENCED.kind, &READ.kind, &STRING.kind, &EXPIRABLE].map(|kind| target.as_kind(kind).channel())
}

impl Grid {
    /// The held locks and permits whose names match a glob pattern, on every master, in no order.
    ///
    /// Locks have no prefix of their own, so it scans, and looks at every hash and string that matches. Those
    /// with an owner id of redgrid's or Redisson's count. Another service's string lock cannot be told from
    /// data, and is left out; [`inspect_lock`](Self::inspect_lock) shows it.
    pub fn list_locks(&self, pattern: impl AsRef<[u8]>) -> Items<Result<LockInfo>> {
        let names = self.keys_of_type(&pattern, "hash").chain(self.keys_of_type(&pattern, "string"));
        let (grid, mut seen) = (self.clone(), HashSet::new());
        let found = names.map_ok(move |name| held_lock(grid.clone(), name)).try_buffer_unordered(AT_ONCE);
        // A scan may give a key twice.
        Items::new(
            found.try_filter_map(move |lock| ready(Ok(lock.filter(|lock| seen.insert(lock.name.clone()))))),
        )
    }

    /// Who has a lock of any kind, for how long, and who waits. It is `None` if nobody has it or is in its queue,
    /// and [`WrongType`](ErrorKind::WrongType) if the key is no lock.
    ///
    /// ```
    /// use redgrid::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> redgrid::Result<()> {
    /// # let server = redgrid_testkit::Server::start();
    /// # let grid = Grid::connect(server.url()).await?;
    /// let stuck = grid.lock("report").acquire().await?;
    ///
    /// let lock = grid.inspect_lock("report").await?.expect("it is held");
    /// let owner = &lock.holders[0].owner;
    /// assert_eq!(owner.process().map(|(_host, pid)| pid), Some(std::process::id()));
    /// assert!(grid.break_lock("report", owner).await?);
    /// assert!(stuck.release().await.is_err());
    /// # Ok(()) }
    /// ```
    pub fn inspect_lock<N: AsRef<[u8]>>(
        &self,
        name: N,
    ) -> impl Future<Output = Result<Option<LockInfo>>> + Send + use<N> {
        let (grid, name) = (self.clone(), name.as_ref().to_vec());
        async move {
            let target = Target::new(&grid, &ANY, &name)?;
            let Some(lock) = describe(&grid, &target, name).await? else { return Ok(None) };
            Ok(Some(LockInfo { listeners: listeners(&grid, &target).await, ..lock }))
        }
    }

    /// Takes a lock or permits of any kind from this owner, or its place in a fair lock's queue, and wakes the
    /// waiters, in one step. It tells whether the owner had either; if not, nothing has changed.
    ///
    /// An owner that lives hears of it only at its next renewal, and works on until then. A Java one never does.
    pub fn break_lock(&self, name: impl AsRef<[u8]>, owner: impl AsRef<[u8]>) -> Call<bool> {
        let script = lua!(
            "../common.lua",
            "../kinds/fair/queue.lua",
            "../kinds/read_write/readers.lua",
            "../permits/leases.lua",
            "keys.lua",
            "break.lua"
        );
        super::call(self, &Target::new(self, &ANY, name.as_ref()), |target| {
            target.call(script).arg(owner.as_ref()).arg(target.publish().name).arg(channels(target))
        })
    }
}

/// `None` for a key that is something else, or whose name no lock can have.
async fn held_lock(grid: Grid, name: Vec<u8>) -> Result<Option<LockInfo>> {
    let Ok(target) = Target::new(&grid, &ANY, &name) else { return Ok(None) };
    let is_held = |lock: &LockInfo| {
        lock.holders.iter().any(|holder| lock.kind == LockKind::Permits || holder.owner.is_familiar())
    };
    match describe(&grid, &target, name).await {
        Ok(Some(lock)) if is_held(&lock) => {
            Ok(Some(LockInfo { listeners: listeners(&grid, &target).await, ..lock }))
        }
        Err(error) if error.kind() != ErrorKind::WrongType => Err(error),
        _ => Ok(None),
    }
}

async fn describe(grid: &Grid, target: &Target, name: Vec<u8>) -> Result<Option<LockInfo>> {
    type Reply = (String, Vec<(Vec<u8>, u64, i64)>, Vec<Vec<u8>>, bool, Option<String>);
    let script = lua!("../common.lua", "../kinds/read_write/readers.lua", "keys.lua", "show.lua");
    let call = Call::<Reply>::plain(grid, target.call(script).arg(MAX_NAMED).read_only()).on_master();
    let (kind, holders, queue, is_partial, number) =
        call.await.map_err(|error| target.explain("inspecting", error))?;
    let Some(kind) = LockKind::named(&kind) else { return Ok(None) };
    let holder = |(owner, count, left): (_, _, i64)| Holder {
        owner: OwnerId(owner),
        count,
        time_left: left.try_into().ok().map(Duration::from_millis),
    };
    let mut holders: Vec<_> = holders.into_iter().map(holder).collect();
    holders.sort_by(|a, b| a.owner.cmp(&b.owner));
    let number = number.and_then(|number| number.parse::<i64>().ok());
    let (token, count) = match kind {
        LockKind::Permits | LockKind::Count => (None, number),
        _ => (number.map(i64::unsigned_abs), None),
    };
    let queue = queue.into_iter().map(OwnerId).collect();
    Ok(Some(LockInfo { name, kind, holders, queue, is_partial, listeners: None, token, count }))
}

/// A node counts only its own subscribers, and a client may have chosen any node.
async fn listeners(grid: &Grid, target: &Target) -> Option<u64> {
    let question = if target.channel_kind() == ChannelKind::Sharded { "SHARDNUMSUB" } else { "NUMSUB" };
    let command = Command::new(&table::PUBSUB)
        .arg(question)
        .arg(channels(target))
        .arg(target.as_kind(&LATCH).channel());
    let answers = grid.nodes().call_on_all::<Vec<(Vec<u8>, u64)>>(command).await;
    answers
        .into_iter()
        .map(|(_, counts)| Some(counts.ok()?.iter().map(|(_, count)| count).sum::<u64>()))
        .sum()
}
