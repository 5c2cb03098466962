/// Gives a handle whose elements are in the list at its main key the reads of that list.
macro_rules! list_reads {
    ($handle:ident) => {
        /// Reading, with nothing removed.
        impl<T: $crate::codec::Data> $handle<T> {
            /// The number of elements.
            #[doc(alias = "size")]
            pub fn len(&self) -> $crate::Call<usize> {
                self.list().len()
            }

            /// Whether there is no element.
            pub fn is_empty(&self) -> $crate::Call<bool> {
                self.list().is_empty()
            }

            /// The first element.
            #[doc(alias = "peek")]
            pub fn first(&self) -> $crate::Call<Option<T>> {
                self.list().front()
            }

            /// The last element.
            pub fn last(&self) -> $crate::Call<Option<T>> {
                self.list().back()
            }

            /// Whether an element has the same bytes as this one. The server goes through the list for this.
            pub fn contains<Q: ::serde::Serialize + ?Sized>(&self, element: &Q) -> $crate::Call<bool>
            where
                T: ::std::borrow::Borrow<Q>,
            {
                self.list().contains(element)
            }

            /// The elements in a range of indexes. A negative index counts from the end.
            pub fn range(&self, indexes: impl ::std::ops::RangeBounds<i64>) -> $crate::Call<Vec<T>> {
                self.list().range(indexes)
            }

            /// All elements in one reply. For a great many, use [`iter`](Self::iter).
            #[doc(alias = "readAll")]
            pub fn get_all(&self) -> $crate::Call<Vec<T>> {
                self.list().get_all()
            }

            /// The elements, fetched a page at a time. A change before the current index shifts what follows.
            pub fn iter(&self) -> $crate::Items<$crate::Result<T>> {
                self.list().iter()
            }

            fn list(&self) -> $crate::data::List<T> {
                $crate::data::List::on(self.layout.key.clone())
            }
        }
    };
}
pub(super) use list_reads;
