//! Queues that keep more than their list.

mod bell;
mod bounded;
mod delayed;
mod ring_buffer;

pub use bounded::BoundedQueue;
pub use delayed::DelayedQueue;
pub use ring_buffer::RingBuffer;
