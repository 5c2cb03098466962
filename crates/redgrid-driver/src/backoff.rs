//! Pauses between attempts.

use std::time::Duration;

/// Pauses that double up to a cap, each cut by up to half at random so that clients do not move in step.
#[derive(Clone, Debug)]
pub struct Backoff {
    next: Duration,
    cap: Duration,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(5);

    /// The first pause is zero, since most faults are over by the time they are seen.
    pub fn up_to(cap: Duration) -> Self {
        Self { next: Duration::ZERO, cap }
    }

    /// The next pause.
    pub fn next_pause(&mut self) -> Duration {
        let pause = self.next.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.next = (self.next * 2).max(Self::FIRST).min(self.cap);
        pause
    }

    /// Starts over after a success.
    pub fn reset(&mut self) {
        self.next = Duration::ZERO;
    }
}

/// Sleeps, but not at all for zero: Tokio's timer would round that up to a millisecond.
pub async fn pause(duration: Duration) {
    if !duration.is_zero() {
        tokio::time::sleep(duration).await;
    }
}
