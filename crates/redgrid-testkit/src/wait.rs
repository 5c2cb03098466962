//! Waiting on conditions instead of sleeping.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;

use crate::must;

/// How long anything here waits before it fails the test. It is generous, so that a loaded machine fails nothing.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Blocks until `condition` holds.
///
/// On a single-threaded runtime this stops every other task: use [`eventually_async`] there.
///
/// # Panics
/// After [`PATIENCE`], with `what` in the message.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    must(until(what, || Ok(condition())));
}

/// Waits until `condition` holds, and lets other tasks run meanwhile. It works on any runtime.
///
/// ```
/// # async fn example(server: redgrid_testkit::Server) {
/// redgrid_testkit::eventually_async("the key is gone", async || server.cli(["EXISTS", "k"]) == "0").await;
/// # }
/// ```
///
/// # Panics
/// After [`PATIENCE`], with `what` in the message.
pub async fn eventually_async(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    in_time(what, async {
        while !condition().await {
            sleep(pause(start)).await;
        }
    })
    .await;
}

/// Awaits `future`, so that a hang fails the test instead of stopping the run. It works on any runtime.
///
/// # Panics
/// After [`PATIENCE`], with `what` in the message.
pub async fn in_time<F: IntoFuture>(what: &str, future: F) -> F::Output {
    let mut future = pin!(future.into_future());
    let mut limit = pin!(sleep(PATIENCE));
    poll_fn(|cx| match future.as_mut().poll(cx) {
        Poll::Pending if limit.as_mut().poll(cx).is_ready() => panic!("{}", gave_up(what)),
        polled => polled,
    })
    .await
}

/// Blocks until `find` finds something.
#[track_caller]
pub(crate) fn found<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let mut value = None;
    eventually(what, || {
        value = find();
        value.is_some()
    });
    value.expect("the wait ends only with a value")
}

pub(crate) fn until(what: &str, mut condition: impl FnMut() -> io::Result<bool>) -> io::Result<()> {
    let start = Instant::now();
    let mut check = start;
    while !condition()? {
        if start.elapsed() > PATIENCE {
            return Err(gave_up(what));
        }
        // On a loaded machine checks are slow, and must leave the cores to what they wait for.
        thread::sleep(pause(start).max(check.elapsed().min(Duration::from_millis(500))));
        check = Instant::now();
    }
    Ok(())
}

pub(crate) fn gave_up(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("waited {PATIENCE:?} in vain until {what}"))
}

/// Short at first, since most conditions hold soon; longer later, since a check may start a process.
fn pause(start: Instant) -> Duration {
    (start.elapsed() / 4).clamp(Duration::from_millis(1), Duration::from_millis(50))
}

/// A timer on a thread of its own, which ends early if the future is dropped.
async fn sleep(duration: Duration) {
    let (_cancel, cancelled) = mpsc::channel::<()>();
    // `None` once the time is up.
    let sleeper = Arc::new(Mutex::new(Some(Waker::noop().clone())));
    let alarm = Arc::clone(&sleeper);
    thread::spawn(move || {
        if cancelled.recv_timeout(duration) == Err(RecvTimeoutError::Timeout) {
            let waker = alarm.lock().take();
            waker.into_iter().for_each(Waker::wake);
        }
    });
    poll_fn(|cx| match &mut *sleeper.lock() {
        Some(waker) => {
            waker.clone_from(cx.waker());
            Poll::Pending
        }
        None => Poll::Ready(()),
    })
    .await;
}
