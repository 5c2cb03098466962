//! Redis commands as they are: no prefix and no codec.

mod bits;
mod channels;
mod declare;
mod geo;
mod hashes;
mod keys;
mod lists;
mod scripting;
mod server;
mod sets;
mod sorted_sets;
mod streams;
mod strings;
pub(crate) mod types;
mod words;

pub use bits::*;
pub use geo::*;
pub use hashes::*;
pub use keys::*;
pub use lists::*;
pub use redgrid_driver::{Command, FromReply, Reader, ToArgs, Token, Value, cmd, slot};
pub use scripting::*;
pub use server::*;
pub use sets::*;
pub use sorted_sets::*;
pub use streams::*;
pub use strings::*;
pub use types::*;

use crate::config::Address;
use crate::{Call, Grid};

/// A method for each command, and [`call`](Self::call) for any other, from [`Grid::raw`].
///
/// Keys and values are anything with [`ToArgs`]: text, bytes, numbers, or a handle's key. A parameter with a plural
/// name takes one of them or a collection. Where a stored string comes back, the caller picks its type.
///
/// The driver knows each core command's keys and flags, so routing, retries and read policies apply. A blocking
/// command gets a pooled connection. One that changes its connection, such as `SELECT`, needs a
/// [session](Grid::session).
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// grid.raw().set("hits", 7).expiry(secs(60)).await?;
/// assert_eq!(grid.raw().incr("hits").await?, 8);
/// let hits: Option<u32> = grid.raw().get("hits").await?;
///
/// let encoding = grid.raw().call::<String>(cmd("OBJECT").arg("ENCODING").arg("hits")).await?;
/// assert_eq!(encoding, "int");
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias("Jedis", "RedisCommands", "RedisConnection"))]
pub struct Raw<'a> {
    grid: &'a Grid,
}

impl Grid {
    /// Commands by their Redis names.
    #[inline]
    pub fn raw(&self) -> Raw<'_> {
        Raw { grid: self }
    }
}

impl Raw<'_> {
    /// Runs a command and decodes its reply. [`Value`] takes a reply of any shape.
    #[inline]
    pub fn call<T: FromReply>(&self, command: Command) -> Call<T> {
        Call::plain(self.grid, command)
    }

    /// Runs a command and ignores its reply, unless that is an error.
    #[inline]
    pub fn execute(&self, command: Command) -> Call<()> {
        self.call(command)
    }
}

impl<T> Call<T> {
    /// Sends it to this node, whatever its keys, and follows no redirect.
    pub fn on_node(self, node: &Address) -> Self {
        self.map_command(|command| command.on_node(node.clone()))
    }
}
