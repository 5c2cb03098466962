//! A contender's process, seen from the harness. It stays alive and idle between jobs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bench_worker::{Job, Tally};

/// How long an answer may take beyond the job's own window.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Process {
    child: Child,
    jobs: ChildStdin,
    lines: Receiver<String>,
}

impl Process {
    /// Starts the process and waits until it has connected.
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (jobs, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let process = Self { child, jobs, lines };
        let greeting = process.line(PATIENCE)?;
        ensure!(greeting == "ready", "its first line was {greeting:?}");
        Ok(process)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn begin(&mut self, job: &Job) -> Result<()> {
        Ok(self.jobs.write_all(format!("{job}\n").as_bytes())?)
    }

    pub fn finish(&self, job: &Job) -> Result<Tally> {
        self.line(job.window + PATIENCE)?.parse()
    }

    fn line(&self, limit: Duration) -> Result<String> {
        match self.lines.recv_timeout(limit) {
            Ok(line) => Ok(line),
            Err(RecvTimeoutError::Timeout) => bail!("no answer in {limit:.0?}"),
            Err(RecvTimeoutError::Disconnected) => bail!("its process ended; the reason is printed above"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
