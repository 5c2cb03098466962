//! The Rust processes' part.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use redgrid::prelude::*;
use redgrid::sync::{Acquire, LockGuard};
use redgrid::{ErrorKind, Result};
use tokio::time::sleep;

use super::{Kind, LockEvent, SEMAPHORE, hold_time, idle_time};
use crate::history::{Event, Time, micros, now};
use crate::plan::Scenario;
use crate::worker::{LEASE, Worker, persist};

const LOOK_EVERY: Duration = millis(30);

pub async fn work(worker: &Worker, grid: &Grid) {
    let (kinds, holds) = (Kind::in_rust(worker.plan.scenario), &Cell::new(0));
    let redlock = &match kinds.contains(&Kind::Red) {
        true => Some(persist(async || RedLock::connect(worker.configs()).await).await),
        false => None,
    };
    // With two, a lock also passes between the waiters of one process. So many multi-locks would starve each other.
    let copies = |kind| if kind == Kind::Multi { 1 } else { 2 };
    let tasks = kinds.iter().flat_map(|&kind| (0..copies(kind)).map(move |copy| (kind, copy)));
    join_all(tasks.map(|(kind, copy)| {
        let dice = worker.plan.dice(&format!("{} {kind} {copy}", worker.name));
        Task { worker, grid, redlock, holds, kind, dice, asked: 0, permits: 1 }.run()
    }))
    .await;
}

struct Task<'a> {
    worker: &'a Worker,
    grid: &'a Grid,
    redlock: &'a Option<RedLock>,
    /// How many holds the process has had.
    holds: &'a Cell<u64>,
    kind: Kind,
    dice: fastrand::Rng,
    /// When the present turn began, and for how many permits it asked.
    asked: Time,
    permits: u32,
}

impl Task<'_> {
    async fn run(mut self) {
        use ErrorKind::*;
        while !self.worker.is_resting() {
            self.asked = now();
            if let Err(error) = self.turn().await
                && !matches!(error.kind(), LockBusy | LockLost | Connection | Timeout | Unconfirmed)
                && !error.is_passing()
            {
                self.record(now(), LockEvent::Unexpected(format!("{:?}: {error}", error.kind())));
            }
            sleep(idle_time(&mut self.dice)).await;
        }
    }

    async fn turn(&mut self) -> Result<()> {
        let (grid, name) = (self.grid, self.kind.names()[0]);
        let acquire = match self.kind {
            Kind::Plain => grid.lock(name).acquire(),
            Kind::String => grid.string_lock(name).acquire(),
            Kind::Fair => grid.fair_lock(name).acquire(),
            Kind::Read => grid.rw_lock(name).read(),
            Kind::Red => self.redlock.as_ref().expect("the plan has one").lock(name).acquire(),
            Kind::Multi => {
                let mut members: Vec<_> = self.kind.names().iter().map(|name| grid.lock(name)).collect();
                self.dice.shuffle(&mut members);
                MultiLock::new(members).acquire()
            }
            Kind::Permits => {
                self.permits = self.dice.u32(1..=2);
                grid.expirable_semaphore(SEMAPHORE).acquire(self.permits)
            }
            Kind::Fenced => {
                let Some(guard) = self.take(grid.fenced_lock(name).acquire()).await? else { return Ok(()) };
                // The broken lock's tokens are counted by each process for itself.
                let token = if self.is_broken() { self.holds.get() } else { guard.token() };
                self.keep(&guard, self.kind, Some(token)).await;
                return self.let_go(guard).await;
            }
            Kind::Write => {
                let Some(guard) = self.take(grid.rw_lock(name).write()).await? else { return Ok(()) };
                self.keep(&guard, self.kind, None).await;
                if self.dice.u8(..3) > 0 {
                    return self.let_go(guard).await;
                }
                let guard = guard.downgrade().await?;
                self.keep(&guard, Kind::Read, None).await;
                return self.let_go(guard).await;
            }
        };
        let Some(guard) = self.take(acquire).await? else { return Ok(()) };
        self.keep(&guard, self.kind, None).await;
        self.let_go(guard).await
    }

    /// On varied terms. Now and then it is cancelled in mid-flight, and gives `None`.
    async fn take<K: 'static>(&mut self, acquire: Acquire<K>) -> Result<Option<LockGuard<K>>> {
        let acquire = match self.dice.u8(..12) {
            0 => acquire.lease(LEASE / 2),
            1 => acquire.max_hold(LEASE * 5 / 4),
            2 => {
                let patience = millis(self.dice.u64(..4));
                return tokio::time::timeout(patience, acquire).await.ok().transpose();
            }
            3 => acquire.timeout(LEASE / 2),
            _ => acquire,
        };
        acquire.await.map(Some)
    }

    /// Holds on for a while, lost or not, and records each new thing that the guard says.
    async fn keep<K>(&mut self, guard: &LockGuard<K>, kind: Kind, token: Option<u64>) {
        let (hold, end) =
            (self.holds.replace(self.holds.get() + 1), Instant::now() + hold_time(&mut self.dice));
        let (mut at, mut said) = self.look(guard);
        let (permits, asked, until) = (self.permits, self.asked, said.unwrap_or(at));
        self.record(at, LockEvent::Acquired { hold, kind, permits, token, asked, until });
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            sleep(left.min(LOOK_EVERY)).await;
            let before = said;
            (at, said) = self.look(guard);
            match (before, said) {
                (Some(_), None) => self.record(at, LockEvent::Lost { hold }),
                // Two readings of one promise differ by the time that it takes to make them.
                (Some(before), Some(until)) if until < before + 1000 => said = Some(before),
                (_, Some(until)) => self.record(at, LockEvent::Valid { hold, until }),
                (None, None) => {}
            }
        }
        self.record(now(), LockEvent::Released { hold });
    }

    /// The time, and until when the guard says that it is good. The clock is read first, so a freeze in between
    /// puts no words in its mouth.
    fn look<K>(&self, guard: &LockGuard<K>) -> (Time, Option<Time>) {
        let at = now();
        // The broken lock trusts that its renewals will go on.
        let left = if self.is_broken() { Some(mins(10)) } else { guard.is_held().then(|| guard.valid_for()) };
        (at, left.filter(|left| !left.is_zero()).map(|left| at + micros(left)))
    }

    async fn let_go<K>(&mut self, guard: LockGuard<K>) -> Result<()> {
        if self.dice.bool() { guard.release().await } else { Ok(()) }
    }

    fn is_broken(&self) -> bool {
        self.worker.plan.scenario == Scenario::Broken
    }

    fn record(&self, at: Time, event: LockEvent) {
        self.worker.record(at, Event::Lock(event));
    }
}
