use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;

use redgrid_driver::Command;
use redgrid_driver::commands::table;
use serde::Serialize;

use crate::codec::Data;
use crate::data::{Encode, read_optionals};
use crate::operation::operation;
use crate::{Call, Grid};

/// Many [`Value`](super::Value)s at once, from [`Grid::values`].
///
/// In a cluster the keys may be in any slots. A call is then one command for each slot, and is not atomic.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let prices = grid.values::<u32>();
/// prices.set([("tea", &3), ("cake", &5)]).await?;
/// assert_eq!(prices.get(["cake", "soup"]).await?, [Some(5), None]);
/// # Ok(()) }
/// ```
#[doc(alias = "RBuckets")]
pub struct Values<T> {
    grid: Grid,
    types: PhantomData<fn() -> T>,
}

impl Grid {
    /// A handle on values of one type, under any names.
    pub fn values<T: Data>(&self) -> Values<T> {
        Values { grid: self.clone(), types: PhantomData }
    }
}

impl<T: Data> Values<T> {
    /// The value of each name, in order. A key of another type gives `None`.
    #[doc(alias("MGET", "multiGet"))]
    pub fn get(&self, names: impl IntoIterator<Item: AsRef<[u8]>>) -> Call<Vec<Option<T>>> {
        self.grid.on_names(&table::MGET, names, read_optionals)
    }

    /// Stores each value under its name, with no expiry.
    #[doc(alias("MSET", "multiSet"))]
    pub fn set<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        entries: impl IntoIterator<Item = (impl AsRef<[u8]>, &'a Q)>,
    ) -> SetValues
    where
        T: Borrow<Q>,
    {
        let mut command = Command::new(&table::MSET);
        for (name, value) in entries {
            command = self.grid.with_name(command, name.as_ref()).member::<T, Q>(self.grid.codecs(), value);
        }
        SetValues(Call::plain(&self.grid, command))
    }
}

impl<T> Clone for Values<T> {
    fn clone(&self) -> Self {
        Self { grid: self.grid.clone(), types: PhantomData }
    }
}

impl<T> fmt::Debug for Values<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Values")
    }
}

/// Values to store, from [`Values::set`].
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct SetValues(Call<()>);

impl SetValues {
    /// Stores them only if none of the keys exists, and tells whether it did so. In a cluster the keys must
    /// share a slot.
    #[doc(alias("MSETNX", "multiSetIfAbsent", "trySet"))]
    pub fn if_absent(self) -> Call<bool> {
        let call = self.0.map_command(|command| command.spliced(&table::MSETNX, 1..1, None::<&str>));
        call.decoded_by(|reply, _| reply.read()).or_without_keys(|_, _| Ok(true))
    }
}

operation!([] SetValues => (), |set| set.0.map_command(Command::splittable).or_without_keys(|_, _| Ok(())));
