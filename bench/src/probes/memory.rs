//! Memory for held locks, and for writes to a server that is gone.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use redgrid::prelude::*;
use redgrid_testkit::Server;
use tokio::task::JoinSet;

use crate::target::Verdict;

const MIB: f64 = (1 << 20) as f64;

/// Holds 100,000 locks for three short leases, while the server is asked how much lease they have left.
#[tokio::main]
pub async fn held_locks() -> Result<Vec<Verdict>> {
    const LOCKS: usize = 100_000;
    const TASKS: usize = 250;
    const LEASE: Duration = Duration::from_secs(3);

    let server = Server::start();
    let grid = Grid::connect(Config::from_url(&server.url())?.lock_lease(LEASE)).await?;
    // Threads and connections that are made once are no lock's cost.
    grid.lock("first").acquire().await?.release().await?;
    let mut redis = redis::Client::open(server.url())?.get_connection()?;
    let before = resident_bytes()?;

    let mut tasks = JoinSet::new();
    for task in 0..TASKS {
        let grid = grid.clone();
        tasks.spawn(async move {
            let mut guards = Vec::with_capacity(LOCKS / TASKS);
            for number in (task..LOCKS).step_by(TASKS) {
                guards.push(grid.lock(format!("order:{number}")).acquire().await?);
            }
            anyhow::Ok(guards)
        });
    }
    let guards = tasks.join_all().await.into_iter().collect::<Result<Vec<_>>>()?;

    let (start, mut most_memory, mut least_left) = (Instant::now(), 0.0_f64, i64::MAX);
    let mut numbers = (0..LOCKS).cycle().step_by(997);
    while start.elapsed() < 3 * LEASE {
        let mut leases = redis::pipe();
        for number in numbers.by_ref().take(100) {
            leases.pttl(format!("order:{number}"));
        }
        least_left = leases.query::<Vec<i64>>(&mut redis)?.into_iter().fold(least_left, i64::min);
        most_memory = most_memory.max(resident_bytes()?);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let valid = guards.iter().flatten().filter(|guard| guard.is_held()).count();
    let on_server: usize = redis::cmd("DBSIZE").query(&mut redis)?;

    let each = (most_memory - before) / LOCKS as f64;
    let lease = LEASE.as_millis() as i64;
    Ok(vec![
        Verdict {
            measured: format!("{each:.0} bytes for each lock"),
            target: "at most 1024".into(),
            met: each <= 1024.0,
        },
        Verdict {
            measured: format!("{valid} valid guards and {on_server} keys after three leases"),
            target: format!("{LOCKS} of each"),
            met: valid == LOCKS && on_server == LOCKS,
        },
        // A renewal is due with two thirds left, so with one third left a whole turn has been missed.
        Verdict {
            measured: format!("never less than {least_left} ms left of a {lease} ms lease"),
            target: format!("more than {} ms", lease / 3),
            met: least_left > lease / 3,
        },
    ])
}

/// Lets a million writes fail after `fault`, and compares the memory with that after the first fifth.
#[tokio::main]
pub async fn failing_writes(fault: fn(&Server)) -> Result<Vec<Verdict>> {
    const TASKS: usize = 20_000;
    const WRITES_PER_STAGE: usize = 10;
    const STAGES: usize = 5;
    // A leak of 8 bytes a write would exceed this.
    const MOST_GROWTH: f64 = 4.0 * MIB;

    let server = Server::start();
    let grid = Grid::connect(Config::from_url(&server.url())?.timeout(Duration::from_millis(50))).await?;
    let (value, text) = (grid.value::<String>("key"), "x".repeat(64));
    value.set(&text).await?;
    fault(&server);

    let mut memory = Vec::new();
    for _ in 0..STAGES {
        let mut tasks = JoinSet::new();
        for _ in 0..TASKS {
            let (value, text) = (value.clone(), text.clone());
            tasks.spawn(async move {
                for _ in 0..WRITES_PER_STAGE {
                    ensure!(value.set(&text).await.is_err(), "a dead server acknowledged a write");
                }
                Ok(())
            });
        }
        tasks.join_all().await.into_iter().collect::<Result<()>>()?;
        memory.push(resident_bytes()?);
    }
    let (first, last) = (memory[0], memory[STAGES - 1]);
    let writes = TASKS * WRITES_PER_STAGE;
    Ok(vec![Verdict {
        measured: format!(
            "{:.1} MiB after {writes} failed writes and {:.1} MiB after {}",
            first / MIB,
            last / MIB,
            writes * STAGES
        ),
        target: format!("at most {} MiB more", MOST_GROWTH / MIB),
        met: last - first <= MOST_GROWTH,
    }])
}

/// Compares the peak of resident memory over a small scan with that over a large one.
#[tokio::main]
pub async fn scanning() -> Result<Vec<Verdict>> {
    let server = Server::start();
    let grid = Grid::connect(server.url()).await?;
    let mut peaks = Vec::new();
    for count in [10_000, 10_000_000] {
        grid.raw().execute(cmd("DEBUG").arg("POPULATE").arg(count).timeout(mins(5))).await?;
        let (mut keys, mut seen, mut peak) = (grid.keys("*"), 0, 0.0f64);
        while keys.next().await.transpose()?.is_some() {
            seen += 1;
            if seen % 2500 == 0 {
                peak = peak.max(resident_bytes()?);
            }
        }
        ensure!(seen >= count, "the scan gave {seen} of {count} keys");
        peaks.push(peak / MIB);
    }
    let measured = format!("{:.1} MiB for ten thousand, {:.1} MiB for ten million", peaks[0], peaks[1]);
    Ok(vec![Verdict { measured, target: "within 1 MiB".into(), met: peaks[1] <= peaks[0] + 1.0 }])
}

fn resident_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(kib.context("no VmRSS in /proc/self/status")?.trim().parse::<f64>()? * 1024.0)
}
