//! Users' values into commands, and out of replies, through a view's codecs.

use std::borrow::Borrow;
use std::time::Duration;

use redgrid_driver::settings::check_duration;
use redgrid_driver::{Command, Reader};
use serde::Serialize;

use crate::Result;
use crate::codec::{Codecs, Data};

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

    /// A hash field.
    #[inline]
    fn field<K: Data + Borrow<Q>, Q: Serialize + ?Sized>(self, codecs: &Codecs, field: &Q) -> Self {
        self.try_push(|command| {
            codecs.field_codec().encode_member_with::<K, Q, _>(field, |bytes| command.push(bytes))
        })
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
