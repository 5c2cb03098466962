use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use smallvec::SmallVec;

use super::core::{Tenure, Watch};
use crate::{Error, ErrorKind, Result};

/// Marks a hold that has nothing beyond what every hold has.
#[derive(Debug)]
pub enum Plain {}

/// A view of one hold on a lock: whether it still stands. It keeps nothing held.
pub struct Hold<K = Plain> {
    parts: Parts,
    kind: PhantomData<fn() -> K>,
}

#[derive(Clone)]
enum Parts {
    One(Watch),
    /// It stands while this many of them do.
    Several(Arc<[Watch]>, usize),
}

impl<K> Hold<K> {
    /// Whether the lock can still be relied on. Once false, it stays false.
    pub fn is_held(&self) -> bool {
        self.check().is_ok()
    }

    /// How long the lock can be relied on if no further renewal succeeds.
    pub fn valid_for(&self) -> Duration {
        self.check().unwrap_or_default()
    }

    /// Completes, with the reason, when the lock is lost or released. When a lease runs out, that is before
    /// the server lets a rival in.
    pub fn lost(&self) -> impl Future<Output = Error> + Send + use<K> {
        let parts = self.parts.clone();
        async move {
            match parts {
                Parts::One(watch) => watch.ended().await,
                Parts::Several(watches, needed) => {
                    let ends: FuturesUnordered<_> = watches.iter().cloned().map(Watch::ended).collect();
                    ends.skip(watches.len() - needed).next().await.expect("at least one part is needed")
                }
            }
        }
    }

    fn check(&self) -> Result<Duration> {
        match &self.parts {
            Parts::One(watch) => watch.check(),
            Parts::Several(watches, needed) => {
                let mut standings: Vec<_> = watches.iter().map(Watch::check).collect();
                standings.sort_by_key(|standing| std::cmp::Reverse(standing.as_ref().ok().copied()));
                standings.swap_remove(needed - 1)
            }
        }
    }

    fn needed(&self) -> usize {
        match self.parts {
            Parts::One(_) => 1,
            Parts::Several(_, needed) => needed,
        }
    }

    /// The only part, or the first.
    pub(super) fn watch(&self) -> &Watch {
        match &self.parts {
            Parts::One(watch) => watch,
            Parts::Several(watches, _) => &watches[0],
        }
    }
}

impl<K> Clone for Hold<K> {
    fn clone(&self) -> Self {
        Self { parts: self.parts.clone(), kind: PhantomData }
    }
}

impl<K> fmt::Debug for Hold<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hold").field("lock", self.watch().target()).field("held", &self.is_held()).finish()
    }
}

/// A held lock of any kind, or held permits. It has the methods of [`Hold`] too.
///
/// Dropping it queues the release and does not block. Before a process exits, [`release`](Self::release) it or
/// call [`Grid::shutdown`](crate::Grid::shutdown); otherwise others may have to wait for the lease to run out.
#[must_use = "the lock is released when its guard is dropped"]
pub struct LockGuard<K = Plain> {
    hold: Hold<K>,
    pub(super) tenures: SmallVec<[Tenure; 1]>,
}

impl<K> LockGuard<K> {
    pub(super) fn one(tenure: Tenure) -> Self {
        Self {
            hold: Hold { parts: Parts::One(tenure.watch.clone()), kind: PhantomData },
            tenures: [tenure].into(),
        }
    }

    /// A guard that stands while `needed` of its parts do.
    pub(super) fn several(tenures: Vec<Tenure>, needed: usize) -> Self {
        let parts = Parts::Several(tenures.iter().map(|tenure| tenure.watch.clone()).collect(), needed);
        Self { hold: Hold { parts, kind: PhantomData }, tenures: tenures.into() }
    }

    /// A view of this hold that other tasks can watch.
    pub fn hold(&self) -> Hold<K> {
        self.hold.clone()
    }

    /// Another guard for the same hold. The lock is released when its last guard is.
    pub fn reenter(&self) -> Self {
        Self { hold: self.hold(), tenures: self.tenures.iter().map(Tenure::reenter).collect() }
    }

    /// Releases the lock. It is [`LockLost`](ErrorKind::LockLost) if the hold had ended, and then a rival's hold
    /// is left alone.
    ///
    /// # Cancel safety
    /// If this is dropped or cannot reach the server, the release goes on in the background.
    #[doc(alias = "unlock")]
    pub async fn release(mut self) -> Result<()> {
        if self.tenures.len() == 1 {
            return self.tenures.remove(0).release().await;
        }
        let spare = self.tenures.len() - self.needed();
        let results = Box::pin(join_all(self.tenures.into_iter().map(Tenure::release))).await;
        let mut errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
        errors.sort_by_key(|error| error.kind() != ErrorKind::LockLost);
        errors.into_iter().nth(spare).map_or(Ok(()), Err)
    }
}

impl<K> Deref for LockGuard<K> {
    type Target = Hold<K>;

    fn deref(&self) -> &Hold<K> {
        &self.hold
    }
}

impl<K> fmt::Debug for LockGuard<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LockGuard").field(&self.hold).finish()
    }
}
