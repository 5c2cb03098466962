mod combine;
mod ends;
mod select;

use std::borrow::Borrow;
use std::marker::PhantomData;

pub use combine::ScoredCombination;
use redgrid_driver::commands::table;
use redgrid_driver::{Command, Reader};
pub use select::Selection;
use serde::Serialize;

use super::{Encode, Key, handle, read_is_some, read_is_zero, read_value, scan};
use crate::codec::{Codec, Codecs, Data};
use crate::operation::operation;
use crate::{Call, Grid, Items, Result};

/// Different members in the order of their scores, from [`Grid::sorted_set`]. Those with equal scores are in
/// the order of their stored bytes. A score may be infinite, but not NaN.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let board = grid.sorted_set::<String>("board");
/// board.extend([("ada", 90.0), ("bob", 70.0), ("cy", 80.0)]).await?;
/// board.insert("bob", 60.0).if_greater().await?;
/// assert_eq!(board.range(..2).rev().await?, ["ada", "cy"]);
/// assert_eq!(board.range_by_score(..80.0).with_scores().await?, [("bob".into(), 70.0)]);
/// # Ok(()) }
/// ```
#[doc(alias("RScoredSortedSet", "ZSetOperations", "opsForZSet"))]
pub struct SortedSet<T> {
    key: Key,
    types: PhantomData<fn() -> (T,)>,
}

handle!(SortedSet<T>);

impl Grid {
    /// A handle on a sorted set.
    #[inline]
    pub fn sorted_set<T: Data>(&self, name: impl AsRef<[u8]>) -> SortedSet<T> {
        SortedSet::on(self.key(name))
    }

    /// A handle on a sorted set whose members are UTF-8 whatever the codec, for
    /// [ranges by name](SortedSet::range_by_name). Give each member the score 0.
    #[doc(alias = "RLexSortedSet")]
    pub fn lex_sorted_set(&self, name: impl AsRef<[u8]>) -> SortedSet<String> {
        self.with_codec(self.codecs().clone().value(Codec::default())).sorted_set(name)
    }
}

impl<T: Data> SortedSet<T> {
    #[inline]
    pub(super) fn on(key: Key) -> Self {
        Self { key, types: PhantomData }
    }

    /// Adds a member or changes its score, and tells whether it is new.
    #[doc(alias("ZADD", "add"))]
    #[inline]
    pub fn insert<Q: Serialize + ?Sized>(&self, member: &Q, score: f64) -> InsertScored<bool>
    where
        T: Borrow<Q>,
    {
        InsertScored::new(self.key.plain(self.adding([(member, score)])))
    }

    /// Adds members or changes their scores, and returns how many are new.
    #[doc(alias = "addAll")]
    pub fn extend<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = (&'a Q, f64)>,
    ) -> InsertScored<usize>
    where
        T: Borrow<Q>,
    {
        InsertScored::new(self.key.batch(2, self.adding(members), |reply, _| reply.read()))
    }

    /// Adds to a member's score, which counts as 0 if it is missing, and returns the new score.
    #[doc(alias("ZINCRBY", "incrementScore", "addScore"))]
    pub fn add_score<Q: Serialize + ?Sized>(&self, member: &Q, amount: f64) -> Call<f64>
    where
        T: Borrow<Q>,
    {
        self.key
            .plain(self.key.command(&table::ZINCRBY).score(amount).member::<T, Q>(self.key.codecs(), member))
    }

    /// Removes a member, and tells whether it was there.
    #[doc(alias = "ZREM")]
    pub fn remove<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::ZREM, [member]))
    }

    /// Removes members, and returns how many were there.
    #[doc(alias = "removeAll")]
    pub fn remove_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::ZREM, members), |reply, _| reply.read())
    }

    /// A member's score.
    #[doc(alias("ZSCORE", "getScore"))]
    #[inline]
    pub fn score<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<Option<f64>>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::ZSCORE, [member]))
    }

    /// Each member's score, in order.
    #[doc(alias = "ZMSCORE")]
    pub fn scores<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Call<Vec<Option<f64>>>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::ZMSCORE, members), |reply, _| reply.read())
    }

    /// Whether it is a member.
    pub fn contains<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.score(member).decoded_by(read_is_some)
    }

    /// How many members come before this one.
    #[doc(alias = "ZRANK")]
    pub fn rank<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<Option<usize>>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::ZRANK, [member]))
    }

    /// How many members come after this one.
    #[doc(alias("ZREVRANK", "reverseRank", "revRank"))]
    pub fn rev_rank<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<Option<usize>>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::ZREVRANK, [member]))
    }

    /// The number of members.
    #[doc(alias("ZCARD", "size"))]
    pub fn len(&self) -> Call<usize> {
        self.key.plain(self.key.command(&table::ZCARD))
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> Call<bool> {
        self.len().decoded_by(read_is_zero)
    }

    /// Up to `count` different members with their scores, picked at random.
    #[doc(alias("ZRANDMEMBER", "distinctRandomMembers", "randomEntries"))]
    pub fn sample(&self, count: usize) -> Call<Vec<(T, f64)>> {
        self.key.call(self.key.command(&table::ZRANDMEMBER).count(count).arg("WITHSCORES"), read_scored)
    }

    /// The members and scores in no order, fetched a page at a time. One that is there throughout comes at
    /// least once.
    #[doc(alias("ZSCAN", "scan"))]
    pub fn iter(&self) -> Items<Result<(T, f64)>> {
        scan::members(&self.key, &table::ZSCAN, None, read_scored)
    }

    /// As [`iter`](Self::iter), but only the members whose stored bytes match a glob pattern.
    pub fn iter_matching(&self, pattern: impl AsRef<[u8]>) -> Items<Result<(T, f64)>> {
        scan::members(&self.key, &table::ZSCAN, Some(pattern.as_ref()), read_scored)
    }

    /// The members and scores in order, fetched a page at a time. A change before the current rank shifts what
    /// follows.
    pub fn iter_in_order(&self) -> Items<Result<(T, f64)>> {
        let set = self.clone();
        scan::by_index(move |ranks| set.range(ranks).with_scores())
    }

    #[inline]
    fn adding<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = (&'a Q, f64)>,
    ) -> Command
    where
        T: Borrow<Q>,
    {
        members.into_iter().fold(self.key.command(&table::ZADD), |command, (member, score)| {
            command.score(score).member::<T, Q>(self.key.codecs(), member)
        })
    }
}

fn read_scored<T: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Vec<(T, f64)>> {
    reply.rows(2, |row| Ok((read_value(row, codecs)?, row.read()?)))
}

/// Members to add and the conditions for it, from [`SortedSet::insert`] or [`SortedSet::extend`].
///
/// With a condition, its reply `R` counts the members that were added or whose score changed.
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct InsertScored<R> {
    call: Call<R>,
    presence: Option<&'static str>,
    direction: Option<&'static str>,
}

impl<R> InsertScored<R> {
    #[inline]
    fn new(call: Call<R>) -> Self {
        Self { call, presence: None, direction: None }
    }

    /// Only adds members, and changes no score. It goes with no other condition.
    #[doc(alias("NX", "addIfAbsent"))]
    pub fn if_absent(self) -> Self {
        Self { presence: Some("NX"), ..self }
    }

    /// Only changes scores, and adds no member.
    #[doc(alias("XX", "addIfExists"))]
    pub fn if_present(self) -> Self {
        Self { presence: Some("XX"), ..self }
    }

    /// Only raises a score. New members are still added.
    #[doc(alias("GT", "addIfGreater"))]
    pub fn if_greater(self) -> Self {
        Self { direction: Some("GT"), ..self }
    }

    /// Only lowers a score. New members are still added.
    #[doc(alias("LT", "addIfLess"))]
    pub fn if_less(self) -> Self {
        Self { direction: Some("LT"), ..self }
    }
}

operation!([R] InsertScored<R> => R, |insert| match insert {
    InsertScored { call, presence: None, direction: None } => call,
    // An empty batch has become a read.
    InsertScored { call, .. } if call.command.arguments().len() <= 2 => call,
    InsertScored { call, presence, direction } => call.with_option(2, (presence, direction, "CH")),
});
