use std::time::{Duration, Instant};

use redgrid_driver::Reader;
use redgrid_driver::commands::{Spec, table};

use super::{SortedSet, read_scored};
use crate::codec::{Codecs, Data};
use crate::data::{Encode, Origin, Pop, Take, read_value};
use crate::{Call, Result};

/// The longest that one blocking pop waits, and so the longest that a cancelled one goes on.
const SLICE: Duration = Duration::from_millis(500);

type PopOne<T> = Pop<Option<(T, f64)>>;

/// The lowest and the highest scores.
impl<T: Data> SortedSet<T> {
    /// The member with the lowest score.
    #[doc(alias("firstEntry", "firstScore"))]
    pub fn first(&self) -> Call<Option<(T, f64)>> {
        self.range(..1).with_scores().decoded_by(read_one)
    }

    /// The member with the highest score.
    #[doc(alias("lastEntry", "lastScore"))]
    pub fn last(&self) -> Call<Option<(T, f64)>> {
        self.range(-1..).with_scores().decoded_by(read_one)
    }

    /// Removes the member with the lowest score, without waiting.
    #[doc(alias("ZPOPMIN", "popMin", "pollFirst"))]
    pub fn pop_first(&self) -> Pop<Option<(T, f64)>> {
        self.key.pop(Origin::SortedSet, self.key.command(&table::ZPOPMIN), read_one)
    }

    /// Removes the member with the highest score, without waiting.
    #[doc(alias("ZPOPMAX", "popMax", "pollLast"))]
    pub fn pop_last(&self) -> Pop<Option<(T, f64)>> {
        self.key.pop(Origin::SortedSet, self.key.command(&table::ZPOPMAX), read_one)
    }

    /// Removes up to `limit` members, the lowest score first.
    pub fn pop_first_many(&self, limit: usize) -> Pop<Vec<(T, f64)>> {
        self.key.pop(Origin::SortedSet, self.key.command(&table::ZPOPMIN).count(limit), read_scored)
    }

    /// Removes up to `limit` members, the highest score first.
    pub fn pop_last_many(&self, limit: usize) -> Pop<Vec<(T, f64)>> {
        self.key.pop(Origin::SortedSet, self.key.command(&table::ZPOPMAX).count(limit), read_scored)
    }

    /// Waits for a member, and removes the one with the lowest score.
    ///
    /// Redis cannot wait on a sorted set without popping. So unlike a list's waiters, each has a pooled
    /// connection to itself, and fails if that breaks.
    #[doc(alias("BZPOPMIN", "takeFirst"))]
    pub fn take_first(&self) -> Take<(T, f64)> {
        self.take(Self::pop_first, &table::BZPOPMIN)
    }

    /// As [`take_first`](Self::take_first), for the highest score.
    #[doc(alias("BZPOPMAX", "takeLast"))]
    pub fn take_last(&self) -> Take<(T, f64)> {
        self.take(Self::pop_last, &table::BZPOPMAX)
    }

    fn take(&self, pop: fn(&Self) -> PopOne<T>, blocking: &'static Spec) -> Take<(T, f64)> {
        let set = self.clone();
        Take::new(move |deadline| async move {
            let mut attempt = pop(&set);
            loop {
                set.key.grid().queues().check_open()?;
                let found = attempt.await?;
                let left = deadline.saturating_duration_since(Instant::now());
                if found.is_some() || left.is_zero() {
                    return Ok(found);
                }
                let seconds = left.clamp(Duration::from_millis(2), SLICE).as_secs_f64();
                attempt = set.key.pop(Origin::SortedSet, set.key.command(blocking).arg(seconds), read_named);
            }
        })
    }
}

fn read_one<T: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Option<(T, f64)>> {
    Ok(read_scored(reply, codecs)?.pop())
}

/// A member and its score after their key's name.
fn read_named<T: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Option<(T, f64)>> {
    reply.optional(|reply| {
        reply.array_of(3)?;
        reply.skip()?;
        Ok((read_value(reply, codecs)?, reply.read()?))
    })
}
