//! Readers together, a writer alone.

use redgrid_driver::{Command, ToArgs};

use crate::sync::core::{Kind, Lua, Target, Waiting, adopt_in_place_of, lua, tagged};
use crate::sync::lock::Layout;
use crate::sync::{Acquire, Lock, LockGuard, TryAcquire};
use crate::{Error, ErrorKind, Grid, Outcome, Result};

/// Marks a write hold, which can be [downgraded](LockGuard::downgrade).
#[derive(Debug)]
pub enum Writing {}

/// A lock that many readers or one writer have at a time, from [`Grid::rw_lock`].
///
/// A waiting writer keeps new readers out, and waiting readers go before the next writer, so neither side
/// starves the other. Java's side knows nothing of these turns. As with any such lock, a task that reads and then
/// waits for a second read guard can deadlock with a writer; use [`reenter`](LockGuard::reenter).
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let doc = grid.rw_lock("doc");
/// let reading = doc.write().await?.downgrade().await?;
/// assert!(doc.try_read().await?.is_some());
/// assert!(doc.try_write().await?.is_none());
/// reading.release().await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("RReadWriteLock", "getReadWriteLock"))]
pub struct RwLock {
    read: Lock,
    write: Lock<Writing>,
}

const EITHER: Kind = Kind {
    side_keys: |target| [":redgrid_turns", ""].map(|suffix| tagged("", target.name(), suffix)).into(),
    arguments: |_, attempt, command| attempt.waits.write_args(command),
    channel: Some(|name| tagged("redisson_rwlock:", name, "")),
    ..Kind::DEFAULT
};

pub(in crate::sync) static READ: Layout = Layout {
    kind: Kind {
        acquire: lua!("../../common.lua", "../../batch.lua", "readers.lua", "read.lua"),
        renew: lua!("../../common.lua", "../../batch.lua", "readers.lua", "renew_read.lua"),

        release: Some(|target, owner| {
            release(lua!("../../common.lua", "readers.lua", "release_read.lua"), target, owner)
        }),
        waiting: Waiting::Together,
        java_cuts_lease: true,
        sibling: Some(&WRITE.kind),
        ..EITHER
    },
    is_locked: |target| target.call(IS_LOCKED).arg("read").read_only(),
    force_release: |target| target.call(FORCE_RELEASE).arg(target.announcer()).arg("read"),
};

static WRITE: Layout = Layout {
    kind: Kind {
        acquire: lua!("../../common.lua", "../../batch.lua", "readers.lua", "write.lua"),
        renew: lua!("../../batch.lua", "renew_write.lua"),
        release: Some(|target, owner| {
            release(lua!("../../common.lua", "readers.lua", "release_write.lua"), target, owner)
        }),
        waiting: Waiting::Exclusive { passes: true },
        records_waiters: true,
        sibling: Some(&READ.kind),
        ..EITHER
    },
    is_locked: |target| target.call(IS_LOCKED).arg("write").read_only(),
    force_release: |target| target.call(FORCE_RELEASE).arg(target.announcer()).arg("write"),
};

const IS_LOCKED: Lua = lua!("is_locked.lua");
const FORCE_RELEASE: Lua = lua!("../../common.lua", "readers.lua", "force_release.lua");

fn release(script: Lua, target: &Target, owner: &[u8]) -> Command {
    target.call(script).arg(owner).arg(target.announcer())
}

impl Grid {
    /// A handle on a read-write lock.
    pub fn rw_lock(&self, name: impl AsRef<[u8]>) -> RwLock {
        RwLock { read: Lock::new(self, &READ, name.as_ref()), write: Lock::new(self, &WRITE, name.as_ref()) }
    }
}

impl RwLock {
    /// Waits until no writer has the lock or waits for it.
    pub fn read(&self) -> Acquire {
        self.read.acquire()
    }

    /// Waits until nobody has the lock.
    pub fn write(&self) -> Acquire<Writing> {
        self.write.acquire()
    }

    /// Reads if that needs no waiting.
    pub fn try_read(&self) -> TryAcquire {
        self.read.try_acquire()
    }

    /// Writes if that needs no waiting.
    pub fn try_write(&self) -> TryAcquire<Writing> {
        self.write.try_acquire()
    }

    /// The reading side as a lock of its own: to ask about it, force it, or make it part of a `MultiLock`.
    #[doc(alias = "readLock")]
    pub fn read_lock(&self) -> &Lock {
        &self.read
    }

    /// The writing side as a lock of its own.
    #[doc(alias = "writeLock")]
    pub fn write_lock(&self) -> &Lock<Writing> {
        &self.write
    }
}

impl LockGuard<Writing> {
    /// Turns this into a read guard, with no moment in which another writer could get in.
    ///
    /// It must be the hold's only guard. If it fails or is dropped, the lock is released.
    pub async fn downgrade(mut self) -> Result<LockGuard> {
        let writing = self.tenures.remove(0);
        let target = writing.watch.target().as_kind(&READ.kind);
        let downgrading = async {
            writing.watch.check()?;
            let reentered = || Error::new(ErrorKind::InvalidInput, "the write hold has other guards");
            let reading = adopt_in_place_of(&writing, target.clone()).ok_or_else(reentered)??;
            let command = target.call(lua!("../../common.lua", "readers.lua", "downgrade.lua"));
            let command = command.arg((writing.watch.owner(), reading.owner(), reading.lease().as_millis()));
            // Readers may get in before the reply is here, so the write hold ends first.
            writing.watch.end_early();
            if target.client().send(command.arg(target.announcer()).repeatable().confirmed()).await?.read()? {
                return Ok(reading.granted());
            }
            reading.refused();
            Err(Error::new(ErrorKind::LockLost, "it was no longer held").with_outcome(Outcome::Refused))
        };
        let reading = downgrading.await.map_err(|error| target.explain("downgrading", error))?;
        writing.forget();
        Ok(LockGuard::one(reading))
    }
}
