//! Locks, semaphores, latches and limiters that Redisson and redgrid hold against each other.

mod death;
pub mod every_kind;
mod fair;
mod kind;
pub mod others;
mod read_write;
mod redlock;

use std::time::{Duration, Instant};

use redgrid::prelude::*;
use redgrid_testkit::{Server, eventually_async, in_time};

/// A waiter tries, subscribes and tries again. Only then does it depend on a message.
const TRIES_BEFORE_SLEEP: u64 = 2;
/// With no message, a Rust waiter tries again after this long at the earliest.
const RETRY_TIMER: Duration = secs(1);

fn script_calls(node: &Server) -> u64 {
    node.command_counts().iter().filter(|(name, _)| name.starts_with("eval")).map(|(_, calls)| calls).sum()
}

/// Starts a waiter, and returns once it has gone to sleep. Nothing else may run scripts on `node`.
async fn asleep<W>(node: &Server, start: impl FnOnce() -> W) -> W {
    let before = script_calls(node);
    let waiter = start();
    eventually_async("the waiter sleeps", async || script_calls(node) >= before + TRIES_BEFORE_SLEEP).await;
    waiter
}

/// Waits in Rust until `release` lets it in, and tells whether that was too soon for its timer to be the cause.
/// On a loaded machine a round may prove nothing, so callers repeat it until one does.
async fn woken_by_message<T: Send + 'static>(
    node: &Server,
    wait: impl Future<Output = T> + Send + 'static,
    release: impl FnOnce(),
) -> (bool, T) {
    let mut start = Instant::now();
    let waiter = asleep(node, || {
        start = Instant::now();
        tokio::spawn(async { (wait.await, Instant::now()) })
    })
    .await;
    assert!(!waiter.is_finished(), "Rust did not wait for Java");
    release();
    let (outcome, end) = in_time("Rust gets in", waiter).await.unwrap();
    (end - start < RETRY_TIMER, outcome)
}
