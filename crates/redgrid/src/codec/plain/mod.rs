//! Strings, numbers and byte buffers as themselves, with nothing around them.

mod read;
mod write;

pub(super) use self::read::for_every_number;
pub use self::read::{as_buffer, float, integer, read, utf8};
pub use self::write::{as_bytes, write};
