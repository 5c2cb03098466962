//! The driver under redgrid: bytes to and from servers. It knows no codec and no object.
//!
//! Applications use the `redgrid` crate instead; this one's API follows that crate's needs.

pub mod backoff;
mod client;
pub mod commands;
mod connection;
mod context;
mod dispatch;
mod error;
mod events;
mod node;
mod pool;
pub mod pubsub;
mod resp;
pub mod runtime;
pub mod settings;
mod stats;
mod topology;
pub mod tracking;

pub use client::Client;
pub use commands::{Command, Script, ToArgs, cmd};
pub use connection::Reply;
pub use dispatch::Exchange;
pub use error::{Error, ErrorKind, Outcome, Result};
pub use events::Event;
pub use resp::{FromReply, MAX_DEPTH, Reader, Token, Value};
pub use stats::{DriverStats, PoolStats};
pub use topology::{NodeInfo, SLOTS, slot};
