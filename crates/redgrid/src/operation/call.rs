use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use redgrid_driver::{Command, Exchange, FromReply, Reader, Reply, runtime};
use tracing::Span;

use super::operation;
use crate::codec::Codecs;
use crate::config::ReadFrom;
use crate::{Grid, Result};

/// Turns a reply into its type. A plain function, so that a call allocates nothing for it.
pub(crate) type Decoder<T> = fn(&mut Reader<'_>, &Codecs) -> Result<T>;

/// One command and the way to read its reply: the [`Operation`](crate::Operation) that most methods return.
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct Call<T> {
    pub(crate) grid: Grid,
    pub(crate) command: Command,
    pub(super) decode: Decoder<T>,
}

impl<T> Call<T> {
    #[inline]
    pub(crate) fn new(grid: &Grid, mut command: Command, decode: Decoder<T>) -> Self {
        command.set_read_from(grid.read_policy());
        Self { grid: grid.clone(), command, decode }
    }

    /// A call whose reply goes through no codec.
    #[inline]
    pub(crate) fn plain(grid: &Grid, command: Command) -> Self
    where
        T: FromReply,
    {
        Self::new(grid, command, |reply, _| reply.read())
    }

    /// The same command, read another way.
    #[inline]
    pub(crate) fn decoded_by<U>(self, decode: Decoder<U>) -> Call<U> {
        Call { grid: self.grid, command: self.command, decode }
    }

    #[inline]
    pub(crate) fn map_command(mut self, change: impl FnOnce(Command) -> Command) -> Self {
        self.command = change(self.command);
        self
    }

    pub(crate) fn grid(&self) -> &Grid {
        &self.grid
    }

    pub(crate) fn on_master(mut self) -> Self {
        self.command.set_read_from(ReadFrom::Master);
        self
    }

    /// Gives this call a deadline other than the configured one.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.map_command(|command| command.timeout(timeout))
    }

    /// Blocks this thread until the reply is there. See [`Block`](crate::Block).
    pub fn block(self) -> Result<T> {
        runtime::block_briefly(self.into_future())
    }
}

operation!([T] Call<T> => T, |call| call);

impl<T> fmt::Debug for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.command.fmt(f)
    }
}

/// An [`Operation`](crate::Operation) that is being awaited.
#[must_use = "a future does nothing until it is awaited"]
pub struct CallFuture<T> {
    grid: Grid,
    exchange: Exchange,
    decode: Decoder<T>,
    span: Span,
}

impl<T> CallFuture<T> {
    #[inline]
    pub(crate) fn new(Call { mut grid, mut command, decode }: Call<T>) -> Self {
        if grid.read_policy() != ReadFrom::Master || grid.client().settings().pool_every_call {
            grid = crate::watch::adopt(grid, std::slice::from_mut(&mut command));
        }
        let span = tracing::debug_span!(
            target: "redgrid", "command", db.system.name = "redis", db.operation.name = command.spec().name
        );
        Self { grid, exchange: Exchange::new(command), decode, span }
    }

    /// Polls it, and hands a reply that does not decode to `unreadable`.
    #[inline]
    pub(crate) fn poll_with(
        &mut self,
        cx: &mut Context<'_>,
        unreadable: impl FnOnce(&Grid, Reply),
    ) -> Poll<Result<T>> {
        let Self { grid, exchange, decode, span } = self;
        let _entered = span.enter();
        let result = ready!(exchange.poll(grid.client(), cx)).and_then(|reply| {
            reply.decode(|reader| decode(reader, grid.codecs())).inspect_err(|_| unreadable(grid, reply))
        });
        if let Err(error) = &result {
            tracing::debug!(target: "redgrid", "{error}");
        }
        Poll::Ready(result)
    }

    /// What another task needs to see the command through.
    pub(crate) fn into_exchange(self) -> (Grid, Exchange) {
        (self.grid, self.exchange)
    }
}

impl<T> Future for CallFuture<T> {
    type Output = Result<T>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T>> {
        self.get_mut().poll_with(cx, |_, _| {})
    }
}

impl<T> fmt::Debug for CallFuture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CallFuture")
    }
}
