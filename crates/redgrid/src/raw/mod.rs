//! Redis commands as they are: no prefix and no codec.

#[allow(dead_code)]
pub(crate) mod types;

pub use redgrid_driver::{Command, FromReply, Reader, ToArgs, Token, Value, cmd, slot};
pub use types::*;

use crate::{Call, Grid};

/// Runs any command, from [`Grid::raw`].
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
/// grid.raw().execute(cmd("SET").arg("hits").arg(7)).await?;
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
