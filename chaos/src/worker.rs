//! A Rust process that works until it is told to rest, and writes its records to standard output.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{panic, process, thread};

use futures_util::future::join_all;
use redgrid::Config;
use redgrid::prelude::*;
use serde::{Deserialize, Serialize};

use crate::deployment::Endpoints;
use crate::history::{Event, Record, Time, now};
use crate::plan::Plan;
use crate::workloads;

/// How long a hold outlives its holder. Faults last longer than this.
pub const LEASE: Duration = millis(900);

static RESTING: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
pub struct Worker {
    pub name: String,
    pub plan: Plan,
    pub endpoints: Endpoints,
}

impl Worker {
    /// Its connections carry its name, so that a proxy can pick them out.
    pub fn configs(&self) -> Vec<Config> {
        let own = |config: Config| {
            config.client_name(&self.name).lock_lease(LEASE).timeout(secs(1)).scan_interval(millis(500))
        };
        self.endpoints.configs().into_iter().map(own).collect()
    }

    pub fn is_resting(&self) -> bool {
        RESTING.load(Ordering::Relaxed)
    }

    /// One write, so that a record which has been made outlives a kill.
    pub fn record(&self, at: Time, event: Event) {
        let line = Record { at, who: self.name.clone(), event }.line();
        if io::stdout().write_all(line.as_bytes()).is_err() {
            process::exit(1);
        }
    }

    async fn work(&self) {
        let grid = persist(async || Grid::connect(self.configs().remove(0)).await).await;
        let working = async {
            join_all(workloads::ALL.map(|workload| workload.work(self, &grid))).await;
            self.record(now(), Event::Rests);
        };
        tokio::join!(working, self.report_views(&grid));
    }

    async fn report_views(&self, grid: &Grid) {
        let mut last = Vec::new();
        loop {
            let nodes = grid.nodes().list();
            if nodes != last {
                let masters = nodes.iter().filter(|node| node.is_master());
                let masters: Vec<_> = masters.map(|node| node.address.to_string()).collect();
                self.record(now(), Event::Sees { replicas: nodes.len() - masters.len(), masters });
                last = nodes;
            }
            tokio::time::sleep(millis(50)).await;
        }
    }
}

/// Tries until it works, as a service that starts during a fault would.
pub async fn persist<T>(mut attempt: impl AsyncFnMut() -> redgrid::Result<T>) -> T {
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(_) => tokio::time::sleep(millis(100)).await,
        }
    }
}

/// A line on standard input means rest, and its end means exit.
pub fn serve(assignment: &str) -> io::Result<bool> {
    let worker: &Worker = Box::leak(serde_json::from_str(assignment)?);
    // A panic in one of the library's own tasks would otherwise go unseen.
    panic::set_hook(Box::new(|panic| {
        worker.record(now(), Event::Failed(panic.to_string()));
        process::exit(1);
    }));
    thread::spawn(|| {
        io::stdin().lines().map_while(Result::ok).for_each(|_| RESTING.store(true, Ordering::Relaxed));
        process::exit(0);
    });
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(worker.work());
    Ok(true)
}
