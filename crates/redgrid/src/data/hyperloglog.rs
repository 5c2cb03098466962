use std::borrow::Borrow;
use std::marker::PhantomData;

use redgrid_driver::commands::table;
use serde::Serialize;

use super::{Key, handle};
use crate::codec::Data;
use crate::{Call, Grid};

/// An estimate of how many different things it has seen, in 12 KB, from [`Grid::hyperloglog`].
///
/// Its standard error is 0.81%. All writers must use one codec, or a thing counts once for each.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let visitors = grid.hyperloglog::<String>("visitors");
/// visitors.extend(["ada", "bob", "ada"]).await?;
/// assert_eq!(visitors.count().await?, 2);
/// # Ok(()) }
/// ```
#[doc(alias("RHyperLogLog", "HyperLogLogOperations", "opsForHyperLogLog"))]
pub struct HyperLogLog<T> {
    key: Key,
    types: PhantomData<fn() -> (T,)>,
}

handle!(HyperLogLog<T>);

impl Grid {
    /// A handle on a HyperLogLog.
    #[inline]
    pub fn hyperloglog<T: Data>(&self, name: impl AsRef<[u8]>) -> HyperLogLog<T> {
        HyperLogLog { key: self.key(name), types: PhantomData }
    }
}

impl<T: Data> HyperLogLog<T> {
    /// Counts a thing, and tells whether the estimate may have changed.
    #[doc(alias("PFADD", "add"))]
    pub fn insert<Q: Serialize + ?Sized>(&self, item: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.extend([item])
    }

    /// Counts things, and tells whether the estimate may have changed.
    #[doc(alias = "addAll")]
    pub fn extend<'a, Q: Serialize + ?Sized + 'a>(&self, items: impl IntoIterator<Item = &'a Q>) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::PFADD, items), |reply, _| reply.read())
    }

    /// The estimate.
    #[doc(alias("PFCOUNT", "size"))]
    pub fn count(&self) -> Call<u64> {
        self.count_with([])
    }

    /// The estimate for all that this one and the others have seen. In a cluster the keys must share a slot.
    pub fn count_with<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Call<u64> {
        self.key.plain(self.key.with_others(self.key.command(&table::PFCOUNT), others))
    }

    /// Counts all that the others have seen. In a cluster the keys must share a slot.
    #[doc(alias("PFMERGE", "union", "mergeWith"))]
    pub fn merge<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Call<()> {
        self.key.batch(2, self.key.with_others(self.key.command(&table::PFMERGE), others), |reply, _| {
            reply.read()
        })
    }
}
