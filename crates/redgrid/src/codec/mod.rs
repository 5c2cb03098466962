//! Values to bytes and back.

mod codecs;
mod fault;
mod form;
mod inspect;
mod java_class;
mod json;
mod plain;
mod sniff;
mod tree;
mod type_name;

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::codecs::Codecs;
use self::fault::Fault;
use self::form::Form;
use crate::{Error, ErrorKind, Result};

/// The most containers that may lie one inside another. It is what serde_json can read back.
const MAX_DEPTH: usize = 127;

/// A type that a handle can store. Every owned type with serde's two traits is one.
pub trait Data: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Data for T {}

/// How values become bytes.
///
/// The default codec goes by the type, so that `redis-cli` can read what is stored: strings are UTF-8, numbers
/// decimal text, byte buffers stay as they are, and anything else is JSON. A newtype follows its inner type.
///
/// ```
/// use redgrid::codec::Codec;
///
/// let codec = Codec::default();
/// assert_eq!(codec.encode(&String::from("tea"))?, b"tea");
/// assert_eq!(codec.encode(&vec![1, 2])?, b"[1,2]");
/// assert_eq!(codec.decode::<u64>(b"42")?, 42);
/// # Ok::<(), redgrid::Error>(())
/// ```
#[derive(Clone, Default)]
#[doc(alias("RedisSerializer", "RedisCodec"))]
pub struct Codec(Kind);

#[derive(Clone, Default)]
enum Kind {
    #[default]
    Default,
    /// Named by a config file, and an error only once a value needs it. Holds the reason.
    Unusable(Arc<str>),
}

/// What the bytes are for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    /// Redis compares them, so equal values must give equal bytes.
    Member,
}

impl Codec {
    /// The bytes that this codec stores for a value.
    pub fn encode<T: Data>(&self, value: &T) -> Result<Vec<u8>> {
        self.encode_with::<T, T, _>(value, <[u8]>::to_vec)
    }

    /// The value that these bytes hold.
    #[inline]
    pub fn decode<T: Data>(&self, bytes: &[u8]) -> Result<T> {
        let decoded = match self.0 {
            Kind::Default if Form::of::<T>() != Form::Structured => plain::read(bytes),
            _ => self.read(bytes),
        };
        decoded.map_err(|fault| self.decode_error(std::any::type_name::<T>(), fault, bytes))
    }

    /// Lends a value's bytes to `sink`. `T` picks the form, and `Q` is what the caller has.
    #[doc(hidden)]
    #[inline]
    pub fn encode_with<T: Data + Borrow<Q>, Q: Serialize + ?Sized, R>(
        &self,
        value: &Q,
        sink: impl FnOnce(&[u8]) -> R,
    ) -> Result<R> {
        self.lend::<T, Q, R>(value, Role::Value, sink)
    }

    /// As [`encode_with`](Self::encode_with), with maps and hash sets sorted, for keys, fields and members.
    #[doc(hidden)]
    #[inline]
    pub fn encode_member_with<T: Data + Borrow<Q>, Q: Serialize + ?Sized, R>(
        &self,
        value: &Q,
        sink: impl FnOnce(&[u8]) -> R,
    ) -> Result<R> {
        self.lend::<T, Q, R>(value, Role::Member, sink)
    }

    /// Whether a string encodes as its own UTF-8.
    #[inline]
    pub(crate) fn is_plain_text(&self) -> bool {
        matches!(self.0, Kind::Default)
    }

    /// The stored form of a key's name.
    #[allow(dead_code)]
    pub(crate) fn encode_name(&self, name: &[u8]) -> Result<Vec<u8>> {
        if self.is_plain_text() {
            return Ok(name.to_vec());
        }
        let name = plain::utf8(name).map_err(|fault| self.encode_error("a key name", fault))?;
        self.encode_member_with::<String, str, _>(name, <[u8]>::to_vec)
    }

    #[inline]
    fn lend<T: Data, Q: Serialize + ?Sized, R>(
        &self,
        value: &Q,
        role: Role,
        sink: impl FnOnce(&[u8]) -> R,
    ) -> Result<R> {
        let lent = match self.0 {
            Kind::Default if Form::of::<T>() != Form::Structured => plain::write(value, sink),
            _ => self.write::<T, Q>(value, role).map(|bytes| sink(&bytes)),
        };
        lent.map_err(|fault| self.encode_error(std::any::type_name::<T>(), fault))
    }

    // `write` and `read` stay out of line, so that a handle's code holds only the plain forms.
    #[inline(never)]
    fn write<T: Data, Q: Serialize + ?Sized>(&self, value: &Q, role: Role) -> Result<Vec<u8>, Fault> {
        match &self.0 {
            Kind::Default if Form::of::<T>() != Form::Structured => plain::write(value, <[u8]>::to_vec),
            Kind::Default => json::write(value, role),
            Kind::Unusable(reason) => Err(Fault::new(reason.to_string())),
        }
    }

    #[inline(never)]
    fn read<T: Data>(&self, bytes: &[u8]) -> Result<T, Fault> {
        match &self.0 {
            Kind::Default if Form::of::<T>() != Form::Structured => plain::read(bytes),
            Kind::Default => json::read(bytes),
            Kind::Unusable(reason) => Err(Fault::new(reason.to_string())),
        }
    }

    #[cold]
    fn encode_error(&self, type_name: &str, fault: Fault) -> Error {
        let type_name = type_name::short(type_name);
        Error::new(ErrorKind::Encode, format!("cannot encode {type_name} with the {self} codec: {fault}"))
    }

    #[cold]
    fn decode_error(&self, type_name: &str, fault: Fault, bytes: &[u8]) -> Error {
        let type_name = type_name::short(type_name);
        let hint = sniff::format_of(bytes).map(|format| format!("; {format}")).unwrap_or_default();
        Error::new(
            ErrorKind::Decode,
            format!("cannot decode {type_name} with the {self} codec: {fault}{hint}"),
        )
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.0 {
            Kind::Default => "default",
            Kind::Unusable(_) => "configured",
        })
    }
}

impl fmt::Debug for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Codec({self})")
    }
}
