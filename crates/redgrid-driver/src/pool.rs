//! Connections that are lent to one caller at a time, first come, first served.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::commands::{Flag, table};
use crate::connection::{Connection, Endpoint, Lane};
use crate::settings::{MAX_DURATION, PoolSettings};
use crate::{Command, Error, ErrorKind, PoolStats, Result, runtime};

pub(crate) struct Pool {
    endpoint: Arc<Endpoint>,
    size: usize,
    turns: Arc<Semaphore>,
    waiting: AtomicUsize,
    members: Mutex<Members>,
}

#[derive(Default)]
struct Members {
    idle: Vec<Member>,
    /// Lent ones too.
    all: Vec<Weak<Connection>>,
    /// Rises when all are retired, so that those which are lent do not come back.
    generation: u64,
}

/// Closes its connection when dropped.
struct Member {
    connection: Arc<Connection>,
    generation: u64,
    rotations: u64,
    idle_since: Instant,
}

impl Drop for Member {
    fn drop(&mut self) {
        self.connection.retire();
    }
}

/// A lent connection. It goes back when dropped, unless it still owes a reply or has been retired.
pub(crate) struct Loan {
    member: Option<Member>,
    pool: Arc<Pool>,
    _turn: OwnedSemaphorePermit,
}

impl Pool {
    pub fn new(endpoint: Arc<Endpoint>) -> Arc<Self> {
        let size = endpoint.context.settings.pool.size.min(Semaphore::MAX_PERMITS);
        let (waiting, members) = Default::default();
        Arc::new(Self { endpoint, size, turns: Arc::new(Semaphore::new(size)), waiting, members })
    }

    fn settings(&self) -> &PoolSettings {
        &self.endpoint.context.settings.pool
    }

    /// Waits for a turn, for the pool's wait but not past `deadline`.
    pub async fn lend(self: &Arc<Self>, deadline: Option<Instant>) -> Result<Loan> {
        let turn = self.take_turn(deadline).await.map_err(|error| error.at(&self.endpoint.address))?;
        let mut loan = Loan { member: self.take_idle(), pool: self.clone(), _turn: turn };
        if let Some(member) = &loan.member
            && member.idle_since.elapsed() >= self.settings().health_check
            && !self.answers(&member.connection).await
        {
            loan.member = None;
        }
        let mut members = self.members.lock();
        loan.member.get_or_insert_with(|| self.spawn(&mut members));
        self.fit_idle(&mut members);
        drop(members);
        Ok(loan)
    }

    async fn take_turn(&self, deadline: Option<Instant>) -> Result<OwnedSemaphorePermit> {
        if let Ok(turn) = self.turns.clone().try_acquire_owned() {
            return Ok(turn);
        }
        struct Waiting<'a>(&'a AtomicUsize);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::Relaxed);
            }
        }
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let _waiting = Waiting(&self.waiting);
        let limit = Instant::now() + self.settings().wait.unwrap_or(MAX_DURATION).min(MAX_DURATION);
        let limit = deadline.map_or(limit, |deadline| deadline.min(limit));
        match tokio::time::timeout_at(limit.into(), self.turns.clone().acquire_owned()).await {
            Ok(Ok(turn)) => Ok(turn),
            _ => {
                let cause = format!("timed out waiting for one of the pool's {} connections", self.size);
                Err(Error::new(ErrorKind::Timeout, cause))
            }
        }
    }

    /// The most recently used connection that runs on the caller's runtime.
    fn take_idle(&self) -> Option<Member> {
        let (runtime, rotations) = (runtime::current_id(), self.endpoint.context.rotations());
        let idle = &mut self.members.lock().idle;
        idle.retain(|member| member.rotations == rotations && !member.connection.is_retired());
        idle.iter().rposition(|member| member.connection.runtime == runtime).map(|at| idle.remove(at))
    }

    async fn answers(&self, connection: &Connection) -> bool {
        let deadline = Instant::now() + self.endpoint.context.settings.timeout / 3;
        connection.send(Command::new(&table::PING), deadline).await.await.is_ok()
    }

    fn spawn(&self, members: &mut Members) -> Member {
        let connection = Connection::spawn(self.endpoint.clone(), Lane::Pooled, &runtime::current());
        members.all.retain(|known| known.strong_count() > 0);
        members.all.push(Arc::downgrade(&connection));
        let (generation, rotations) = (members.generation, self.endpoint.context.rotations());
        Member { connection, generation, rotations, idle_since: Instant::now() }
    }

    /// Closes other runtimes' idle connections past the size, and opens new ones up to the minimum.
    fn fit_idle(&self, members: &mut Members) {
        let room = self.turns.available_permits();
        members.idle.drain(..members.idle.len().saturating_sub(room));
        while members.idle.len() < self.settings().min_idle.min(self.settings().max_idle).min(room) {
            let member = self.spawn(members);
            member.connection.warm_up(Command::new(&table::PING).with(Flag::Probe));
            members.idle.insert(0, member);
        }
    }

    /// Closes the idle connections now, and the lent ones when they come back or after `grace`.
    pub fn retire_connections(&self, grace: Duration) {
        let mut members = self.members.lock();
        members.generation += 1;
        members.idle.clear();
        let all = std::mem::take(&mut members.all);
        drop(members);
        let at_once = grace.is_zero() || all.is_empty();
        let retire = move || all.iter().filter_map(Weak::upgrade).for_each(|connection| connection.retire());
        if at_once {
            return retire();
        }
        runtime::background().spawn(async move {
            tokio::time::sleep(grace).await;
            retire();
        });
    }

    /// `None` if it has never been used.
    pub fn stats(&self, blocking: bool) -> Option<PoolStats> {
        let members = self.members.lock();
        let (active, waiting) =
            (self.size - self.turns.available_permits(), self.waiting.load(Ordering::Relaxed));
        let idle = members.idle.iter().filter(|member| !member.connection.is_retired()).count();
        let server = self.endpoint.address.clone();
        (!members.all.is_empty() || active > 0).then_some(PoolStats {
            server,
            blocking,
            active,
            idle,
            waiting,
        })
    }
}

impl Loan {
    pub fn connection(&self) -> &Arc<Connection> {
        &self.member.as_ref().expect("a loan has its member until it is dropped").connection
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let Some(mut member) = self.member.take().filter(|member| member.connection.is_settled()) else {
            return;
        };
        member.idle_since = Instant::now();
        let members = &mut *self.pool.members.lock();
        if member.generation == members.generation && members.idle.len() < self.pool.settings().max_idle {
            members.idle.push(member);
        }
    }
}
