//! Every process takes every kind of lock over and over, and records what its guards say.

mod holds;
mod java;
mod rust;

use std::fmt;
use std::ops::Range;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use futures_util::future::LocalBoxFuture;
pub use holds::{Hold, holds};
use redgrid::prelude::*;
use redgrid::sync::LockInfo;
use redgrid_testkit::PATIENCE;
use serde::{Deserialize, Serialize};

use super::Workload;
use crate::crew::JavaWorker;
use crate::history::{Event, Record, Time, micros};
use crate::plan::{Plan, Scenario};
use crate::run::{RUNNER, Run};
use crate::worker::{LEASE, Worker};

/// How many permits the semaphore has.
pub const PERMITS: u32 = 3;
const SEMAPHORE: &str = "permits";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Plain,
    String,
    Fair,
    Fenced,
    Read,
    Write,
    Multi,
    Permits,
    Red,
}

impl Kind {
    /// Its locks. The multi-lock shares one with the plain lock.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Plain => &["plain"],
            Self::String => &["string"],
            Self::Fair => &["fair"],
            Self::Fenced => &["fenced"],
            Self::Read | Self::Write => &["doc"],
            Self::Multi => &["plain", "other"],
            Self::Permits => &[SEMAPHORE],
            Self::Red => &["red"],
        }
    }

    fn in_rust(scenario: Scenario) -> &'static [Self] {
        use Kind::*;
        match scenario {
            Scenario::Redlock => &[Red],
            Scenario::Empty => &[Fenced],
            Scenario::Broken => &[Plain, Fenced],
            _ => &[Plain, String, Fair, Fenced, Read, Write, Multi, Permits],
        }
    }

    fn in_java(scenario: Scenario) -> &'static [Self] {
        use Kind::*;
        if scenario.has_java() { &[Plain, Fair, Fenced, Read, Write, Multi, Permits] } else { &[] }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// `hold` is a number of the process's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LockEvent {
    /// An acquire that began at `asked` gave a guard, which says that it is good until `until`.
    Acquired { hold: u64, kind: Kind, permits: u32, token: Option<u64>, asked: Time, until: Time },
    /// The guard says so again.
    Valid { hold: u64, until: Time },
    /// The guard says that it is not held.
    Lost { hold: u64 },
    /// The holder is about to let go.
    Released { hold: u64 },
    /// An acquire or a release failed in a way that no fault explains.
    Unexpected(String),
    /// The semaphore's permits at the server, at one moment.
    Counted { free: i64, held: u64 },
    /// What the servers still had when all work had long ended.
    Left(Vec<String>),
}

impl LockEvent {
    /// The kind, if this is a guard that was of any use.
    pub fn acquired(&self, at: Time) -> Option<Kind> {
        match *self {
            Self::Acquired { kind, until, .. } if until > at => Some(kind),
            _ => None,
        }
    }
}

/// Most holds are brief. A few outlast a lease, so they are renewed, and these fill most of the time.
fn hold_time(dice: &mut fastrand::Rng) -> Duration {
    if dice.u8(..25) == 0 { LEASE.mul_f64(0.4 + dice.f64()) } else { millis(dice.u64(..20)) }
}

fn idle_time(dice: &mut fastrand::Rng) -> Duration {
    millis(dice.u64(..400))
}

pub struct Locks;

impl Workload for Locks {
    fn activities(&self, plan: &Plan) -> Vec<String> {
        let rust = Kind::in_rust(plan.scenario).iter().map(|kind| format!("rust {kind}"));
        rust.chain(Kind::in_java(plan.scenario).iter().map(|kind| format!("java {kind}"))).collect()
    }

    fn prepare(&self, run: &Run<'_>) {
        if has_semaphore(run) {
            ask(run, async |grid| grid.expirable_semaphore(SEMAPHORE).try_set_permits(PERMITS).await);
        }
    }

    fn work<'a>(&self, worker: &'a Worker, grid: &'a Grid) -> LocalBoxFuture<'a, ()> {
        Box::pin(rust::work(worker, grid))
    }

    fn work_in_java(&self, worker: &JavaWorker) {
        java::work(worker);
    }

    fn is_busy(&self, records: &[Record], who: Option<&str>, during: Range<Time>) -> bool {
        // It is asked often, and no hold is kept longer than this unless its holder is frozen.
        let near = |record: &&Record| record.at.abs_diff(during.end) < micros(LEASE * 3);
        let own = records.iter().filter(near).filter(|record| who.is_none_or(|who| record.who == who));
        holds(own).iter().any(|hold| hold.since <= during.start && during.end < hold.span().end)
    }

    fn audit(&self, run: &Run<'_>) {
        if has_semaphore(run) {
            let found = ask(run, async |grid| grid.inspect_lock(SEMAPHORE).await).remove(0);
            let free = found.as_ref().and_then(|semaphore| semaphore.count).unwrap_or(0);
            let held = found.iter().flat_map(|semaphore| &semaphore.holders).map(|holder| holder.count).sum();
            run.history.note(RUNNER, Event::Lock(LockEvent::Counted { free, held }));
        }
    }

    /// The processes live on, so a hold that one of them had leaked would be renewed for ever.
    fn finish(&self, run: &Run<'_>) {
        let start = Instant::now();
        let left = loop {
            let left: Vec<Vec<LockInfo>> = ask(run, async |grid| grid.list_locks("*").try_collect().await);
            if left.iter().all(Vec::is_empty) || start.elapsed() > PATIENCE / 2 {
                break left
                    .iter()
                    .flatten()
                    .map(|lock| format!("{:?}", (lock.kind, &lock.holders)))
                    .collect();
            }
            std::thread::sleep(LEASE / 4);
        };
        run.history.note(RUNNER, Event::Lock(LockEvent::Left(left)));
        self.audit(run);
    }
}

fn has_semaphore(run: &Run<'_>) -> bool {
    Kind::in_rust(run.plan.scenario).contains(&Kind::Permits)
}

/// Each independent part's answer, on a new connection.
fn ask<T>(run: &Run<'_>, question: impl AsyncFn(Grid) -> redgrid::Result<T>) -> Vec<T> {
    let answer =
        |config: Config| async { question(Grid::connect(config.timeout(PATIENCE)).await?).await }.block();
    let answers = run.deployment.endpoints().configs().into_iter().map(answer);
    answers.map(|answer| answer.unwrap_or_else(|error| panic!("the audit failed: {error}"))).collect()
}
