use std::pin::pin;
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::runtime::{Handle, Id};
use tokio::sync::Notify;

use super::{Endpoint, Lane, Request, Ticket, multiplexer};
use crate::commands::Flag;
use crate::{Command, Error, ErrorKind};

/// The callers' side of a connection: a bounded queue that its task empties.
pub(crate) struct Connection {
    pub runtime: Id,
    pub lane: Lane,
    pub endpoint: Arc<Endpoint>,
    intake: Mutex<Intake>,
    room: Notify,
    /// Keeps the callers that wait for room in order.
    turnstile: tokio::sync::Mutex<()>,
    /// A pooled connection's last request. It is gone only once it is answered or discarded.
    newest: Mutex<Option<Weak<Request>>>,
}

#[derive(Default)]
struct Intake {
    requests: Vec<Arc<Request>>,
    held: Load,
    waiting_for_room: usize,
    task: Option<Waker>,
    retired: bool,
}

/// An amount of requests.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub count: usize,
    pub bytes: usize,
}

impl Load {
    #[inline]
    pub fn add(&mut self, request: &Request) {
        self.count += 1;
        self.bytes += request.command.bytes().len();
    }
}

impl Connection {
    /// Starts the task. It opens its socket when there is something to send.
    pub fn spawn(endpoint: Arc<Endpoint>, lane: Lane, runtime: &Handle) -> Arc<Self> {
        let (intake, room, turnstile, newest) = Default::default();
        let connection =
            Arc::new(Self { runtime: runtime.id(), lane, endpoint, intake, room, turnstile, newest });
        runtime.spawn(multiplexer::run(connection.clone()));
        connection
    }

    /// Queues the request, unless there is no room. On a retired connection it fails as not sent.
    #[inline]
    pub fn try_submit(&self, request: &Arc<Request>) -> bool {
        self.offer(request, false)
    }

    /// Queues the command when there is room. If there is none by its deadline, it fails as not sent.
    pub async fn send(&self, command: Command, deadline: Instant) -> Ticket {
        let request = Request::new(command, self.endpoint.clone(), deadline, None);
        if self.lane == Lane::Pooled {
            *self.newest.lock() = Some(Arc::downgrade(&request));
        }
        if !self.try_submit(&request) {
            Box::pin(self.wait_for_room(&request)).await;
        }
        Ticket(request)
    }

    /// Sends a command only so that the socket opens.
    pub fn warm_up(&self, command: Command) {
        let deadline = Instant::now() + self.endpoint.context.settings.connect_timeout;
        self.intake.lock().requests.push(Request::new(
            command.with(Flag::Internal),
            self.endpoint.clone(),
            deadline,
            None,
        ));
        self.nudge();
    }

    /// Whether a pooled connection owes no reply and can be lent again.
    pub fn is_settled(&self) -> bool {
        let newest = self.newest.lock().take().and_then(|request| request.upgrade());
        !self.is_retired() && newest.is_none_or(|request| request.was_answered())
    }

    async fn wait_for_room(&self, request: &Arc<Request>) {
        struct InLine<'a>(&'a Connection);
        impl Drop for InLine<'_> {
            fn drop(&mut self) {
                self.0.intake.lock().waiting_for_room -= 1;
            }
        }
        self.intake.lock().waiting_for_room += 1;
        let _in_line = InLine(self);
        let queued = async {
            let _turn = self.turnstile.lock().await;
            loop {
                let room = pin!(self.room.notified());
                if self.offer(request, true) {
                    break;
                }
                room.await;
            }
        };
        if tokio::time::timeout_at(request.deadline.into(), queued).await.is_err() {
            self.endpoint.context.counters.timeouts.add(1);
            request.finish(Err(Error::new(ErrorKind::Timeout, "timed out waiting for room in a full queue")));
        }
    }

    #[inline]
    fn offer(&self, request: &Arc<Request>, first_in_line: bool) -> bool {
        let settings = &self.endpoint.context.settings;
        let mut intake = self.intake.lock();
        if intake.retired {
            drop(intake);
            request.finish(Err(self.retirement()));
            return true;
        }
        let mut held = intake.held;
        held.add(request);
        let fits = held.count == 1
            || (held.count <= settings.max_queued_commands && held.bytes <= settings.max_queued_bytes);
        if !fits || (intake.waiting_for_room > 0 && !first_in_line) {
            return false;
        }
        intake.held = held;
        intake.requests.push(request.clone());
        let task = intake.task.take();
        drop(intake);
        if let Some(task) = task {
            task.wake();
        }
        true
    }

    /// Takes no more requests, turns back those not yet written, and closes once the rest are answered.
    pub fn retire(&self) {
        self.intake.lock().retired = true;
        self.room.notify_waiters();
        self.nudge();
    }

    /// Gives the task a turn.
    pub fn nudge(&self) {
        let task = self.intake.lock().task.take();
        if let Some(task) = task {
            task.wake();
        }
    }

    pub fn is_retired(&self) -> bool {
        self.intake.lock().retired
    }

    /// The requests that are queued or awaiting a reply.
    pub fn pending(&self) -> usize {
        let intake = self.intake.lock();
        intake.held.count + intake.waiting_for_room
    }

    /// For the task: gives back the room of finished requests and swaps `empty` for the new ones. The next
    /// request wakes `task`. Returns whether the connection is retired.
    #[inline]
    pub(super) fn collect(
        &self,
        finished: Load,
        empty: &mut Vec<Arc<Request>>,
        task: Option<&Waker>,
    ) -> bool {
        let mut intake = self.intake.lock();
        intake.held.count -= finished.count;
        intake.held.bytes -= finished.bytes;
        std::mem::swap(&mut intake.requests, empty);
        if intake.task.is_none() {
            intake.task = task.cloned();
        }
        let (retired, room_wanted) = (intake.retired, intake.waiting_for_room > 0);
        drop(intake);
        if room_wanted && finished.count > 0 {
            self.room.notify_waiters();
        }
        retired
    }

    /// Why a retired connection turns a request back.
    #[cold]
    pub(super) fn retirement(&self) -> Error {
        let closed = self.endpoint.context.check_open().err();
        closed.unwrap_or_else(|| Error::new(ErrorKind::Connection, "the connection was closed"))
    }
}
