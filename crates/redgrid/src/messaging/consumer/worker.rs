//! Fetches a consumer's entries and calls its handler.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redgrid_driver::backoff::Backoff;
use tokio::task::coop;

use super::keeper::Keeper;
use super::member::{Claim, Fetched, Member};
use crate::Result;
use crate::messaging::listener::Stop;
use crate::messaging::problem::{Reporter, call_handler, catch};
use crate::messaging::{HandlerError, Problem};
use crate::raw::StreamId;

/// A read that has been sent is always seen through, or its entries would be stranded. So this bounds a stop.
const READ_WAIT: Duration = Duration::from_millis(500);
const MAX_SWEEP_INTERVAL: Duration = Duration::from_secs(5);
const MAX_PAUSE: Duration = Duration::from_secs(1);
/// Beyond this, nothing more is fetched until acknowledgements get through.
const MAX_UNACKNOWLEDGED: usize = 20_000;

pub(super) struct Worker {
    member: Arc<Member>,
    keeper: Keeper,
    reporter: Reporter,
    stop: Stop,
    /// The last entry that arrived. Any later one that is pending here came in a reply that was lost.
    newest: StreamId,
    /// Where to go on looking for such entries.
    recovery: Option<StreamId>,
    group_is_missing: bool,
    /// Whether the last read was full, so that the next need not wait.
    has_backlog: bool,
    sweep: Sweep,
}

/// The search for abandoned entries. Its pages alternate with reads, so that neither starves the other.
struct Sweep {
    due: Instant,
    after: StreamId,
    has_turn: bool,
    was_put_off: bool,
}

impl Worker {
    pub fn new(member: Arc<Member>, reporter: Reporter, stop: Stop) -> Self {
        Self {
            keeper: Keeper::start(member.clone()),
            member,
            reporter,
            stop,
            newest: StreamId::MIN,
            recovery: Some(StreamId::MIN),
            group_is_missing: false,
            has_backlog: false,
            sweep: Sweep { due: Instant::now(), after: StreamId::MIN, has_turn: true, was_put_off: false },
        }
    }

    /// `start` decodes an entry and calls the handler.
    pub async fn run<Fut>(mut self, mut start: impl FnMut(&Fetched) -> Result<Fut>)
    where
        Fut: Future<Output = Result<(), HandlerError>>,
    {
        self.member.forget_unused_names().await;
        let mut backoff = Backoff::up_to(MAX_PAUSE);
        let mut was_cut_off = false;
        while self.goes_on() {
            if self.keeper.unacknowledged_count() > MAX_UNACKNOWLEDGED {
                self.rest(backoff.next_pause()).await;
                continue;
            }
            match self.fetch().await {
                Ok(entries) => {
                    backoff.reset();
                    if std::mem::take(&mut was_cut_off) {
                        self.put_off_sweep();
                    }
                    self.handle(entries, &mut start).await;
                }
                Err(_) if !self.member.client.is_open() => break,
                Err(error) => {
                    // Redis 6 wraps an error that a script met in one of its own.
                    self.group_is_missing |= error.reason().contains("NOGROUP ");
                    self.recovery.get_or_insert(self.newest);
                    was_cut_off = true;
                    self.reporter.report(Problem::Server(error));
                    self.rest(backoff.next_pause()).await;
                }
            }
        }
        self.keeper.finish().await;
        self.report_keeper();
    }

    fn goes_on(&mut self) -> bool {
        self.report_keeper();
        !self.stop.is_asked() && self.member.client.is_open()
    }

    fn report_keeper(&mut self) {
        if let Some(error) = self.keeper.take_failure() {
            self.reporter.report(Problem::Server(error));
        }
    }

    async fn rest(&mut self, pause: Duration) {
        let _ = tokio::time::timeout(pause, poll_fn(|cx| self.stop.poll_asked(cx))).await;
    }

    async fn fetch(&mut self) -> Result<Vec<Fetched>> {
        if self.group_is_missing {
            self.member.recreate_group().await?;
            (self.group_is_missing, self.newest, self.recovery) = (false, StreamId::MIN, Some(StreamId::MIN));
        }
        if let Some(after) = self.recovery {
            let (entries, more_after) = self.reclaim(Claim::Own, after).await?;
            self.recovery = more_after;
            return Ok(self.arrived(entries));
        }
        let until_sweep = self.sweep.due.saturating_duration_since(Instant::now());
        if until_sweep.is_zero() && std::mem::take(&mut self.sweep.has_turn) {
            return self.sweep_page().await;
        }
        self.sweep.has_turn = true;
        // A wait under a millisecond would be sent as 0, which means for ever.
        let wait = Some(until_sweep.min(READ_WAIT)).filter(|wait| wait.as_millis() > 0 && !self.has_backlog);
        let entries = self.member.read_new(wait).await?;
        self.has_backlog = entries.len() == self.member.options.batch;
        Ok(self.arrived(entries))
    }

    fn arrived(&mut self, entries: Vec<Fetched>) -> Vec<Fetched> {
        self.newest = entries.last().map_or(self.newest, |entry| entry.id);
        entries
    }

    async fn sweep_page(&mut self) -> Result<Vec<Fetched>> {
        let (entries, more_after) = self.reclaim(Claim::Abandoned, self.sweep.after).await?;
        self.sweep.after = more_after.unwrap_or(StreamId::MIN);
        self.sweep.was_put_off = false;
        if more_after.is_none() {
            self.sweep.due = Instant::now() + self.member.options.renewal_interval().min(MAX_SWEEP_INTERVAL);
        }
        Ok(entries)
    }

    /// Nobody could renew during an outage, so live consumers get time to do so. Only once for each sweep, or
    /// a connection that keeps breaking would put it off for ever.
    fn put_off_sweep(&mut self) {
        if !std::mem::replace(&mut self.sweep.was_put_off, true) {
            self.sweep.due = Instant::now() + self.member.options.renewal_interval() * 2;
        }
    }

    async fn reclaim(&mut self, claim: Claim, after: StreamId) -> Result<(Vec<Fetched>, Option<StreamId>)> {
        // An entry whose acknowledgement is late looks abandoned, and must not be handled again.
        let handled = self.keeper.unacknowledged();
        let mut page = self.member.reclaim(claim, after).await?;
        page.entries.retain(|entry| handled.binary_search(&entry.id).is_err());
        page.deleted.retain(|id| handled.binary_search(id).is_err());
        page.deleted.into_iter().for_each(|entry| self.reporter.report(Problem::EntryDeleted { entry }));
        Ok((page.entries, page.more_after))
    }

    async fn handle<Fut>(&mut self, entries: Vec<Fetched>, start: &mut impl FnMut(&Fetched) -> Result<Fut>)
    where
        Fut: Future<Output = Result<(), HandlerError>>,
    {
        self.keeper.hold(entries.iter().map(|entry| entry.id));
        for fetched in entries {
            coop::consume_budget().await;
            let entry = fetched.id;
            if !self.goes_on() {
                return;
            } else if !self.keeper.holds(entry) {
                continue;
            }
            let started = catch(Some(entry), || start(&fetched))
                .and_then(|started| started.map_err(|error| Problem::BadEntry { entry, error }));
            let handled = match started {
                Ok(handling) => call_handler(Some(entry), || handling).await,
                Err(problem) => Err(problem),
            };
            match handled {
                Ok(()) => self.keeper.acknowledge(entry),
                Err(problem) => {
                    self.keeper.leave_pending(entry);
                    self.reporter.report(problem);
                }
            }
        }
    }
}
