//! Semaphores and the latch.

mod expirable;
mod latch;
mod semaphore;

use std::time::Duration;

pub(super) use expirable::EXPIRABLE;
pub use expirable::ExpirableSemaphore;
use futures_util::future::BoxFuture;
pub(super) use latch::LATCH;
pub use latch::Latch;
use redgrid_driver::settings::MAX_DURATION;
pub use semaphore::Semaphore;
pub(super) use semaphore::delete;

use super::core::{self, Target, Tenure, Terms};
use crate::{Error, ErrorKind, Result};

/// A wait for something that leaves no guard: plain permits, a limiter's leave, or a latch.
///
/// # Cancel safety
/// A semaphore's permits that arrive after this is dropped are given back. A limiter's are spent.
#[derive(Debug)]
#[must_use = "nothing is waited for until this is awaited or blocked on"]
pub struct Wait {
    target: Result<Target>,
    timeout: Option<Duration>,
}

impl Wait {
    pub(super) fn new(target: Result<Target>) -> Self {
        Self { target, timeout: None }
    }

    /// Gives up with [`ErrorKind::LockBusy`] after this long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// One try, with no waiting.
    pub(super) async fn try_once(self) -> Result<bool> {
        Ok(core::try_acquire(self.target?, &FOR_GOOD).await?.map(Tenure::forget).is_some())
    }
}

const FOR_GOOD: Terms = Terms { fixed_lease: Some(MAX_DURATION), max_hold: None, owner: None };

impl IntoFuture for Wait {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Result<()>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(
            async move { core::acquire(self.target?, &FOR_GOOD, self.timeout).await.map(Tenure::forget) },
        )
    }
}

/// The target for a number of permits, which must be at least 1 and fit Java's `int`.
pub(super) fn wanting(target: &Result<Target>, permits: u32) -> Result<Target> {
    let mut target = target.clone()?;
    if !(1..=i32::MAX.unsigned_abs()).contains(&permits) {
        let cause = format!("the number of permits must be between 1 and {}, not {permits}", i32::MAX);
        return Err(target.explain("using", Error::new(ErrorKind::InvalidInput, cause)));
    }
    target.permits = permits;
    Ok(target)
}
