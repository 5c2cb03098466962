use std::collections::HashSet;
use std::hash::Hash;

use super::Scan;
use super::declare::{builders, commands, options};
use super::words::{One, counted, many};
use crate::Call;

commands! {
    /// Adds members, and returns how many are new.
    fn sadd(key, members) -> Call<u64> = SADD(One(key), many(members));
    /// How many members there are.
    fn scard(key) -> Call<u64> = SCARD(One(key));
    /// The members of the first set that are in none of the others.
    fn sdiff<T: Eq + Hash>(keys) -> Call<HashSet<T>> = SDIFF(many(keys));
    /// Stores the [difference](Self::sdiff), and returns its size.
    fn sdiffstore(destination, keys) -> Call<u64> = SDIFFSTORE(One(destination), many(keys));
    /// The members that are in all these sets.
    fn sinter<T: Eq + Hash>(keys) -> Call<HashSet<T>> = SINTER(many(keys));
    /// How many members are in all these sets (Redis 7).
    fn sintercard(keys) -> InterCard<u64> = SINTERCARD(counted(keys));
    /// Stores the [intersection](Self::sinter), and returns its size.
    fn sinterstore(destination, keys) -> Call<u64> = SINTERSTORE(One(destination), many(keys));
    /// Whether it is a member.
    fn sismember(key, member) -> Call<bool> = SISMEMBER(One(key), One(member));
    /// All members.
    fn smembers<T: Eq + Hash>(key) -> Call<HashSet<T>> = SMEMBERS(One(key));
    /// Whether each is a member.
    fn smismember(key, members) -> Call<Vec<bool>> = SMISMEMBER(One(key), many(members));
    /// Moves a member to another set, and tells whether it was there to move.
    fn smove(source, destination, member) -> Call<bool> = SMOVE(One(source), One(destination), One(member));
    /// Takes any one member.
    fn spop<T>(key) -> Call<Option<T>> = SPOP(One(key));
    /// Takes up to `count` members.
    fn spop_count<T>(key, count: u64) -> Call<Vec<T>> = SPOP(One(key), count);
    /// Any one member.
    fn srandmember<T>(key) -> Call<Option<T>> = SRANDMEMBER(One(key));
    /// Up to `count` different members. A negative count gives exactly that many, with repeats.
    fn srandmember_count<T>(key, count: i64) -> Call<Vec<T>> = SRANDMEMBER(One(key), count);
    /// Removes members, and returns how many were there.
    fn srem(key, members) -> Call<u64> = SREM(One(key), many(members));
    /// One page of members, after the cursor for the next page. Cursors start and end at 0.
    fn sscan<T>(key, cursor: u64) -> Scan<(u64, Vec<T>)> = SSCAN(One(key), cursor);
    /// The members that are in any of these sets.
    fn sunion<T: Eq + Hash>(keys) -> Call<HashSet<T>> = SUNION(many(keys));
    /// Stores the [union](Self::sunion), and returns its size.
    fn sunionstore(destination, keys) -> Call<u64> = SUNIONSTORE(One(destination), many(keys));
}

builders! {
    /// A `SINTERCARD` or `ZINTERCARD` and its limit.
    InterCard;
}

options!(impl[R] InterCard<R> {
    /// Stops counting here. 0 means no limit.
    fn limit(limit: u64) = ("LIMIT", limit);
});
