use std::time::Duration;

use redgrid_driver::commands::table;
use redgrid_driver::{Command, ToArgs};

use super::Rate;
use crate::sync::core::{Kind, Lua, Target, Waiting, lua, tagged};
use crate::sync::permits::{delete, wanting};
use crate::sync::{Wait, call};
use crate::{Call, Grid, Result};

/// One rate that all processes share, Java's too, from [`Grid::rate_limiter`]. The rate is stored with it.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let partner_api = grid.rate_limiter("partner-api");
/// partner_api.try_set_rate(Rate::per_minute(100)).await?;
/// partner_api.acquire(100).await?;
/// assert!(!partner_api.try_acquire(1).await?);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("RRateLimiter", "getRateLimiter"))]
pub struct RateLimiter {
    grid: Grid,
    target: Result<Target>,
}

static LIMITER: Kind = Kind {
    acquire: lua!("../common.lua", "../batch.lua", "window.lua", "acquire.lua"),
    side_keys: |target| {
        let overall = [":value", ":permits"].map(|suffix| tagged("", target.name(), suffix));
        let own = overall.each_ref().map(|key| [key, target.client_id().as_bytes()].join(&b':'));
        overall.into_iter().chain(own).collect()
    },
    arguments: |target, _, command| target.permits.write_args(command),
    waiting: Waiting::Counted,
    records_holders: false,
    ..Kind::DEFAULT
};

const SET_RATE: Lua = lua!("../common.lua", "set_rate.lua");

impl Grid {
    /// A handle on a rate limiter. Set its rate before acquiring.
    pub fn rate_limiter(&self, name: impl AsRef<[u8]>) -> RateLimiter {
        RateLimiter { grid: self.clone(), target: Target::new(self, &LIMITER, name.as_ref()) }
    }
}

impl RateLimiter {
    /// Waits until the window has this many permits, and takes them. More than the rate is an error.
    pub fn acquire(&self, permits: u32) -> Wait {
        Wait::new(wanting(&self.target, permits))
    }

    /// Takes this many permits if the window has them now.
    #[doc(alias = "tryAcquire")]
    pub fn try_acquire(&self, permits: u32) -> impl Future<Output = Result<bool>> + Send + use<> {
        self.acquire(permits).try_once()
    }

    /// Sets the rate if it has none, and tells whether it did so.
    #[doc(alias = "trySetRate")]
    pub fn try_set_rate(&self, rate: Rate) -> Call<bool> {
        call(&self.grid, &self.target, |target| target.call(SET_RATE).arg(rate).arg(false))
    }

    /// Replaces the rate, and starts a fresh window.
    #[doc(alias = "setRate")]
    pub fn set_rate(&self, rate: Rate) -> Call<()> {
        call(&self.grid, &self.target, |target| target.call(SET_RATE).arg(rate).arg(true))
    }

    /// The rate, if it has one.
    #[doc(alias = "getConfig")]
    pub fn rate(&self) -> Call<Option<Rate>> {
        let read = |target: &Target| Command::new(&table::HMGET).arg(target.name()).arg(["rate", "interval"]);
        call::<()>(&self.grid, &self.target, read).decoded_by(|reply, _| {
            // Java's rate is a long.
            let (permits, millis): (Option<u64>, Option<u64>) = reply.read()?;
            let permits = permits.map(|permits| u32::try_from(permits).unwrap_or(u32::MAX));
            Ok(permits.zip(millis).map(|(permits, millis)| Rate::new(permits, Duration::from_millis(millis))))
        })
    }

    /// The permits that the window has now.
    #[doc(alias = "availablePermits")]
    pub fn available_permits(&self) -> Call<i64> {
        call(&self.grid, &self.target, |target| {
            target.call(lua!("../common.lua", "window.lua", "available.lua"))
        })
    }

    /// Deletes the limiter and its rate, and tells whether it existed.
    pub fn delete(&self) -> Call<bool> {
        delete(&self.grid, &self.target)
    }
}
