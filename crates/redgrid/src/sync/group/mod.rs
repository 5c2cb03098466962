//! Locks that are made of other locks.

mod multi;
mod redlock;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use multi::MultiLock;
use redgrid_driver::backoff::Backoff;
pub use redlock::{Deployment, RedLock, RedLockHandle};

use super::LockGuard;
use super::core::{Target, Terms, busy, deadline_after};
use crate::Result;

#[derive(Clone, Debug)]
pub(super) enum Group {
    All(Arc<[Target]>),
    Majority(RedLockHandle),
}

impl Group {
    pub async fn acquire<K>(&self, terms: &Terms, timeout: Option<Duration>) -> Result<LockGuard<K>> {
        let mut rounds = Rounds {
            deadline: deadline_after(Instant::now(), timeout),
            timeout,
            backoff: Backoff::up_to(MAX_PAUSE),
        };
        match self {
            Self::All(members) => multi::acquire(members, terms, &mut rounds).await,
            Self::Majority(lock) => lock.acquire_in_rounds(terms, &mut rounds).await,
        }
    }

    pub async fn try_acquire<K>(&self, terms: &Terms) -> Result<Option<LockGuard<K>>> {
        match self {
            Self::All(members) => Ok(multi::round(members, terms, None).await?.ok()),
            Self::Majority(lock) => lock.round(terms).await,
        }
    }
}

const MAX_PAUSE: Duration = Duration::from_millis(100);

/// The time for a wait that goes in rounds, with a random pause between them so that rivals fall out of step.
struct Rounds {
    timeout: Option<Duration>,
    deadline: Option<Instant>,
    backoff: Backoff,
}

impl Rounds {
    fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Fails as busy if there is no time for another round.
    async fn pause(&mut self) -> Result<()> {
        let left = self.time_left().unwrap_or(Duration::MAX);
        if left.is_zero() {
            return Err(busy(self.timeout.unwrap_or_default()).during("acquiring a group of locks"));
        }
        redgrid_driver::backoff::pause(self.backoff.next_pause().min(left)).await;
        Ok(())
    }
}
