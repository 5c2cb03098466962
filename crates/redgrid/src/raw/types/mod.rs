//! Arguments and replies that raw commands and handles share.

mod bits;
mod expiry;
mod geo;
mod list;
mod range;
mod stream;
mod stream_info;

pub use bits::{BitOp, BitType, Overflow};
pub use expiry::{ExpireIf, Expiry, FieldExpiry, FieldPersist, Ttl};
pub(super) use expiry::{read_code, since_epoch};
pub use geo::{GeoMatch, GeoPosition, GeoShape, GeoUnit};
pub use list::End;
pub use range::{Aggregate, Extreme, IdRange, LexRange, ScoreRange};
use redgrid_driver::{Reader, Result};
pub use stream::{AutoClaimed, ReadAfter, StreamEntry, StreamId, Trim};
pub use stream_info::{ConsumerInfo, GroupInfo, PendingEntry, PendingSummary, StreamInfo};

use crate::{Error, ErrorKind};

/// Declares an enum whose variants are each one word of a command.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl ::redgrid_driver::ToArgs for $name {
            fn write_args(&self, command: &mut ::redgrid_driver::Command) {
                command.push(match self { $(Self::$variant => $word.as_bytes(),)+ });
            }
        }
    };
}
pub(super) use keywords;

/// Takes a reply of named fields. `read` takes the value of a name that it knows, and says whether it did.
pub(super) fn read_named(
    reply: &mut Reader<'_>,
    mut read: impl FnMut(&[u8], &mut Reader<'_>) -> Result<bool>,
) -> Result<()> {
    for _ in 0..reply.array()? / 2 {
        if !read(reply.bytes()?, reply)? {
            reply.skip()?;
        }
    }
    Ok(())
}

/// Fills a struct's fields from a reply of named fields. Servers differ in which they send.
macro_rules! named_fields {
    ($reply:ident, $($name:literal => $field:ident $(as $convert:expr)?,)+) => {{
        let mut found = Self::default();
        $crate::raw::types::read_named($reply, |name, reply| {
            match name {
                $($name => found.$field = $($convert)?(reply.read()?),)+
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(found)
    }};
}
pub(super) use named_fields;

pub(super) fn invalid(cause: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}
