//! rslock: SET NX PX and a script to release, over redis-rs. It never renews a lease.

use std::time::Duration;

use anyhow::Result;
use bench_worker::{Client, Endpoint, Job, Tally, Work, repeat};
use rslock::LockManager;

const LEASE: Duration = Duration::from_secs(30);

pub struct Rslock(LockManager);

impl Client for Rslock {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        Ok(Self(LockManager::from_clients(
            endpoint.urls().into_iter().map(redis::Client::open).collect::<Result<_, _>>()?,
        )))
    }

    async fn run(&self, job: &Job) -> Result<Tally> {
        let locks = &self.0;
        match job.work {
            Work::Lock => repeat!(job, locks, me, locks.lock(me.key.as_str(), LEASE).await?.release().await),
            _ => job.unsupported(),
        }
    }
}
