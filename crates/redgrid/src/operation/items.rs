use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::{BoxStream, Stream, StreamExt, TryStreamExt};

use crate::Result;

/// A [`Stream`] of things that may not fit in memory at once, or that have no end.
#[must_use = "a stream does nothing until it is read"]
pub struct Items<T>(BoxStream<'static, T>);

impl<T> Items<T> {
    pub(crate) fn new(stream: impl Stream<Item = T> + Send + 'static) -> Self {
        Self(stream.fuse().boxed())
    }

    /// The next item, or `None` at the end. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<T> {
        self.0.next().await
    }
}

impl<T> Items<Result<T>> {
    /// All the items in a collection, or the first error.
    pub async fn all<C: Default + Extend<T>>(self) -> Result<C> {
        self.0.try_collect().await
    }
}

impl<T> Stream for Items<T> {
    type Item = T;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        self.0.poll_next_unpin(cx)
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Items")
    }
}
