//! Locks, semaphores, latches and limiters that work across processes. They have Redisson's layouts, so that
//! Java and Rust exclude and wake each other.
//!
//! Ownership is a value: whoever has the [`LockGuard`] has the lock, on any task or thread. A guard knows
//! how long it can be trusted, and says so when it no longer can.

mod acquire;
pub(crate) mod core;
mod group;
mod guard;
mod inspect;
mod kinds;
mod limiter;
mod lock;
mod permits;

pub use acquire::{Acquire, Owner, TryAcquire};
pub use group::{Deployment, MultiLock, RedLock, RedLockHandle};
pub use guard::{Hold, LockGuard, Plain};
pub use inspect::{Holder, LockInfo, LockKind, OwnerId};
pub use kinds::{Fenced, RwLock, Writing};
pub use limiter::{Decision, KeyedLimiter, Rate, RateLimiter};
pub use lock::Lock;
pub use permits::{ExpirableSemaphore, Latch, Semaphore, Wait};
use redgrid_driver::{Command, FromReply, cmd};

use self::core::Target;
use crate::{Call, Grid, Result};

/// One step on an object whose name may have been refused. It always goes to the master.
fn call<T: FromReply>(
    grid: &Grid,
    target: &Result<Target>,
    command: impl FnOnce(&Target) -> Command,
) -> Call<T> {
    let refused = |error: &crate::Error| {
        let mut command = cmd("PING");
        command.fail(error.clone());
        command
    };
    Call::plain(grid, target.as_ref().map_or_else(refused, command)).on_master()
}
