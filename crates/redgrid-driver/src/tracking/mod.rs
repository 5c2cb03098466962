//! Server-assisted tracking: word from every master when a key under a prefix changes.
//!
//! It uses broadcast mode on one connection for each master, read on the background thread. So the server keeps
//! no table of keys, a read needs no preamble, and any connection may make it.

mod feed;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use crate::settings::Address;
use crate::topology::{Directory, NodeInfo};
use crate::{ErrorKind, Result, runtime};

/// A local copy of keys. Its methods must not block, or call into the tracking.
pub trait Invalidate: Send + Sync {
    /// A key was written, deleted, evicted or has expired. It is named without the prefix.
    fn key(&self, rest: &[u8]);

    /// Any key may have changed, so reads that are under way must not be kept either.
    fn all(&self);
}

/// Keeps a copy told of changes until it is dropped.
pub struct Tracking {
    tracker: Arc<Tracker>,
    copy: Arc<dyn Invalidate>,
}

impl Tracking {
    /// Waits for the first attempt to track `server`, and fails if the server turns tracking down.
    pub async fn ready(&self, server: &Address) -> Result<()> {
        loop {
            let changed = self.tracker.changed.notified();
            let deadline = match self.tracker.state.lock().standing(server) {
                Some(Standing::Refused(error)) => return Err(error.clone()),
                Some(Standing::Starting { until }) => *until,
                _ => return Ok(()),
            };
            if Instant::now() >= deadline || tokio::time::timeout_at(deadline.into(), changed).await.is_err()
            {
                return Ok(());
            }
        }
    }

    /// Whether `server` has told of every change since the last call of [`Invalidate::all`].
    pub fn covers(&self, server: &Address) -> bool {
        matches!(self.tracker.state.lock().standing(server), Some(Standing::Live))
    }
}

impl Drop for Tracking {
    fn drop(&mut self) {
        let mut state = self.tracker.state.lock();
        state.copies.retain(|(_, copy)| !Arc::ptr_eq(copy, &self.copy));
        if state.copies.is_empty() {
            self.tracker.restart(&mut state);
        }
    }
}

impl std::fmt::Debug for Tracking {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Tracking")
    }
}

/// One client's copies, and the feeds that serve them.
pub(crate) struct Tracker {
    directory: Arc<Directory>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    copies: Vec<(Vec<u8>, Arc<dyn Invalidate>)>,
    /// What the feeds ask for. The server refuses a prefix that starts with another.
    prefixes: Vec<Vec<u8>>,
    feeds: Vec<Feed>,
    /// Tells the feeds of now from those that are being stopped.
    generation: u64,
}

struct Feed {
    master: NodeInfo,
    standing: Standing,
    task: AbortHandle,
}

enum Standing {
    Starting { until: Instant },
    Live,
    Broken,
    Refused(crate::Error),
}

impl State {
    fn standing(&self, server: &Address) -> Option<&Standing> {
        self.feeds.iter().find(|feed| feed.master.address == *server).map(|feed| &feed.standing)
    }

    fn flush(&self) {
        self.copies.iter().for_each(|(_, copy)| copy.all());
    }
}

impl Tracker {
    pub fn new(directory: Arc<Directory>) -> Arc<Self> {
        Arc::new(Self { directory, state: Mutex::default(), changed: Notify::new() })
    }

    pub fn track(self: &Arc<Self>, prefix: Vec<u8>, copy: Arc<dyn Invalidate>) -> Tracking {
        let mut state = self.state.lock();
        let is_covered = state.prefixes.iter().any(|known| prefix.starts_with(known));
        state.copies.push((prefix, copy.clone()));
        // Under RESP2 a connection that listens takes no further prefix.
        if !is_covered {
            self.restart(&mut state);
        }
        Tracking { tracker: self.clone(), copy }
    }

    /// Starts over if a master has changed, a slot has moved or the client has closed.
    pub fn follow_layout(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if !state.feeds.iter().map(|feed| &feed.master).eq(&self.wanted_masters(&state)) {
            self.restart(&mut state);
        }
    }

    fn wanted_masters(&self, state: &State) -> Vec<NodeInfo> {
        let wanted = !state.copies.is_empty() && self.directory.context.check_open().is_ok();
        self.directory.peek().describe().into_iter().filter(|node| wanted && node.is_master()).collect()
    }

    fn restart(self: &Arc<Self>, state: &mut State) {
        state.feeds.drain(..).for_each(|feed| feed.task.abort());
        state.generation += 1;
        state.flush();
        state.prefixes = state.copies.iter().map(|(prefix, _)| prefix.clone()).collect();
        state.prefixes.sort();
        state.prefixes.dedup_by(|longer, shorter| longer.starts_with(shorter));
        let settings = &self.directory.context.settings;
        let until = Instant::now() + settings.timeout.min(settings.connect_timeout);
        for master in self.wanted_masters(state) {
            let endpoint = self.directory.node(&master.address).endpoint.clone();
            let run = feed::run(self.clone(), endpoint, state.prefixes.clone(), state.generation);
            let task = runtime::background().spawn(run).abort_handle();
            state.feeds.push(Feed { master, standing: Standing::Starting { until }, task });
        }
        self.changed.notify_waiters();
    }

    /// Records that a feed has begun, or why it has not or has ended.
    fn report(&self, server: &Address, generation: u64, news: Result<()>) {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let feed = state.feeds.iter_mut().find(|feed| feed.master.address == *server);
        let Some(feed) = feed.filter(|_| generation == state.generation) else { return };
        let standing = match news {
            Ok(()) => Standing::Live,
            Err(error) if error.kind() == ErrorKind::Unsupported => Standing::Refused(error.at(server)),
            Err(_) => Standing::Broken,
        };
        // On beginning too: a read that set out before then may have missed a change.
        let is_turn = [&standing, &feed.standing].into_iter().any(|it| matches!(it, Standing::Live));
        feed.standing = standing;
        if is_turn {
            state.flush();
        }
        self.changed.notify_waiters();
    }

    /// `None` stands for every key.
    fn invalidate(&self, keys: Option<Vec<&[u8]>>) {
        let state = self.state.lock();
        let Some(keys) = keys else { return state.flush() };
        for (prefix, copy) in &state.copies {
            keys.iter().filter_map(|key| key.strip_prefix(&**prefix)).for_each(|rest| copy.key(rest));
        }
    }
}
