//! The life of a task that calls a handler.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::task::AtomicWaker;
use redgrid_driver::runtime;
use tokio::sync::watch;

use super::Problem;
use super::problem::Reporter;
use crate::Result;

type Starting = BoxFuture<'static, Result<Listener>>;

/// A [`Listener`] that has not been started yet.
#[must_use = "a listener does not start until it is awaited or blocked on"]
pub struct Listen {
    start: Box<dyn FnOnce(Reporter) -> Starting + Send>,
    reporter: Reporter,
}

impl Listen {
    pub(super) fn new<Fut>(start: impl FnOnce(Reporter) -> Fut + Send + 'static) -> Self
    where
        Fut: Future<Output = Result<Listener>> + Send + 'static,
    {
        Self { start: Box::new(|reporter| Box::pin(start(reporter))), reporter: Reporter::to_log() }
    }

    /// Gives each [`Problem`] to `handler`, between messages. Without one, they are logged through `tracing`.
    #[doc(alias("ErrorHandler", "setErrorHandler"))]
    pub fn on_error(self, handler: impl FnMut(Problem) + Send + 'static) -> Self {
        Self { reporter: Reporter::new(handler), ..self }
    }
}

impl IntoFuture for Listen {
    type Output = Result<Listener>;
    type IntoFuture = Starting;

    fn into_future(self) -> Starting {
        (self.start)(self.reporter)
    }
}

impl fmt::Debug for Listen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listen")
    }
}

/// A running handler. It ends when it is stopped or dropped, or when its client is shut down.
///
/// It runs on the runtime that started it, or on a thread of its own if it was started by
/// [`block`](crate::Block::block).
#[must_use = "dropping a listener stops it; call `detach` to let it run"]
pub struct Listener {
    /// `None` once detached.
    stop: Option<Stop>,
    /// Closed when the task has ended.
    alive: watch::Receiver<()>,
}

impl Listener {
    pub(super) fn spawn<Fut: Future<Output = ()> + Send + 'static>(task: impl FnOnce(Stop) -> Fut) -> Self {
        let (stop, (life, alive)) = (Stop::default(), watch::channel(()));
        let task = task(stop.clone());
        runtime::spawn_for_application(async move {
            task.await;
            drop(life);
        });
        Self { stop: Some(stop), alive }
    }

    /// Starts no further call of the handler. The future waits for the one under way, so a handler must not
    /// await its own listener's.
    pub fn stop(self) -> impl Future<Output = ()> + Send + use<> {
        self.ended()
    }

    /// Waits until it has ended, without stopping it.
    pub fn ended(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut alive = self.alive.clone();
        async move { while alive.changed().await.is_ok() {} }
    }

    /// Lets it run until its client is shut down.
    pub fn detach(mut self) {
        self.stop = None;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some(Stop(signal)) = &self.stop {
            signal.asked.store(true, Ordering::Release);
            signal.task.wake();
        }
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("running", &self.alive.has_changed().is_ok()).finish()
    }
}

/// Tells a listener's task to end. It is cheap enough to ask for each message.
#[derive(Clone, Default)]
pub(super) struct Stop(Arc<Signal>);

#[derive(Default)]
struct Signal {
    asked: AtomicBool,
    task: AtomicWaker,
}

impl Stop {
    #[inline]
    pub fn is_asked(&self) -> bool {
        self.0.asked.load(Ordering::Acquire)
    }

    pub fn poll_asked(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.0.task.register(cx.waker());
        if self.is_asked() { Poll::Ready(()) } else { Poll::Pending }
    }
}
