//! Short ways to write a [`Duration`].

use std::time::Duration;

/// This many milliseconds.
pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// This many seconds.
pub const fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// This many minutes.
pub const fn mins(count: u64) -> Duration {
    Duration::from_secs(count.saturating_mul(60))
}
