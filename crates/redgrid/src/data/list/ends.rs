use std::borrow::Borrow;

use redgrid_driver::commands::{Spec, table};
use serde::Serialize;

use super::List;
use crate::Call;
use crate::codec::Data;
use crate::data::{Encode, Origin, Other, Pop, Take, read_optional, read_values};
use crate::raw::End;

/// The two ends.
impl<T: Data> List<T> {
    /// The first element.
    #[doc(alias("getFirst", "peekFirst"))]
    pub fn front(&self) -> Call<Option<T>> {
        self.get(0)
    }

    /// The last element.
    #[doc(alias("getLast", "peekLast"))]
    pub fn back(&self) -> Call<Option<T>> {
        self.get(-1)
    }

    /// Adds an element at the front, and returns the new length.
    #[doc(alias("LPUSH", "leftPush", "addFirst"))]
    #[inline]
    pub fn push_front<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.push_all(&table::LPUSH, [element])
    }

    /// Adds an element at the back, and returns the new length.
    #[doc(alias("RPUSH", "rightPush", "addLast"))]
    #[inline]
    pub fn push_back<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.push_all(&table::RPUSH, [element])
    }

    /// Adds an element only if the list exists, and returns the new length, or 0.
    #[doc(alias("LPUSHX", "RPUSHX", "leftPushIfPresent", "rightPushIfPresent"))]
    pub fn push_if_present<Q: Serialize + ?Sized>(&self, end: End, element: &Q) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.push_all(if end == End::Front { &table::LPUSHX } else { &table::RPUSHX }, [element])
    }

    /// Adds elements at the back, and returns the new length.
    #[doc(alias("rightPushAll", "addAll"))]
    pub fn extend<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        elements: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.push_all(&table::RPUSH, elements)
    }

    /// Adds each element in turn at the front, so that the last comes first. Returns the new length.
    #[doc(alias = "leftPushAll")]
    pub fn extend_front<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        elements: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.push_all(&table::LPUSH, elements)
    }

    /// Removes the first element, without waiting.
    #[doc(alias("LPOP", "leftPop", "pollFirst"))]
    #[inline]
    pub fn pop_front(&self) -> Pop<Option<T>> {
        self.key.pop(Origin::Front, self.key.command(&table::LPOP), read_optional)
    }

    /// Removes the last element, without waiting.
    #[doc(alias("RPOP", "rightPop", "pollLast"))]
    #[inline]
    pub fn pop_back(&self) -> Pop<Option<T>> {
        self.key.pop(Origin::Back, self.key.command(&table::RPOP), read_optional)
    }

    /// Removes up to `limit` elements from the front, without waiting.
    pub fn pop_front_many(&self, limit: usize) -> Pop<Vec<T>> {
        self.key.pop(Origin::Front, self.key.command(&table::LPOP).count(limit), read_values)
    }

    /// Removes up to `limit` elements from the back, the last one first, without waiting.
    pub fn pop_back_many(&self, limit: usize) -> Pop<Vec<T>> {
        self.key.pop(Origin::Back, self.key.command(&table::RPOP).count(limit), read_values)
    }

    /// Waits for an element, and removes the first.
    #[doc(alias("BLPOP", "takeFirst"))]
    pub fn take_front(&self) -> Take<T> {
        let list = self.clone();
        Take::from_list(&self.key, move || list.pop_front())
    }

    /// Waits for an element, and removes the last.
    #[doc(alias("BRPOP", "takeLast"))]
    pub fn take_back(&self) -> Take<T> {
        let list = self.clone();
        Take::from_list(&self.key, move || list.pop_back())
    }

    /// Moves an element from one end of this list to one end of another, or of the same, and returns it.
    #[doc(alias("LMOVE", "RPOPLPUSH", "move", "rightPopAndLeftPush", "pollLastAndOfferFirstTo"))]
    pub fn move_to(&self, from: End, destination: &Self, to: End) -> Call<Option<T>> {
        let command = self.key.command(&table::LMOVE).arg(Other(self.key.grid(), &destination.key));
        self.key.call(command.arg((from, to)), read_optional)
    }

    /// As [`move_to`](Self::move_to), but waits for an element. If it is cancelled, the element is in one of
    /// the two lists.
    #[doc(alias("BLMOVE", "BRPOPLPUSH", "takeLastAndOfferFirstTo"))]
    pub fn take_to(&self, from: End, destination: &Self, to: End) -> Take<T> {
        let (list, destination) = (self.clone(), destination.clone());
        Take::from_list(&self.key, move || list.move_to(from, &destination, to))
    }

    #[inline]
    fn push_all<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        spec: &'static Spec,
        elements: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        let mut elements = elements.into_iter().peekable();
        match elements.peek() {
            None => self.len().on_master(),
            Some(_) => self.key.plain(self.key.on_members::<T, Q>(spec, elements)),
        }
    }
}
