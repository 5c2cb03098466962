use std::sync::LazyLock;

use redgrid_driver::commands::table;
use redgrid_driver::{Command, Script};

use super::core::{Kind, Target, tagged};
use super::{Acquire, Hold, TryAcquire};
use crate::data::Encode;
use crate::{Call, Error, Grid, Result};

/// A lock that one holder has at a time, from [`Grid::lock`].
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
#[derive(Clone, Debug)]
#[doc(alias("RLock", "getLock", "Mutex"))]
pub struct Lock {
    target: Result<Target>,
    grid: Grid,
}

/// A hash with one field, its owner. Removing that field is the whole release, so it needs no script.
static PLAIN: Kind = Kind {
    acquire: LazyLock::new(|| Script::new(include_str!("acquire.lua"))),
    renew: LazyLock::new(|| Script::new(include_str!("renew.lua"))),
    release: |target, owner| {
        let wake = Command::new(target.publish()).arg(target.channel()).arg("0");
        Command::new(&table::HDEL).arg(target.name()).arg(owner).followed_by(&wake)
    },
    channel: |name| tagged("redisson_lock__channel:", name, ""),
};

static FORCE_RELEASE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("force_release.lua")));

impl Grid {
    /// A handle on a lock. Its key is the name, behind the view's prefix.
    pub fn lock(&self, name: impl AsRef<[u8]>) -> Lock {
        Lock { target: Target::new(self, &PLAIN, name.as_ref()), grid: self.clone() }
    }
}

impl Lock {
    /// Waits for the lock.
    ///
    /// # Cancel safety
    /// Dropping the future leaves nothing held.
    #[doc(alias = "lock")]
    pub fn acquire(&self) -> Acquire {
        Acquire::new(self.target.clone())
    }

    /// Takes the lock if it is free, and gives `None` if it is not.
    #[doc(alias = "tryLock")]
    pub fn try_acquire(&self) -> TryAcquire {
        TryAcquire::new(self.target.clone())
    }

    /// Runs `body` under the lock. See [`Acquire::run`], which also takes options.
    pub fn run<T, E, F, Fut>(&self, body: F) -> impl Future<Output = Result<T, E>> + use<T, E, F, Fut>
    where
        F: FnOnce(Hold) -> Fut,
        Fut: Future<Output = Result<T, E>>,
        E: From<Error>,
    {
        self.acquire().run(body)
    }

    /// Whether anyone has the lock.
    #[doc(alias = "isLocked")]
    pub fn is_locked(&self) -> Call<bool> {
        let command = Command::new(&table::HLEN).try_push(|command| {
            command.push(self.target.clone()?.name());
            Ok(())
        });
        Call::plain(&self.grid, command).on_master()
    }

    /// Frees the lock whoever has it, and tells whether anyone did.
    ///
    /// A holder in another process hears of it only at its next renewal, and works on until then.
    #[doc(alias = "forceUnlock")]
    pub fn force_release(&self) -> impl Future<Output = Result<bool>> + Send + use<> {
        let target = self.target.clone();
        async move {
            let target = target?;
            target.lose_local_hold("it was released by force");
            let command =
                FORCE_RELEASE.call(1).arg(target.name()).arg(target.publish().name).arg(target.channel());
            let released = target.client().send(command).await.and_then(|reply| reply.read());
            released.map_err(|error| target.explain("forcing", error))
        }
    }
}
