//! The kinds of lock that have one key and one holder, or readers and a writer.

mod fair;
mod fenced;
mod plain;
mod read_write;
mod string;

pub use fenced::Fenced;
pub use read_write::{RwLock, Writing};
