//! Typed handles on keys.
//!
//! A handle is a name and a type. Making one does no I/O, and it is cheap to clone and to send between threads.

mod counter;
mod encode;
mod key;
mod map;
mod scan;
mod value;

pub use counter::Counter;
pub(crate) use encode::*;
pub use key::{Key, Object};
pub use map::Map;
pub use value::{SetValue, Value};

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
