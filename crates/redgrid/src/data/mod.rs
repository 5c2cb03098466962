//! Typed handles on keys.
//!
//! A handle is a name and a type. Making one does no I/O, and it is cheap to clone and to send between threads.

mod bitset;
mod encode;
mod geo;
mod hyperloglog;
mod key;
mod keys;
mod list;
mod map;
mod object;
mod queue;
pub(crate) mod scan;
mod set;
mod sorted_set;
mod stream;
mod value;

pub use bitset::{BitField, BitSet};
pub(crate) use encode::*;
pub use geo::{Geo, GeoSearch};
pub use hyperloglog::HyperLogLog;
pub use key::Key;
pub(crate) use key::Other;
pub use list::{Deque, List};
pub use map::Map;
pub use object::{Expire, Object};
pub use queue::{Claim, Pop, PopFuture, Queue, Take, TimedTake};
pub(crate) use queue::{Origin, Queues};
pub use set::{Set, SetCombination};
pub use sorted_set::{InsertScored, ScoredCombination, Selection, SortedSet};
pub use stream::{AddEntry, Group, PendingEntries, ReadEntries, Stream, StreamRange};
pub use value::{Counter, FloatCounter, SetValue, SetValues, Value, Values};

/// Gives a handle that has a `key` field, and perhaps a `types` marker, what every handle has.
macro_rules! handle {
    ($handle:ident $(<$($type:ident),+>)?) => {
        impl$(<$($type),+>)? $crate::data::Object for $handle$(<$($type),+>)? {
            fn key(&self) -> &$crate::data::Key {
                &self.key
            }
        }

        impl$(<$($type),+>)? Clone for $handle$(<$($type),+>)? {
            fn clone(&self) -> Self {
                Self { key: self.key.clone(), $(types: ::std::marker::PhantomData::<fn() -> ($($type,)+)>)? }
            }
        }

        impl$(<$($type),+>)? ::std::fmt::Debug for $handle$(<$($type),+>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.key).finish()
            }
        }
    };
}
pub(crate) use handle;

/// The script in a file beside the caller, hashed once.
macro_rules! script {
    ($($file:literal),+) => {
        $crate::sync::core::lua!($($file),+)()
    };
}
pub(crate) use script;
