use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use bytes::Bytes;
use parking_lot::Mutex;

use super::Endpoint;
use crate::commands::{Flag, table};
use crate::settings::Address;
use crate::{Command, Error, FromReply, Reader, Result};

/// One command on its way to one server, and the place for its reply.
pub(crate) struct Request {
    pub command: Command,
    pub endpoint: Arc<Endpoint>,
    pub deadline: Instant,
    state: Mutex<State>,
}

enum State {
    Waiting(Option<Waker>),
    Done(Result<Bytes>),
    Collected { answered: bool },
}

impl Request {
    #[inline]
    pub fn new(
        command: Command,
        endpoint: Arc<Endpoint>,
        deadline: Instant,
        waker: Option<Waker>,
    ) -> Arc<Self> {
        Arc::new(Self { command, endpoint, deadline, state: Mutex::new(State::Waiting(waker)) })
    }

    /// Takes the command back out of a request that was never queued.
    pub fn into_command(request: Arc<Self>) -> Command {
        let mut request = Arc::into_inner(request).expect("no connection has it");
        std::mem::replace(&mut request.command, Command::new(&table::PING))
    }

    /// Whether the connection's reference is the last, because the caller has gone.
    #[inline]
    pub fn is_abandoned(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1 && !self.command.has(Flag::Internal)
    }

    pub fn is_waiting(&self) -> bool {
        matches!(*self.state.lock(), State::Waiting(_))
    }

    /// Whether the server has replied, as opposed to a timeout or a broken connection.
    pub fn was_answered(&self) -> bool {
        matches!(*self.state.lock(), State::Done(Ok(_)) | State::Collected { answered: true })
    }

    /// Hands over the result, unless it has one already.
    #[inline]
    pub fn finish(&self, result: Result<Bytes>) {
        let mut state = self.state.lock();
        let State::Waiting(waker) = &mut *state else { return };
        let waker = waker.take();
        *state = State::Done(result);
        drop(state);
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    /// Names the command and the server in an error.
    #[cold]
    pub fn explain(&self, error: Error) -> Error {
        error.during(&self.command).at(&self.endpoint.address)
    }
}

impl Drop for Request {
    #[inline]
    fn drop(&mut self) {
        self.command.recycle();
    }
}

/// The caller's side of a request. Dropping it discards the request if that is not yet written.
pub(crate) struct Ticket(pub Arc<Request>);

impl Future for Ticket {
    type Output = Result<Bytes>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut state = self.0.state.lock();
        let answered = matches!(*state, State::Done(Ok(_)));
        match std::mem::replace(&mut *state, State::Collected { answered }) {
            State::Done(result) => Poll::Ready(result),
            State::Waiting(waker) => {
                let waker = waker.filter(|waker| waker.will_wake(cx.waker()));
                *state = State::Waiting(Some(waker.unwrap_or_else(|| cx.waker().clone())));
                Poll::Pending
            }
            State::Collected { .. } => unreachable!("a ticket is not polled after its reply"),
        }
    }
}

/// A reply that is not an error, still encoded.
pub struct Reply {
    pub(crate) frames: Bytes,
    pub(crate) request: Arc<Request>,
}

impl Reply {
    /// Decodes it with `read`, naming the command and the server in any error.
    #[inline]
    pub fn decode<T>(&self, read: impl FnOnce(&mut Reader<'_>) -> Result<T>) -> Result<T> {
        read(&mut Reader::new(&self.frames)).map_err(|error| self.request.explain(error))
    }

    /// Decodes it as a `T`.
    pub fn read<T: FromReply>(&self) -> Result<T> {
        self.decode(T::from_reply)
    }

    /// The server that sent it.
    pub fn server(&self) -> &Address {
        &self.request.endpoint.address
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reply({} bytes to {})", self.frames.len(), self.request.command)
    }
}
