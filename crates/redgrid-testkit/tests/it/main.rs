//! The testkit against real servers.

mod cleanup;
mod client;
mod proxy;
mod server;
#[cfg(feature = "tls")]
mod tls;
mod wait;
