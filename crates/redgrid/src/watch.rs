//! Optimistic transactions: `WATCH`, read, `EXEC`, and again if a key changed meanwhile.

use std::time::{Duration, Instant};

use redgrid_driver::Command;
use redgrid_driver::backoff::{Backoff, pause};

use crate::config::ReadFrom;
use crate::data::Key;
use crate::{Batch, Error, ErrorKind, Grid, Outcome, Result};

const DEFAULT_ATTEMPTS: u32 = 100;
const MAX_PAUSE: Duration = Duration::from_millis(100);

tokio::task_local! {
    /// The attempt whose body is being polled.
    static ATTEMPT: Attempt;
}

struct Attempt {
    session: Grid,
    slot: Option<u16>,
}

/// Keys to watch, from [`Grid::watch`].
#[derive(Clone, Debug)]
#[must_use = "nothing is watched until `run` is called"]
pub struct Watch {
    grid: Grid,
    keys: Vec<Key>,
    attempts: u32,
}

impl Grid {
    /// Starts a transaction that is committed only if none of these keys changes while it is prepared.
    ///
    /// ```
    /// use redgrid::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> redgrid::Result<()> {
    /// # let server = redgrid_testkit::Server::start();
    /// # let grid = Grid::connect(server.url()).await?;
    /// let (stock, sold) = (grid.counter("{tea}:stock"), grid.counter("{tea}:sold"));
    /// stock.set(1).await?;
    ///
    /// let sale = grid.watch([stock.key()]).run(|_| async {
    ///     let left = stock.get().await?;
    ///     redgrid::Ok((left > 0).then(|| (stock.decrement(), sold.increment())))
    /// });
    /// assert_eq!(sale.await?, Some((0, 1)));
    /// # Ok(()) }
    /// ```
    #[doc(alias("WATCH", "check_and_set"))]
    pub fn watch<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) -> Watch {
        Watch { grid: self.clone(), keys: keys.into_iter().cloned().collect(), attempts: DEFAULT_ATTEMPTS }
    }
}

impl Watch {
    /// Gives up with [`ErrorKind::Conflict`] after this many attempts, not 100. Pauses between them grow to 100 ms.
    pub fn attempts(self, attempts: u32) -> Self {
        Self { attempts, ..self }
    }

    /// Watches the keys, runs `body`, and commits the [`Batch`] that it returns. If a key has changed, nothing is
    /// committed and `body` runs again; so it does if the connection or master is lost before the commit is sent.
    ///
    /// The body reads with any handle of this `Grid`. In its own task, reads go to the master whatever their read
    /// policy. It is given the watching [session](Grid::session), on which it may watch more keys. If it returns
    /// an error, nothing is committed.
    ///
    /// # Cancel safety
    /// Cancelled, or if the body panics, it commits all or nothing, and its connection is closed rather than lent
    /// again.
    pub async fn run<B, E, F, Fut>(self, mut body: F) -> Result<B::Replies, E>
    where
        B: Batch,
        E: From<Error>,
        F: FnMut(Grid) -> Fut,
        Fut: Future<Output = Result<B, E>>,
    {
        let (mut retries, slot) = (Retries::new(&self)?, self.slot());
        let master = || self.grid.client().master_of_slot(slot).ok();
        loop {
            let watched_on = master();
            // A fresh loan for each attempt, so that a pause holds no connection and a new master is found.
            let session = if self.in_session() { self.grid.clone() } else { self.grid.session() };
            let error = match session.raw().watch(&self.keys).await {
                Err(error) if error.outcome() == Outcome::Unknown => error.with_outcome(Outcome::NotSent),
                Err(error) => error,
                Ok(()) => {
                    let attempt = Attempt { session: session.clone(), slot };
                    let prepared = ATTEMPT.scope(attempt, async { body(session.clone()).await }).await;
                    let committed = match prepared.map(|batch| session.transaction(batch).all()) {
                        Ok(commit) => commit.await,
                        Err(error) => {
                            unwatch(&session).await;
                            return Err(error);
                        }
                    };
                    let error = match committed {
                        Ok(replies) => return Ok(replies),
                        Err(error) => error,
                    };
                    if error.outcome() == Outcome::NotSent {
                        unwatch(&session).await;
                    }
                    error
                }
            };
            drop(session);
            pause(retries.after(error, master() != watched_on)?).await;
        }
    }

    fn in_session(&self) -> bool {
        self.grid.client().shares_session(self.grid.client())
    }

    fn slot(&self) -> Option<u16> {
        let watch = redgrid_driver::cmd("WATCH").arg(self.keys.first());
        watch.keys().next().and_then(|key| self.grid.client().slot_of(key))
    }
}

/// Makes the connection fit to be lent again. If this fails, it is closed instead.
async fn unwatch(session: &Grid) {
    let _ = session.raw().unwatch().await;
}

/// Decides whether, and when, a failed attempt is followed by another.
struct Retries {
    allowed: u32,
    conflicts: u32,
    backoff: Backoff,
    /// How long faults of the connection may go on. A caller's own session does not survive one.
    patience: Duration,
    first_fault: Option<Instant>,
}

impl Retries {
    fn new(watch: &Watch) -> Result<Self> {
        if watch.attempts == 0 {
            return Err(Error::new(
                ErrorKind::InvalidInput,
                "a watched transaction needs at least one attempt",
            ));
        }
        let patience =
            if watch.in_session() { Duration::ZERO } else { watch.grid.client().settings().timeout };
        let backoff = Backoff::up_to(MAX_PAUSE);
        Ok(Self { allowed: watch.attempts, conflicts: 0, backoff, patience, first_fault: None })
    }

    fn after(&mut self, error: Error, master_changed: bool) -> Result<Duration> {
        if error.kind() == ErrorKind::Conflict {
            (self.conflicts, self.first_fault) = (self.conflicts + 1, None);
            if self.conflicts == self.allowed {
                let cause = format!("a watched key changed during each of {} attempts", self.allowed);
                return Err(error.explained(ErrorKind::Conflict, cause));
            }
        } else if !will_pass(&error, master_changed)
            || self.first_fault.get_or_insert_with(Instant::now).elapsed() >= self.patience
        {
            return Err(error);
        }
        Ok(self.backoff.next_pause())
    }
}

/// Whether nothing ran, for a reason that a new connection to the master of that time removes.
fn will_pass(error: &Error, master_changed: bool) -> bool {
    match error.outcome() {
        Outcome::NotSent => master_changed || error.kind() == ErrorKind::Connection,
        Outcome::Refused => {
            matches!(
                error.code(),
                Some("MOVED" | "ASK" | "TRYAGAIN" | "READONLY" | "CLUSTERDOWN" | "LOADING")
            )
        }
        Outcome::Failed | Outcome::Unknown => false,
    }
}

/// Readies commands that may come from a watch's body, and gives the view that they run on.
///
/// A replica may not have the value that is being watched. And where every call borrows a connection, bodies that
/// each hold one could wait for each other for ever, so they use the one that they hold.
pub(crate) fn adopt(grid: Grid, commands: &mut [Command]) -> Grid {
    let adopted = ATTEMPT.try_with(|Attempt { session, slot }| {
        let client = grid.client();
        if !session.is_same_client(&grid) {
            return None;
        }
        commands.iter_mut().for_each(|command| command.set_read_from(ReadFrom::Master));
        let would_borrow = client.settings().pool_every_call && !client.shares_session(client);
        let master = |slot| client.master_of_slot(slot).ok();
        let is_local = |key| master(client.slot_of(key)) == master(*slot);
        (would_borrow && commands.iter().flat_map(Command::keys).all(is_local))
            .then(|| grid.in_session_of(session))
    });
    adopted.ok().flatten().unwrap_or(grid)
}

/// Whether a transaction on this view would use up the `WATCH` of a body that is still running.
pub(crate) fn is_preparing(grid: &Grid) -> bool {
    ATTEMPT.try_with(|attempt| attempt.session.client().shares_session(grid.client())).unwrap_or(false)
}
