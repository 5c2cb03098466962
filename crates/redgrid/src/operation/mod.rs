//! The shapes that work comes in: one call, a batch of them, or a stream. Each can be awaited or blocked on.

mod batch;
mod call;
mod items;
mod pipeline;

pub use batch::{Batch, Carry};
pub(crate) use call::Decoder;
pub use call::{Call, CallFuture};
pub use items::Items;
pub use pipeline::Pipeline;

use crate::Result;

/// One step at the server that has not been taken yet.
///
/// Await it, call [`block`](Block::block) on it, or put it in a [pipeline](crate::Grid::pipeline).
///
/// # Cancel safety
/// Dropped before it has reached the socket, it never runs. Dropped later, it is not undone.
pub trait Operation: IntoFuture<Output = Result<Self::Reply>> + Sized {
    /// What it gives when it succeeds.
    type Reply;

    /// The operation with its options applied.
    fn into_call(self) -> Call<Self::Reply>;
}

/// Makes a builder an [`Operation`], given how it becomes a [`Call`].
macro_rules! operation {
    ([$($generics:tt)*] $builder:ty => $reply:ty, |$this:ident| $call:expr) => {
        impl<$($generics)*> $crate::Operation for $builder {
            type Reply = $reply;

            #[inline]
            fn into_call(self) -> $crate::Call<$reply> {
                let $this = self;
                $call
            }
        }

        impl<$($generics)*> ::std::future::IntoFuture for $builder {
            type Output = $crate::Result<$reply>;
            type IntoFuture = $crate::CallFuture<$reply>;

            #[inline]
            fn into_future(self) -> Self::IntoFuture {
                $crate::CallFuture::new($crate::Operation::into_call(self))
            }
        }
    };
}
pub(crate) use operation;

/// Waiting from a plain thread, for every future of this library.
///
/// ```
/// use redgrid::prelude::*;
///
/// # let server = redgrid_testkit::Server::start();
/// # let url = server.url();
/// let grid = Grid::connect(url).block()?;
/// assert_eq!(grid.counter("visits").increment().block()?, 1);
/// # Ok::<(), redgrid::Error>(())
/// ```
pub trait Block: IntoFuture + Sized {
    /// Blocks this thread until the result is there. It needs no runtime.
    ///
    /// Inside a task it works too, but stops that task's thread meanwhile; await there instead.
    fn block(self) -> Self::Output {
        redgrid_driver::runtime::block(self.into_future())
    }
}

impl<F: IntoFuture> Block for F {}
