use std::time::Duration;

use super::declare::{builders, commands, options};
use super::types::End;
use super::words::{One, counted, many, wait_seconds};
use crate::Call;

/// The key that had something to pop, if any had, and what was taken from it.
pub type Popped<K, T> = Option<(K, Vec<T>)>;

commands! {
    /// As [`lmove`](Self::lmove), but waits for an element; with `None`, without limit.
    #[doc(alias = "BRPOPLPUSH")]
    fn blmove<T>(source, destination, from: End, to: End, wait: impl Into<Option<Duration>>) -> Call<Option<T>>
        = BLMOVE(One(source), One(destination), from, to, wait_seconds(wait.into()));
    /// As [`lmpop`](Self::lmpop), but waits for an element; with `None`, without limit (Redis 7).
    fn blmpop<K, T>(keys, end: End, count: u64, wait: impl Into<Option<Duration>>) -> Call<Popped<K, T>>
        = BLMPOP(wait_seconds(wait.into()), counted(keys), end, "COUNT", count);
    /// Takes the head of the first of these lists that has one, and names the list. It waits for an element; with
    /// `None`, without limit.
    fn blpop<K, T>(keys, wait: impl Into<Option<Duration>>) -> Call<Option<(K, T)>>
        = BLPOP(many(keys), wait_seconds(wait.into()));
    /// As [`blpop`](Self::blpop), from the tail.
    fn brpop<K, T>(keys, wait: impl Into<Option<Duration>>) -> Call<Option<(K, T)>>
        = BRPOP(many(keys), wait_seconds(wait.into()));
    /// The element at `index`. A negative index counts from the tail.
    fn lindex<T>(key, index: i64) -> Call<Option<T>> = LINDEX(One(key), index);
    /// Inserts after the first `pivot`. Returns the new length, 0 if there is no list, or -1 if there is no pivot.
    fn linsert_after(key, pivot, element) -> Call<i64> = LINSERT(One(key), "AFTER", One(pivot), One(element));
    /// As [`linsert_after`](Self::linsert_after), before the pivot.
    fn linsert_before(key, pivot, element) -> Call<i64> = LINSERT(One(key), "BEFORE", One(pivot), One(element));
    /// How many elements there are.
    fn llen(key) -> Call<u64> = LLEN(One(key));
    /// Moves an element from one end of a list to one end of another, and returns it.
    #[doc(alias = "RPOPLPUSH")]
    fn lmove<T>(source, destination, from: End, to: End) -> Call<Option<T>>
        = LMOVE(One(source), One(destination), from, to);
    /// Takes up to `count` elements from the first of these lists that has any, and names the list (Redis 7).
    fn lmpop<K, T>(keys, end: End, count: u64) -> Call<Popped<K, T>> = LMPOP(counted(keys), end, "COUNT", count);
    /// Takes the head.
    fn lpop<T>(key) -> Call<Option<T>> = LPOP(One(key));
    /// Takes up to `count` elements from the head.
    fn lpop_count<T>(key, count: u64) -> Call<Vec<T>> = LPOP(One(key), count);
    /// The index of the first equal element.
    fn lpos(key, element) -> LPos<Option<u64>> = LPOS(One(key), One(element));
    /// Adds each element at the head in turn, and returns the new length.
    fn lpush(key, elements) -> Call<u64> = LPUSH(One(key), many(elements));
    /// As [`lpush`](Self::lpush), only if the list exists.
    fn lpushx(key, elements) -> Call<u64> = LPUSHX(One(key), many(elements));
    /// The elements from `start` to `stop` inclusive. A negative index counts from the tail.
    fn lrange<T>(key, start: i64, stop: i64) -> Call<Vec<T>> = LRANGE(One(key), start, stop);
    /// Removes `count` equal elements from the head on, from the tail if negative, or all if 0. Returns how many.
    fn lrem(key, count: i64, element) -> Call<u64> = LREM(One(key), count, One(element));
    /// Replaces the element at `index`.
    fn lset(key, index: i64, element) -> Call<()> = LSET(One(key), index, One(element));
    /// Keeps only the elements from `start` to `stop` inclusive.
    fn ltrim(key, start: i64, stop: i64) -> Call<()> = LTRIM(One(key), start, stop);
    /// Takes the tail.
    fn rpop<T>(key) -> Call<Option<T>> = RPOP(One(key));
    /// Takes up to `count` elements from the tail.
    fn rpop_count<T>(key, count: u64) -> Call<Vec<T>> = RPOP(One(key), count);
    /// Adds elements at the tail, and returns the new length.
    fn rpush(key, elements) -> Call<u64> = RPUSH(One(key), many(elements));
    /// As [`rpush`](Self::rpush), only if the list exists.
    fn rpushx(key, elements) -> Call<u64> = RPUSHX(One(key), many(elements));
}

builders! {
    /// An `LPOS` and its options.
    LPos;
}

options!(impl[R] LPos<R> {
    /// Starts at this match, counted from 1. A negative rank searches from the tail.
    fn rank(rank: i64) = ("RANK", rank);
    /// Compares at most this many elements.
    fn maxlen(length: u64) = ("MAXLEN", length);
    /// Gives the indexes of up to `count` matches, or of all if 0.
    fn count(count: u64) -> LPos<Vec<u64>> = ("COUNT", count);
});
