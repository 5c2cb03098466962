use redgrid_driver::commands::table;
use redgrid_driver::{Command, ToArgs};

use super::{Wait, wanting};
use crate::sync::call;
use crate::sync::core::{Kind, Target, Waiting, lua, tagged};
use crate::{Call, Grid, Result};

/// A count of permits that callers take and give back, from [`Grid::semaphore`].
///
/// It records no holder, so the permits of a process that dies are gone, and a call whose reply is lost is
/// reported and not sent again. [`ExpirableSemaphore`](crate::sync::ExpirableSemaphore) has neither weakness.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let slots = grid.semaphore("slots");
/// slots.try_set_permits(3).await?;
/// slots.acquire(2).await?;
/// assert!(!slots.try_acquire(2).await?);
/// slots.release(2).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("RSemaphore", "getSemaphore"))]
pub struct Semaphore {
    grid: Grid,
    target: Result<Target>,
}

pub(super) const SEMAPHORE: Kind = Kind {
    acquire: lua!("../common.lua", "../batch.lua", "count.lua", "semaphore_acquire.lua"),
    release: Some(|target, _| change(target, "add", target.permits.into())),
    arguments: |target, _, command| target.permits.write_args(command),
    channel: Some(|name| tagged("redisson_sc:", name, "")),
    waiting: Waiting::Counted,
    records_holders: false,
    ..Kind::DEFAULT
};

pub(super) fn change(target: &Target, how: &str, number: i64) -> Command {
    target.call(lua!("../common.lua", "count.lua", "semaphore_change.lua")).arg((
        how,
        number,
        target.announcer(),
    ))
}

impl Grid {
    /// A handle on a semaphore. It has no permits until some are set or released.
    pub fn semaphore(&self, name: impl AsRef<[u8]>) -> Semaphore {
        static KIND: Kind = SEMAPHORE;
        Semaphore { grid: self.clone(), target: Target::new(self, &KIND, name.as_ref()) }
    }
}

impl Semaphore {
    /// Waits until this many permits are free, and takes them all at once.
    pub fn acquire(&self, permits: u32) -> Wait {
        Wait::new(wanting(&self.target, permits))
    }

    /// Takes this many permits if they are free now.
    #[doc(alias = "tryAcquire")]
    pub fn try_acquire(&self, permits: u32) -> impl Future<Output = Result<bool>> + Send + use<> {
        self.acquire(permits).try_once()
    }

    /// Gives permits back, and wakes waiters. Nothing checks that they were taken.
    pub fn release(&self, permits: u32) -> Call<()> {
        call(&self.grid, &wanting(&self.target, permits), |target| change(target, "add", permits.into()))
    }

    /// Sets the permits if the semaphore does not exist yet, and tells whether it did so.
    #[doc(alias = "trySetPermits")]
    pub fn try_set_permits(&self, permits: u32) -> Call<bool> {
        call(&self.grid, &wanting(&self.target, permits), |target| change(target, "set", permits.into()))
    }

    /// Adds permits, or with a negative number takes them away. Returns how many are free, which may be below 0.
    #[doc(alias = "addPermits")]
    pub fn add_permits(&self, permits: i32) -> Call<i64> {
        call(&self.grid, &self.target, |target| change(target, "add", permits.into()))
    }

    /// Takes all the free permits, and returns how many that was.
    #[doc(alias = "drainPermits")]
    pub fn drain(&self) -> Call<u64> {
        call(&self.grid, &self.target, |target| change(target, "drain", 0))
    }

    /// How many permits are free.
    #[doc(alias = "availablePermits")]
    pub fn available_permits(&self) -> Call<i64> {
        count(&self.grid, &self.target)
    }

    /// Deletes the semaphore, and tells whether it existed.
    pub fn delete(&self) -> Call<bool> {
        delete(&self.grid, &self.target)
    }
}

/// The integer in the object's key; 0 if there is none.
pub(super) fn count<T: redgrid_driver::FromReply + Default>(grid: &Grid, target: &Result<Target>) -> Call<T> {
    call::<()>(grid, target, |target| Command::new(&table::GET).arg(target.name()))
        .decoded_by(|reply, _| Ok(reply.read::<Option<T>>()?.unwrap_or_default()))
}

pub(in crate::sync) fn delete(grid: &Grid, target: &Result<Target>) -> Call<bool> {
    call(grid, target, |target| Command::new(&table::UNLINK).arg(target.name()).arg(target.side_keys()))
}
