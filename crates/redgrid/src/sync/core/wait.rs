//! Getting a lock: waiting in line, then contending at the server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redgrid_driver::settings::MAX_DURATION;
use tracing::Instrument;

use super::batch;
use super::claim::{Claim, is_transient};
use super::clock::{Stamp, less_drift};
use super::lease::{Lease, Terms};
use super::line::{Line, Outlook, Place};
use super::target::Target;
use crate::sync::LockGuard;
use crate::{Error, ErrorKind, Outcome, Result};

/// How long the head trusts a holder in this process to hand over, before it asks the server as well.
const LOCAL_PATIENCE: Duration = Duration::from_millis(50);
/// The longest between tries, in case the lock was freed without a message.
const MAX_SLEEP: Duration = Duration::from_secs(3);
/// What a server gets to answer in, however short the caller's timeout.
const MIN_ANSWER_TIME: Duration = Duration::from_millis(500);
/// How long the head waits out a failure after one try has gone through.
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub(crate) async fn acquire(target: Target, terms: Terms, timeout: Option<Duration>) -> Result<LockGuard> {
    let span = tracing::debug_span!(target: "redgrid", "acquire", lock = ?target);
    let place = Place::join(target);
    let acquiring = async { Waiter::new(&place.0, &terms, timeout)?.wait().await };
    acquiring.instrument(span).await.map_err(|error| place.0.target.explain("acquiring", error))
}

pub(crate) async fn try_acquire(target: Target, terms: Terms) -> Result<Option<LockGuard>> {
    let place = Place::join(target);
    let trying = async { Waiter::new(&place.0, &terms, None)?.try_once().await };
    trying.await.map_err(|error| place.0.target.explain("acquiring", error))
}

/// What came of asking the server.
enum Answer {
    Granted(LockGuard),
    /// Worth another try after this long, even with no message.
    Busy(Duration),
}

struct Waiter<'a> {
    line: &'a Arc<Line>,
    terms: &'a Terms,
    lease: Duration,
    arrival: Instant,
    deadline: Option<Instant>,
}

impl<'a> Waiter<'a> {
    fn new(line: &'a Arc<Line>, terms: &'a Terms, timeout: Option<Duration>) -> Result<Self> {
        line.target.locks.check_open()?;
        let (lease, arrival) = (terms.first_lease(line.target.locks.lease)?, Instant::now());
        let deadline = timeout.filter(|timeout| *timeout <= MAX_DURATION).map(|timeout| arrival + timeout);
        Ok(Self { line, terms, lease, arrival, deadline })
    }

    fn reenter(&self) -> Option<LockGuard> {
        let owner = self.terms.owner.as_ref()?;
        self.line.holder()?.reenter(owner)
    }

    /// It does not stand in line, so it never waits for another caller's wait.
    async fn try_once(&self) -> Result<Option<LockGuard>> {
        loop {
            let raised = self.line.signal.raised();
            if let Some(guard) = self.reenter() {
                return Ok(Some(guard));
            }
            match self.line.outlook() {
                Outlook::Offered(lease) => match lease.accept(self.terms) {
                    Some(guard) => return Ok(Some(guard)),
                    None => continue,
                },
                // A guard that was just dropped must not make the lock look busy.
                Outlook::Releasing if self.arrival.elapsed() < MIN_ANSWER_TIME => {
                    until(Some(self.arrival + MIN_ANSWER_TIME), raised).await;
                }
                Outlook::HeldHere => return Ok(None),
                _ => break,
            }
        }
        Ok(match self.ask().await? {
            Answer::Granted(guard) => Some(guard),
            Answer::Busy(_) => self.reenter(),
        })
    }

    async fn wait(&self) -> Result<LockGuard> {
        if let Some(guard) = self.reenter() {
            return Ok(guard);
        }
        let _head = match self.line.head.try_lock() {
            Ok(head) => head,
            Err(_) => match Box::pin(self.wait_in_line()).await? {
                Ok(head) => head,
                Err(reentered) => return Ok(reentered),
            },
        };
        let result = self.contend().await;
        if let Err(error) = &result
            && is_transient(error)
            && self.deadline.is_none_or(|deadline| Instant::now() < deadline)
        {
            self.line.set_failure(error);
        }
        result
    }

    /// Gives the head's seat, or a guard if this waiter's owner gets the lock meanwhile.
    async fn wait_in_line(&self) -> Result<Result<tokio::sync::MutexGuard<'a, ()>, LockGuard>> {
        let reentered = async {
            loop {
                let raised = self.line.signal.raised();
                match self.reenter() {
                    Some(guard) => return guard,
                    None => raised.await,
                }
            }
        };
        let turn = async {
            tokio::select! {
                biased;
                head = self.line.head.lock() => Ok(head),
                guard = reentered, if self.terms.owner.is_some() => Err(guard),
            }
        };
        let mut turn = std::pin::pin!(turn);
        let mut reached = until(self.deadline, &mut turn).await;
        // "Busy" must not stand in for a server that has yet to answer the head.
        while reached.is_none() && !self.line.is_known_busy() && self.arrival.elapsed() < MIN_ANSWER_TIME {
            reached = until(Some(Instant::now() + Duration::from_millis(1)), &mut turn).await;
        }
        match (reached, self.line.failure_since(self.arrival)) {
            (Some(Ok(_)), Some(failure)) => Err(failure),
            (Some(reached), _) => Ok(reached),
            (None, _) if self.line.is_known_busy() => Err(self.busy()),
            (None, _) => Err(no_answer()),
        }
    }

    /// As the head: takes the lock from a holder here, or from the server when a message or a timer says so.
    async fn contend(&self) -> Result<LockGuard> {
        let line = self.line;
        let seated = Instant::now();
        // The messages heard before the last try, and when to try again without a new one.
        let mut last_try: Option<(u64, Instant)> = None;
        let mut failing_since = None;
        loop {
            let raised = line.signal.raised();
            line.target.locks.check_open()?;
            if let Some(guard) = self.reenter() {
                return Ok(guard);
            }
            let (now, heard) = (Instant::now(), line.signal.messages());
            let out_of_time = self.deadline.is_some_and(|deadline| now >= deadline);
            let mut must_listen = false;
            let wake_at = match (line.outlook(), last_try) {
                (Outlook::Offered(lease), _) => match lease.accept(self.terms) {
                    Some(guard) => {
                        line.signal.raise();
                        return Ok(guard);
                    }
                    None => continue,
                },
                (Outlook::Releasing, None)
                    if now < seated + MIN_ANSWER_TIME
                        && (!out_of_time || now < self.arrival + MIN_ANSWER_TIME) =>
                {
                    until(Some(seated + MIN_ANSWER_TIME), raised).await;
                    continue;
                }
                (Outlook::HeldHere, _) | (_, Some(_)) if out_of_time => {
                    return Err(failing_since.map_or_else(|| self.busy(), |(_, error)| error));
                }
                (Outlook::HeldHere, None) if now < seated + LOCAL_PATIENCE => seated + LOCAL_PATIENCE,
                (Outlook::GivingWay(turns_end), _) if !out_of_time => {
                    must_listen = true;
                    turns_end
                }
                (_, Some((heard_before, again))) if heard == heard_before && now < again => {
                    must_listen = failing_since.is_none();
                    again
                }
                _ => {
                    let wait = match self.ask().await {
                        Ok(Answer::Granted(guard)) => return Ok(guard),
                        Ok(Answer::Busy(wait)) => {
                            failing_since = None;
                            wait
                        }
                        // One who is already waiting sits out a failover, for up to a lease.
                        Err(error) if last_try.is_some() && is_transient(&error) => {
                            let since = failing_since.take().map_or(now, |(since, _)| since);
                            if since.elapsed() >= line.target.locks.lease {
                                return Err(error);
                            }
                            failing_since = Some((since, error));
                            RETRY_PAUSE
                        }
                        Err(error) => return Err(error),
                    };
                    line.set_seen_busy(failing_since.is_none());
                    last_try = Some((heard, Instant::now() + wait));
                    continue;
                }
            };
            if must_listen && !line.is_subscribed() {
                match until(self.deadline, Box::pin(line.subscribe())).await {
                    Some(Err(error)) if !is_transient(&error) => return Err(error),
                    // The release may have come before the subscription.
                    _ => last_try = last_try.map(|(heard, _)| (heard, now)),
                }
            } else {
                until(Some(self.deadline.map_or(wake_at, |deadline| deadline.min(wake_at))), raised).await;
            }
        }
    }

    /// One try at the server, with a fresh owner id.
    async fn ask(&self) -> Result<Answer> {
        let mut claim = Claim::new(self.line, self.lease);
        // A grant that took most of its lease to arrive is of little use; asking again extends it.
        for tries_left in (0..3).rev() {
            let sent = Stamp::now();
            let limit = self.deadline.map(|deadline| deadline.max(sent.monotonic + MIN_ANSWER_TIME));
            let reply;
            (claim, reply) = until(limit, batch::bid(claim)).await.ok_or_else(no_answer)??;
            if reply <= 0 {
                let wait = Duration::from_millis(reply.unsigned_abs());
                return Ok(Answer::Busy(if reply == 0 { MAX_SLEEP } else { wait.min(MAX_SLEEP) }));
            }
            let usable = if tries_left > 0 { self.lease / 2 } else { self.lease }.min(less_drift(self.lease));
            if Stamp::now().since(sent) < usable {
                return Ok(Answer::Granted(Lease::begin(claim, sent, self.terms)));
            }
        }
        let cause = format!("the server's answers took longer than the lease of {:?}", self.lease);
        Err(Error::new(ErrorKind::Timeout, cause).with_outcome(Outcome::Failed))
    }

    fn busy(&self) -> Error {
        let waited = self.deadline.map_or(Duration::ZERO, |deadline| deadline - self.arrival);
        Error::new(ErrorKind::LockBusy, format!("it was still held after {waited:?}"))
            .with_outcome(Outcome::Refused)
    }
}

fn no_answer() -> Error {
    Error::new(
        ErrorKind::Timeout,
        "the server did not answer in time; any hold that it granted is being undone",
    )
}

/// The future's output, unless the deadline comes first. With no deadline it costs no timer.
async fn until<F: Future>(deadline: Option<Instant>, future: F) -> Option<F::Output> {
    match deadline {
        Some(deadline) => tokio::time::timeout_at(deadline.into(), future).await.ok(),
        None => Some(future.await),
    }
}
