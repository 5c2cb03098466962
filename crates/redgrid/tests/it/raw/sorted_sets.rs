use std::ops::Bound::{Excluded, Unbounded};

use redgrid::raw::{Aggregate, Extreme};

use super::*;

const ABCD: [(&str, f64); 4] = [("a", 1.0), ("b", 2.0), ("c", 3.0), ("d", 4.0)];

pub async fn members(site: &Site<'_>) {
    let raw = site.grid.raw();
    check! {
        raw.zpopmin::<String>(A) => None;
        raw.bzpopmin::<String, String>(A, millis(10)) => None;
        raw.zadd(A, ABCD).xx() => 0;
        raw.zadd(A, ABCD) => 4;
        raw.zadd(A, [("a", 9.0), ("e", f64::INFINITY)]).nx().ch() => 1;
        raw.zadd(A, [("a", 0.5), ("b", 2.5)]).gt().ch() => 1;
        raw.zadd_incr(A, "a", 1.0).lt() => None;
        raw.zadd_incr(A, "a", -0.9) => Some(1.0 - 0.9);
        raw.zincrby(A, "b", -0.5) => 2.0;
        raw.zscore(A, "e") => Some(f64::INFINITY);
        raw.zmscore(A, ["b", "none"]) => [Some(2.0), None];
        raw.zcard(A) => 5;
        raw.zrank(A, "b") => Some(1);
        raw.zrevrank(A, "b") => Some(3);
        raw.zrank(A, "none") => None;
    }
    if site.since(7, 2) {
        check! {
            raw.zrank(A, "b").withscore() => Some((1, 2.0));
            raw.zrank(A, "none").withscore() => None;
        }
    }
    check! {
        raw.zrem(A, ["a", "e", "none"]) => 2;
        raw.zpopmin(A) => Some((s("b"), 2.0));
        raw.zpopmax(A) => Some((s("d"), 4.0));
        raw.zrandmember(A) => some("c");
        raw.zrandmember_count::<String>(A, -2) => ["c", "c"];
        raw.zrandmember_withscores(A, 5) => [(s("c"), 3.0)];
        raw.zscan(A, 0) => (0, vec![(s("c"), 3.0)]);
        raw.zadd(A, ABCD) => 3;
        raw.bzpopmin([NONE, A], None) => Some((s(A), s("a"), 1.0));
        raw.bzpopmax(A, secs(30)) => Some((s(A), s("d"), 4.0));
        raw.zpopmax_count(A, 1) => [(s("c"), 3.0)];
        raw.zadd(A, [("z", 9.0)]) => 1;
        raw.zpopmin_count(A, 5) => [(s("b"), 2.0), (s("z"), 9.0)];
    }
}

pub async fn ranges(site: &Site<'_>) {
    let raw = site.grid.raw();
    check! {
        raw.zadd(A, ABCD) => 4;
        raw.zadd(B, ABCD.map(|(member, _)| (member, 0.0))) => 4;
        raw.zcount(A, 2..4) => 2;
        raw.zcount(A, ..) => 4;
        raw.zcount(A, (Excluded(1.0), Unbounded)) => 3;
        raw.zcount(A, ..f64::INFINITY) => 4;
        raw.zlexcount(B, "b"..="d") => 3;
        raw.zrange::<String>(A, 1, -2) => ["b", "c"];
        raw.zrange(A, 0, 1).rev().withscores() => [(s("d"), 4.0), (s("c"), 3.0)];
        raw.zrange_byscore::<String>(A, 1.5..) => ["b", "c", "d"];
        raw.zrange_byscore(A, 1.0..4.0).limit(1, 5).rev().withscores() => [(s("b"), 2.0), (s("a"), 1.0)];
        raw.zrange_bylex::<String>(B, .."c").rev() => ["b", "a"];
        raw.zrangestore(C, A, 0, 2) => 3;
        raw.zrangestore_bylex(C, B, "c"..) => 2;
        raw.zrangestore_byscore(C, A, ..=3.0).rev().limit(0, 1) => 1;
        raw.zrange::<String>(C, 0, -1) => ["c"];
        raw.zremrangebylex(B, "b".."d") => 2;
        raw.zremrangebyscore(A, ..2.0) => 1;
        raw.zremrangebyrank(A, -2, -1) => 2;
    }
}

pub async fn several(site: &Site<'_>) {
    let raw = site.grid.raw();
    check! {
        raw.zadd(A, [("a", 1.0), ("b", 2.0)]) => 2;
        raw.zadd(B, [("b", 5.0), ("c", 3.0)]) => 2;
        raw.zdiff::<String>([A, B]) => ["a"];
        raw.zdiff_withscores([A, B]) => [(s("a"), 1.0)];
        raw.zinter([A, B]).weights([10.0, 1.0]).withscores() => [(s("b"), 25.0)];
        raw.zunion::<String>([A, B]).aggregate(Aggregate::Min) => ["a", "b", "c"];
        raw.zunion::<String>([A, B]) => ["a", "c", "b"];
        raw.zdiffstore(C, [A, B]) => 1;
        raw.zinterstore(C, [A, B]).aggregate(Aggregate::Max) => 1;
        raw.zscore(C, "b") => Some(5.0);
        raw.zunionstore(C, [A, B]) => 3;
    }
    if site.since(7, 0) {
        check! {
            raw.zintercard([A, C]) => 2;
            raw.zmpop([NONE, A], Extreme::Max, 2) => Some((s(A), vec![(s("b"), 2.0), (s("a"), 1.0)]));
            raw.bzmpop([A, B], Extreme::Min, 1, None) => Some((s(B), vec![(s("c"), 3.0)]));
        }
    }
}
