//! Locks, semaphores, latches and limiters.

mod basics;
mod cancelling;
mod every_kind;
mod fair;
mod fenced;
mod groups;
mod inspect;
mod leases;
mod limiters;
mod permits;
mod read_write;
mod waiting;

use redgrid::prelude::*;
use redgrid_testkit::{Server, eventually_async};

use crate::support::*;

/// Another process, as far as locks can tell.
async fn rival(server: &Server) -> Grid {
    connect(config(server.url())).await
}

async fn until_listening(server: &Server, lock: &str, listeners: usize) {
    let channel = format!("redisson_lock__channel:{{{lock}}}");
    let count = || server.cli(["PUBSUB", "NUMSUB", &channel]).ends_with(&format!("\n{listeners}"));
    eventually_async("waiters to subscribe", async || count()).await;
}

async fn until_nothing_is_left(server: &Server, grid: &Grid) {
    eventually_async("nothing to be left", async || {
        let stats = grid.stats();
        stats.locks_held + stats.lock_waiters + stats.lock_releases_queued + stats.subscriptions == 0
            && server.cli(["DBSIZE"]) == "0"
            && server.cli(["PUBSUB", "CHANNELS"]).is_empty()
    })
    .await;
}

/// Longer than any test waits, so that a lock which is not released shows as a failure.
fn long_lease(config: Config) -> Config {
    config.lock_lease(mins(10))
}
