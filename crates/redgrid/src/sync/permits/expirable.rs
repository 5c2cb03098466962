use redgrid_driver::ToArgs;

use super::semaphore::{SEMAPHORE, change, delete};
use super::wanting;
use crate::sync::acquire::Wanted;
use crate::sync::core::{Kind, Target, lua, tagged};
use crate::sync::{Acquire, TryAcquire, call};
use crate::{Call, Error, ErrorKind, Grid, Result};

/// Each permit is an entry of its own at the server, so one guard's are bounded.
const MAX_AT_ONCE: u32 = 10_000;

/// A semaphore whose permits are held as guards, from [`Grid::expirable_semaphore`].
///
/// A guard is renewed, lost and released as a lock's is, and its permits come back when its holder dies.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let exports = grid.expirable_semaphore("exports");
/// exports.try_set_permits(2).await?;
/// let permit = exports.acquire(1).await?;
/// assert_eq!(exports.available_permits().await?, 1);
/// permit.release().await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("RPermitExpirableSemaphore", "getPermitExpirableSemaphore"))]
pub struct ExpirableSemaphore {
    grid: Grid,
    target: Result<Target>,
}

pub(in crate::sync) static EXPIRABLE: Kind = Kind {
    acquire: lua!("../common.lua", "../batch.lua", "count.lua", "leases.lua", "expirable_acquire.lua"),
    renew: lua!("../common.lua", "../batch.lua", "count.lua", "leases.lua", "expirable_renew.lua"),
    release: Some(|target, owner| {
        let script = lua!("../common.lua", "count.lua", "leases.lua", "expirable_release.lua");
        target.call(script).arg((owner, target.permits, target.announcer()))
    }),
    side_keys: |target| vec![tagged("", target.name(), ":timeout")],
    arguments: |target, _, command| (target.permits, target.announcer()).write_args(command),
    records_holders: true,
    ..SEMAPHORE
};

impl Grid {
    /// A handle on a semaphore whose permits are leased. Set its permits before acquiring any.
    pub fn expirable_semaphore(&self, name: impl AsRef<[u8]>) -> ExpirableSemaphore {
        ExpirableSemaphore { grid: self.clone(), target: Target::new(self, &EXPIRABLE, name.as_ref()) }
    }
}

impl ExpirableSemaphore {
    /// Waits until this many permits are free, and takes them as one guard. More than exist is an error.
    pub fn acquire(&self, permits: u32) -> Acquire {
        Acquire::new(self.wanted(permits))
    }

    /// Takes this many permits if they are free now.
    #[doc(alias = "tryAcquire")]
    pub fn try_acquire(&self, permits: u32) -> TryAcquire {
        TryAcquire::new(self.wanted(permits))
    }

    fn wanted(&self, permits: u32) -> Result<Wanted> {
        let target = wanting(&self.target, permits)?;
        if permits > MAX_AT_ONCE {
            let cause = format!("one guard holds at most {MAX_AT_ONCE} permits, not {permits}");
            return Err(target.explain("using", Error::new(ErrorKind::InvalidInput, cause)));
        }
        Ok(Wanted::One(target))
    }

    /// Sets the permits if the semaphore does not exist yet, and tells whether it did so.
    #[doc(alias = "trySetPermits")]
    pub fn try_set_permits(&self, permits: u32) -> Call<bool> {
        call(&self.grid, &wanting(&self.target, permits), |target| change(target, "set", permits.into()))
    }

    /// Changes the total of free and held permits. Holders keep theirs.
    #[doc(alias = "setPermits")]
    pub fn set_permits(&self, permits: u32) -> Call<()> {
        self.count(&wanting(&self.target, permits), Some(permits))
    }

    /// How many permits are free. It is below 0 while more are held than the total allows.
    #[doc(alias = "availablePermits")]
    pub fn available_permits(&self) -> Call<i64> {
        self.count(&self.target, None).decoded_by(|reply, _| Ok(reply.read::<(i64, u64)>()?.0))
    }

    /// How many permits are held.
    #[doc(alias = "acquiredPermits")]
    pub fn held_permits(&self) -> Call<u64> {
        self.count(&self.target, None).decoded_by(|reply, _| Ok(reply.read::<(i64, u64)>()?.1))
    }

    /// Deletes the semaphore, and tells whether it existed. Holders lose their permits.
    pub fn delete(&self) -> Call<bool> {
        delete(&self.grid, &self.target)
    }

    fn count(&self, target: &Result<Target>, new_total: Option<u32>) -> Call<()> {
        let script = lua!("../common.lua", "count.lua", "leases.lua", "expirable_count.lua");
        call(&self.grid, target, |target| target.call(script).arg(target.announcer()).arg(new_total))
    }
}
