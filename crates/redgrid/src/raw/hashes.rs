use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, SystemTime};

use redgrid_driver::{Reader, ToArgs};

use super::Scan;
use super::declare::{At, builders, commands, options};
use super::keys::{second_of_expiry, seconds_to_expiry};
use super::types::{ExpireIf, Expiry, FieldExpiry, FieldPersist, Ttl};
use super::words::{
    One, Rows, counted, counted_pairs, many, on_read, on_write, since, ttl_millis, ttl_seconds, unix_millis,
    unix_seconds,
};
use crate::Call;

commands! {
    /// Deletes fields, and returns how many existed.
    fn hdel(key, fields) -> Call<u64> = HDEL(One(key), many(fields));
    /// Whether a field exists.
    fn hexists(key, field) -> Call<bool> = HEXISTS(One(key), One(field));
    /// Makes fields expire after `ttl`, rounded up to whole seconds (Redis 7.4, Valkey 9).
    fn hexpire(key, ttl: Duration, fields) -> ExpireFields<Vec<FieldExpiry>>
        = HEXPIRE(One(key), ttl_seconds(ttl), named(fields));
    /// Makes fields expire at `moment`, rounded up to a whole second (Redis 7.4, Valkey 9).
    fn hexpireat(key, moment: SystemTime, fields) -> ExpireFields<Vec<FieldExpiry>>
        = HEXPIREAT(One(key), unix_seconds(moment), named(fields));
    /// When fields expire, to the second (Redis 7.4, Valkey 9).
    fn hexpiretime(key, fields) -> Call<Vec<Ttl<SystemTime>>>
        = HEXPIRETIME(One(key), named(fields)) => |reply| Reader::list(reply, second_of_expiry);
    /// A field's value.
    fn hget<T>(key, field) -> Call<Option<T>> = HGET(One(key), One(field));
    /// All fields and their values.
    fn hgetall<F: Eq + Hash, V>(key) -> Call<HashMap<F, V>> = HGETALL(One(key));
    /// Deletes fields and returns their values (Redis 8, Valkey 9.1).
    fn hgetdel<T>(key, fields) -> Call<Vec<Option<T>>> = HGETDEL(One(key), named(fields));
    /// Changes the expiry of fields and returns their values (Redis 8, Valkey 9).
    fn hgetex<T>(key, expiry: impl Into<Expiry>, fields) -> Call<Vec<Option<T>>>
        = HGETEX(One(key), on_read(expiry.into()), named(fields));
    /// Adds `amount` to a field and returns the new number.
    fn hincrby(key, field, amount: i64) -> Call<i64> = HINCRBY(One(key), One(field), amount);
    /// Adds `amount` to a field and returns the new number.
    fn hincrbyfloat(key, field, amount: f64) -> Call<f64> = HINCRBYFLOAT(One(key), One(field), amount);
    /// All fields.
    fn hkeys<F>(key) -> Call<Vec<F>> = HKEYS(One(key));
    /// How many fields there are.
    fn hlen(key) -> Call<u64> = HLEN(One(key));
    /// The values of several fields.
    fn hmget<T>(key, fields) -> Call<Vec<Option<T>>> = HMGET(One(key), many(fields));
    /// Takes the expiry of fields away (Redis 7.4, Valkey 9).
    fn hpersist(key, fields) -> Call<Vec<FieldPersist>> = HPERSIST(One(key), named(fields));
    /// Makes fields expire after `ttl` (Redis 7.4, Valkey 9).
    fn hpexpire(key, ttl: Duration, fields) -> ExpireFields<Vec<FieldExpiry>>
        = HPEXPIRE(One(key), ttl_millis(ttl), named(fields));
    /// Makes fields expire at `moment` (Redis 7.4, Valkey 9).
    fn hpexpireat(key, moment: SystemTime, fields) -> ExpireFields<Vec<FieldExpiry>>
        = HPEXPIREAT(One(key), unix_millis(moment), named(fields));
    /// When fields expire, to the millisecond (Redis 7.4, Valkey 9).
    fn hpexpiretime(key, fields) -> Call<Vec<Ttl<SystemTime>>> = HPEXPIRETIME(One(key), named(fields));
    /// The time until fields expire, to the millisecond (Redis 7.4, Valkey 9).
    fn hpttl(key, fields) -> Call<Vec<Ttl>> = HPTTL(One(key), named(fields));
    /// Any one field.
    fn hrandfield<F>(key) -> Call<Option<F>> = HRANDFIELD(One(key));
    /// Up to `count` different fields. A negative count gives exactly that many, with repeats.
    fn hrandfield_count<F>(key, count: i64) -> Call<Vec<F>> = HRANDFIELD(One(key), count);
    /// As [`hrandfield_count`](Self::hrandfield_count), with their values.
    fn hrandfield_withvalues<F, V>(key, count: i64) -> Call<Vec<(F, V)>> = HRANDFIELD(One(key), count, "WITHVALUES");
    /// One page of fields and values, after the cursor for the next page. Cursors start and end at 0.
    fn hscan<F, V>(key, cursor: u64) -> Scan<(u64, Vec<(F, V)>)> = HSCAN(One(key), cursor);
    /// As [`hscan`](Self::hscan), without the values (Redis 7.4).
    fn hscan_novalues<F>(key, cursor: u64) -> Scan<(u64, Vec<F>)> = HSCAN(One(key), cursor, "NOVALUES", since(7, 4));
    /// Stores one pair of field and value, several, or a map. Returns how many fields are new.
    #[doc(alias = "HMSET")]
    fn hset(key, pairs) -> Call<u64> = HSET(One(key), Rows(2, pairs));
    /// Stores pairs of field and value with one expiry, and tells whether it did (Redis 8, Valkey 9).
    fn hsetex(key, expiry: impl Into<Expiry>, pairs) -> HSetEx<bool>
        = HSETEX(One(key), on_write(expiry.into()), "FIELDS", counted_pairs(pairs));
    /// Stores a field only if it does not exist, and tells whether it did.
    fn hsetnx(key, field, value) -> Call<bool> = HSETNX(One(key), One(field), One(value));
    /// The length of a field's value in bytes; 0 if there is none.
    fn hstrlen(key, field) -> Call<u64> = HSTRLEN(One(key), One(field));
    /// The time until fields expire, to the second (Redis 7.4, Valkey 9).
    fn httl(key, fields) -> Call<Vec<Ttl>>
        = HTTL(One(key), named(fields)) => |reply| Reader::list(reply, seconds_to_expiry);
    /// All values.
    fn hvals<T>(key) -> Call<Vec<T>> = HVALS(One(key));
}

builders! {
    /// One of the `HEXPIRE` family and its condition.
    ExpireFields;
    /// An `HSETEX` and its condition.
    HSetEx;
}

options!(impl[R] ExpireFields<R> {
    /// Only for the fields where this holds.
    fn only_if(condition: ExpireIf) = (At(3, condition));
});

options!(impl[R] HSetEx<R> {
    /// Only if none of the fields exists.
    fn fnx() = (At(2, "FNX"));
    /// Only if all the fields exist.
    fn fxx() = (At(2, "FXX"));
});

fn named(fields: impl ToArgs) -> impl ToArgs {
    ("FIELDS", counted(fields))
}
