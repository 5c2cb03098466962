//! The driver under redgrid: bytes to and from servers. Applications use the `redgrid` crate instead.

mod error;
pub mod settings;

pub use error::{Error, ErrorKind, Outcome, Result};
