//! Redisson's part. It tells a holder nothing, so a hold has a fixed lease and counts from before it was asked for.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use redgrid::prelude::millis;
use redgrid_interop::Java;
use serde_json::Value;

use super::{Kind, LockEvent, hold_time, idle_time};
use crate::crew::JavaWorker;
use crate::history::{Event, micros, now};
use crate::worker::LEASE;

/// The wait doubles with each miss up to this, since it must outlast a queue on a slow machine too.
const LONGEST_WAIT: Duration = LEASE.saturating_mul(16);
/// Java and the server round their clocks to milliseconds.
const ROUNDING: Duration = millis(5);

pub fn work(worker: &JavaWorker) {
    let holds = &AtomicU64::new(0);
    thread::scope(|scope| {
        for &kind in Kind::in_java(worker.plan.scenario) {
            scope.spawn(move || {
                let mut dice = worker.plan.dice(&format!("{} {kind}", worker.name));
                let (mut java, mut wait) = (worker.java.thread(), LEASE);
                while !worker.is_resting() {
                    let hold = holds.fetch_add(1, Ordering::Relaxed);
                    match turn(worker, &java, kind, hold, wait, hold_time(&mut dice)) {
                        Some(true) => wait = LEASE,
                        Some(false) => wait = LONGEST_WAIT.min(wait * 2),
                        // A command may still be on its way, so its owner id is not used again.
                        None => java = java.thread(),
                    }
                    // A failover can leave a thread with an entry too many, which it would renew for ever.
                    if dice.u8(..10) == 0 {
                        java = java.thread();
                    }
                    thread::sleep(idle_time(&mut dice));
                }
            });
        }
    });
}

/// Whether it got the lock, or `None` if Java failed.
fn turn(
    worker: &JavaWorker,
    java: &Java,
    kind: Kind,
    hold: u64,
    wait: Duration,
    time: Duration,
) -> Option<bool> {
    // Redisson's multi-lock takes its members for twice the wait at first, whatever the lease.
    let lease = wait * 2;
    let (object, method) = object(kind);
    let terms = format!("{}L, {}L, T(TimeUnit).MILLISECONDS", wait.as_millis(), lease.as_millis());
    let asked = now();
    let grant: Value = worker.outcome(java.start_get(format!("{object}.{method}({terms})")))?;
    if matches!(grant, Value::Null | Value::Bool(false)) {
        return Some(false);
    }
    let (token, until) = (grant.as_u64(), asked + micros(lease - ROUNDING));
    let record = |event| worker.history.note(&worker.name, Event::Lock(event));
    record(LockEvent::Acquired { hold, kind, permits: 1, token, asked, until });
    thread::sleep(time);
    record(LockEvent::Released { hold });
    let release = grant.as_str().map_or("unlock()".into(), |permit| format!("release('{permit}')"));
    worker.outcome(java.start(format!("{object}.{release}"))).map(|()| true)
}

/// An expression for the object, and its method that waits for a lease.
fn object(kind: Kind) -> (String, &'static str) {
    let get = |what| format!("#redisson.get{what}('{}')", kind.names()[0]);
    match kind {
        Kind::Plain => (get("Lock"), "tryLock"),
        Kind::Fair => (get("FairLock"), "tryLock"),
        Kind::Fenced => (get("FencedLock"), "tryLockAndGetToken"),
        Kind::Read => (get("ReadWriteLock") + ".readLock()", "tryLock"),
        Kind::Write => (get("ReadWriteLock") + ".writeLock()", "tryLock"),
        Kind::Permits => (get("PermitExpirableSemaphore"), "tryAcquire"),
        Kind::Multi => {
            let members = format!("{}, #redisson.getLock('{}')", get("Lock"), kind.names()[1]);
            (format!("new RedissonMultiLock({members})"), "tryLock")
        }
        Kind::String | Kind::Red => unreachable!("no plan gives Java a {kind} lock"),
    }
}
