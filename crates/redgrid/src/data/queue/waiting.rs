//! Waiting for a list to have an element.
//!
//! One watcher for each list blocks on `BLMOVE list list LEFT LEFT`, which returns once there is an element and
//! leaves it in place. It then wakes the longest waiter, who makes an ordinary attempt. So the connection that
//! stalls, breaks or outlives its callers never carries an element.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::commands::table;
use redgrid_driver::{Client, Command, runtime};
use tokio::sync::oneshot;

use crate::grid::Name;
use crate::sync::core::is_transient;
use crate::{Error, Grid, Result};

const POLL: Duration = Duration::from_millis(250);

/// One client's waiters, and its elements that are on their way back.
#[derive(Default)]
pub(crate) struct Queues {
    /// A list has an entry for as long as its watcher runs.
    lines: Mutex<HashMap<Name, BTreeMap<u64, Waiter>>>,
    next_ticket: AtomicU64,
    returning: AtomicUsize,
    closed: AtomicBool,
}

struct Waiter {
    /// Dropping it wakes the waiter.
    _wake: oneshot::Sender<()>,
    looks_again: bool,
}

/// A caller's place in the line for a list, which it keeps from one wait to the next.
pub(super) struct Ticket {
    grid: Grid,
    list: Name,
    number: u64,
    looks_again: bool,
}

impl Ticket {
    /// Of the waiters with `looks_again`, one is woken each second while the list is empty.
    pub fn new(grid: &Grid, list: Name, looks_again: bool) -> Self {
        let number = grid.queues().next_ticket.fetch_add(1, Ordering::Relaxed);
        Self { grid: grid.clone(), list, number, looks_again }
    }

    /// Completes when an attempt is worth making, or the client closes.
    pub async fn turn(&self) {
        let (wake, woken) = oneshot::channel();
        let queues = self.grid.queues();
        {
            let mut lines = queues.lines.lock();
            if queues.check_open().is_err() {
                return;
            }
            let line = lines.entry(self.list.clone()).or_insert_with(|| {
                runtime::background()
                    .spawn(queues.clone().watch(self.grid.client().shared(), self.list.clone()));
                BTreeMap::new()
            });
            line.insert(self.number, Waiter { _wake: wake, looks_again: self.looks_again });
        }
        let _ = woken.await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if let Some(line) = self.grid.queues().lines.lock().get_mut(&self.list) {
            line.remove(&self.number);
        }
    }
}

/// Counts as a return under way until it is dropped.
pub(crate) struct Returning(Arc<Queues>);

impl Drop for Returning {
    fn drop(&mut self) {
        self.0.returning.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Queues {
    async fn watch(self: Arc<Self>, client: Client, list: Name) {
        let command = Command::new(&table::BLMOVE).arg([&*list, &*list, b"LEFT", b"LEFT", b"1"]);
        let mut backoff = Backoff::up_to(POLL);
        loop {
            let found = client.send(command.clone()).await.and_then(|reply| reply.read::<Option<()>>());
            match &found {
                Ok(_) => backoff.reset(),
                Err(error) if is_transient(error) => pause(backoff.next_pause()).await,
                Err(_) => pause(POLL).await,
            }
            let mut lines = self.lines.lock();
            let Some(line) = lines.get_mut(&list) else { return };
            match found {
                Ok(Some(())) => drop(line.pop_first()),
                Ok(None) => {
                    if let Some((&number, _)) = line.iter().find(|(_, waiter)| waiter.looks_again) {
                        line.remove(&number);
                    }
                }
                Err(error) if is_transient(&error) => {}
                // Their own attempts meet the error if it concerns them. If not, as when only BLMOVE is
                // forbidden or memory is full, this comes down to polling.
                Err(_) => line.clear(),
            }
            if line.is_empty() {
                lines.remove(&list);
                return;
            }
        }
    }

    pub fn check_open(&self) -> Result<()> {
        match self.closed.load(Ordering::SeqCst) {
            true => Err(Error::closed().during("waiting for an element")),
            false => Ok(()),
        }
    }

    /// Turns waiters away.
    pub fn close(&self) {
        self.closed.store(true, Ordering::SeqCst);
        self.lines.lock().clear();
    }

    pub fn count_return(self: &Arc<Self>) -> Returning {
        self.returning.fetch_add(1, Ordering::SeqCst);
        Returning(self.clone())
    }

    /// Waits for elements to get back, and returns how many returns are left.
    pub async fn finish_returns(&self, deadline: Instant) -> usize {
        let left = || self.returning.load(Ordering::SeqCst);
        while left() > 0 && Instant::now() < deadline {
            pause(Duration::from_millis(1)).await;
        }
        left()
    }
}
