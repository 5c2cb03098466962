//! Users' values into commands, and out of replies, through a view's codecs.

use std::borrow::{Borrow, Cow};
use std::ops::{Bound, RangeBounds};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redgrid_driver::settings::check_duration;
use redgrid_driver::{Command, Reader};
use serde::Serialize;

use crate::codec::{Codecs, Data};
use crate::{Error, ErrorKind, Result};

/// Arguments that may fail to encode. The failure surfaces when the command is run.
pub(crate) trait Encode: Sized {
    fn try_push(self, push: impl FnOnce(&mut Command) -> Result<()>) -> Self;

    /// A value that Redis stores and hands back.
    #[inline]
    fn value<T: Data + Borrow<Q>, Q: Serialize + ?Sized>(self, codecs: &Codecs, value: &Q) -> Self {
        self.try_push(|command| {
            codecs.value_codec().encode_with::<T, Q, _>(value, |bytes| command.push(bytes))
        })
    }

    /// A value that Redis may compare, so that equal ones must have equal bytes.
    #[inline]
    fn member<T: Data + Borrow<Q>, Q: Serialize + ?Sized>(self, codecs: &Codecs, member: &Q) -> Self {
        self.try_push(|command| {
            codecs.value_codec().encode_member_with::<T, Q, _>(member, |bytes| command.push(bytes))
        })
    }

    fn members<'a, T: Data + Borrow<Q>, Q: Serialize + ?Sized + 'a>(
        self,
        codecs: &Codecs,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Self {
        members.into_iter().fold(self, |command, member| command.member::<T, Q>(codecs, member))
    }

    /// A hash field.
    #[inline]
    fn field<K: Data + Borrow<Q>, Q: Serialize + ?Sized>(self, codecs: &Codecs, field: &Q) -> Self {
        self.try_push(|command| {
            codecs.field_codec().encode_member_with::<K, Q, _>(field, |bytes| command.push(bytes))
        })
    }

    fn fields<'a, K: Data + Borrow<Q>, Q: Serialize + ?Sized + 'a>(
        self,
        codecs: &Codecs,
        fields: impl IntoIterator<Item = &'a Q>,
    ) -> Self {
        fields.into_iter().fold(self, |command, field| command.field::<K, Q>(codecs, field))
    }

    /// A sorted set's score, which may be infinite.
    #[inline]
    fn score(self, score: f64) -> Self {
        if score.is_nan() {
            return self.refuse("a score cannot be NaN");
        }
        self.word(zmij::Buffer::new().format(score))
    }

    /// A number that is kept as decimal text, with no exponent.
    fn decimal(self, number: f64) -> Self {
        if !number.is_finite() {
            return self.refuse(format!("the number must be finite, not {number}"));
        }
        self.word(&number.to_string())
    }

    /// The most things to reply with. `usize::MAX` is more than Redis can parse.
    fn count(self, count: usize) -> Self {
        self.word(itoa::Buffer::new().format(count.min(u32::MAX as usize)))
    }

    /// How many to pick with repeats. The server builds the whole reply, however small the collection.
    fn repeats(self, count: usize) -> Self {
        match i64::try_from(count) {
            Ok(count @ ..=1_000_000) => self.word(itoa::Buffer::new().format(-count)),
            _ => self.refuse(format!("a sample with repeats takes at most a million picks, not {count}")),
        }
    }

    /// A moment in milliseconds since 1970.
    fn moment(self, moment: SystemTime) -> Self {
        let millis = moment.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis());
        self.word(itoa::Buffer::new().format(millis))
    }

    #[inline]
    fn word(self, word: &str) -> Self {
        self.try_push(|command| {
            command.push(word.as_bytes());
            Ok(())
        })
    }

    #[cold]
    fn refuse(self, cause: impl Into<Cow<'static, str>>) -> Self {
        self.try_push(|_| Err(Error::new(ErrorKind::InvalidInput, cause)))
    }

    /// A duration in milliseconds, called `what` if it is refused.
    fn millis(self, what: &str, duration: Duration) -> Self {
        self.try_push(|command| {
            let millis = check_duration(what, duration)?.as_millis();
            command.push(itoa::Buffer::new().format(millis).as_bytes());
            Ok(())
        })
    }
}

impl Encode for Command {
    #[inline]
    fn try_push(mut self, push: impl FnOnce(&mut Command) -> Result<()>) -> Self {
        if let Err(error) = push(&mut self) {
            self.fail(error);
            // Keeps its place, so that a batch of one bad item does not pass for an empty one.
            self.push(b"");
        }
        self
    }
}

#[inline]
pub(crate) fn read_value<T: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<T> {
    codecs.value_codec().decode(reply.bytes()?)
}

#[inline]
pub(crate) fn read_optional<T: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Option<T>> {
    reply.optional(|reply| read_value(reply, codecs))
}

#[inline]
pub(crate) fn read_field<K: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<K> {
    codecs.field_codec().decode(reply.bytes()?)
}

pub(crate) fn read_entries<K: Data, V: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Vec<(K, V)>> {
    reply.rows(2, |entry| Ok((read_field(entry, codecs)?, read_value(entry, codecs)?)))
}

pub(crate) fn read_values<T: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Vec<T>> {
    reply.list(|reply| read_value(reply, codecs))
}

pub(crate) fn read_optionals<T: Data>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Vec<Option<T>>> {
    reply.list(|reply| read_optional(reply, codecs))
}

pub(crate) fn read_is_zero(reply: &mut Reader<'_>, _: &Codecs) -> Result<bool> {
    Ok(reply.read::<u64>()? == 0)
}

pub(crate) fn read_is_some(reply: &mut Reader<'_>, _: &Codecs) -> Result<bool> {
    Ok(reply.read::<Option<()>>()?.is_some())
}

/// Redis's negative numbers for "none" are `None`.
pub(crate) fn read_unless_negative(reply: &mut Reader<'_>, _: &Codecs) -> Result<Option<u64>> {
    Ok(reply.read::<i64>()?.try_into().ok())
}

/// The first and last position of a range, as Redis takes them. Negative ones count from the end.
pub(crate) fn positions<N: Copy + Into<i128>>(range: impl RangeBounds<N>) -> (i64, i64) {
    const EMPTY: (i64, i64) = (1, 0);
    // Far beyond any length, and safe from overflow at the server.
    let wide = |at: &N| (*at).into().clamp(-1 << 60, 1 << 60) as i64;
    let first = match range.start_bound().map(wide) {
        Bound::Excluded(-1) => return EMPTY,
        Bound::Excluded(at) => at + 1,
        Bound::Included(at) => at,
        Bound::Unbounded => 0,
    };
    match range.end_bound().map(wide) {
        Bound::Excluded(0) => EMPTY,
        Bound::Excluded(at) => (first, at - 1),
        Bound::Included(at) => (first, at),
        Bound::Unbounded => (first, -1),
    }
}
