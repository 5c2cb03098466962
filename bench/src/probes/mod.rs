//! Measurements of redgrid alone that are not rates. Each runs in a fresh process, for a clean count of memory.

mod failover;
pub mod handover;
mod limiter;
mod memory;

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use redgrid_testkit::Server;

use crate::target::Verdict;

pub struct Probe {
    pub name: &'static str,
    pub summary: &'static str,
    /// Takes the number of rounds.
    run: fn(usize) -> Result<Vec<Verdict>>,
}

pub const ALL: &[Probe] = &[
    Probe {
        name: "memory-held",
        summary: "100,000 locks held on a 3 s lease",
        run: |_| memory::held_locks(),
    },
    Probe {
        name: "memory-frozen",
        summary: "a million writes to a server that has frozen",
        run: |_| memory::failing_writes(Server::freeze),
    },
    Probe {
        name: "memory-killed",
        summary: "a million writes to a server that was killed",
        run: |_| memory::failing_writes(Server::kill),
    },
    Probe {
        name: "memory-scan",
        summary: "scanning ten thousand keys, then ten million",
        run: |_| memory::scanning(),
    },
    Probe {
        name: "family-handover",
        summary: "a released lock reaches a waiter in another process",
        run: |_| handover::measure(),
    },
    Probe {
        name: "family-growth",
        summary: "a limiter's cost at first and after many calls",
        run: |_| limiter::growth(),
    },
    Probe { name: "failover-sentinel", summary: "the master is killed", run: failover::sentinel },
    Probe { name: "failover-cluster", summary: "one of three masters is killed", run: failover::cluster },
];

impl Probe {
    pub fn run_apart(&self, rounds: usize) -> Result<Vec<Verdict>> {
        let output = Command::new(std::env::current_exe()?)
            .args(["--probe", self.name, &rounds.to_string()])
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(output.status.success(), "its process failed; the reason is printed above");
        let verdict = |line: &str| {
            let [measured, target, met] = line.split('\t').collect::<Vec<_>>()[..] else {
                bail!("not a verdict: {line:?}");
            };
            Ok(Verdict { measured: measured.into(), target: target.into(), met: met.parse()? })
        };
        String::from_utf8(output.stdout)?.lines().map(verdict).collect()
    }
}

/// The other end of [`Probe::run_apart`].
pub fn run_here(name: &str, rounds: usize) -> Result<()> {
    let probe = ALL.iter().find(|probe| probe.name == name).context("no such probe")?;
    for Verdict { measured, target, met } in (probe.run)(rounds)? {
        println!("{measured}\t{target}\t{met}");
    }
    Ok(())
}
