//! One of something for each thread, so that threads which share a cache write to no common memory.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Threads beyond this many share.
const STRIPES: usize = 32;

#[derive(Default)]
pub(super) struct Striped<T>([T; STRIPES]);

/// Keeps its content off the cache lines of its neighbours.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Apart<T>(pub T);

impl<T> Striped<T> {
    #[inline]
    pub fn mine(&self) -> &T {
        &self.0[thread_number() % STRIPES]
    }

    pub fn all(&self) -> &[T] {
        &self.0
    }
}

#[inline]
fn thread_number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    thread_local!(static NUMBER: Cell<usize> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    NUMBER.get()
}
