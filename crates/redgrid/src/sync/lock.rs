use std::fmt;
use std::marker::PhantomData;

use redgrid_driver::Command;

use super::Plain;
use super::acquire::{Wanted, acquirable};
use super::core::{Kind, Target};
use crate::{Call, Grid, Result};

/// A lock that one holder has at a time, from [`Grid::lock`], or another kind that is used the same way.
///
/// By default it is held on a 30 s lease that is renewed every 10 s, so it outlives slow work but not a dead
/// process. Waiters are woken when it is released; they do not poll.
///
/// Eviction, a forced release or a server that restarts empty can admit a rival before the holder hears of it.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let lock = grid.lock("order:42");
///
/// let guard = lock.acquire().timeout(secs(5)).await?;
/// assert!(lock.try_acquire().await?.is_none());
/// guard.release().await?;
///
/// let total = lock.run(async |_hold| grid.counter("total").add(5).await).await?;
/// assert_eq!(total, 5);
/// # Ok(()) }
/// ```
#[doc(alias("RLock", "getLock", "Mutex"))]
pub struct Lock<K = Plain> {
    pub(super) target: Result<Target>,
    grid: Grid,
    layout: &'static Layout,
    kind: PhantomData<fn() -> K>,
}

/// What a [`Lock`] needs of its kind beyond the core.
pub(super) struct Layout {
    pub kind: Kind,
    pub is_locked: fn(&Target) -> Command,
    /// Its reply is whether the lock was held.
    pub force_release: fn(&Target) -> Command,
}

impl<K: 'static> Lock<K> {
    pub(super) fn new(grid: &Grid, layout: &'static Layout, name: &[u8]) -> Self {
        Self { target: Target::new(grid, &layout.kind, name), grid: grid.clone(), layout, kind: PhantomData }
    }

    fn wanted(&self) -> Result<Wanted> {
        self.target.clone().map(Wanted::One)
    }

    acquirable!(K, K);

    /// Whether anyone has the lock.
    #[doc(alias = "isLocked")]
    pub fn is_locked(&self) -> Call<bool> {
        super::call(&self.grid, &self.target, self.layout.is_locked)
    }

    /// Frees the lock whoever has it, and tells whether anyone did.
    ///
    /// A holder in another process hears of it only at its next renewal, and works on until then.
    #[doc(alias = "forceUnlock")]
    pub fn force_release(&self) -> impl Future<Output = Result<bool>> + Send + use<K> {
        let (target, force) = (self.target.clone(), self.layout.force_release);
        async move {
            let target = target?;
            target.lose_local_holds("it was released by force");
            let reply = target.client().send(force(&target)).await;
            reply.and_then(|reply| reply.read()).map_err(|error| target.explain("forcing", error))
        }
    }
}

impl<K> Clone for Lock<K> {
    fn clone(&self) -> Self {
        Self { target: self.target.clone(), grid: self.grid.clone(), layout: self.layout, kind: PhantomData }
    }
}

impl<K> fmt::Debug for Lock<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lock").field(&self.target).finish()
    }
}
