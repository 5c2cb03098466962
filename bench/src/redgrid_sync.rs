//! redgrid's locks, semaphores and limiters.

use anyhow::{Context, Result, ensure};
use bench_worker::{AMPLE_RATE, HOT_COUNTER, HOT_LOCK, Job, Tally, WRITE_EVERY, Work, repeat};
use redgrid::prelude::*;
use redgrid::sync::Lock;

const RATE: Rate = Rate::per_second(AMPLE_RATE);

pub async fn run(grid: &Grid, job: &Job) -> Result<Tally> {
    match job.work {
        Work::Lock => repeat!(job, grid, me, let lock = grid.lock(&me.key); {
            lock.acquire().await?.release().await?
        }),
        Work::HotLock => {
            repeat!(job, grid, me, let lock = grid.lock(HOT_LOCK); add_under(&lock, &grid).await?)
        }
        Work::HotFairLock => {
            repeat!(job, grid, me, let lock = grid.fair_lock(HOT_LOCK); add_under(&lock, &grid).await?)
        }
        Work::ReadWrite => repeat!(job, grid, me, let lock = grid.rw_lock(HOT_LOCK); {
            if me.operations() % WRITE_EVERY == 0 {
                add_under(lock.write_lock(), &grid).await?;
            } else {
                let guard = lock.read().await?;
                count(&grid).await?;
                guard.release().await?;
            }
        }),
        Work::Semaphore => repeat!(job, grid, me, let permits = grid.semaphore(HOT_LOCK); {
            permits.acquire(1).await?;
            permits.release(1).await?
        }),
        Work::ExpirableSemaphore => {
            repeat!(job, grid, me, let permits = grid.expirable_semaphore(HOT_LOCK); {
                permits.acquire(1).await?.release().await?
            })
        }
        Work::Limit => repeat!(job, grid, me, let limiter = grid.rate_limiter(HOT_LOCK); {
            ensure!(limiter.try_acquire(1).await?)
        }),
        Work::KeyedLimit => {
            repeat!(job, grid, me, let limiter = grid.keyed_limiter::<String>("limit", RATE); {
                ensure!(limiter.check(&me.key).await?.allowed)
            })
        }
        _ => job.unsupported(),
    }
}

pub async fn run_redlock(redlock: &RedLock, job: &Job) -> Result<Tally> {
    repeat!(job, redlock, me, let lock = redlock.lock(&me.key); lock.acquire().await?.release().await?)
}

async fn count(grid: &Grid) -> Result<u64> {
    grid.value::<u64>(HOT_COUNTER).get().await?.context("the counter is gone")
}

async fn add_under<K: 'static>(lock: &Lock<K>, grid: &Grid) -> Result<()> {
    let guard = lock.acquire().await?;
    grid.value::<u64>(HOT_COUNTER).set(&(count(grid).await? + 1)).await?;
    Ok(guard.release().await?)
}
