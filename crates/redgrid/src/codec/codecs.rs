//! The three codecs of a `Grid`.

use super::{Codec, Jackson};

/// One codec each for key names, for the fields of maps and streams, and for values and members.
///
/// A single [`Codec`] converts into this: it serves fields and values, and key names stay plain text.
///
/// ```
/// use redgrid::codec::{Codec, Codecs};
///
/// // A RedisTemplate whose key serializer alone was changed.
/// let codecs = Codecs::spring_redis_template().key(Codec::string());
/// assert_eq!(codecs.field_codec().encode(&String::from("a"))?, b"\xac\xed\x00\x05t\x00\x01a");
/// # Ok::<(), redgrid::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias = "CompositeCodec")]
pub struct Codecs {
    key: Codec,
    field: Codec,
    value: Codec,
}

impl Codecs {
    /// What Spring Boot's `RedisTemplate` uses unless told otherwise: [`Codec::jdk`] for all three.
    #[doc(alias = "RedisTemplate")]
    pub fn spring_redis_template() -> Self {
        Self::from(Codec::jdk()).key(Codec::jdk())
    }

    /// Sets the codec for key names.
    #[must_use]
    #[doc(alias = "setKeySerializer")]
    pub fn key(self, codec: impl Into<Codec>) -> Self {
        Self { key: codec.into(), ..self }
    }

    /// Sets the codec for the fields of maps and streams.
    #[must_use]
    #[doc(alias = "setHashKeySerializer")]
    pub fn field(self, codec: impl Into<Codec>) -> Self {
        Self { field: codec.into(), ..self }
    }

    /// Sets the codec for values, members and messages.
    #[must_use]
    #[doc(alias("setValueSerializer", "setHashValueSerializer"))]
    pub fn value(self, codec: impl Into<Codec>) -> Self {
        Self { value: codec.into(), ..self }
    }

    /// The codec for key names.
    #[inline]
    pub fn key_codec(&self) -> &Codec {
        &self.key
    }

    /// The codec for the fields of maps and streams.
    #[inline]
    pub fn field_codec(&self) -> &Codec {
        &self.field
    }

    /// The codec for values, members and messages.
    #[inline]
    pub fn value_codec(&self) -> &Codec {
        &self.value
    }
}

impl From<Jackson> for Codecs {
    fn from(jackson: Jackson) -> Self {
        Codec::from(jackson).into()
    }
}

impl From<Codec> for Codecs {
    fn from(codec: Codec) -> Self {
        Self::default().field(codec.clone()).value(codec)
    }
}
