use redgrid_driver::commands::table;
use redgrid_driver::{FromReply, Reader};

use super::comparing;
use crate::codec::Codecs;
use crate::data::{Encode, Key, handle};
use crate::{Call, Grid, Result};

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

    /// A handle on a floating-point number.
    #[inline]
    pub fn float_counter(&self, name: impl AsRef<[u8]>) -> FloatCounter {
        FloatCounter { key: self.key(name) }
    }
}

impl Counter {
    /// The count.
    pub fn get(&self) -> Call<i64> {
        self.key.call(self.key.command(&table::GET), read_or_zero)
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

    /// Sets the count, keeps any expiry, and returns the old count.
    #[doc(alias = "getAndSet")]
    pub fn swap(&self, count: i64) -> Call<i64> {
        swapping(self.set(count))
    }

    /// Deletes the key and returns its count.
    #[doc(alias = "getAndDelete")]
    pub fn take(&self) -> Call<i64> {
        self.key.call(self.key.command(&table::GETDEL), read_or_zero)
    }

    /// Sets the count only if it is `expected`, and tells whether it did so. It keeps any expiry.
    pub fn compare_and_set(&self, expected: i64, new: i64) -> Call<bool> {
        self.key.plain(comparing(&self.key, "integer").arg(expected).arg(new))
    }
}

/// A finite number that the server changes atomically, from [`Grid::float_counter`]. A missing key counts as 0.
///
/// It is stored as decimal text, whatever the codec. The server rounds a sum to 17 decimal places.
#[doc(alias("RAtomicDouble", "RedisAtomicDouble"))]
pub struct FloatCounter {
    key: Key,
}

handle!(FloatCounter);

impl FloatCounter {
    /// The number.
    pub fn get(&self) -> Call<f64> {
        self.key.call(self.key.command(&table::GET), read_or_zero)
    }

    /// Sets the number, and keeps any expiry.
    pub fn set(&self, number: f64) -> Call<()> {
        self.key.plain(self.key.command(&table::SET).decimal(number).arg("KEEPTTL"))
    }

    /// Adds `amount` and returns the new number.
    #[doc(alias("INCRBYFLOAT", "addAndGet"))]
    pub fn add(&self, amount: f64) -> Call<f64> {
        self.key.plain(self.key.command(&table::INCRBYFLOAT).decimal(amount))
    }

    /// Sets the number, keeps any expiry, and returns the old number.
    #[doc(alias = "getAndSet")]
    pub fn swap(&self, number: f64) -> Call<f64> {
        swapping(self.set(number))
    }

    /// Deletes the key and returns its number.
    #[doc(alias = "getAndDelete")]
    pub fn take(&self) -> Call<f64> {
        self.key.call(self.key.command(&table::GETDEL), read_or_zero)
    }

    /// Sets the number only if it equals `expected`, and tells whether it did so. It keeps any expiry.
    pub fn compare_and_set(&self, expected: f64, new: f64) -> Call<bool> {
        self.key.plain(comparing(&self.key, "float").decimal(expected).decimal(new))
    }
}

fn swapping<N: FromReply + Default>(set: Call<()>) -> Call<N> {
    set.map_command(|command| command.arg("GET")).decoded_by(read_or_zero)
}

fn read_or_zero<N: FromReply + Default>(reply: &mut Reader<'_>, _: &Codecs) -> Result<N> {
    reply.read().map(Option::unwrap_or_default)
}
