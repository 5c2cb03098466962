//! Which cores the clients and the servers may use, and how much of them a process has used.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::Pid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, clap::ValueEnum)]
pub enum Placement {
    /// The clients on one core and the servers on another
    #[strum(serialize = "a core each")]
    Pinned,
    /// Clients and servers free on the same two cores
    #[strum(serialize = "two cores shared")]
    Shared,
}

#[derive(Clone, Copy)]
pub enum Side {
    Client,
    Server,
}

impl Placement {
    /// A command that runs a client on its cores from the start, so that its runtime is sized for them.
    pub fn client(self, words: &[OsString]) -> Result<Command> {
        let mut command = Command::new("taskset");
        command.arg("--cpu-list").arg(self.cores(Side::Client)?).args(words);
        Ok(command)
    }

    /// Moves a running process, with all its threads.
    pub fn place(self, side: Side, pid: u32) -> Result<()> {
        let status = Command::new("taskset")
            .args(["--all-tasks", "--cpu-list", "--pid", &self.cores(side)?, &pid.to_string()])
            .stdout(Stdio::null())
            .status()
            .context("cannot run taskset")?;
        ensure!(status.success(), "taskset could not move process {pid}");
        Ok(())
    }

    /// The first two cores that the harness may use, or one of them.
    fn cores(self, side: Side) -> Result<String> {
        let allowed = sched_getaffinity(Pid::this())?;
        let mut cores = (0..CpuSet::count()).filter(|&core| allowed.is_set(core) == Ok(true));
        let (Some(first), Some(second)) = (cores.next(), cores.next()) else {
            bail!("the benchmark needs two cores");
        };
        Ok(match self {
            Self::Pinned => [first, second][side as usize].to_string(),
            Self::Shared => format!("{first},{second}"),
        })
    }
}

/// The user and system time that these processes have used so far, over all their threads.
pub fn cpu_time(pids: &[u32]) -> Result<Duration> {
    let of =
        |&pid: &u32| Ok(Duration::from(nix::time::clock_getcpuclockid(Pid::from_raw(pid as i32))?.now()?));
    pids.iter().map(of).sum()
}
