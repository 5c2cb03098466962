//! Getting a lock: waiting in line, then contending at the server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redgrid_driver::settings::MAX_DURATION;
use tokio::sync::SemaphorePermit;
use tracing::Instrument;

use super::claim::is_transient;
use super::contender::{Answer, Contender};
use super::kind::Waiting;
use super::lease::Terms;
use super::line::{Line, Outlook, Place};
use super::target::Target;
use super::tenure::Tenure;
use crate::{Error, ErrorKind, Outcome, Result};

/// What a server gets to answer in, however short the caller's timeout.
pub(super) const MIN_ANSWER_TIME: Duration = Duration::from_millis(500);

pub(crate) async fn acquire(target: Target, terms: &Terms, timeout: Option<Duration>) -> Result<Tenure> {
    let span = tracing::debug_span!(target: "redgrid", "acquire", lock = ?target);
    let place = Place::join(target);
    let acquiring = async { Waiter::new(&place.0, terms, timeout)?.wait().await };
    acquiring.instrument(span).await.map_err(|error| place.0.target.explain("acquiring", error))
}

pub(crate) async fn try_acquire(target: Target, terms: &Terms) -> Result<Option<Tenure>> {
    let place = Place::join(target);
    let trying = async { Waiter::new(&place.0, terms, None)?.try_once().await };
    trying.await.map_err(|error| place.0.target.explain("acquiring", error))
}

/// One caller's wish for a lock.
pub(super) struct Waiter<'a> {
    pub line: &'a Arc<Line>,
    pub terms: &'a Terms,
    /// The lease to ask for.
    pub lease: Duration,
    pub arrival: Instant,
    pub deadline: Option<Instant>,
}

enum Reached<'a> {
    Head(SemaphorePermit<'a>),
    /// The waiter's owner got the lock meanwhile.
    Reentry(Tenure),
}

impl<'a> Waiter<'a> {
    fn new(line: &'a Arc<Line>, terms: &'a Terms, timeout: Option<Duration>) -> Result<Self> {
        line.target.locks.check_open()?;
        let (lease, arrival) = (terms.first_lease(&line.target)?, Instant::now());
        Ok(Self { line, terms, lease, arrival, deadline: deadline_after(arrival, timeout) })
    }

    pub fn reenter(&self) -> Option<Tenure> {
        let owner = self.terms.owner.as_ref()?;
        self.line.holders().iter().find_map(|lease| lease.reenter(owner))
    }

    /// It does not stand in line, so it never waits for another caller's wait.
    async fn try_once(&self) -> Result<Option<Tenure>> {
        if let Some(tenure) = self.reenter() {
            return Ok(Some(tenure));
        }
        match self.line.outlook() {
            Outlook::HeldHere => return Ok(None),
            Outlook::Offered(lease) => {
                if let Some(tenure) = lease.accept(self.terms) {
                    return Ok(Some(tenure));
                }
            }
            _ => {}
        }
        // A guard that was just dropped must not make the lock look busy.
        let lines = [Some(self.line.clone()), self.line.target.sibling_line()];
        let releasing: Vec<_> = lines.into_iter().flatten().filter_map(Line::releases_under_way).collect();
        let mut contender = Contender::new(self, false);
        let mut answer = contender.ask().await?;
        if matches!(answer, Answer::Busy(_)) && !releasing.is_empty() {
            until(Some(Instant::now() + MIN_ANSWER_TIME), futures_util::future::join_all(releasing)).await;
            answer = contender.ask().await?;
        }
        Ok(match answer {
            Answer::Granted(tenure) => Some(tenure),
            Answer::Busy(_) => self.reenter(),
        })
    }

    async fn wait(&self) -> Result<Tenure> {
        // With no time to wait it takes no place in a queue, which would stand in the way of the next try.
        if self.deadline == Some(self.arrival) {
            return Box::pin(self.try_once()).await?.ok_or_else(|| self.busy());
        }
        if let Some(tenure) = self.reenter() {
            return Ok(tenure);
        }
        let mut contender = Contender::new(self, true);
        match self.line.target.kind.waiting {
            Waiting::Together | Waiting::AtServer => return contender.contend().await,
            Waiting::Counted if !self.line.is_known_busy() => {
                if let Answer::Granted(tenure) = contender.ask().await? {
                    return Ok(tenure);
                }
            }
            _ => {}
        }
        let _head = match self.line.seats.try_acquire() {
            Ok(head) => head,
            Err(_) => match Box::pin(self.wait_in_line()).await? {
                Reached::Head(head) => head,
                Reached::Reentry(tenure) => return Ok(tenure),
            },
        };
        let result = contender.contend().await;
        if let Err(error) = &result
            && is_transient(error)
            && !self.is_out_of_time(Instant::now())
        {
            self.line.set_failure(error);
        }
        result
    }

    async fn wait_in_line(&self) -> Result<Reached<'a>> {
        let reentered = async {
            loop {
                let raised = self.line.signal.raised();
                match self.reenter() {
                    Some(tenure) => return tenure,
                    None => raised.await,
                }
            }
        };
        let mut turn = std::pin::pin!(async {
            tokio::select! {
                biased;
                seat = self.line.seats.acquire() => Reached::Head(seat.expect("the seats are never closed")),
                tenure = reentered, if self.terms.owner.is_some() => Reached::Reentry(tenure),
            }
        });
        let mut reached = until(self.deadline, &mut turn).await;
        // "Busy" must not stand in for a server that has yet to answer the head.
        while reached.is_none() && !self.line.is_known_busy() && self.arrival.elapsed() < MIN_ANSWER_TIME {
            reached = until(Some(Instant::now() + Duration::from_millis(1)), &mut turn).await;
        }
        match (reached, self.line.failure_since(self.arrival)) {
            (Some(Reached::Head(_)), Some(failure)) => Err(failure),
            (Some(reached), _) => Ok(reached),
            (None, _) if self.line.is_known_busy() => Err(self.busy()),
            (None, _) => Err(no_answer()),
        }
    }

    pub fn is_out_of_time(&self, now: Instant) -> bool {
        self.deadline.is_some_and(|deadline| now >= deadline)
    }

    pub fn busy(&self) -> Error {
        busy(self.deadline.map_or(Duration::ZERO, |deadline| deadline - self.arrival))
    }
}

pub(crate) fn busy(waited: Duration) -> Error {
    Error::new(ErrorKind::LockBusy, format!("it was still taken after {waited:?}"))
        .with_outcome(Outcome::Refused)
}

pub(crate) fn no_answer() -> Error {
    let cause = "the server did not answer in time; any hold that it granted is being undone";
    Error::new(ErrorKind::Timeout, cause).with_outcome(Outcome::Unknown)
}

/// A timeout too long to mean anything is none.
pub(crate) fn deadline_after(start: Instant, timeout: Option<Duration>) -> Option<Instant> {
    timeout.filter(|timeout| *timeout <= MAX_DURATION).map(|timeout| start + timeout)
}

/// The future's output, unless the deadline comes first. With no deadline it costs no timer.
pub(crate) async fn until<F: Future>(deadline: Option<Instant>, future: F) -> Option<F::Output> {
    match deadline {
        Some(deadline) => tokio::time::timeout_at(deadline.into(), future).await.ok(),
        None => Some(future.await),
    }
}
