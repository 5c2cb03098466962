use redgrid_driver::commands::table;

use super::{Key, handle};
use crate::{Call, Grid};

/// An integer that the server changes atomically, from [`Grid::counter`]. A missing key counts as 0.
///
/// It is stored as decimal text, whatever the codec.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let stock = grid.counter("stock");
/// stock.set(10).await?;
/// assert_eq!(stock.add(-3).await?, 7);
/// # Ok(()) }
/// ```
#[doc(alias("RAtomicLong", "RedisAtomicLong"))]
pub struct Counter {
    key: Key,
}

handle!(Counter);

impl Grid {
    /// A handle on an integer.
    #[inline]
    pub fn counter(&self, name: impl AsRef<[u8]>) -> Counter {
        Counter { key: self.key(name) }
    }
}

impl Counter {
    /// The count.
    pub fn get(&self) -> Call<i64> {
        self.key.call(self.key.command(&table::GET), |reply, _| Ok(reply.read::<Option<_>>()?.unwrap_or(0)))
    }

    /// Sets the count, and keeps any expiry.
    pub fn set(&self, count: i64) -> Call<()> {
        self.key.plain(self.key.command(&table::SET).arg(count).arg("KEEPTTL"))
    }

    /// Adds 1 and returns the new count.
    #[doc(alias("INCR", "incrementAndGet"))]
    pub fn increment(&self) -> Call<i64> {
        self.key.plain(self.key.command(&table::INCR))
    }

    /// Subtracts 1 and returns the new count.
    #[doc(alias("DECR", "decrementAndGet"))]
    pub fn decrement(&self) -> Call<i64> {
        self.key.plain(self.key.command(&table::DECR))
    }

    /// Adds `amount` and returns the new count.
    #[doc(alias("INCRBY", "addAndGet"))]
    pub fn add(&self, amount: i64) -> Call<i64> {
        self.key.plain(self.key.command(&table::INCRBY).arg(amount))
    }
}
