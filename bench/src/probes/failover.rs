//! The time from a replica's promotion until writes succeed again.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use redgrid::prelude::*;
use redgrid_testkit::{Cluster, PATIENCE, Sentinel, Server};

use crate::figures::quantile;
use crate::report::time;
use crate::target::Verdict;

const KEY: &str = "key";
const POLL: Duration = Duration::from_millis(1);

#[tokio::main]
pub async fn sentinel(rounds: usize) -> Result<Vec<Verdict>> {
    let servers = Sentinel::start();
    let sentinels = servers.addrs().into_iter().map(|address| address.to_string());
    let grid = Grid::connect(Config::default().sentinel(servers.name(), sentinels)).await?;
    let mut gaps = Vec::new();
    for _ in 0..rounds {
        servers.settle();
        gaps.push(gap(&grid, servers.master(), servers.replicas()[0]).await?);
    }
    Ok(verdict(gaps))
}

#[tokio::main]
pub async fn cluster(rounds: usize) -> Result<Vec<Verdict>> {
    let servers = Cluster::builder().replicas(1).start();
    let nodes = servers.addrs().into_iter().map(|address| address.to_string());
    let grid = Grid::connect(Config::default().cluster(nodes)).await?;
    let mut gaps = Vec::new();
    for _ in 0..rounds {
        servers.settle();
        let master = servers.owner(KEY);
        gaps.push(gap(&grid, master, servers.replicas_of(master)[0]).await?);
    }
    Ok(verdict(gaps))
}

/// Kills `master`, and returns the seconds from when `replica` first says that it is a master to the first
/// acknowledged write of a caller who has been trying all along.
async fn gap(grid: &Grid, master: &Server, replica: &Server) -> Result<f64> {
    let value = grid.value::<u64>(KEY);
    let mut replica = redis::Client::open(replica.url())?;
    let mut watcher = replica.get_connection()?;
    value.set(&0).await?;
    master.kill();

    let writer = tokio::spawn(tokio::time::timeout(PATIENCE, async move {
        while value.set(&1).await.is_err() {
            tokio::time::sleep(POLL).await;
        }
        Instant::now()
    }));
    let killed = Instant::now();
    loop {
        match redis::cmd("INFO").arg("replication").query::<String>(&mut watcher) {
            Ok(info) if info.contains("role:master") => break,
            Ok(_) => {}
            // A sentinel closes the connections of the replica that it promotes.
            Err(_) => watcher = replica.get_connection()?,
        }
        ensure!(killed.elapsed() < PATIENCE, "no replica was promoted");
        tokio::time::sleep(POLL).await;
    }
    let promoted = Instant::now();
    let resumed = writer.await?.context("writes did not resume")?;
    ensure!(redis::Cmd::get(KEY).query::<u64>(&mut replica)? == 1, "the write is not on the new master");
    Ok(resumed.saturating_duration_since(promoted).as_secs_f64())
}

fn verdict(gaps: Vec<f64>) -> Vec<Verdict> {
    let (median, worst) = (quantile(gaps.clone(), 0.5), quantile(gaps, 1.0));
    vec![Verdict {
        measured: format!("writes resume {} after the promotion, at worst {}", time(median), time(worst)),
        target: "at worst 1 s".into(),
        met: worst <= 1.0,
    }]
}
