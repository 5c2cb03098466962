//! Removals whose elements go back if nobody receives them.

use std::fmt;
use std::future::{poll_fn, ready};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::commands::{Spec, table};
use redgrid_driver::{Command, Reader, Reply, Token, runtime};

use crate::data::Key;
use crate::grid::Name;
use crate::operation::Decoder;
use crate::sync::core::is_transient;
use crate::{Call, CallFuture, Grid, Operation, Outcome, Result};

/// How long a return is tried for while the server is away. It outlasts a failover.
const PATIENCE: Duration = Duration::from_secs(120);

/// Where a pop takes its elements from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    Front,
    Back,
    Set,
    SortedSet,
    /// The front of a list that has more to undo. Given its name and `LPUSH` or `RPUSH`, this starts the command
    /// that takes the elements.
    Own(fn(&[u8], &Spec) -> Command),
}

/// A removal from a list, a set or a sorted set. It is at-most-once: if the reply is lost, so are the elements.
///
/// Elements that do not decode give an error and go back; in a list to the far end, so that they do not hold up
/// the others.
///
/// # Cancel safety
/// If it is dropped while under way, the library awaits the reply and puts the elements back where they were.
/// Later ones may be taken meanwhile. In a pipeline or transaction it is a plain command, and nothing goes back.
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct Pop<R> {
    call: Call<R>,
    source: Source,
}

#[derive(Clone, Debug)]
struct Source {
    name: Name,
    origin: Origin,
}

impl Key {
    /// A removal whose reply holds the elements, each followed by its score if it has one.
    #[inline]
    pub(crate) fn pop<R>(&self, origin: Origin, command: Command, decode: Decoder<R>) -> Pop<R> {
        let name = self.stored().as_deref().map(Name::from_slice).unwrap_or_default();
        Pop { call: self.call(command, decode), source: Source { name, origin } }
    }
}

impl<R> Operation for Pop<R> {
    type Reply = R;

    fn into_call(self) -> Call<R> {
        self.call
    }
}

impl<R> IntoFuture for Pop<R> {
    type Output = Result<R>;
    type IntoFuture = PopFuture<R>;

    #[inline]
    fn into_future(self) -> PopFuture<R> {
        PopFuture { call: Some(self.call.into_future()), source: self.source, under_way: false }
    }
}

/// A [`Pop`] that is being awaited.
#[must_use = "a future does nothing until it is awaited"]
pub struct PopFuture<R> {
    /// Taken only by `drop`.
    call: Option<CallFuture<R>>,
    source: Source,
    under_way: bool,
}

impl<R> Future for PopFuture<R> {
    type Output = Result<R>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<R>> {
        let Self { call, source, under_way } = self.get_mut();
        let call = call.as_mut().expect("it has its call until it is dropped");
        // Cleared first, in case a user's decoder panics.
        *under_way = false;
        let poll = call.poll_with(cx, |grid, reply| source.put_back(grid.clone(), ready(Ok(reply)), true));
        *under_way = poll.is_pending();
        poll
    }
}

impl<R> Drop for PopFuture<R> {
    #[inline]
    fn drop(&mut self) {
        if let Some(call) = self.call.take_if(|_| self.under_way) {
            let (grid, mut exchange) = call.into_exchange();
            let client = grid.client().clone();
            self.source.put_back(grid, poll_fn(move |cx| exchange.poll(&client, cx)), false);
        }
    }
}

impl<R> fmt::Debug for PopFuture<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PopFuture")
    }
}

impl Source {
    #[cold]
    fn put_back(
        &self,
        grid: Grid,
        reply: impl Future<Output = Result<Reply>> + Send + 'static,
        to_far_end: bool,
    ) {
        let (source, counted) = (self.clone(), grid.queues().count_return());
        runtime::background().spawn(async move {
            let returned = match reply.await {
                Ok(reply) => source.send_back(&grid, &reply, to_far_end).await,
                Err(error) if error.outcome() == Outcome::Unknown => Err(error),
                Err(_) => Ok(()),
            };
            if let Err(error) = returned {
                tracing::warn!(target: "redgrid", "what a pop took and nobody received may be lost: {error}");
            }
            drop(counted);
        });
    }

    async fn send_back(&self, grid: &Grid, reply: &Reply, to_far_end: bool) -> Result<()> {
        let Some(command) = reply.decode(|reply| self.undoing(reply, to_far_end))? else { return Ok(()) };
        let (deadline, mut backoff) = (Instant::now() + PATIENCE, Backoff::up_to(Duration::from_millis(500)));
        loop {
            let Err(error) = grid.client().send(command.clone()).await else { return Ok(()) };
            if !is_transient(&error) || error.outcome() == Outcome::Unknown || Instant::now() > deadline {
                return Err(error);
            }
            pause(backoff.next_pause()).await;
        }
    }

    /// The command that returns a reply's elements, if it has any.
    fn undoing(&self, reply: &mut Reader<'_>, to_far_end: bool) -> Result<Option<Command>> {
        let mut words = Vec::new();
        while !reply.is_empty() {
            if let Token::Bytes(word) | Token::Double(word) = reply.token()? {
                words.push(word);
            }
        }
        let on = |spec| Command::new(spec).arg(&*self.name);
        let (forwards, backwards) = (words.iter(), words.iter().rev());
        Ok(Some(match (self.origin, to_far_end) {
            _ if words.is_empty() => return Ok(None),
            (Origin::Front, false) => backwards.fold(on(&table::LPUSH), Command::arg),
            (Origin::Back, false) => backwards.fold(on(&table::RPUSH), Command::arg),
            (Origin::Front, true) => forwards.fold(on(&table::RPUSH), Command::arg),
            (Origin::Back, true) => forwards.fold(on(&table::LPUSH), Command::arg),
            (Origin::Own(on), false) => backwards.fold(on(&self.name, &table::LPUSH), Command::arg),
            (Origin::Own(on), true) => forwards.fold(on(&self.name, &table::RPUSH), Command::arg),
            (Origin::Set, _) => forwards.fold(on(&table::SADD), Command::arg),
            // Backwards, each score precedes its member, and the key that a blocking pop names is left over.
            // `NX` keeps a score that the member has been given since.
            (Origin::SortedSet, _) => {
                backwards.take(words.len() / 2 * 2).fold(on(&table::ZADD).arg("NX"), Command::arg)
            }
        }))
    }
}
