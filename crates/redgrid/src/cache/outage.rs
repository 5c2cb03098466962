//! Going round a server that is down, without every caller waiting to find that out, and without a stampede.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgrid_driver::commands::table;
use redgrid_driver::{Command, runtime};
use tokio::sync::Semaphore;

use super::store::Store;
use crate::config::Address;
use crate::sync::core::is_transient;
use crate::{Error, Event};

const PROBE_GAP: Duration = Duration::from_millis(100);
const REPORT_GAP: Duration = Duration::from_secs(1);

tokio::task_local! {
    static HAS_PERMIT: ();
}

#[derive(Default)]
pub(super) struct Outage {
    /// The masters that are down. `None` stands for the slots that have none.
    down: Mutex<HashSet<Option<Address>>>,
    /// By their limits, in which handles may differ.
    gates: Mutex<HashMap<usize, Arc<Semaphore>>>,
    refusal_reported: Mutex<Option<Instant>>,
}

impl Outage {
    /// Runs a load once fewer than `limit` are running.
    pub async fn admit<T>(&self, limit: usize, load: impl Future<Output = T>) -> T {
        // A loader that asks a cache in turn must not wait for the permits that its callers hold.
        if HAS_PERMIT.try_with(|()| ()).is_ok() {
            return load.await;
        }
        let new = || Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        let gate = self.gates.lock().entry(limit).or_insert_with(new).clone();
        let _permit = gate.acquire().await;
        HAS_PERMIT.scope((), load).await
    }
}

impl Store {
    pub fn is_down(&self, key: &[u8]) -> bool {
        let down = self.shared.outage.down.lock();
        !down.is_empty() && down.contains(&self.master_of(key))
    }

    /// Takes note of an error that means that Redis cannot serve now, and returns any other.
    pub fn bear(&self, key: &[u8], error: Error) -> Result<(), Error> {
        let outage = &self.shared.outage;
        let is_news = if is_transient(&error) {
            self.begin_outage(key)
        } else if matches!(error.code(), Some("OOM" | "MISCONF" | "NOREPLICAS")) {
            // The server refuses writes, but its hits are still worth having.
            let mut reported = outage.refusal_reported.lock();
            let is_due = reported.is_none_or(|at| at.elapsed() >= REPORT_GAP);
            is_due.then(|| *reported = Some(Instant::now())).is_some()
        } else {
            return Err(error);
        };
        if is_news {
            self.client.emit(Event::CacheBypassed { cache: self.name.clone(), error });
        }
        Ok(())
    }

    /// Whether it is new. If so, a task asks after the key until it is served again, by whichever master.
    fn begin_outage(&self, key: &[u8]) -> bool {
        let master = self.master_of(key);
        if !self.shared.outage.down.lock().insert(master.clone()) {
            return false;
        }
        let probe = Command::new(&table::EXISTS).arg(self.layout.home(key));
        let (client, shared, cache) = (self.client.clone(), Arc::downgrade(&self.shared), self.name.clone());
        runtime::background().spawn(async move {
            loop {
                tokio::time::sleep(PROBE_GAP).await;
                let is_over = !client.send(probe.clone()).await.is_err_and(|error| is_transient(&error));
                let Some(shared) = shared.upgrade() else { return };
                if is_over {
                    shared.outage.down.lock().remove(&master);
                    if client.is_open() {
                        client.emit(Event::CacheRestored { cache });
                    }
                    return;
                }
            }
        });
        true
    }
}
