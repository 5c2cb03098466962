//! The testkit against real servers.

mod cleanup;
mod client;
mod cluster;
mod proxy;
mod replication;
mod sentinel;
mod server;
#[cfg(feature = "tls")]
mod tls;
mod wait;
