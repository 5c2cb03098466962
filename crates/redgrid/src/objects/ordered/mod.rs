//! Collections in their elements' own order.

mod sorted_list;

use std::borrow::Borrow;
use std::cmp::Ordering;

use futures_util::TryFutureExt;
use serde::Serialize;

use self::sorted_list::{Change, SortedList, natural};
use super::layout::{Layout, Shape, object};
use super::list_reads::list_reads;
use crate::codec::Data;
use crate::data::Take;
use crate::{Grid, Result};

// The name of Java's comparator comes first, as the scripts expect.
static SET: Shape = Shape::new(
    "ordered set",
    &[("redisson_sortedset_comparator:", ""), ("redisson_sortedset_comparator_instance:", "")],
);
static QUEUE: Shape = Shape::new("priority queue", &[("", ":redisson_sortedset_comparator")]);

/// A set in its elements' own order, from [`Grid::ordered_set`]. Strings are in Java's order, by UTF-16 code
/// units.
///
/// It is a sorted list, so the time of an insert or a removal grows with its length. If a number can order the
/// elements, a [sorted set](Grid::sorted_set) is much faster.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let versions = grid.ordered_set::<(u32, u32)>("versions");
/// for version in [(1, 10), (1, 9), (1, 10)] {
///     versions.insert(&version).await?;
/// }
/// assert_eq!(versions.get_all().await?, [(1, 9), (1, 10)]);
/// # Ok(()) }
/// ```
#[doc(alias("RSortedSet", "getSortedSet"))]
pub struct OrderedSet<T> {
    layout: Layout,
    compare: fn(&T, &T) -> Ordering,
    is_natural: bool,
}

/// A queue that gives its least element first, and equal ones in the order of their arrival. From
/// [`Grid::priority_queue`]; it is ordered as an [`OrderedSet`] is, at the same cost.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let bids = grid.priority_queue_by::<u32>("bids", |a, b| b.cmp(a));
/// bids.push(&5).await?;
/// bids.push(&8).await?;
/// assert_eq!(bids.take().await?, 8);
/// # Ok(()) }
/// ```
#[doc(alias("RPriorityQueue", "RPriorityDeque", "RPriorityBlockingQueue", "getPriorityQueue"))]
pub struct PriorityQueue<T> {
    layout: Layout,
    compare: fn(&T, &T) -> Ordering,
    is_natural: bool,
}

impl Grid {
    /// A handle on an ordered set. If Java has given it a comparator, inserting is an error.
    pub fn ordered_set<T: Data + Ord>(&self, name: impl AsRef<[u8]>) -> OrderedSet<T> {
        OrderedSet { is_natural: true, ..self.ordered_set_by(name, natural) }
    }

    /// A handle on an ordered set with another order, which must be the same in all its clients.
    pub fn ordered_set_by<T: Data>(
        &self,
        name: impl AsRef<[u8]>,
        compare: fn(&T, &T) -> Ordering,
    ) -> OrderedSet<T> {
        OrderedSet { layout: Layout::new(self, &SET, name.as_ref()), compare, is_natural: false }
    }

    /// A handle on a priority queue. If Java has given it a comparator, pushing is an error.
    pub fn priority_queue<T: Data + Ord>(&self, name: impl AsRef<[u8]>) -> PriorityQueue<T> {
        PriorityQueue { is_natural: true, ..self.priority_queue_by(name, natural) }
    }

    /// A handle on a priority queue with another order, which must be the same in all its clients.
    pub fn priority_queue_by<T: Data>(
        &self,
        name: impl AsRef<[u8]>,
        compare: fn(&T, &T) -> Ordering,
    ) -> PriorityQueue<T> {
        PriorityQueue { layout: Layout::new(self, &QUEUE, name.as_ref()), compare, is_natural: false }
    }
}

macro_rules! ordered {
    ($handle:ident, unique: $unique:literal) => {
        object!($handle<T> { compare, is_natural });
        list_reads!($handle);

        impl<T: Data> $handle<T> {
            /// Removes the least element, without waiting for one. If this is dropped, or the element does not
            /// decode, the element goes back.
            #[doc(alias("poll", "pollFirst"))]
            pub fn pop_first(&self) -> impl Future<Output = Result<Option<T>>> + Send + use<T> {
                self.sorted().pop(Change::PopFront, $unique)
            }

            /// As [`pop_first`](Self::pop_first), for the greatest element.
            #[doc(alias = "pollLast")]
            pub fn pop_last(&self) -> impl Future<Output = Result<Option<T>>> + Send + use<T> {
                self.sorted().pop(Change::PopBack, $unique)
            }

            /// Removes one element that has the same bytes as this one, and tells whether there was one.
            pub fn remove<Q: Serialize + ?Sized>(
                &self,
                element: &Q,
            ) -> impl Future<Output = Result<bool>> + Send + use<T, Q>
            where
                T: Borrow<Q>,
            {
                self.change(element, Change::Remove)
            }

            fn change<Q: Serialize + ?Sized>(
                &self,
                element: &Q,
                change: fn(Vec<u8>) -> Change,
            ) -> impl Future<Output = Result<bool>> + Send + use<T, Q>
            where
                T: Borrow<Q>,
            {
                let codec = self.layout.key.codecs().value_codec();
                let (list, element) = (self.sorted(), codec.encode_member_with::<T, Q, _>(element, <[u8]>::to_vec));
                async move { Ok(list.apply(&change(element?)).await?.is_some()) }
            }

            fn sorted(&self) -> SortedList<T> {
                SortedList { layout: self.layout.clone(), compare: self.compare, is_natural: self.is_natural }
            }
        }
    };
}
ordered!(OrderedSet, unique: true);
ordered!(PriorityQueue, unique: false);

impl<T: Data> OrderedSet<T> {
    /// Adds an element unless one compares equal to it, and tells whether it did so.
    #[doc(alias = "add")]
    pub fn insert<Q: Serialize + ?Sized>(
        &self,
        element: &Q,
    ) -> impl Future<Output = Result<bool>> + Send + use<T, Q>
    where
        T: Borrow<Q>,
    {
        self.change(element, |element| Change::Insert { element, unique: true })
    }
}

impl<T: Data> PriorityQueue<T> {
    /// Adds an element.
    #[doc(alias("add", "offer"))]
    pub fn push<Q: Serialize + ?Sized>(
        &self,
        element: &Q,
    ) -> impl Future<Output = Result<()>> + Send + use<T, Q>
    where
        T: Borrow<Q>,
    {
        self.change(element, |element| Change::Insert { element, unique: false }).map_ok(drop)
    }

    /// Waits for an element, and removes the least.
    pub fn take(&self) -> Take<T> {
        let queue = self.clone();
        Take::from_list(&self.layout.key, move || queue.pop_first())
    }
}
