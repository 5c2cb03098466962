//! The buffers of large commands, kept for the next ones. The allocator hands memory of this size back to the
//! system, and faulting it in again costs as much as sending it.

use parking_lot::Mutex;

/// Smaller buffers are cheap to allocate.
pub(super) const MIN_SIZE: usize = 256 << 10;
const MAX_TOTAL: usize = 16 << 20;

static SPARES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// An empty buffer with at least this capacity.
pub(super) fn take(capacity: usize) -> Vec<u8> {
    let mut spares = SPARES.lock();
    let fitting = spares.iter().rposition(|spare| spare.capacity() >= capacity);
    fitting.map_or_else(|| Vec::with_capacity(capacity), |at| spares.remove(at))
}

pub(super) fn keep(mut buffer: Vec<u8>) {
    let mut spares = SPARES.lock();
    if spares.iter().chain([&buffer]).map(Vec::capacity).sum::<usize>() <= MAX_TOTAL {
        buffer.clear();
        spares.push(buffer);
    }
}

/// For when a connection has gone quiet.
pub(crate) fn free() {
    drop(std::mem::take(&mut *SPARES.lock()));
}
