use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::str::FromStr;

use bytes::Bytes;

use super::{Reader, Token};
use crate::{Error, ErrorKind, Result};

/// A type that a reply decodes into, the same way under RESP2 and RESP3.
pub trait FromReply: Sized {
    /// Takes exactly one element and its members from `reply`.
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self>;

    /// Takes an array of these. Tuples override it, since their rows may come flat.
    #[doc(hidden)]
    fn many_from_reply(reply: &mut Reader<'_>) -> Result<Vec<Self>> {
        reply.list(Self::from_reply)
    }
}

impl FromReply for () {
    #[inline]
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        match reply.rest().first() {
            Some(b'-' | b'!') => Err(reply.token()?.unexpected("a reply")),
            _ => reply.skip().map(drop),
        }
    }
}

/// True for 1, `OK` and true; false for 0, nil and false.
impl FromReply for bool {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        match reply.token()? {
            Token::Bool(value) => Ok(value),
            Token::Int(number) => Ok(number != 0),
            Token::Status(_) | Token::Bytes(b"1") => Ok(true),
            Token::Nil | Token::Bytes(b"0") => Ok(false),
            other => Err(other.unexpected("a boolean")),
        }
    }
}

fn parse<T: FromStr>(text: &[u8]) -> Result<T> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or_else(not_a::<T>)
}

fn fit<T: TryFrom<i64>>(number: i64) -> Result<T> {
    T::try_from(number).map_err(|_| not_a::<T>())
}

#[cold]
fn not_a<T>() -> Error {
    Error::new(ErrorKind::Decode, format!("the reply is not a number that fits {}", type_name::<T>()))
}

macro_rules! numbers {
    ($($number:ty)*, $from_int:expr) => {$(
        impl FromReply for $number {
            #[inline]
            fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
                match reply.token()? {
                    Token::Int(number) => $from_int(number),
                    Token::Bytes(text) | Token::Double(text) | Token::Status(text) => parse(text),
                    other => Err(other.unexpected("a number")),
                }
            }
        }
    )*};
}

// `u8` is left out so that `Vec<u8>` can mean a string.
numbers!(i8 i16 i32 i64 i128 isize u16 u32 u64 u128 usize, fit);
numbers!(f32 f64, |number| Ok(number as Self));

impl FromReply for Vec<u8> {
    #[inline]
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        match reply.token()? {
            Token::Bytes(bytes) | Token::Status(bytes) | Token::Double(bytes) => Ok(bytes.to_vec()),
            Token::Int(number) => Ok(number.to_string().into_bytes()),
            other => Err(other.unexpected("a string")),
        }
    }
}

impl FromReply for Bytes {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        reply.read::<Vec<u8>>().map(Self::from)
    }
}

impl FromReply for String {
    #[inline]
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        Self::from_utf8(reply.read()?)
            .map_err(|_| Error::new(ErrorKind::Decode, "the reply is not UTF-8 text (ask for Vec<u8>)"))
    }
}

impl<T: FromReply> FromReply for Option<T> {
    #[inline]
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        reply.optional(T::from_reply)
    }
}

impl<T: FromReply> FromReply for Vec<T> {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        T::many_from_reply(reply)
    }
}

macro_rules! collections {
    ($([$($generics:tt)*] $collection:ty: $item:ty;)*) => {$(
        impl<$($generics)*> FromReply for $collection {
            fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
                <$item>::many_from_reply(reply).map(Self::from_iter)
            }
        }
    )*};
}

collections! {
    [T: FromReply + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>: T;
    [T: FromReply + Ord] BTreeSet<T>: T;
    [K: FromReply + Eq + Hash, V: FromReply, S: BuildHasher + Default] HashMap<K, V, S>: (K, V);
    [K: FromReply + Ord, V: FromReply] BTreeMap<K, V>: (K, V);
}

macro_rules! tuples {
    ($($width:literal: $($member:ident)+;)*) => {$(
        impl<$($member: FromReply),+> FromReply for ($($member,)+) {
            fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
                reply.array_of($width)?;
                Ok(($(reply.read::<$member>()?,)+))
            }

            fn many_from_reply(reply: &mut Reader<'_>) -> Result<Vec<Self>> {
                reply.rows($width, |row| Ok(($(row.read::<$member>()?,)+)))
            }
        }
    )*};
}

tuples! {
    1: A;
    2: A B;
    3: A B C;
    4: A B C D;
    5: A B C D E;
    6: A B C D E F;
}
