use std::ops::RangeInclusive;

use redgrid_driver::Reader;

use super::declare::{builders, commands, options};
use super::types::{Expiry, read_named};
use super::words::{One, Rows, counted_pairs, many, on_read, on_write, since};
use crate::{Call, Result};

commands! {
    /// Adds to the end of a string, and returns its new length.
    fn append(key, value) -> Call<u64> = APPEND(One(key), One(value));
    /// Subtracts 1 and returns the new number.
    fn decr(key) -> Call<i64> = DECR(One(key));
    /// Subtracts `amount` and returns the new number.
    fn decrby(key, amount: i64) -> Call<i64> = DECRBY(One(key), amount);
    /// Deletes a string, perhaps under a condition, and tells whether it did (Redis 8.4).
    fn delex(key) -> DelEx<bool> = DELEX(One(key));
    /// A hash of a string's value, in hex, for the conditions of `set` and `delex` (Redis 8.4).
    fn digest(key) -> Call<Option<String>> = DIGEST(One(key));
    /// A string's value.
    fn get<T>(key) -> Call<Option<T>> = GET(One(key));
    /// Deletes a string and returns its value.
    fn getdel<T>(key) -> Call<Option<T>> = GETDEL(One(key));
    /// Changes a string's expiry and returns its value.
    fn getex<T>(key, expiry: impl Into<Expiry>) -> Call<Option<T>> = GETEX(One(key), on_read(expiry.into()));
    /// The bytes from `start` to `end` inclusive. A negative offset counts from the end.
    fn getrange<T>(key, start: i64, end: i64) -> Call<T> = GETRANGE(One(key), start, end);
    /// Adds 1 and returns the new number.
    fn incr(key) -> Call<i64> = INCR(One(key));
    /// Adds `amount` and returns the new number.
    fn incrby(key, amount: i64) -> Call<i64> = INCRBY(One(key), amount);
    /// Adds `amount` and returns the new number.
    fn incrbyfloat(key, amount: f64) -> Call<f64> = INCRBYFLOAT(One(key), amount);
    /// Adds `amount` within bounds, and returns the new number and what was added (Redis 8.8).
    fn increx(key, amount: i64) -> IncrEx<(i64, i64)> = INCREX(One(key), "BYINT", amount);
    /// As [`increx`](Self::increx), in floating point (Redis 8.8).
    fn increx_float(key, amount: f64) -> IncrEx<(f64, f64)> = INCREX(One(key), "BYFLOAT", amount);
    /// The longest common subsequence of two strings (Redis 7).
    fn lcs<T>(first, second) -> Call<T> = LCS(One(first), One(second));
    /// The length of the longest common subsequence (Redis 7).
    fn lcs_len(first, second) -> Call<u64> = LCS(One(first), One(second), "LEN");
    /// Where each run of the longest common subsequence is in the two strings, last run first (Redis 7).
    fn lcs_idx(first, second, min_length: u64) -> Call<Vec<[RangeInclusive<u64>; 2]>>
        = LCS(One(first), One(second), "IDX", "MINMATCHLEN", min_length) => matching_runs;
    /// The values of several strings. In a cluster the keys may be in any slots.
    fn mget<T>(keys) -> Call<Vec<Option<T>>> = MGET(many(keys));
    /// Stores pairs of key and value, all at once.
    fn mset(pairs) -> Call<()> = MSET(Rows(2, pairs));
    /// Stores pairs of key and value with one expiry, and tells whether it did (Redis 8.4, Valkey 9.1).
    fn msetex(pairs, expiry: impl Into<Expiry>) -> MSetEx<bool>
        = MSETEX(counted_pairs(pairs), on_write(expiry.into()));
    /// Stores pairs of key and value only if none of the keys exists, and tells whether it did.
    fn msetnx(pairs) -> Call<bool> = MSETNX(Rows(2, pairs));
    /// Stores a string, and by default takes any expiry away.
    #[doc(alias("SETEX", "PSETEX", "SETNX", "GETSET"))]
    fn set(key, value) -> Set<()> = SET(One(key), One(value));
    /// Overwrites a string from `offset` on, and returns its new length.
    fn setrange(key, offset: u64, value) -> Call<u64> = SETRANGE(One(key), offset, One(value));
    /// A string's length in bytes; 0 if there is none.
    fn strlen(key) -> Call<u64> = STRLEN(One(key));
}

builders! {
    /// A `SET` and its options.
    Set;
    /// A `DELEX` and its condition.
    DelEx;
    /// An `INCREX` and its options.
    IncrEx;
    /// An `MSETEX` and its condition.
    MSetEx;
}

options!(impl[R] Set<R> {
    /// Expires after a `Duration` or at a `SystemTime`, or keeps the expiry with [`Expiry::Keep`].
    #[doc(alias("EX", "PX", "EXAT", "PXAT", "KEEPTTL", "ttl"))]
    fn expiry(expiry: impl Into<Expiry>) = (on_write(expiry.into()));
});

options!(impl[] Set<()> {
    /// Only if the key does not exist; tells whether it stored.
    fn nx() -> Set<bool> = ("NX");
    /// Only if the key exists; tells whether it stored.
    fn xx() -> Set<bool> = ("XX");
    /// Only if the key has this value; tells whether it stored (Redis 8.4, Valkey 8.1).
    fn ifeq(value) -> Set<bool> = ("IFEQ", One(value), since(8, 4));
    /// Only if the key does not have this value; tells whether it stored (Redis 8.4).
    fn ifne(value) -> Set<bool> = ("IFNE", One(value), since(8, 4));
    /// Only if the key's value has this digest; tells whether it stored (Redis 8.4).
    fn ifdeq(digest: &str) -> Set<bool> = ("IFDEQ", digest, since(8, 4));
    /// Only if the key's value does not have this digest; tells whether it stored (Redis 8.4).
    fn ifdne(digest: &str) -> Set<bool> = ("IFDNE", digest, since(8, 4));
    /// Returns the value that was there before.
    fn get<T>() -> Set<Option<T>> = ("GET");
});

options!(impl[] Set<bool> {
    /// Returns the value that was there before, whether or not it stored. With `nx` it takes Redis 7.
    fn get<T>() -> Set<Option<T>> = ("GET", since(7, 0));
});

options!(impl[R] DelEx<R> {
    /// Only if the key has this value.
    fn ifeq(value) = ("IFEQ", One(value));
    /// Only if the key does not have this value.
    fn ifne(value) = ("IFNE", One(value));
    /// Only if the key's value has this digest.
    fn ifdeq(digest: &str) = ("IFDEQ", digest);
    /// Only if the key's value does not have this digest.
    fn ifdne(digest: &str) = ("IFDNE", digest);
});

options!(impl[N: redgrid_driver::ToArgs] IncrEx<(N, N)> {
    /// Adds nothing if the number would fall below this.
    fn lbound(lowest: N) = ("LBOUND", lowest);
    /// Adds nothing if the number would rise above this.
    fn ubound(highest: N) = ("UBOUND", highest);
    /// Goes as far as the bound instead.
    fn saturate() = ("SATURATE");
    /// Changes the key's expiry too.
    fn expiry(expiry: impl Into<Expiry>) = (on_read(expiry.into()));
    /// Applies the expiry only if the key has none.
    fn enx() = ("ENX");
});

options!(impl[R] MSetEx<R> {
    /// Only if none of the keys exists.
    fn nx() = ("NX");
    /// Only if all the keys exist.
    fn xx() = ("XX");
});

fn matching_runs(reply: &mut Reader<'_>) -> Result<Vec<[RangeInclusive<u64>; 2]>> {
    let mut runs = Vec::new();
    read_named(reply, |name, reply| {
        if name == b"matches" {
            runs = reply.list(|run| run.read().map(|((a, b), (c, d))| [a..=b, c..=d]))?;
        }
        Ok(name == b"matches")
    })?;
    Ok(runs)
}
