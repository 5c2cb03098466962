use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;

use redgrid_driver::Command;
use redgrid_driver::commands::table;
use serde::Serialize;

use super::{Encode, Key, SortedSet, handle, read_value};
use crate::codec::Data;
use crate::operation::operation;
use crate::raw::{GeoMatch, GeoPosition, GeoShape, GeoUnit};
use crate::{Call, Grid};

/// Members with places on Earth, from [`Grid::geo`].
///
/// ```
/// use redgrid::prelude::*;
/// use redgrid::raw::{GeoPosition, GeoShape, GeoUnit};
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let shops = grid.geo::<String>("shops");
/// shops.insert("soho", GeoPosition::new(-0.136, 51.513)).await?;
/// let here = GeoPosition::new(-0.128, 51.508);
/// let near = shops.search(here, GeoShape::Circle(2.0, GeoUnit::Kilometers)).limit(5).await?;
/// assert_eq!(near[0].member, "soho");
/// # Ok(()) }
/// ```
#[doc(alias("RGeo", "GeoOperations", "opsForGeo"))]
pub struct Geo<T> {
    key: Key,
    types: PhantomData<fn() -> (T,)>,
}

handle!(Geo<T>);

impl Grid {
    /// A handle on a geospatial index.
    #[inline]
    pub fn geo<T: Data>(&self, name: impl AsRef<[u8]>) -> Geo<T> {
        Geo { key: self.key(name), types: PhantomData }
    }
}

impl<T: Data> Geo<T> {
    /// Adds or moves a member, and tells whether it is new.
    #[doc(alias("GEOADD", "add"))]
    pub fn insert<Q: Serialize + ?Sized>(&self, member: &Q, position: GeoPosition) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.adding(&[], [(member, position)]))
    }

    /// Adds a member only if it is new, and tells whether it did so.
    #[doc(alias = "tryAdd")]
    pub fn insert_if_absent<Q: Serialize + ?Sized>(&self, member: &Q, position: GeoPosition) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.adding(&["NX"], [(member, position)]))
    }

    /// Moves a member only if it is there, and tells whether its position changed.
    #[doc(alias = "addIfExists")]
    pub fn insert_if_present<Q: Serialize + ?Sized>(&self, member: &Q, position: GeoPosition) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.adding(&["XX", "CH"], [(member, position)]))
    }

    /// Adds or moves members, and returns how many are new.
    pub fn extend<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = (&'a Q, GeoPosition)>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.adding(&[], members), |reply, _| reply.read())
    }

    /// Removes a member, and tells whether it was there.
    pub fn remove<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.members().remove(member)
    }

    /// The sorted set that holds the index, for counting, listing and removing members.
    pub fn members(&self) -> SortedSet<T> {
        SortedSet::on(self.key.clone())
    }

    /// Where a member is.
    #[doc(alias("GEOPOS", "pos"))]
    pub fn position<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<Option<GeoPosition>>
    where
        T: Borrow<Q>,
    {
        self.positions([member]).decoded_by(|reply, _| Ok(reply.read::<(_,)>()?.0))
    }

    /// Where each member is, in order.
    pub fn positions<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Call<Vec<Option<GeoPosition>>>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::GEOPOS, members), |reply, _| reply.read())
    }

    /// Each member's standard geohash of 11 characters, in order.
    #[doc(alias("GEOHASH", "hash"))]
    pub fn geohashes<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Call<Vec<Option<String>>>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::GEOHASH, members), |reply, _| reply.read())
    }

    /// The distance between two members, if both are there.
    #[doc(alias("GEODIST", "dist"))]
    pub fn distance<Q: Serialize + ?Sized>(&self, from: &Q, to: &Q, unit: GeoUnit) -> Call<Option<f64>>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::GEODIST, [from, to]).arg(unit))
    }

    /// The members in an area around a position.
    #[doc(alias("GEOSEARCH", "GEORADIUS", "radius"))]
    pub fn search(&self, center: GeoPosition, shape: GeoShape) -> GeoSearch<T> {
        self.searching(self.key.command(&table::GEOSEARCH).arg(("FROMLONLAT", center, shape)))
    }

    /// The members in an area around a member, itself included. It is an error if the index lacks that member.
    #[doc(alias = "GEORADIUSBYMEMBER")]
    pub fn search_around<Q: Serialize + ?Sized>(&self, center: &Q, shape: GeoShape) -> GeoSearch<T>
    where
        T: Borrow<Q>,
    {
        let command = self.key.command(&table::GEOSEARCH).arg("FROMMEMBER");
        self.searching(command.member::<T, Q>(self.key.codecs(), center).arg(shape))
    }

    fn searching(&self, command: Command) -> GeoSearch<T> {
        let call = self.key.call(command, |reply, codecs| {
            reply.list(|found| GeoMatch::read(found, |member| read_value(member, codecs)))
        });
        GeoSearch { call, order: "ASC", limit: None }
    }

    fn adding<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        options: &[&str],
        members: impl IntoIterator<Item = (&'a Q, GeoPosition)>,
    ) -> Command
    where
        T: Borrow<Q>,
    {
        members
            .into_iter()
            .fold(self.key.command(&table::GEOADD).arg(options), |command, (member, position)| {
                command.arg(position).member::<T, Q>(self.key.codecs(), member)
            })
    }
}

/// A search of a [`Geo`] index. It gives the nearest member first.
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct GeoSearch<T> {
    call: Call<Vec<GeoMatch<T>>>,
    order: &'static str,
    /// The count, and whether any members will do.
    limit: Option<(usize, bool)>,
}

impl<T> GeoSearch<T> {
    /// Gives the farthest first.
    #[doc(alias = "DESC")]
    pub fn rev(self) -> Self {
        Self { order: "DESC", ..self }
    }

    /// Gives at most this many, which must be 1 or more.
    #[doc(alias = "COUNT")]
    pub fn limit(self, count: usize) -> Self {
        Self { limit: Some((count, false)), ..self }
    }

    /// Stops at the first `count` that it finds, which is quicker but need not give the nearest.
    #[doc(alias = "ANY")]
    pub fn limit_to_any(self, count: usize) -> Self {
        Self { limit: Some((count, true)), ..self }
    }

    /// Replaces `destination` with the members found and their positions, and returns how many they are.
    #[doc(alias("GEOSEARCHSTORE", "searchAndStore", "storeSearchTo"))]
    pub fn store(self, destination: &Geo<T>) -> Call<usize> {
        self.with(&[]).stored_by(&table::GEOSEARCHSTORE, &destination.key)
    }

    /// As [`store`](Self::store), with each member's distance as its score.
    #[doc(alias("STOREDIST", "storeSortedSearchTo"))]
    pub fn store_distances(self, destination: &SortedSet<T>) -> Call<usize> {
        self.with(&["STOREDIST"]).stored_by(&table::GEOSEARCHSTORE, super::Object::key(destination))
    }

    fn with(self, options: &[&str]) -> Call<Vec<GeoMatch<T>>> {
        self.call.map_command(|command| {
            let command = command.arg(self.order).arg(options);
            let Some((count, any)) = self.limit else { return command };
            command.arg("COUNT").count(count).arg(any.then_some("ANY"))
        })
    }
}

operation!([T] GeoSearch<T> => Vec<GeoMatch<T>>, |search| search.with(&["WITHDIST", "WITHCOORD"]));

impl<T> fmt::Debug for GeoSearch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt(f)
    }
}
