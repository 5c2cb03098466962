//! Real Redis and Valkey servers for tests, and a proxy that injects network faults.
//!
//! Everything listens on free loopback ports and goes away when it is dropped or the process ends, however it
//! ends. The API is synchronous and needs no runtime and no Redis client. It is made for tests, so a method that
//! cannot do its job panics with the reason.
//!
//! ```
//! use redgrid_testkit::{Action, Proxy, Server};
//!
//! let server = Server::start();
//! let proxy = Proxy::start(&server);
//! let lost = proxy.once("INCR", Action::LoseReply);
//!
//! // Point the code under test at `proxy.url()`.
//! # use std::io::{Read, Write};
//! # let mut client = std::net::TcpStream::connect(proxy.addr())?;
//! # client.write_all(b"*2\r\n$4\r\nINCR\r\n$4\r\nhits\r\n")?;
//! # assert_eq!(client.read(&mut [0])?, 0);
//!
//! assert!(lost.fired());
//! assert_eq!(server.cli(["GET", "hits"]), "1");
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! [`Replication`], [`Sentinel`] and [`Cluster`] start whole deployments, and fail them over.
//!
//! The server program is the one that `REDGRID_SERVER` names, or else `redis-server` or `valkey-server` on `PATH`,
//! or else one under `~/.cache/redgrid/servers`. Its `redis-cli` or `valkey-cli` must be beside it.

#[cfg(feature = "tls")]
mod certificates;
mod cluster;
mod port;
mod program;
mod proxy;
mod replication;
mod sandbox;
mod sentinel;
mod server;
mod wait;

#[cfg(feature = "tls")]
pub use certificates::{Certificates, Pem};
pub use cluster::{Cluster, ClusterBuilder, SlotMove};
pub use program::Version;
pub use proxy::{Action, Connections, Proxy, Trigger};
pub use replication::Replication;
pub use sentinel::{Sentinel, SentinelBuilder};
pub use server::{Server, ServerBuilder};
pub use wait::{PATIENCE, eventually, eventually_async, in_time};

/// Whether the long runs are wanted: `REDGRID_FULL` is set, and neither empty nor `0`.
pub fn full() -> bool {
    std::env::var_os("REDGRID_FULL").is_some_and(|value| !value.is_empty() && value != "0")
}

/// Fails the calling test with the error's message, which reads better than its `Debug` form.
#[track_caller]
fn must<T>(result: std::io::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
