//! One deployment in one placement, with the contenders' processes that are connected to it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bench_worker::{Job, Topology};
use redis::ConnectionLike;

use crate::cases::Case;
use crate::contender::{Contender, Program};
use crate::deployment::Deployment;
use crate::figures::{Figures, Round};
use crate::fixture;
use crate::placement::{Placement, Side, cpu_time};
use crate::process::Process;

/// About this many operations of a window are timed, so that the clock costs a fast loop next to nothing.
const SAMPLES: f64 = 5_000.0;
const WARM_UP_WINDOW: Duration = Duration::from_millis(100);
const JIT_WINDOW: Duration = Duration::from_millis(500);
/// A JVM is warm when its compiler takes less than this share of a window.
const JIT_IDLE_SHARE: f64 = 0.1;
const JIT_LIMIT_EACH: Duration = Duration::from_secs(15);

pub struct Arena<'a> {
    // Dropped first, so that no client sees its server go.
    processes: HashMap<Contender, Vec<Process>>,
    redis: Box<dyn ConnectionLike>,
    deployment: Deployment,
    placement: Placement,
    programs: &'a HashMap<Program, Vec<OsString>>,
}

impl<'a> Arena<'a> {
    pub fn open(
        topology: Topology,
        placement: Placement,
        programs: &'a HashMap<Program, Vec<OsString>>,
    ) -> Result<Self> {
        let deployment = Deployment::start(topology);
        deployment.pids().into_iter().try_for_each(|pid| placement.place(Side::Server, pid))?;
        Ok(Self { processes: HashMap::new(), redis: deployment.connect()?, deployment, placement, programs })
    }

    /// Warms each contender up, and then times them in turn. One that fails leaves the others to go on.
    pub fn race(
        &mut self,
        case: &Case,
        contenders: &[Contender],
        rounds: usize,
        window: Duration,
    ) -> Vec<(Contender, Result<Figures>)> {
        let mut runs: Vec<Result<(usize, Vec<Round>)>> = Vec::new();
        for &contender in contenders {
            // An odd stride does not keep step with batches.
            let stride = |rate: f64| (rate * window.as_secs_f64() / SAMPLES) as usize | 1;
            runs.push(self.warm_up(case, contender).map(|rate| (stride(rate), Vec::new())));
        }
        for round in 0..rounds {
            // A different one goes first in each round.
            for index in (round..round + contenders.len()).map(|turn| turn % contenders.len()) {
                let Ok((stride, timed)) = &mut runs[index] else { continue };
                match self.time(case, contenders[index], window, *stride) {
                    Ok(round) => timed.push(round),
                    Err(error) => runs[index] = Err(error),
                }
            }
        }
        let figures = runs.into_iter().map(|run| run.map(|(_, rounds)| Figures::of(&rounds)));
        contenders.iter().copied().zip(figures).collect()
    }

    /// Returns the rate that the contender has reached.
    fn warm_up(&mut self, case: &Case, contender: Contender) -> Result<f64> {
        // Some operations are timed, so that a JIT compiler sees that branch too.
        const STRIDE: usize = 101;
        let mut round = self.time(case, contender, WARM_UP_WINDOW, STRIDE)?;
        if contender.program() != Program::Java {
            return Ok(round.rate);
        }
        // The compiler may use both cores, since nothing is measured yet.
        self.place(contender, Placement::Shared)?;
        let (start, limit) = (Instant::now(), JIT_LIMIT_EACH * case.processes as u32);
        loop {
            round = self.time(case, contender, JIT_WINDOW, STRIDE)?;
            if round.compiling_share < JIT_IDLE_SHARE {
                break;
            }
            if start.elapsed() > limit {
                eprintln!("{contender} is not yet warm after {limit:?} of {}", case.name);
                break;
            }
        }
        self.place(contender, self.placement)?;
        Ok(round.rate)
    }

    fn place(&self, contender: Contender, placement: Placement) -> Result<()> {
        self.processes[&contender].iter().try_for_each(|process| placement.place(Side::Client, process.pid()))
    }

    fn time(&mut self, case: &Case, contender: Contender, window: Duration, stride: usize) -> Result<Round> {
        let Case { work, callers, size, elements, .. } = *case;
        let job = Job { work, first_caller: 0, callers, size, elements, window, sample_every: stride };
        let mut processes = self.processes.remove(&contender).unwrap_or_default();
        while processes.len() < case.processes {
            let mut command = self.placement.client(&self.programs[&contender.program()])?;
            command.arg(contender.to_string()).args(self.deployment.endpoint().to_args());
            processes.push(Process::start(&mut command)?);
        }
        // After an error they are dropped, and the next case starts new ones.
        let round = self.time_on(&mut processes[..case.processes], &job)?;
        self.processes.insert(contender, processes);
        Ok(round)
    }

    fn time_on(&mut self, processes: &mut [Process], job: &Job) -> Result<Round> {
        let callers = job.callers();
        fixture::fill(&mut *self.redis, job.work, &callers)?;
        let waits_before = self.waits();
        let clients: Vec<u32> = processes.iter().map(Process::pid).collect();
        let servers = self.deployment.pids();

        let (client_before, server_before) = (cpu_time(&clients)?, cpu_time(&servers)?);
        let each = job.callers / processes.len();
        for (index, process) in processes.iter_mut().enumerate() {
            process.begin(&Job { first_caller: index * each, callers: each, ..*job })?;
        }
        let tallies = processes.iter().map(|process| process.finish(job)).collect::<Result<Vec<_>>>()?;
        let round =
            Round::of(tallies, cpu_time(&clients)? - client_before, cpu_time(&servers)? - server_before);

        fixture::check(&mut *self.redis, job.work, &callers, round.operations)?;
        ensure!(waits_before.is_none() || self.waits() > waits_before, "no replica was asked to confirm");
        wait_until_idle(&clients)?;
        Ok(round)
    }

    /// How often the master has run WAIT, where it has a replica.
    fn waits(&self) -> Option<u64> {
        let Deployment::Replicated(group) = &self.deployment else { return None };
        Some(group.master().calls("wait"))
    }
}

/// A compiler or a collector that is still at work would slow the next contender down.
fn wait_until_idle(pids: &[u32]) -> Result<()> {
    const GLANCE: Duration = Duration::from_millis(10);
    for _ in 0..200 {
        let before = cpu_time(pids)?;
        std::thread::sleep(GLANCE);
        if cpu_time(pids)? - before < GLANCE / 10 {
            break;
        }
    }
    Ok(())
}
