mod ends;

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use redgrid_driver::Command;
use redgrid_driver::commands::table;
use serde::Serialize;

use super::{
    Encode, Key, handle, positions, read_is_some, read_is_zero, read_optional, read_values, scan, script,
};
use crate::codec::Data;
use crate::{Call, Grid, Items, Result};

/// A sequence that is quick at both ends, from [`Grid::list`] or [`Grid::deque`].
///
/// A negative index counts from the back, where the last element is -1.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let recent = grid.list::<String>("recent");
/// recent.extend(["a", "b", "c"]).await?;
/// recent.push_front("z").await?;
/// assert_eq!(recent.range(..2).await?, ["z", "a"]);
/// assert_eq!(recent.range(-2..).await?, ["b", "c"]);
/// # Ok(()) }
/// ```
#[doc(alias("RList", "ListOperations", "opsForList"))]
pub struct List<T> {
    key: Key,
    types: PhantomData<fn() -> (T,)>,
}

handle!(List<T>);

/// A queue with two ends, which is what a Redis list is.
#[doc(alias("RDeque", "RBlockingDeque"))]
pub type Deque<T> = List<T>;

impl Grid {
    /// A handle on a list.
    #[inline]
    pub fn list<T: Data>(&self, name: impl AsRef<[u8]>) -> List<T> {
        List::on(self.key(name))
    }

    /// A handle on a queue with two ends.
    #[inline]
    pub fn deque<T: Data>(&self, name: impl AsRef<[u8]>) -> Deque<T> {
        self.list(name)
    }
}

impl<T: Data> List<T> {
    #[inline]
    pub(crate) fn on(key: Key) -> Self {
        Self { key, types: PhantomData }
    }

    /// The number of elements.
    #[doc(alias("LLEN", "size"))]
    pub fn len(&self) -> Call<usize> {
        self.key.plain(self.key.command(&table::LLEN))
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> Call<bool> {
        self.len().decoded_by(read_is_zero)
    }

    /// The element at an index.
    #[doc(alias("LINDEX", "index"))]
    pub fn get(&self, index: i64) -> Call<Option<T>> {
        self.key.call(self.key.command(&table::LINDEX).arg(index), read_optional)
    }

    /// The elements in a range of indexes, as far as there are any.
    #[doc(alias("LRANGE", "subList"))]
    pub fn range(&self, indexes: impl RangeBounds<i64>) -> Call<Vec<T>> {
        self.key.call(self.key.command(&table::LRANGE).arg(positions(indexes)), read_values)
    }

    /// The whole list in one reply. For a long one, use [`iter`](Self::iter).
    #[doc(alias = "readAll")]
    pub fn get_all(&self) -> Call<Vec<T>> {
        self.range(..)
    }

    /// The elements, fetched a page at a time. A change before the current index shifts what follows.
    pub fn iter(&self) -> Items<Result<T>> {
        let list = self.clone();
        scan::by_index(move |indexes| list.range(indexes))
    }

    /// Replaces the element at an index. It is an error if there is none.
    #[doc(alias("LSET", "fastSet"))]
    pub fn set<Q: Serialize + ?Sized>(&self, index: i64, element: &Q) -> Call<()>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.with(self.key.command(&table::LSET).arg(index), element))
    }

    /// Inserts before the element at an index, or at the back if the index is the length. Tells whether the
    /// index was in range.
    pub fn insert<Q: Serialize + ?Sized>(&self, index: i64, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.call(self.with(self.at_index(index), element), read_is_some)
    }

    /// Inserts before the first element that equals `pivot`, and tells whether there is one.
    #[doc(alias("LINSERT", "addBefore"))]
    pub fn insert_before<Q: Serialize + ?Sized>(&self, pivot: &Q, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.insert_beside("BEFORE", [pivot, element])
    }

    /// Inserts after the first element that equals `pivot`, and tells whether there is one.
    #[doc(alias = "addAfter")]
    pub fn insert_after<Q: Serialize + ?Sized>(&self, pivot: &Q, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.insert_beside("AFTER", [pivot, element])
    }

    /// Removes the element at an index, and returns it.
    pub fn remove(&self, index: i64) -> Call<Option<T>> {
        self.key.call(self.at_index(index), read_optional)
    }

    /// Removes the first element that equals this one, and tells whether there was one.
    #[doc(alias("LREM", "removeFirstOccurrence"))]
    pub fn remove_first<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.with(self.key.command(&table::LREM).arg(1), element))
    }

    /// Removes the last element that equals this one, and tells whether there was one.
    #[doc(alias = "removeLastOccurrence")]
    pub fn remove_last<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.with(self.key.command(&table::LREM).arg(-1), element))
    }

    /// Removes every element that equals this one, and returns how many.
    pub fn remove_all<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.with(self.key.command(&table::LREM).arg(0), element))
    }

    /// Keeps only the elements in a range of indexes.
    #[doc(alias("LTRIM", "truncate"))]
    pub fn trim(&self, indexes: impl RangeBounds<i64>) -> Call<()> {
        self.key.plain(self.key.command(&table::LTRIM).arg(positions(indexes)))
    }

    /// Whether an element equals this one.
    pub fn contains<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.position(element).decoded_by(read_is_some)
    }

    /// The index of the first element that equals this one.
    #[doc(alias("LPOS", "indexOf"))]
    pub fn position<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<Option<usize>>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.with(self.key.command(&table::LPOS), element))
    }

    /// The index of the last element that equals this one.
    #[doc(alias = "lastIndexOf")]
    pub fn rposition<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<Option<usize>>
    where
        T: Borrow<Q>,
    {
        self.position(element).map_command(|command| command.arg(("RANK", -1)))
    }

    fn insert_beside<Q: Serialize + ?Sized>(&self, side: &str, elements: [&Q; 2]) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        let command =
            self.key.command(&table::LINSERT).arg(side).members::<T, Q>(self.key.codecs(), elements);
        self.key.call(command, |reply, _| Ok(reply.read::<i64>()? > 0))
    }

    fn at_index(&self, index: i64) -> Command {
        self.key.script(script!("at_index.lua")).arg(index).arg(fastrand::u128(..).to_le_bytes())
    }

    #[inline]
    fn with<Q: Serialize + ?Sized>(&self, command: Command, element: &Q) -> Command
    where
        T: Borrow<Q>,
    {
        command.member::<T, Q>(self.key.codecs(), element)
    }
}
