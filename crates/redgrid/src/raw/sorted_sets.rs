use std::time::Duration;

use redgrid_driver::{FromReply, Reader, ToArgs};

use super::declare::{At, builders, commands, options};
use super::types::{Aggregate, Extreme, LexRange, ScoreRange};
use super::words::{One, With, counted, each, many, since, wait_seconds};
use super::{InterCard, Popped, Scan};
use crate::{Call, Result};

commands! {
    /// As [`zmpop`](Self::zmpop), but waits for a member; with `None`, without limit (Redis 7).
    fn bzmpop<K, T>(keys, end: Extreme, count: u64, wait: impl Into<Option<Duration>>)
        -> Call<Popped<K, (T, f64)>> = BZMPOP(wait_seconds(wait.into()), counted(keys), end, "COUNT", count);
    /// As [`bzpopmin`](Self::bzpopmin), for the highest score.
    fn bzpopmax<K, T>(keys, wait: impl Into<Option<Duration>>) -> Call<Option<(K, T, f64)>>
        = BZPOPMAX(many(keys), wait_seconds(wait.into()));
    /// Takes the lowest member of the first of these sets that has one, and names the set. It waits for a member;
    /// with `None`, without limit.
    fn bzpopmin<K, T>(keys, wait: impl Into<Option<Duration>>) -> Call<Option<(K, T, f64)>>
        = BZPOPMIN(many(keys), wait_seconds(wait.into()));
    /// Adds members or changes their scores, and returns how many are new. Each pair is a member and its score.
    fn zadd(key, scored: impl IntoIterator<Item = (impl ToArgs, f64)>) -> ZAdd<u64>
        = ZADD(One(key), each(scored, |(member, score)| (score, One(member))));
    /// Adds to a member's score, and returns the new score unless a condition stopped it.
    fn zadd_incr(key, member, amount: f64) -> ZAdd<Option<f64>> = ZADD(One(key), "INCR", amount, One(member));
    /// How many members there are.
    fn zcard(key) -> Call<u64> = ZCARD(One(key));
    /// How many members have a score in this range.
    fn zcount(key, scores: impl Into<ScoreRange>) -> Call<u64> = ZCOUNT(One(key), scores.into());
    /// The members of the first set that are in none of the others.
    fn zdiff<T>(keys) -> Call<Vec<T>> = ZDIFF(counted(keys));
    /// As [`zdiff`](Self::zdiff), with their scores.
    fn zdiff_withscores<T>(keys) -> Call<Vec<(T, f64)>> = ZDIFF(counted(keys), "WITHSCORES");
    /// Stores the [difference](Self::zdiff), and returns its size.
    fn zdiffstore(destination, keys) -> Call<u64> = ZDIFFSTORE(One(destination), counted(keys));
    /// Adds to a member's score, and returns the new score.
    fn zincrby(key, member, amount: f64) -> Call<f64> = ZINCRBY(One(key), amount, One(member));
    /// The members that are in all these sets.
    fn zinter<T>(keys) -> ZCombine<Vec<T>> = ZINTER(counted(keys));
    /// How many members are in all these sets (Redis 7).
    fn zintercard(keys) -> InterCard<u64> = ZINTERCARD(counted(keys));
    /// Stores the [intersection](Self::zinter), and returns its size.
    fn zinterstore(destination, keys) -> ZCombine<u64> = ZINTERSTORE(One(destination), counted(keys));
    /// How many members are in this range.
    fn zlexcount(key, members: impl Into<LexRange>) -> Call<u64> = ZLEXCOUNT(One(key), members.into());
    /// Takes up to `count` members from the first of these sets that has any, and names the set (Redis 7).
    fn zmpop<K, T>(keys, end: Extreme, count: u64) -> Call<Popped<K, (T, f64)>>
        = ZMPOP(counted(keys), end, "COUNT", count);
    /// The scores of several members.
    fn zmscore(key, members) -> Call<Vec<Option<f64>>> = ZMSCORE(One(key), many(members));
    /// Takes the member with the highest score.
    fn zpopmax<T>(key) -> Call<Option<(T, f64)>> = ZPOPMAX(One(key)) => at_most_one;
    /// Takes up to `count` members with the highest scores.
    fn zpopmax_count<T>(key, count: u64) -> Call<Vec<(T, f64)>> = ZPOPMAX(One(key), count);
    /// Takes the member with the lowest score.
    fn zpopmin<T>(key) -> Call<Option<(T, f64)>> = ZPOPMIN(One(key)) => at_most_one;
    /// Takes up to `count` members with the lowest scores.
    fn zpopmin_count<T>(key, count: u64) -> Call<Vec<(T, f64)>> = ZPOPMIN(One(key), count);
    /// Any one member.
    fn zrandmember<T>(key) -> Call<Option<T>> = ZRANDMEMBER(One(key));
    /// Up to `count` different members. A negative count gives exactly that many, with repeats.
    fn zrandmember_count<T>(key, count: i64) -> Call<Vec<T>> = ZRANDMEMBER(One(key), count);
    /// As [`zrandmember_count`](Self::zrandmember_count), with their scores.
    fn zrandmember_withscores<T>(key, count: i64) -> Call<Vec<(T, f64)>> = ZRANDMEMBER(One(key), count, "WITHSCORES");
    /// The members from rank `start` to `stop` inclusive. A negative rank counts from the end.
    #[doc(alias = "ZREVRANGE")]
    fn zrange<T>(key, start: i64, stop: i64) -> ZRange<Vec<T>> = ZRANGE(One(key), start, stop);
    /// The members in this range, where all scores are equal.
    #[doc(alias("ZRANGEBYLEX", "ZREVRANGEBYLEX"))]
    fn zrange_bylex<T>(key, members: impl Into<LexRange>) -> ZRangeBy<Vec<T>> = ZRANGE(One(key), members.into(), "BYLEX");
    /// The members with a score in this range.
    #[doc(alias("ZRANGEBYSCORE", "ZREVRANGEBYSCORE"))]
    fn zrange_byscore<T>(key, scores: impl Into<ScoreRange>) -> ZRangeBy<Vec<T>>
        = ZRANGE(One(key), scores.into(), "BYSCORE");
    /// Stores what [`zrange`](Self::zrange) gives, and returns its size.
    fn zrangestore(destination, key, start: i64, stop: i64) -> ZRange<u64>
        = ZRANGESTORE(One(destination), One(key), start, stop);
    /// Stores what [`zrange_bylex`](Self::zrange_bylex) gives, and returns its size.
    fn zrangestore_bylex(destination, key, members: impl Into<LexRange>) -> ZRangeBy<u64>
        = ZRANGESTORE(One(destination), One(key), members.into(), "BYLEX");
    /// Stores what [`zrange_byscore`](Self::zrange_byscore) gives, and returns its size.
    fn zrangestore_byscore(destination, key, scores: impl Into<ScoreRange>) -> ZRangeBy<u64>
        = ZRANGESTORE(One(destination), One(key), scores.into(), "BYSCORE");
    /// A member's rank, from the lowest score.
    fn zrank(key, member) -> ZRank<Option<u64>> = ZRANK(One(key), One(member));
    /// Removes members, and returns how many were there.
    fn zrem(key, members) -> Call<u64> = ZREM(One(key), many(members));
    /// Removes the members in this range, and returns how many.
    fn zremrangebylex(key, members: impl Into<LexRange>) -> Call<u64> = ZREMRANGEBYLEX(One(key), members.into());
    /// Removes the members from rank `start` to `stop` inclusive, and returns how many.
    fn zremrangebyrank(key, start: i64, stop: i64) -> Call<u64> = ZREMRANGEBYRANK(One(key), start, stop);
    /// Removes the members with a score in this range, and returns how many.
    fn zremrangebyscore(key, scores: impl Into<ScoreRange>) -> Call<u64> = ZREMRANGEBYSCORE(One(key), scores.into());
    /// A member's rank, from the highest score.
    fn zrevrank(key, member) -> ZRank<Option<u64>> = ZREVRANK(One(key), One(member));
    /// One page of members and scores, after the cursor for the next page. Cursors start and end at 0.
    fn zscan<T>(key, cursor: u64) -> Scan<(u64, Vec<(T, f64)>)> = ZSCAN(One(key), cursor);
    /// A member's score.
    fn zscore(key, member) -> Call<Option<f64>> = ZSCORE(One(key), One(member));
    /// The members that are in any of these sets.
    fn zunion<T>(keys) -> ZCombine<Vec<T>> = ZUNION(counted(keys));
    /// Stores the [union](Self::zunion), and returns its size.
    fn zunionstore(destination, keys) -> ZCombine<u64> = ZUNIONSTORE(One(destination), counted(keys));
}

builders! {
    /// A `ZADD` and its options.
    ZAdd;
    /// A union or intersection of sorted sets, and its options.
    ZCombine;
    /// A range by rank, and its options.
    ZRange;
    /// A range by score or by member, and its options.
    ZRangeBy;
    /// A `ZRANK` or `ZREVRANK` and its option.
    ZRank;
}

options!(impl[R] ZAdd<R> {
    /// Only adds members, and changes no score.
    fn nx() = (At(2, "NX"));
    /// Only changes scores, and adds no member.
    fn xx() = (At(2, "XX"));
    /// Changes a score only to a greater one.
    fn gt() = (At(2, "GT"));
    /// Changes a score only to a lesser one.
    fn lt() = (At(2, "LT"));
});

options!(impl[] ZAdd<u64> {
    /// Counts changed members as well as new ones.
    fn ch() = (At(2, "CH"));
});

options!(impl[R] ZCombine<R> {
    /// Multiplies each set's scores by its weight first.
    fn weights(weights: impl IntoIterator<Item = f64>) = ("WEIGHTS", each(weights, |weight| weight));
    /// How a member's scores make one.
    fn aggregate(how: Aggregate) = ("AGGREGATE", how);
});

options!(impl[T: FromReply] ZCombine<Vec<T>> {
    /// Gives each member's score too.
    fn withscores() -> ZCombine<Vec<(T, f64)>> = ("WITHSCORES");
});

options!(impl[R] ZRange<R> {
    /// Counts ranks from the highest score.
    fn rev() = ("REV");
});

options!(impl[T: FromReply] ZRange<Vec<T>> {
    /// Gives each member's score too.
    fn withscores() -> ZRange<Vec<(T, f64)>> = ("WITHSCORES");
});

options!(impl[R] ZRangeBy<R> {
    /// Goes through the same range from its upper end.
    fn rev() = (upper_bound_first(), "REV");
    /// Skips `offset` and takes at most `count`.
    fn limit(offset: u64, count: u64) = ("LIMIT", offset, count);
});

options!(impl[T: FromReply] ZRangeBy<Vec<T>> {
    /// Gives each member's score too. The server refuses it for a range by member.
    fn withscores() -> ZRangeBy<Vec<(T, f64)>> = ("WITHSCORES");
});

options!(impl[] ZRank<Option<u64>> {
    /// Gives the member's score too (Redis 7.2).
    fn withscore() -> ZRank<Option<(u64, f64)>> = ("WITHSCORE", since(7, 2));
});

/// Swaps the two bounds, which follow the keys.
fn upper_bound_first() -> impl ToArgs {
    With(|command| {
        let lower = 1 + command.keys().count();
        command.move_arguments(lower + 1..lower + 2, lower);
    })
}

fn at_most_one<T: FromReply>(reply: &mut Reader<'_>) -> Result<Option<T>> {
    Ok(reply.read::<Vec<T>>()?.pop())
}
