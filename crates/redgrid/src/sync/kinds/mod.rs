//! The kinds of lock that have one key and one holder, or readers and a writer.

mod fair;
mod fenced;
mod plain;
mod read_write;
mod string;

pub(super) use fair::FAIR;
pub(super) use fenced::FENCED;
pub use fenced::Fenced;
pub(super) use read_write::READ;
pub use read_write::{RwLock, Writing};
pub(super) use string::STRING;
