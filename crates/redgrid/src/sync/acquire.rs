use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::core::{self, Target, Terms};
use super::group::Group;
use super::{Hold, LockGuard, Plain};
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

/// What is to be acquired.
#[derive(Clone, Debug)]
pub(super) enum Wanted {
    One(Target),
    Group(Group),
}

/// Waiting for a lock, with options. Await it or block on it.
#[derive(Debug)]
#[must_use = "a lock is not acquired until this is awaited or blocked on"]
pub struct Acquire<K = Plain> {
    wanted: Result<Wanted>,
    kind: PhantomData<fn() -> K>,
    terms: Terms,
    timeout: Option<Duration>,
}

/// One try at a lock, with options. Await it or block on it.
#[derive(Debug)]
#[must_use = "a lock is not acquired until this is awaited or blocked on"]
pub struct TryAcquire<K = Plain> {
    wanted: Result<Wanted>,
    kind: PhantomData<fn() -> K>,
    terms: Terms,
}

macro_rules! terms {
    ($($builder:ident),*) => {$(
        impl<K> $builder<K> {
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

impl<K: 'static> Acquire<K> {
    pub(super) fn new(wanted: Result<Wanted>) -> Self {
        Self { wanted, kind: PhantomData, terms: Terms::default(), timeout: None }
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
    /// background. Where the compiler cannot tell the body's error type, end it with [`Ok`](crate::Ok).
    pub async fn run<T, E, F, Fut>(self, body: F) -> Result<T, E>
    where
        F: FnOnce(Hold<K>) -> Fut,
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

impl<K: 'static> IntoFuture for Acquire<K> {
    type Output = Result<LockGuard<K>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { wanted, terms, timeout, .. } = self;
        match wanted {
            Ok(Wanted::One(target)) => {
                Box::pin(async move { core::acquire(target, &terms, timeout).await.map(LockGuard::one) })
            }
            Ok(Wanted::Group(group)) => Box::pin(async move { group.acquire(&terms, timeout).await }),
            Err(error) => Box::pin(async { Err(error) }),
        }
    }
}

impl<K> TryAcquire<K> {
    pub(super) fn new(wanted: Result<Wanted>) -> Self {
        Self { wanted, kind: PhantomData, terms: Terms::default() }
    }
}

impl<K: 'static> IntoFuture for TryAcquire<K> {
    type Output = Result<Option<LockGuard<K>>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { wanted, terms, .. } = self;
        Box::pin(async move {
            match wanted? {
                Wanted::One(target) => Ok(core::try_acquire(target, &terms).await?.map(LockGuard::one)),
                Wanted::Group(group) => Box::pin(group.try_acquire(&terms)).await,
            }
        })
    }
}

/// Gives a handle that has a `wanted()` the three ways to take it.
macro_rules! acquirable {
    ($kind:ty $(, $generic:ident)?) => {
        /// Waits for the lock.
        ///
        /// # Cancel safety
        /// Dropping the future leaves nothing held.
        #[doc(alias = "lock")]
        pub fn acquire(&self) -> $crate::sync::Acquire<$kind> {
            $crate::sync::Acquire::new(self.wanted())
        }

        /// Takes the lock if it is free, and gives `None` if it is not.
        #[doc(alias = "tryLock")]
        pub fn try_acquire(&self) -> $crate::sync::TryAcquire<$kind> {
            $crate::sync::TryAcquire::new(self.wanted())
        }

        /// Runs `body` under the lock. See [`Acquire::run`](crate::sync::Acquire::run), which also takes options.
        pub fn run<T, E, F, Fut>(&self, body: F) -> impl Future<Output = Result<T, E>> + use<T, E, F, Fut $(, $generic)?>
        where
            F: FnOnce($crate::sync::Hold<$kind>) -> Fut,
            Fut: Future<Output = Result<T, E>>,
            E: From<$crate::Error>,
        {
            self.acquire().run(body)
        }
    };
}
pub(super) use acquirable;
