//! One multiplexed connection: callers queue requests, and a task on their runtime writes them in batches
//! and hands back the replies.

mod backlog;
mod confirm;
mod endpoint;
mod handshake;
mod inbox;
mod intake;
mod multiplexer;
mod request;
#[cfg(feature = "tls")]
mod tls;
mod transport;

pub(crate) use endpoint::{Endpoint, Lane};
pub(crate) use handshake::{Link, auth_command, open};
pub(crate) use intake::Connection;
pub use request::Reply;
pub(crate) use request::{Request, Ticket};
pub(crate) use transport::{Connector, broken};
