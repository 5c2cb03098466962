use std::fmt;
use std::pin::Pin;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use futures_util::future::BoxFuture;

use super::job::Job;
use super::{batch, blocking, interpret, split};
use crate::commands::{Access, Flag, Keys};
use crate::connection::{Lane, Request, Ticket};
use crate::settings::ReadFrom;
use crate::{Client, Command, Reply, Result};

/// One command from before it is sent until its reply. Nothing happens until it is polled.
pub struct Exchange(State);

enum State {
    Fresh(Command),
    Sent(Ticket),
    Batch(BoxFuture<'static, Result<Reply>>),
    Done,
}

impl Exchange {
    /// Holds the command.
    #[inline]
    pub fn new(command: Command) -> Self {
        Self(State::Fresh(command))
    }

    /// Drives it on. It must get the same client each time.
    #[inline]
    pub fn poll(&mut self, client: &Client, cx: &mut Context<'_>) -> Poll<Result<Reply>> {
        loop {
            match &mut self.0 {
                State::Batch(batch) => return batch.as_mut().poll(cx),
                State::Sent(ticket) => {
                    let frames = ready!(Pin::new(&mut *ticket).poll(cx));
                    let State::Sent(Ticket(request)) = std::mem::replace(&mut self.0, State::Done) else {
                        unreachable!()
                    };
                    match interpret(request, frames) {
                        Ok(reply) => return Poll::Ready(Ok(reply)),
                        Err(failure) => self.0 = resume(client, Job::after_failure(client, failure)),
                    }
                }
                State::Fresh(_) => {
                    let State::Fresh(command) = std::mem::replace(&mut self.0, State::Done) else {
                        unreachable!()
                    };
                    self.0 = start(client, command, cx);
                    // The request already holds this task's waker.
                    if matches!(self.0, State::Sent(_)) {
                        return Poll::Pending;
                    }
                }
                State::Done => panic!("an exchange was polled after its reply"),
            }
        }
    }
}

#[inline]
fn start(client: &Client, command: Command, cx: &Context<'_>) -> State {
    let context = client.context();
    let plain = command.fault().is_none()
        && command.node().is_none()
        && command.wait().is_none()
        && command.read_from() == ReadFrom::Master
        && !matches!(command.access(), Access::Session | Access::Reserved)
        && client.session().is_none()
        && !context.settings.pool_every_call
        && context.check_open().is_ok();
    let slot = match context.is_cluster() {
        false => Ok(None),
        true if command.spec().keys == Keys::None && !command.has(Flag::Transaction) => {
            return begin(client, command);
        }
        true => command.slot(),
    };
    let layout = client.directory().peek();
    let Some(shard) = slot.and_then(|slot| layout.shard(slot)).ok().filter(|_| plain) else {
        return begin(client, command);
    };
    let endpoint = &shard.master.endpoint;
    let confirming =
        context.confirming.load(Ordering::Relaxed) && endpoint.confirmations.load(Ordering::Relaxed) == 0;
    if command.has(Flag::Confirmed) && !confirming {
        return begin(client, command);
    }
    let deadline = Instant::now() + command.own_timeout().unwrap_or(context.settings.timeout);
    let request = Request::new(command, endpoint.clone(), deadline, Some(cx.waker().clone()));
    if shard.master.with_open(Lane::Shared, |connection| connection.try_submit(&request)) == Some(true) {
        return State::Sent(Ticket(request));
    }
    begin(client, Request::into_command(request))
}

fn begin(client: &Client, command: Command) -> State {
    let client = client.clone();
    State::Batch(Box::pin(async move {
        if blocking::can_slice(&command) {
            return blocking::run_in_slices(&client, command).await;
        }
        only(split::run(&client, vec![command]).await)
    }))
}

#[cold]
fn resume(client: &Client, job: Job) -> State {
    let client = client.clone();
    State::Batch(Box::pin(async move { only(batch::finish(&client, vec![job]).await) }))
}

pub(super) fn only(mut results: Vec<Result<Reply>>) -> Result<Reply> {
    results.pop().expect("a batch has one result for each command")
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Exchange")
    }
}
