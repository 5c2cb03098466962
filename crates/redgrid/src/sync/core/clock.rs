use std::time::{Duration, Instant, SystemTime};

/// A moment on two clocks. The monotonic one may stop while the machine sleeps, and the wall one may be set
/// back, so the time that has passed is the larger of their two accounts.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub monotonic: Instant,
    wall: SystemTime,
}

impl Stamp {
    pub fn now() -> Self {
        Self { monotonic: Instant::now(), wall: SystemTime::now() }
    }

    pub fn since(self, earlier: Self) -> Duration {
        let wall = self.wall.duration_since(earlier.wall).unwrap_or_default();
        self.monotonic.saturating_duration_since(earlier.monotonic).max(wall)
    }
}

/// How much of a lease can be relied on: the server's clock may run fast, and our timers fire late.
pub(super) fn less_drift(lease: Duration) -> Duration {
    lease.saturating_sub(lease / 50 + Duration::from_millis(5))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_that_has_moved_further_counts() {
        let (start, second) = (Stamp::now(), Duration::from_secs(1));
        let slept = Stamp { monotonic: start.monotonic + second, wall: start.wall + second * 60 };
        let set_back = Stamp { monotonic: start.monotonic + second, wall: start.wall - second * 60 };
        assert_eq!((slept.since(start), set_back.since(start)), (second * 60, second));
    }
}
