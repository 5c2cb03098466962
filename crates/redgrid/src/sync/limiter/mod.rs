//! Rate limiters. Both keep a log of recent grants by the server's clock, so no window ever exceeds the rate.
//! Grants that are close in time share an entry, so the log stays small however many calls are made.

mod keyed;
mod shared;

use std::time::Duration;

pub use keyed::{Decision, KeyedLimiter};
use redgrid_driver::settings::check_duration;
use redgrid_driver::{Command, ToArgs};
pub use shared::RateLimiter;

use crate::{Error, ErrorKind};

/// At most so many permits in any window of one period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    /// The permits.
    pub permits: u32,
    /// The length of the window.
    pub period: Duration,
}

impl Rate {
    /// This many in any window of `period`.
    pub const fn new(permits: u32, period: Duration) -> Self {
        Self { permits, period }
    }

    /// This many in any second.
    pub const fn per_second(permits: u32) -> Self {
        Self::new(permits, Duration::from_secs(1))
    }

    /// This many in any minute.
    pub const fn per_minute(permits: u32) -> Self {
        Self::new(permits, Duration::from_secs(60))
    }

    /// This many in any hour.
    pub const fn per_hour(permits: u32) -> Self {
        Self::new(permits, Duration::from_secs(3600))
    }
}

/// The permits, then the period in milliseconds.
impl ToArgs for Rate {
    fn write_args(&self, command: &mut Command) {
        match check_duration("a rate's period", self.period) {
            Ok(_) if self.permits == 0 => {
                command.fail(Error::new(ErrorKind::InvalidInput, "a rate must allow at least 1 permit"))
            }
            Ok(period) => (self.permits, period.as_millis()).write_args(command),
            Err(error) => command.fail(error),
        }
    }
}
