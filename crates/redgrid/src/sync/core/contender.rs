//! The waiter whose turn it is to ask the server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redgrid_driver::pubsub::Subscription;

use super::batch;
use super::claim::{Claim, is_transient};
use super::clock::{Stamp, less_drift};
use super::kind::Waiting;
use super::lease::Lease;
use super::line::Outlook;
use super::signal::Signal;
use super::tenure::Tenure;
use super::wait::{MIN_ANSWER_TIME, Waiter, no_answer, until};
use crate::{Error, ErrorKind, Outcome, Result};

/// How long it trusts a holder in this process to hand over, before it asks the server as well.
const LOCAL_PATIENCE: Duration = Duration::from_millis(50);
/// The longest between tries, in case the lock was freed without a message.
const MAX_SLEEP: Duration = Duration::from_secs(3);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

pub(super) enum Answer {
    Granted(Tenure),
    /// Worth another try after this long, even with no message.
    Busy(Duration),
}

pub(super) struct Contender<'a> {
    waiter: &'a Waiter<'a>,
    waits: bool,
    /// Kept from one try to the next where the server records waiters.
    claim: Option<Claim>,
    /// Where each waiter has a channel of its own.
    own_channel: Option<(Arc<Signal>, Subscription)>,
    /// The messages heard before the last try, and when to try again without a new one.
    last_try: Option<(u64, Instant)>,
    /// Since when tries have failed, and the last error.
    failing: Option<(Instant, Error)>,
}

enum Step {
    Ask,
    /// Until then, or until a change in this process.
    Pause(Instant),
    /// Until then, or until a change or a message.
    Listen(Instant),
}

impl<'a> Contender<'a> {
    pub fn new(waiter: &'a Waiter<'a>, waits: bool) -> Self {
        Self { waiter, waits, claim: None, own_channel: None, last_try: None, failing: None }
    }

    /// Takes the lock from a holder here, or from the server when a message or a timer says so.
    pub async fn contend(&mut self) -> Result<Tenure> {
        let (waiter, start) = (self.waiter, Instant::now());
        let line = waiter.line;
        loop {
            let own_signal = self.own_channel.as_ref().map(|(signal, _)| signal.clone());
            let (changed, told) = (line.signal.raised(), own_signal.as_ref().map(|signal| signal.raised()));
            line.target.locks.check_open()?;
            if let Some(tenure) = waiter.reenter() {
                return Ok(tenure);
            }
            let heard = own_signal.as_ref().unwrap_or(&line.signal).messages();
            let exclusive = matches!(line.target.kind.waiting, Waiting::Exclusive { .. });
            let outlook = if exclusive { line.outlook() } else { Outlook::Open };
            if let Outlook::Offered(lease) = outlook {
                let Some(tenure) = lease.accept(waiter.terms) else { continue };
                line.signal.raise();
                return Ok(tenure);
            }
            match self.next_step(&outlook, heard, start)? {
                Step::Ask => {
                    if let Some(tenure) = self.ask_again(heard).await? {
                        return Ok(tenure);
                    }
                }
                Step::Listen(_) if !self.is_listening() => Box::pin(self.listen()).await?,
                Step::Pause(end) | Step::Listen(end) => {
                    let told = async {
                        if let Some(told) = told { told.await } else { std::future::pending().await }
                    };
                    Box::pin(until(Some(end), async {
                        tokio::select! { () = changed => {}, () = told => {} }
                    }))
                    .await;
                }
            }
        }
    }

    fn next_step(&mut self, outlook: &Outlook, heard: u64, start: Instant) -> Result<Step> {
        let (waiter, now) = (self.waiter, Instant::now());
        let out_of_time = waiter.is_out_of_time(now);
        let capped = |end: Instant| waiter.deadline.map_or(end, |deadline| deadline.min(end));
        let settled_by = capped(start + MIN_ANSWER_TIME).max(waiter.arrival + MIN_ANSWER_TIME);
        Ok(match (outlook, self.last_try) {
            (Outlook::Releasing, None) if now < settled_by => Step::Pause(settled_by),
            (Outlook::HeldHere, _) | (_, Some(_)) if out_of_time => {
                return Err(self.failing.take().map_or_else(|| waiter.busy(), |(_, error)| error));
            }
            (Outlook::HeldHere, None) if now < start + LOCAL_PATIENCE => {
                Step::Pause(capped(start + LOCAL_PATIENCE))
            }
            (Outlook::GivingWay(end), _) if !out_of_time => Step::Listen(capped(*end)),
            (_, Some((heard_before, again))) if heard == heard_before && now < again => match self.failing {
                Some(_) => Step::Pause(capped(again)),
                None => Step::Listen(capped(again)),
            },
            _ => Step::Ask,
        })
    }

    /// One who is already waiting sits out a failover, for up to a lease.
    async fn ask_again(&mut self, heard: u64) -> Result<Option<Tenure>> {
        let wait = match self.ask().await {
            Ok(Answer::Granted(tenure)) => return Ok(Some(tenure)),
            Ok(Answer::Busy(wait)) => {
                self.failing = None;
                wait
            }
            Err(error) => {
                let target = &self.waiter.line.target;
                let since = self.failing.take().map_or_else(Instant::now, |(since, _)| since);
                let may_repeat = target.kind.records_holders || error.outcome() == Outcome::NotSent;
                if self.last_try.is_none()
                    || !is_transient(&error)
                    || !may_repeat
                    || since.elapsed() >= target.locks.lease
                {
                    return Err(error);
                }
                self.waiter.line.set_seen_busy(false);
                // The next try has a new id, and so a new channel.
                (self.failing, self.own_channel) = (Some((since, error)), None);
                PAUSE_AFTER_FAILURE
            }
        };
        self.last_try = Some((heard, Instant::now() + wait));
        Ok(None)
    }

    fn is_listening(&self) -> bool {
        let line = self.waiter.line;
        line.target.kind.channel.is_none() || self.own_channel.is_some() || line.is_subscribed()
    }

    async fn listen(&mut self) -> Result<()> {
        let Waiter { line, deadline, .. } = *self.waiter;
        let subscribing = async {
            match &self.claim {
                Some(claim) if line.target.kind.waiting == Waiting::AtServer => {
                    let signal = Arc::<Signal>::default();
                    let channel = [line.target.channel(), claim.owner.text()].join(&b':');
                    self.own_channel = Some((signal.clone(), signal.subscribe(&line.target, channel).await?));
                    Ok(())
                }
                _ => line.subscribe().await,
            }
        };
        if let Some(Err(error)) = until(deadline, subscribing).await
            && !is_transient(&error)
        {
            return Err(error);
        }
        // The release may have come before the subscription.
        self.last_try = self.last_try.map(|(heard, _)| (heard, Instant::now()));
        Ok(())
    }

    /// One try at the server.
    pub async fn ask(&mut self) -> Result<Answer> {
        let Waiter { line, lease, deadline, terms, .. } = *self.waiter;
        let mut claim = self.claim.take().unwrap_or_else(|| Claim::new(line, lease));
        // A grant that took most of its lease to arrive is of little use; asking again extends it.
        for tries_left in (0..3).rev() {
            let (sent, reply);
            sent = Stamp::now();
            let limit = deadline.map(|deadline| deadline.max(sent.monotonic + MIN_ANSWER_TIME));
            (claim, reply) = until(limit, batch::bid(claim, self.waits)).await.ok_or_else(no_answer)??;
            if reply <= 0 {
                line.set_seen_busy(true);
                self.claim = Some(claim);
                let wait = if reply == 0 { MAX_SLEEP } else { Duration::from_millis(reply.unsigned_abs()) };
                return Ok(Answer::Busy(wait.min(MAX_SLEEP)));
            }
            let usable = less_drift(lease).min(if tries_left > 0 { lease / 2 } else { lease });
            if Stamp::now().since(sent) < usable {
                return Ok(Answer::Granted(Lease::begin(claim, sent, terms, reply)));
            }
        }
        let cause = format!("the server's answers took longer than the lease of {lease:?}");
        Err(Error::new(ErrorKind::Timeout, cause).with_outcome(Outcome::Failed))
    }
}
