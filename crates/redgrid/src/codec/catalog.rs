//! The codecs to choose from.

use std::sync::Arc;

use super::java::text::Style;
use super::{Codec, Format, Jackson, Kind, Layer, Layered, Nulls};

impl Codec {
    /// Text as Java's `toString` writes it: strings, numbers, booleans, enums, UUIDs and times.
    #[doc(alias("StringCodec", "LongCodec", "StringRedisSerializer", "GenericToStringSerializer"))]
    pub fn string() -> Self {
        Self(Kind::Text(Style::ToString))
    }

    /// The text of Spring's repositories and hash mappers: [`string`](Self::string), with booleans as 1 and 0.
    #[doc(alias("RedisCustomConversions", "ObjectHashMapper"))]
    pub fn spring_text() -> Self {
        Self(Kind::Text(Style::Converters))
    }

    /// Byte buffers and strings as they are, and nothing else.
    #[doc(alias("ByteArrayCodec", "ByteArrayRedisSerializer"))]
    pub fn bytes() -> Self {
        Self(Kind::Bytes)
    }

    /// JSON for every type, so a string has quotes. To share JSON with Java, see [`Jackson`].
    pub fn json() -> Self {
        Self(Kind::Json)
    }

    /// MessagePack, with structs as maps, so that fields can be added and reordered.
    #[cfg(feature = "msgpack")]
    #[doc(alias = "msgpack")]
    pub fn message_pack() -> Self {
        Self(Kind::MessagePack)
    }

    /// Java's own serialization, which is Spring's default.
    ///
    /// It carries strings, numbers, booleans, bytes, UUIDs, times, and lists, sets and maps of them. A bean can
    /// be read into a struct, as data only, but not written.
    #[doc(alias("JdkSerializationRedisSerializer", "SerializationCodec"))]
    pub fn jdk() -> Self {
        Self(Kind::Jdk(Nulls::Empty))
    }

    /// Redisson's default.
    ///
    /// It carries strings, numbers, booleans, bytes, UUIDs, times, and lists, sets and maps of them, but no
    /// structs or enums: Kryo's bytes for those mean nothing without the Java class.
    #[doc(alias = "Kryo5Codec")]
    pub fn kryo5() -> Self {
        Self(Kind::Kryo)
    }

    /// A serde format of your own.
    pub fn custom(format: impl Format) -> Self {
        Self(Kind::Custom(Arc::new(format)))
    }

    /// This codec, with its bytes passed through compression or another [`Layer`].
    #[must_use]
    pub fn with_layer(self, layer: impl Layer) -> Self {
        Self(Kind::Layered(Arc::new(Layered { inner: self, layer: Box::new(layer) })))
    }
}

impl From<Jackson> for Codec {
    fn from(jackson: Jackson) -> Self {
        Self(Kind::Jackson(Arc::new(jackson)))
    }
}
