//! The time from a lock's release until a waiter in another process has it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::time::{ClockId, clock_gettime};
use redgrid::prelude::*;
use redgrid_testkit::Server;

use crate::figures::quantile;
use crate::report::time;
use crate::target::Verdict;

const HANDOVERS: u64 = 1000;

/// The machine's monotonic clock, which processes share.
fn now() -> Result<f64> {
    Ok(Duration::from(clock_gettime(ClockId::CLOCK_MONOTONIC)?).as_secs_f64())
}

/// Holds each of many locks until the waiter has been asleep on it for a while.
#[tokio::main]
pub async fn measure() -> Result<Vec<Verdict>> {
    let server = Server::start();
    let grid = Grid::connect(server.url()).await?;
    let mut guards = Vec::new();
    for number in 0..HANDOVERS {
        guards.push(grid.lock(number.to_string()).acquire().await?);
    }
    let mut waiter = Command::new(std::env::current_exe()?)
        .args(["--waiter", &server.url()])
        .stdout(Stdio::piped())
        .spawn()?;
    let mut arrivals = BufReader::new(waiter.stdout.take().context("no pipe")?).lines();
    let mut gaps = Vec::new();
    for (number, guard) in guards.into_iter().enumerate() {
        let listeners = cmd("PUBSUB").arg("NUMSUB").arg(format!("redisson_lock__channel:{{{number}}}"));
        while grid.raw().call::<(String, u64)>(listeners.clone()).await?.1 == 0 {
            tokio::time::sleep(millis(1)).await;
        }
        tokio::time::sleep(millis(2)).await;
        let released = now()?;
        guard.release().await?;
        gaps.push(arrivals.next().context("the waiter has gone")??.parse::<f64>()? - released);
    }
    waiter.wait()?;
    let [median, p99] = [0.5, 0.99].map(|part| quantile(gaps.iter().copied(), part));
    let measured = format!("{} at p99, {} at the median", time(p99), time(median));
    Ok(vec![Verdict { measured, target: "at most 2 ms at p99".into(), met: p99 <= 0.002 }])
}

/// The other process: prints the time at which it got each lock.
#[tokio::main]
pub async fn wait(url: &str) -> Result<()> {
    let grid = Grid::connect(url).await?;
    for number in 0..HANDOVERS {
        let guard = grid.lock(number.to_string()).acquire().await?;
        println!("{}", now()?);
        guard.release().await?;
    }
    Ok(())
}
