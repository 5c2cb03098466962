//! Values to bytes and back.
//!
//! A [`Codec`] is one format, and [`Codecs`] holds one each for key names, fields and values. [`Jackson`]
//! describes the JSON of a Java service. A [`Format`] or a [`Layer`] adds a codec of your own.

mod cached_null;
mod catalog;
mod codecs;
#[cfg(feature = "compression")]
mod compression;
mod custom;
mod fault;
mod form;
mod inspect;
mod jackson;
mod java;
mod java_class;
mod jdk;
mod json;
mod kryo;
#[cfg(feature = "msgpack")]
mod msgpack;
mod plain;
mod sniff;
mod tree;
mod type_name;

use std::any::TypeId;
use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::cached_null::SPRING_NULL;
pub use self::codecs::Codecs;
#[cfg(feature = "compression")]
pub use self::compression::Compression;
pub use self::custom::{BoxError, Format, Layer};
use self::custom::{ErasedFormat, Layered};
use self::fault::Fault;
use self::form::Form;
pub use self::jackson::{Jackson, JacksonVersion};
pub use self::java::BigDecimal;
use self::java::text::Style;
use self::jdk::Nulls;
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
    Bytes,
    Json,
    #[cfg(feature = "msgpack")]
    MessagePack,
    Text(Style),
    Jackson(Arc<Jackson>),
    Jdk(Nulls),
    Kryo,
    Layered(Arc<Layered>),
    Custom(Arc<dyn ErasedFormat>),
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
        let decoded = if self.is_plain::<T>() {
            plain::read(bytes).map_err(|fault| self.advise(fault, bytes))
        } else {
            self.read(bytes)
        };
        decoded.map_err(|fault| self.error(ErrorKind::Decode, std::any::type_name::<T>(), fault))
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
        matches!(self.0, Kind::Default | Kind::Bytes | Kind::Text(_))
    }

    /// The stored form of a key's name.
    pub(crate) fn encode_name(&self, name: &[u8]) -> Result<Vec<u8>> {
        if self.is_plain_text() {
            return Ok(name.to_vec());
        }
        let name = plain::utf8(name).map_err(|fault| self.error(ErrorKind::Encode, "a key name", fault))?;
        self.encode_member_with::<String, str, _>(name, <[u8]>::to_vec)
    }

    /// Whether a `T` is stored as itself, with nothing around it.
    #[inline]
    pub(crate) fn is_plain<T: Data>(&self) -> bool {
        match Form::of::<T>() {
            Form::Structured => false,
            Form::Number => matches!(self.0, Kind::Default),
            Form::Bytes => self.is_plain_text(),
            // Java's text for a time is not jiff's, so the text codecs must know what a string stands for.
            Form::Text if TypeId::of::<T>() == TypeId::of::<String>() => self.is_plain_text(),
            Form::Text => matches!(self.0, Kind::Default | Kind::Bytes),
        }
    }

    #[inline]
    fn lend<T: Data, Q: Serialize + ?Sized, R>(
        &self,
        value: &Q,
        role: Role,
        sink: impl FnOnce(&[u8]) -> R,
    ) -> Result<R> {
        let lent = if self.is_plain::<T>() {
            plain::write(value, sink)
        } else {
            self.write::<T, Q>(value, role).map(|bytes| sink(&bytes))
        };
        lent.map_err(|fault| self.error(ErrorKind::Encode, std::any::type_name::<T>(), fault))
    }

    // `write` and `read` stay out of line, so that a handle's code holds only the plain forms.
    #[inline(never)]
    fn write<T: Data, Q: Serialize + ?Sized>(&self, value: &Q, role: Role) -> Result<Vec<u8>, Fault> {
        let in_java = || java::Java::of(value, role);
        match &self.0 {
            _ if self.is_plain::<T>() => plain::write(value, <[u8]>::to_vec),
            Kind::Default | Kind::Json => json::write(value, role),
            Kind::Bytes => Err(not_bytes()),
            #[cfg(feature = "msgpack")]
            Kind::MessagePack => msgpack::write(value, role),
            Kind::Text(style) => java::text::write(&in_java()?, *style),
            Kind::Jackson(jackson) => jackson.write(&in_java()?),
            Kind::Jdk(nulls) => jdk::write(&in_java()?, *nulls),
            Kind::Kryo => kryo::write(&in_java()?),
            Kind::Layered(layered) => layered.wrap(&layered.inner.write::<T, Q>(value, role)?),
            Kind::Custom(format) => custom::write(&**format, value, role),
            Kind::Unusable(reason) => Err(Fault::new(reason.to_string())),
        }
    }

    #[inline(never)]
    fn read<T: Data>(&self, bytes: &[u8]) -> Result<T, Fault> {
        let read = match &self.0 {
            _ if self.is_plain::<T>() => plain::read(bytes),
            Kind::Default | Kind::Json => json::read(bytes),
            Kind::Bytes => Err(not_bytes()),
            #[cfg(feature = "msgpack")]
            Kind::MessagePack => msgpack::read(bytes),
            Kind::Text(_) => java::text::read(bytes),
            Kind::Jackson(jackson) => jackson.read(bytes),
            Kind::Jdk(_) => jdk::parse(bytes).and_then(|value| value.to_rust(java::Source::Binary)),
            Kind::Kryo => kryo::parse(bytes).and_then(|value| value.to_rust(java::Source::Binary)),
            Kind::Layered(layered) => match layered.unwrap(bytes) {
                Ok(inside) => return layered.inner.read(&inside),
                Err(fault) => Err(fault),
            },
            Kind::Custom(format) => custom::read(&**format, bytes),
            Kind::Unusable(reason) => Err(Fault::new(reason.to_string())),
        };
        read.map_err(|fault| self.advise(fault, bytes))
    }

    #[cold]
    fn error(&self, kind: ErrorKind, type_name: &str, fault: Fault) -> Error {
        let verb = if kind == ErrorKind::Encode { "encode" } else { "decode" };
        let type_name = type_name::short(type_name);
        Error::new(kind, format!("cannot {verb} {type_name} with the {self} codec: {fault}"))
    }
}

fn not_bytes() -> Fault {
    Fault::new("it carries only byte buffers and strings; use Codec::default()")
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.0 {
            Kind::Default => "default",
            Kind::Bytes => "bytes",
            Kind::Json => "JSON",
            #[cfg(feature = "msgpack")]
            Kind::MessagePack => "MessagePack",
            Kind::Text(Style::ToString) => "string",
            Kind::Text(Style::Converters) => "Spring text",
            Kind::Jackson(_) => "Jackson",
            Kind::Jdk(_) => "JDK",
            Kind::Kryo => "Kryo5",
            Kind::Layered(layered) => return write!(f, "{} + {}", layered.inner, layered.layer.name()),
            Kind::Custom(format) => format.name(),
            Kind::Unusable(_) => "configured",
        })
    }
}

impl fmt::Debug for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Codec({self})")
    }
}
