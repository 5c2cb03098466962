//! A fast, safe Redis client with typed data and distributed locks, on the same keys and config files as
//! Spring Data Redis and Redisson.
//!
//! Start with [`Grid::connect`]. Handles in [`data`] and [`sync`] are typed views of keys; [`raw`] has the
//! commands as Redis names them. Every future also works from a plain thread, by [`Block::block`].
//!
//! ```
//! use redgrid::prelude::*;
//!
//! # #[tokio::main] async fn main() -> redgrid::Result<()> {
//! # let server = redgrid_testkit::Server::start();
//! # let url = server.url();
//! let grid = Grid::connect(url).await?;
//! let stock = grid.map::<String, u64>("stock");
//! stock.insert("tea", &10).await?;
//!
//! let guard = grid.lock("stock:tea").acquire().timeout(secs(5)).await?;
//! let left = stock.get("tea").await?.unwrap_or(0);
//! stock.insert("tea", &(left - 1)).await?;
//! guard.release().await?;
//! # Ok(()) }
//! ```

pub mod cache;
pub mod codec;
pub mod config;
pub mod data;
mod grid;
pub mod messaging;
pub mod objects;
mod operation;
pub mod prelude;
pub mod raw;
mod script;
mod sources;
pub mod sync;
mod time;
mod watch;

pub use config::Config;
pub use grid::{Events, Grid, Health, NodeHealth, Nodes, ShutdownReport, Stats};
pub use operation::{Batch, Block, Call, CallFuture, Carry, Items, Operation, Pipeline};
pub use redgrid_driver::{DriverStats, Error, ErrorKind, Event, NodeInfo, Outcome, PoolStats, Result};
/// ```
/// use redgrid::{cache::Cache, cached};
///
/// struct Shop {
///     prices: Cache<String, u64>,
/// }
///
/// impl Shop {
///     #[cached(cache = self.prices, key = sku)]
///     async fn price(&self, sku: &str) -> redgrid::Result<Option<u64>> {
///         Ok((sku == "tea").then_some(450))
///     }
/// }
/// ```
#[cfg(feature = "macros")]
pub use redgrid_macros::cached;
pub use script::{Eval, Script};
pub use sources::Sources;
pub use watch::Watch;

/// `Ok` with redgrid's error type, for a closure or block whose error type the compiler cannot tell.
#[expect(non_snake_case)]
pub fn Ok<T>(value: T) -> Result<T> {
    Result::Ok(value)
}
