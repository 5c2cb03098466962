//! Getting commands to the right nodes, and sending them again when that is safe.
//!
//! An [`Exchange`] tries the short way: one command, straight onto an open connection. Everything else,
//! and every retry, is a [`batch`].

mod batch;
mod blocking;
mod exchange;
mod job;
mod round;
mod session;
mod split;
mod verdict;

pub(crate) use blocking::SLICE as POP_SLICE;
pub use exchange::Exchange;
pub(crate) use session::Session;
pub(crate) use split::run as run_pipeline;
pub(crate) use verdict::interpret;
