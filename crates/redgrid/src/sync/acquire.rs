use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::core::{self, Target, Terms};
use super::{Hold, LockGuard};
use crate::{Error, ErrorKind, Result};

/// An identity that may take a lock again while it has it. Clones are the same owner.
///
/// Re-entry is counted in this process: the lock is released when its last guard is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner(u64);

impl Owner {
    /// An owner unlike any other.
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Default for Owner {
    fn default() -> Self {
        Self::new()
    }
}

/// Waiting for a lock, with options. Await it or block on it.
#[derive(Debug)]
#[must_use = "a lock is not acquired until this is awaited or blocked on"]
pub struct Acquire {
    target: Result<Target>,
    terms: Terms,
    timeout: Option<Duration>,
}

/// One try at a lock, with options. Await it or block on it.
#[derive(Debug)]
#[must_use = "a lock is not acquired until this is awaited or blocked on"]
pub struct TryAcquire {
    target: Result<Target>,
    terms: Terms,
}

macro_rules! terms {
    ($($builder:ty),*) => {$(
        impl $builder {
            /// Holds it for this long at most, and never renews it.
            #[doc(alias = "leaseTime")]
            pub fn lease(mut self, lease: Duration) -> Self {
                self.terms.fixed_lease = Some(lease);
                self
            }

            /// Renews it as usual, but only up to this long in all. Then it is lost, and free for others.
            pub fn max_hold(mut self, limit: Duration) -> Self {
                self.terms.max_hold = Some(limit);
                self
            }

            /// Acquires as this owner. If the owner has the lock already, this is a re-entry on the first
            /// acquire's terms.
            pub fn owner(mut self, owner: &Owner) -> Self {
                self.terms.owner = Some(owner.clone());
                self
            }
        }
    )*};
}

terms!(Acquire, TryAcquire);

impl Acquire {
    pub(super) fn new(target: Result<Target>) -> Self {
        Self { target, terms: Terms::default(), timeout: None }
    }

    /// Gives up with [`ErrorKind::LockBusy`] after this long. Zero is one try.
    ///
    /// A server that has not answered by then gets half a second in all, and is then an error of its own.
    #[doc(alias = "waitTime")]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Acquires the lock, runs `body`, and releases it.
    ///
    /// If the lock is lost, `body` is dropped at its next await and the result is [`ErrorKind::LockLost`].
    /// If the release cannot reach the server, the body's result stands and the release is tried again in the
    /// background.
    pub async fn run<T, E, F, Fut>(self, body: F) -> Result<T, E>
    where
        F: FnOnce(Hold) -> Fut,
        Fut: Future<Output = Result<T, E>>,
        E: From<Error>,
    {
        let guard = self.await?;
        let result = tokio::select! {
            biased;
            loss = guard.lost() => return Err(loss.into()),
            result = body(guard.hold()) => result,
        };
        match guard.release().await {
            Err(loss) if loss.kind() == ErrorKind::LockLost => result.and(Err(loss.into())),
            _ => result,
        }
    }
}

impl IntoFuture for Acquire {
    type Output = Result<LockGuard>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { core::acquire(self.target?, self.terms, self.timeout).await })
    }
}

impl TryAcquire {
    pub(super) fn new(target: Result<Target>) -> Self {
        Self { target, terms: Terms::default() }
    }
}

impl IntoFuture for TryAcquire {
    type Output = Result<Option<LockGuard>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { core::try_acquire(self.target?, self.terms).await })
    }
}
