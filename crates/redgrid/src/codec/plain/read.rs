//! Reads a plain value straight from the reply's bytes.

use std::str::FromStr;

use castaway::cast;
use serde::de::value::SeqDeserializer;
use serde::de::{Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use crate::codec::{Data, Fault};

#[inline]
pub fn read<T: Data>(bytes: &[u8]) -> Result<T, Fault> {
    if let Some(buffer) = as_buffer(bytes) {
        return Ok(buffer);
    }
    T::deserialize(Plain(bytes))
}

/// A copy of the bytes, if `T` is a standard byte buffer, which serde would fill a byte at a time.
#[inline]
pub fn as_buffer<T: 'static>(bytes: &[u8]) -> Option<T> {
    if cast!(Vec::<u8>::new(), T).is_ok() {
        cast!(bytes.to_vec(), T).ok()
    } else if cast!(Box::<[u8]>::default(), T).is_ok() {
        cast!(Box::<[u8]>::from(bytes), T).ok()
    } else {
        None
    }
}

#[inline]
pub fn utf8(bytes: &[u8]) -> Result<&str, Fault> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| Fault::new("the bytes are not UTF-8"))
}

#[inline]
pub fn integer<N: FromStr>(text: &str) -> Result<N, Fault> {
    text.parse().map_err(|_| Fault::new("the text is not a whole number within the type's range"))
}

#[inline]
pub fn float<N: FromStr + Into<f64> + Copy>(text: &str) -> Result<N, Fault> {
    // `parse` rounds a number that is too large to infinity.
    let overflowed = |number: N| number.into().is_infinite() && text.bytes().any(|b| b.is_ascii_digit());
    let number = text.parse().ok().filter(|&number| !overflowed(number));
    number.ok_or_else(|| Fault::new("the text is not a number within the type's range"))
}

/// Hands a macro each of a deserializer's number methods, with its visitor's method and its parser.
macro_rules! for_every_number {
    ($numbers:ident) => {
        $numbers! { integer:
            deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
            deserialize_i64 visit_i64, deserialize_i128 visit_i128,
            deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32,
            deserialize_u64 visit_u64, deserialize_u128 visit_u128,
        }
        $numbers!(float: deserialize_f32 visit_f32, deserialize_f64 visit_f64,);
    };
}
pub(in crate::codec) use for_every_number;

struct Plain<'a>(&'a [u8]);

macro_rules! numbers {
    ($parse:ident: $($method:ident $visit:ident,)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit($parse(utf8(self.0)?)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Plain<'de> {
    type Error = Fault;

    for_every_number!(numbers);

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(utf8(self.0)?)
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_bytes(self.0)
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        SeqDeserializer::new(self.0.iter().copied()).deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool char str string option unit unit_struct tuple tuple_struct map struct enum identifier ignored_any
    }
}
