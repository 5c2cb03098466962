//! Locks that work across processes, in Redisson's layouts, so that Java and Rust exclude and wake each other.
//!
//! Ownership is a value: whoever has the [`LockGuard`] has the lock, on any task or thread. A guard knows
//! how long it can be trusted, and says so when it no longer can.

mod acquire;
pub(crate) mod core;
mod guard;
mod lock;

pub use acquire::{Acquire, Owner, TryAcquire};
pub use guard::{Hold, LockGuard};
pub use lock::Lock;
