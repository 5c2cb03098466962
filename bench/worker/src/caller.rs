//! One task's data, count and timings.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::Job;

/// The lock that all callers of [`Work::HotLock`](crate::Work::HotLock) share.
pub const HOT_LOCK: &str = "hot:lock";
/// The number that [`HOT_LOCK`] guards.
pub const HOT_COUNTER: &str = "hot:counter";
/// The Bloom filter, map cache, multimap or delayed queue that all callers share.
pub const OBJECT: &str = "object";
/// Under a read-write lock, one in this many of a caller's operations writes.
pub const WRITE_EVERY: u64 = 10;
/// A semaphore's permits, fewer than its callers.
pub const PERMITS: u32 = 16;
/// Permits a second, more than any client can ask for.
pub const AMPLE_RATE: u32 = 100_000_000;

/// One caller. Its data differs from every other's, so a reply that reaches the wrong caller is noticed.
#[derive(Debug)]
pub struct Caller {
    pub key: String,
    pub value: String,
    pub elements: Vec<String>,
    pub(crate) operations: u64,
    pub(crate) latencies: Vec<u64>,
    sample_every: usize,
    until_sample: usize,
    sample_start: Option<Instant>,
    stop: Arc<AtomicBool>,
}

impl Caller {
    pub(crate) fn new(job: &Job, number: usize, stop: Arc<AtomicBool>) -> Self {
        Self {
            key: format!("key:{number}"),
            value: text(number, job.size),
            elements: (0..job.elements).map(|index| text(number * job.elements + index, job.size)).collect(),
            operations: 0,
            latencies: Vec::new(),
            sample_every: job.sample_every,
            // Staggered, so that the samples do not all fall in the same batches.
            until_sample: number % job.sample_every,
            sample_start: None,
            stop,
        }
    }

    /// Ends the last operation and says whether to do another. There is always a first.
    #[inline]
    pub fn again(&mut self) -> bool {
        if let Some(start) = self.sample_start.take() {
            self.latencies.push(start.elapsed().as_nanos() as u64);
        }
        if self.operations > 0 && self.stop.load(Ordering::Relaxed) {
            return false;
        }
        if self.until_sample == 0 {
            self.until_sample = self.sample_every;
            self.sample_start = Some(Instant::now());
        }
        self.until_sample -= 1;
        self.operations += 1;
        true
    }

    /// How many operations it has begun.
    pub fn operations(&self) -> u64 {
        self.operations
    }

    /// Fails unless `found` is this caller's value.
    #[inline]
    pub fn check_value(&self, found: Option<String>) -> Result<()> {
        ensure!(found.as_ref() == Some(&self.value), "{} has the wrong value", self.key);
        Ok(())
    }

    /// A key for each element, behind `prefix`.
    pub fn element_keys(&self, prefix: &str) -> Vec<String> {
        (0..self.elements.len()).map(|index| format!("{prefix}{}:{index}", self.key)).collect()
    }

    /// The element whose turn it is.
    #[inline]
    pub fn turn(&self) -> usize {
        self.operations as usize % self.elements.len()
    }

    /// Fails unless `found` is the element whose turn it is.
    #[inline]
    pub fn check_turn(&self, found: Option<String>) -> Result<()> {
        ensure!(found.as_ref() == Some(&self.elements[self.turn()]), "{} has a wrong element", self.key);
        Ok(())
    }

    /// Fails unless `found` is this caller's elements, in order.
    #[inline]
    pub fn check_elements(&self, found: Vec<String>) -> Result<()> {
        ensure!(found == self.elements, "{} has the wrong elements", self.key);
        Ok(())
    }
}

/// `7.7.7.` and so on, cut to `size` bytes.
fn text(number: usize, size: usize) -> String {
    let unit = format!("{number}.");
    let mut text = unit.repeat(size.div_ceil(unit.len()));
    text.truncate(size);
    text
}
