use std::fmt;

use redgrid_driver::commands::{Spec, table};

use super::{SortedSet, read_scored};
use crate::Call;
use crate::codec::Data;
use crate::data::Encode;
use crate::operation::operation;
use crate::raw::Aggregate;

/// Set algebra. In a cluster the keys must share a slot.
impl<T: Data> SortedSet<T> {
    /// The members of this set or any of the others.
    #[doc(alias("ZUNION", "readUnion"))]
    pub fn union<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> ScoredCombination<T> {
        self.combine([&table::ZUNION, &table::ZUNIONSTORE], others)
    }

    /// The members of this set that are in all the others.
    #[doc(alias("ZINTER", "intersect", "readIntersection"))]
    pub fn intersection<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> ScoredCombination<T> {
        self.combine([&table::ZINTER, &table::ZINTERSTORE], others)
    }

    /// The members of this set that are in none of the others. They keep their scores, so it takes no weights.
    #[doc(alias("ZDIFF", "readDiff"))]
    pub fn difference<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> ScoredCombination<T> {
        self.combine([&table::ZDIFF, &table::ZDIFFSTORE], others)
    }

    /// The size of the [`intersection`](Self::intersection). It takes Redis 7.
    #[doc(alias("ZINTERCARD", "countIntersection"))]
    pub fn intersection_len<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Call<usize> {
        self.key.plain(self.key.counted_with(&table::ZINTERCARD, others))
    }

    fn combine<'a>(
        &self,
        [spec, storing]: [&'static Spec; 2],
        others: impl IntoIterator<Item = &'a Self>,
    ) -> ScoredCombination<T> {
        let command = self.key.counted_with(spec, others);
        let sets = command.arguments().len() - 2;
        ScoredCombination { call: self.key.call(command, read_scored), storing, sets }
    }
}

/// A union, intersection or difference of [`SortedSet`]s. It gives members and scores, the lowest first.
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct ScoredCombination<T> {
    call: Call<Vec<(T, f64)>>,
    storing: &'static Spec,
    sets: usize,
}

impl<T> ScoredCombination<T> {
    /// Multiplies each set's scores by its weight. The first is for the set that the call was made on.
    pub fn weights(self, weights: &[f64]) -> Self {
        let (given, sets) = (weights.len(), self.sets);
        let call = self.call.map_command(|command| match given == sets {
            true => weights.iter().fold(command.arg("WEIGHTS"), |command, &weight| command.score(weight)),
            false => command.refuse(format!("{sets} sets need as many weights, not {given}")),
        });
        Self { call, ..self }
    }

    /// Says how a member's scores make one. By default they are added.
    pub fn aggregate(self, aggregate: Aggregate) -> Self {
        Self { call: self.call.map_command(|command| command.arg(("AGGREGATE", aggregate))), ..self }
    }

    /// Replaces `destination` with the result, and returns its size.
    #[doc(alias("ZUNIONSTORE", "ZINTERSTORE", "ZDIFFSTORE", "unionAndStore", "intersectAndStore"))]
    pub fn store(self, destination: &SortedSet<T>) -> Call<usize> {
        self.call.stored_by(self.storing, &destination.key)
    }
}

operation!([T] ScoredCombination<T> => Vec<(T, f64)>, |sets| {
    sets.call.map_command(|command| command.arg("WITHSCORES"))
});

impl<T> fmt::Debug for ScoredCombination<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt(f)
    }
}
