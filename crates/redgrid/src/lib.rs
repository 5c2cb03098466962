//! A fast, safe Redis client with typed data and distributed locks.

pub mod codec;
pub mod config;

pub use redgrid_driver::{Error, ErrorKind, Outcome, Result};
