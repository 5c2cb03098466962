mod claim;
mod pop;
mod take;
mod waiting;

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

pub use claim::Claim;
pub(crate) use pop::Origin;
pub use pop::{Pop, PopFuture};
use serde::Serialize;
pub use take::{Take, TimedTake};
pub(crate) use waiting::Queues;

use super::{Key, List, Object};
use crate::codec::Data;
use crate::{Call, Grid};

/// A first-in, first-out queue, from [`Grid::queue`]. It is a [`List`] whose front is the oldest element, and
/// has that type's methods too.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let mail = grid.queue::<String>("mail");
/// mail.push("welcome").await?;
/// assert_eq!(mail.take().await?, "welcome");
/// assert_eq!(mail.take().timeout(millis(10)).await?, None);
/// # Ok(()) }
/// ```
#[doc(alias("RQueue", "RBlockingQueue"))]
pub struct Queue<T>(List<T>);

impl Grid {
    /// A handle on a queue.
    #[inline]
    pub fn queue<T: Data>(&self, name: impl AsRef<[u8]>) -> Queue<T> {
        Queue(self.list(name))
    }
}

impl<T: Data> Queue<T> {
    /// Adds an element, and returns the new length.
    #[doc(alias("offer", "put"))]
    #[inline]
    pub fn push<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.push_back(element)
    }

    /// The oldest element, which stays in the queue.
    pub fn peek(&self) -> Call<Option<T>> {
        self.front()
    }

    /// Removes the oldest element, without waiting.
    #[doc(alias = "poll")]
    #[inline]
    pub fn pop(&self) -> Pop<Option<T>> {
        self.pop_front()
    }

    /// Removes up to `limit` of the oldest elements, without waiting.
    #[doc(alias = "drainTo")]
    pub fn pop_many(&self, limit: usize) -> Pop<Vec<T>> {
        self.pop_front_many(limit)
    }

    /// Waits for an element, and removes the oldest.
    pub fn take(&self) -> Take<T> {
        self.take_front()
    }
}

impl<T> Deref for Queue<T> {
    type Target = List<T>;

    fn deref(&self) -> &List<T> {
        &self.0
    }
}

impl<T> Object for Queue<T> {
    fn key(&self) -> &Key {
        self.0.key()
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for Queue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(self.key()).finish()
    }
}
