use super::semaphore::count;
use super::{Wait, wanting};
use crate::sync::call;
use crate::sync::core::{Kind, Lua, Target, Waiting, lua};
use crate::{Call, Grid, Result};

/// A count that callers bring down, and that others wait to reach zero, from [`Grid::latch`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let shards = grid.latch("shards-loaded");
/// shards.try_set_count(2).await?;
/// shards.count_down().await?;
/// shards.count_down().await?;
/// shards.wait().timeout(secs(5)).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("RCountDownLatch", "getCountDownLatch"))]
pub struct Latch {
    grid: Grid,
    target: Result<Target>,
}

pub(in crate::sync) static LATCH: Kind = Kind {
    acquire: lua!("../common.lua", "../batch.lua", "count.lua", "latch_open.lua"),
    // Redisson adds these braces whatever the name.
    channel: Some(|name| [b"redisson_countdownlatch__channel__{", name, b"}"].concat()),
    waiting: Waiting::Together,
    records_holders: false,
    ..Kind::DEFAULT
};

const CHANGE: Lua = lua!("../common.lua", "count.lua", "latch_change.lua");

impl Grid {
    /// A handle on a latch. It is open until a count is set.
    pub fn latch(&self, name: impl AsRef<[u8]>) -> Latch {
        Latch { grid: self.clone(), target: Target::new(self, &LATCH, name.as_ref()) }
    }
}

impl Latch {
    /// Closes the latch with this count if it is open, and tells whether it did so.
    #[doc(alias = "trySetCount")]
    pub fn try_set_count(&self, count: u32) -> Call<bool> {
        call(&self.grid, &wanting(&self.target, count), |target| {
            target.call(CHANGE).arg(target.announcer()).arg(count)
        })
    }

    /// Takes 1 off the count and returns what is left. At 0 the waiters go on.
    #[doc(alias = "countDown")]
    pub fn count_down(&self) -> Call<u64> {
        call(&self.grid, &self.target, |target| target.call(CHANGE).arg(target.announcer()))
    }

    /// The count.
    #[doc(alias = "getCount")]
    pub fn count(&self) -> Call<u64> {
        count(&self.grid, &self.target)
    }

    /// Waits until the count is 0.
    #[doc(alias = "await")]
    pub fn wait(&self) -> Wait {
        Wait::new(self.target.clone())
    }
}
