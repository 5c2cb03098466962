use redgrid_driver::{FromReply, ToArgs};

use super::declare::{At, builders, commands, options};
use super::types::{GeoMatch, GeoPosition, GeoShape, GeoUnit};
use super::words::{One, each, many};
use crate::Call;

commands! {
    /// Adds members or moves them, and returns how many are new. Each pair is a member and its position.
    fn geoadd(key, places: impl IntoIterator<Item = (impl ToArgs, GeoPosition)>) -> GeoAdd<u64>
        = GEOADD(One(key), each(places, |(member, position)| (position, One(member))));
    /// The distance between two members.
    fn geodist(key, first, second, unit: GeoUnit) -> Call<Option<f64>> = GEODIST(One(key), One(first), One(second), unit);
    /// The members' geohashes.
    fn geohash(key, members) -> Call<Vec<Option<String>>> = GEOHASH(One(key), many(members));
    /// The members' positions.
    fn geopos(key, members) -> Call<Vec<Option<GeoPosition>>> = GEOPOS(One(key), many(members));
    /// The members within a shape around a position.
    #[doc(alias = "GEORADIUS")]
    fn geosearch<T>(key, center: GeoPosition, shape: GeoShape) -> GeoSearch<Vec<T>>
        = GEOSEARCH(One(key), "FROMLONLAT", center, shape);
    /// The members within a shape around one of them.
    #[doc(alias = "GEORADIUSBYMEMBER")]
    fn geosearch_frommember<T>(key, member, shape: GeoShape) -> GeoSearch<Vec<T>>
        = GEOSEARCH(One(key), "FROMMEMBER", One(member), shape);
    /// Stores what [`geosearch`](Self::geosearch) finds, and returns how many.
    fn geosearchstore(destination, key, center: GeoPosition, shape: GeoShape) -> GeoSearch<u64>
        = GEOSEARCHSTORE(One(destination), One(key), "FROMLONLAT", center, shape);
    /// Stores what [`geosearch_frommember`](Self::geosearch_frommember) finds, and returns how many.
    fn geosearchstore_frommember(destination, key, member, shape: GeoShape) -> GeoSearch<u64>
        = GEOSEARCHSTORE(One(destination), One(key), "FROMMEMBER", One(member), shape);
}

builders! {
    /// A `GEOADD` and its options.
    GeoAdd;
    /// A `GEOSEARCH` or `GEOSEARCHSTORE` and its options.
    GeoSearch;
}

options!(impl[R] GeoAdd<R> {
    /// Only adds members, and moves none.
    fn nx() = (At(2, "NX"));
    /// Only moves members, and adds none.
    fn xx() = (At(2, "XX"));
    /// Counts moved members as well as new ones.
    fn ch() = (At(2, "CH"));
});

options!(impl[R] GeoSearch<R> {
    /// The nearest first.
    fn asc() = ("ASC");
    /// The farthest first.
    fn desc() = ("DESC");
    /// At most this many: the nearest, unless `desc` is given.
    fn count(count: u64) = ("COUNT", count);
    /// At most this many, whichever are found first.
    fn count_any(count: u64) = ("COUNT", count, "ANY");
});

options!(impl[T: FromReply] GeoSearch<Vec<T>> {
    /// Gives each member's distance and position too.
    #[doc(alias("WITHDIST", "WITHCOORD"))]
    fn with_details() -> GeoSearch<Vec<GeoMatch<T>>> = ("WITHDIST", "WITHCOORD");
});

options!(impl[] GeoSearch<u64> {
    /// Stores the distances as scores, in place of the positions.
    fn storedist() = ("STOREDIST");
});
