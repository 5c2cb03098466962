use std::fmt;
use std::ops::RangeBounds;

use redgrid_driver::Command;
use redgrid_driver::commands::table;

use super::{SortedSet, read_scored};
use crate::codec::Data;
use crate::data::{Encode, positions, read_values};
use crate::operation::operation;
use crate::raw::{LexRange, ScoreRange};
use crate::{Call, Operation};

/// Ranges by rank, by score and by name.
impl<T: Data> SortedSet<T> {
    /// The members in a range of ranks. The lowest score has rank 0, and the highest -1.
    #[doc(alias("ZRANGE", "valueRange", "entryRange"))]
    pub fn range(&self, ranks: impl RangeBounds<i64>) -> Selection<T> {
        self.select(By::Rank(positions(ranks)))
    }

    /// The members in a range of scores.
    #[doc(alias("ZRANGEBYSCORE", "rangeByScore"))]
    pub fn range_by_score(&self, scores: impl Into<ScoreRange>) -> Selection<T> {
        self.select(By::Score(scores.into()))
    }

    /// The members in a range of their bytes. All scores must be equal, and the codec must store plain text, as
    /// that of [`Grid::lex_sorted_set`](crate::Grid::lex_sorted_set) does.
    #[doc(alias("ZRANGEBYLEX", "rangeByLex"))]
    pub fn range_by_name(&self, names: impl Into<LexRange>) -> Selection<T> {
        self.select(By::Name(names.into()))
    }

    /// How many members are in a range of scores.
    #[doc(alias("ZCOUNT", "count"))]
    pub fn count_by_score(&self, scores: impl Into<ScoreRange>) -> Call<usize> {
        self.key.plain(self.key.command(&table::ZCOUNT).arg(scores.into()))
    }

    /// How many members are in a [range of names](Self::range_by_name).
    #[doc(alias("ZLEXCOUNT", "lexCount"))]
    pub fn count_by_name(&self, names: impl Into<LexRange>) -> Call<usize> {
        self.key.plain(self.by_name(self.key.command(&table::ZLEXCOUNT), names.into()))
    }

    /// Removes the members in a range of ranks, and returns how many.
    #[doc(alias("ZREMRANGEBYRANK", "removeRangeByRank"))]
    pub fn remove_range(&self, ranks: impl RangeBounds<i64>) -> Call<usize> {
        self.key.plain(self.key.command(&table::ZREMRANGEBYRANK).arg(positions(ranks)))
    }

    /// Removes the members in a range of scores, and returns how many.
    #[doc(alias = "ZREMRANGEBYSCORE")]
    pub fn remove_range_by_score(&self, scores: impl Into<ScoreRange>) -> Call<usize> {
        self.key.plain(self.key.command(&table::ZREMRANGEBYSCORE).arg(scores.into()))
    }

    /// Removes the members in a [range of names](Self::range_by_name), and returns how many.
    #[doc(alias("ZREMRANGEBYLEX", "removeRangeByLex"))]
    pub fn remove_range_by_name(&self, names: impl Into<LexRange>) -> Call<usize> {
        self.key.plain(self.by_name(self.key.command(&table::ZREMRANGEBYLEX), names.into()))
    }

    fn select(&self, by: By) -> Selection<T> {
        Selection { set: self.clone(), by, reversed: false, limit: None }
    }

    fn by_name(&self, command: Command, names: LexRange) -> Command {
        let codec = self.key.codecs().value_codec();
        if codec.is_plain_text() {
            return command.arg(names);
        }
        command.refuse(format!("the {codec} codec does not keep names in order; use lex_sorted_set()"))
    }
}

enum By {
    Rank((i64, i64)),
    Score(ScoreRange),
    Name(LexRange),
}

/// A range of a [`SortedSet`]. It gives the members, the lowest score first.
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct Selection<T> {
    set: SortedSet<T>,
    by: By,
    reversed: bool,
    limit: Option<(usize, usize)>,
}

impl<T: Data> Selection<T> {
    /// Starts at the highest score. Ranks then count from there; scores and names still go from low to high.
    #[doc(alias("ZREVRANGE", "reverseRange", "reverseRangeByScore", "valueRangeReversed"))]
    pub fn rev(self) -> Self {
        Self { reversed: !self.reversed, ..self }
    }

    /// Skips `offset` members of a range by score or name, and gives at most `count`.
    pub fn limit(self, offset: usize, count: usize) -> Self {
        Self { limit: Some((offset, count)), ..self }
    }

    /// Gives each member's score too. A range by name has none.
    #[doc(alias("WITHSCORES", "rangeWithScores"))]
    pub fn with_scores(self) -> Call<Vec<(T, f64)>> {
        self.into_call().map_command(|command| command.arg("WITHSCORES")).decoded_by(read_scored)
    }

    /// Replaces `destination` with these members and their scores, and returns how many they are.
    #[doc(alias("ZRANGESTORE", "rangeTo", "rangeAndStoreByScore"))]
    pub fn store(self, destination: &SortedSet<T>) -> Call<usize> {
        self.into_call().stored_by(&table::ZRANGESTORE, &destination.key)
    }
}

operation!([T: Data] Selection<T> => Vec<T>, |selection| {
    let Selection { set, by, reversed, limit } = selection;
    let command = set.key.command(&table::ZRANGE);
    let mut command = match by {
        By::Rank(_) if limit.is_some() => command.refuse("a range of ranks takes no limit; narrow the range"),
        By::Rank(ranks) => command.arg(ranks),
        By::Score(scores) => command.arg(scores.reversed(reversed)).arg("BYSCORE"),
        By::Name(names) => set.by_name(command, names.reversed(reversed)).arg("BYLEX"),
    };
    if let Some((offset, count)) = limit {
        command = command.arg("LIMIT").count(offset).count(count);
    }
    set.key.call(command.arg(reversed.then_some("REV")), read_values)
});

impl<T> fmt::Debug for Selection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selection").field(&self.set).finish()
    }
}
