//! Each kind of lock as Java and Rust use it, behind one interface.

use std::time::Duration;

use futures_util::future::BoxFuture;
use redgrid::prelude::*;
use redgrid::sync::LockGuard;
use redgrid::{ErrorKind, Result};
use redgrid_interop::Java;

/// What the two sides take. They conflict in each case; the semaphores have one permit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain,
    Fenced,
    Fair,
    BothWrite,
    JavaReads,
    RustReads,
    Multi,
    Semaphore,
    Expirable,
}
use Kind::*;

pub const KINDS: [Kind; 9] =
    [Plain, Fenced, Fair, BothWrite, JavaReads, RustReads, Multi, Semaphore, Expirable];

/// Awaiting it releases the hold.
pub type Release = BoxFuture<'static, Result<()>>;

/// One named lock.
#[derive(Clone)]
pub struct Shared {
    pub kind: Kind,
    pub name: String,
    grid: Grid,
    /// How long Java leases an expirable permit, which it never renews.
    java_lease: Duration,
}

impl Shared {
    pub async fn new(kind: Kind, grid: &Grid, stem: &str) -> Self {
        let name = format!("{stem}:{kind:?}");
        if matches!(kind, Semaphore | Expirable) {
            assert!(grid.semaphore(&name).try_set_permits(1).await.unwrap());
        }
        Self { kind, name, grid: grid.clone(), java_lease: mins(10) }
    }

    pub fn with_java_lease(self, java_lease: Duration) -> Self {
        Self { java_lease, ..self }
    }

    /// Takes it in Rust, or gives `None` after `wait`.
    pub async fn acquire(&self, wait: Duration) -> Option<Release> {
        fn held<K: 'static>(guard: LockGuard<K>) -> Release {
            Box::pin(async move { guard.release().await })
        }
        let Self { grid, name, .. } = self;
        let acquired = match self.kind {
            Plain => grid.lock(name).acquire().timeout(wait).await.map(held),
            Fenced => grid.fenced_lock(name).acquire().timeout(wait).await.map(held),
            Fair => grid.fair_lock(name).acquire().timeout(wait).await.map(held),
            BothWrite | JavaReads => grid.rw_lock(name).write().timeout(wait).await.map(held),
            RustReads => grid.rw_lock(name).read().timeout(wait).await.map(held),
            Multi => {
                let members = [format!("{name}:rust"), name.clone()].map(|name| grid.lock(name));
                MultiLock::new(members).acquire().timeout(wait).await.map(held)
            }
            Expirable => grid.expirable_semaphore(name).acquire(1).timeout(wait).await.map(held),
            Semaphore => {
                let semaphore = grid.semaphore(name);
                let acquired = semaphore.acquire(1).timeout(wait).await;
                acquired.map(|()| Box::pin(semaphore.release(1).into_future()) as Release)
            }
        };
        acquired.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::LockBusy, "{error}")).ok()
    }

    fn java_object(&self) -> String {
        let name = &self.name;
        let getter = match self.kind {
            Plain => format!("getLock('{name}')"),
            Fenced => format!("getFencedLock('{name}')"),
            Fair => format!("getFairLock('{name}')"),
            BothWrite | RustReads => format!("getReadWriteLock('{name}').writeLock()"),
            JavaReads => format!("getReadWriteLock('{name}').readLock()"),
            Multi => format!("getMultiLock(#redisson.getLock('{name}:java'), #redisson.getLock('{name}'))"),
            Semaphore => format!("getSemaphore('{name}')"),
            Expirable => format!("getPermitExpirableSemaphore('{name}')"),
        };
        format!("#redisson.{getter}")
    }

    /// Tries once in Java.
    pub fn java_tries(&self, java: &Java) -> bool {
        let (object, lease) = (self.java_object(), self.java_lease.as_millis());
        java.get(match self.kind {
            Semaphore => format!("{object}.tryAcquire()"),
            Expirable => format!("(#permit = {object}.tryAcquire(0, {lease}, 'MILLISECONDS')) != null"),
            _ => format!("{object}.tryLock()"),
        })
    }

    /// The expression that waits for it in Java.
    pub fn java_acquire(&self) -> String {
        let (object, lease) = (self.java_object(), self.java_lease.as_millis());
        match self.kind {
            Fenced => format!("{object}.lockAndGetToken()"),
            Semaphore => format!("{object}.acquire()"),
            Expirable => format!("#permit = {object}.acquire({lease}, 'MILLISECONDS')"),
            _ => format!("{object}.lock()"),
        }
    }

    /// The expression that releases it in Java.
    pub fn java_release(&self) -> String {
        let object = self.java_object();
        match self.kind {
            Semaphore => format!("{object}.release()"),
            Expirable => format!("{object}.release(#permit)"),
            _ => format!("{object}.unlock()"),
        }
    }
}
