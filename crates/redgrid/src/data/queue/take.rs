use std::fmt;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use redgrid_driver::settings::MAX_DURATION;

use super::waiting::Ticket;
use crate::data::Key;
use crate::sync::core::is_transient;
use crate::{Outcome, Result};

type Start<T> = Box<dyn FnOnce(Instant) -> BoxFuture<'static, Result<Option<T>>> + Send>;

/// A wait for an element, with no limit unless it is given a [`timeout`](Self::timeout).
///
/// All of a client's waiters on one list share one pooled connection, and the longest waiter is woken first.
/// They wait through a reconnect or a failover. [`Grid::shutdown`](crate::Grid::shutdown) ends the wait with an
/// error.
///
/// # Cancel safety
/// Dropping it loses no element. One that was already on its way goes back, as with a [`Pop`](super::Pop).
#[must_use = "a take does nothing until it is awaited or blocked on"]
pub struct Take<T>(Start<T>);

/// A [`Take`] that gives `None` when its time is up.
#[must_use = "a take does nothing until it is awaited or blocked on"]
pub struct TimedTake<T> {
    start: Start<T>,
    timeout: Duration,
}

impl<T: Send + 'static> Take<T> {
    /// `wait` gets the deadline, and gives `None` only once that has passed.
    pub(crate) fn new<F>(wait: impl FnOnce(Instant) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Option<T>>> + Send + 'static,
    {
        Self(Box::new(|deadline| Box::pin(wait(deadline))))
    }

    /// Makes an attempt at once, and another whenever the list may have an element.
    pub(crate) fn from_list<A>(list: &Key, attempt: impl FnMut() -> A + Send + 'static) -> Self
    where
        A: IntoFuture<Output = Result<Option<T>>, IntoFuture: Send>,
    {
        Self::waiting_on(list, false, attempt)
    }

    /// With `looks_again`, also about once a second: for attempts that may find what is not in the list yet.
    pub(crate) fn waiting_on<A>(
        list: &Key,
        looks_again: bool,
        mut attempt: impl FnMut() -> A + Send + 'static,
    ) -> Self
    where
        A: IntoFuture<Output = Result<Option<T>>, IntoFuture: Send>,
    {
        let list = list.clone();
        Self::new(move |deadline| async move {
            let mut ticket = None;
            loop {
                list.grid().queues().check_open()?;
                let attempt = attempt().into_future();
                match attempt.await {
                    found if Instant::now() >= deadline => return found,
                    Ok(None) => {}
                    // Once it is waiting, an outage that took nothing is part of the wait.
                    Err(error)
                        if ticket.is_some()
                            && is_transient(&error)
                            && error.outcome() != Outcome::Unknown => {}
                    found => return found,
                }
                let name = list.stored().clone()?;
                let ticket = ticket.get_or_insert_with(|| Ticket::new(list.grid(), name, looks_again));
                // A last attempt follows a timeout, so that `None` never hides a server that is down.
                let _ = tokio::time::timeout_at(deadline.into(), ticket.turn()).await;
            }
        })
    }
}

impl<T> Take<T> {
    /// Waits at most this long, and then gives `None`. Zero makes one attempt. The command timeout is on top.
    pub fn timeout(self, timeout: Duration) -> TimedTake<T> {
        TimedTake { start: self.0, timeout }
    }
}

impl<T: 'static> IntoFuture for Take<T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'static, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        let wait = self.timeout(MAX_DURATION).into_future();
        Box::pin(async { Ok(wait.await?.expect("a century has not passed")) })
    }
}

impl<T> IntoFuture for TimedTake<T> {
    type Output = Result<Option<T>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        (self.start)(Instant::now() + self.timeout.min(MAX_DURATION))
    }
}

impl<T> fmt::Debug for Take<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Take")
    }
}

impl<T> fmt::Debug for TimedTake<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TimedTake").field(&self.timeout).finish()
    }
}
