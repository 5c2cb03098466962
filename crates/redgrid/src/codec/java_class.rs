//! The codecs that Redisson's config files name.

use super::JacksonVersion::{V2, V3};
use super::{Codec, Jackson, Kind, Nulls};

impl Codec {
    /// The codec that a Redisson class means. One that redgrid lacks fails at each use, not here.
    pub(crate) fn for_java_class(class: &str, inner: Option<Codec>) -> Self {
        let packages = ["org.redisson.codec.", "org.redisson.client.codec."];
        match packages.iter().find_map(|package| class.strip_prefix(package)).unwrap_or_default() {
            "Kryo5Codec" => Self::kryo5(),
            "SerializationCodec" => Self(Kind::Jdk(Nulls::Written)),
            "StringCodec" | "LongCodec" | "IntegerCodec" | "DoubleCodec" => Self::string(),
            "ByteArrayCodec" => Self::bytes(),
            "JsonJacksonCodec" => Jackson::redisson(V2).into(),
            "JsonJackson3Codec" => Jackson::redisson(V3).into(),
            "TypedJsonJacksonCodec" => Jackson::redisson_typed(V2).into(),
            "TypedJsonJackson3Codec" => Jackson::redisson_typed(V3).into(),
            name @ ("LZ4Codec" | "LZ4CodecV2" | "ZStdCodec" | "SnappyCodecV2") => {
                inner.unwrap_or_else(Self::kryo5).compressed_as(name)
            }
            _ => Self::unusable(format!("redgrid has no counterpart of {class}; choose a codec in code")),
        }
    }

    #[cfg(feature = "compression")]
    fn compressed_as(self, class: &str) -> Self {
        self.with_layer(match class {
            "ZStdCodec" => super::Compression::zstd(),
            "SnappyCodecV2" => super::Compression::snappy(),
            _ => super::Compression::lz4(),
        })
    }

    #[cfg(not(feature = "compression"))]
    fn compressed_as(self, class: &str) -> Self {
        Self::unusable(format!("{class} needs redgrid's cargo feature `compression`"))
    }

    fn unusable(reason: String) -> Self {
        Self(Kind::Unusable(reason.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redisson(name: &str) -> Codec {
        Codec::for_java_class(&format!("org.redisson.{name}"), None)
    }

    #[test]
    fn a_class_gives_the_bytes_that_java_writes() {
        assert_eq!(redisson("codec.Kryo5Codec").encode(&1_i64).unwrap(), [9, 2]);
        assert_eq!(redisson("client.codec.DoubleCodec").encode(&1e7).unwrap(), b"1.0E7");
        assert_eq!(redisson("codec.JsonJacksonCodec").encode(&1_i64).unwrap(), br#"["java.lang.Long",1]"#);
        assert_eq!(redisson("codec.JsonJackson3Codec").encode(&1_i64).unwrap(), b"1");
        assert_eq!(redisson("codec.SerializationCodec").encode(&None::<i32>).unwrap(), b"\xac\xed\0\x05\x70");
    }

    #[test]
    fn a_wrapper_holds_kryo_unless_told_otherwise() {
        let encoded = redisson("codec.LZ4Codec").encode(&1_i64);
        if cfg!(feature = "compression") {
            assert_eq!(encoded.unwrap(), [0, 0, 0, 2, 0x20, 9, 2]);
            let around_text = Codec::for_java_class("org.redisson.codec.ZStdCodec", Some(Codec::string()));
            assert_eq!(around_text.to_string(), "string + Zstd");
        } else {
            assert!(encoded.unwrap_err().to_string().contains("feature `compression`"));
        }
    }

    #[test]
    fn an_unknown_class_is_named_at_each_use() {
        let codec = Codec::for_java_class("com.example.Kryo5Codec", None);
        for error in [codec.encode(&1).unwrap_err(), codec.decode::<String>(b"a").unwrap_err()] {
            assert!(error.to_string().contains("com.example.Kryo5Codec"), "{error}");
        }
    }

    #[test]
    fn key_names_go_through_the_codec() {
        assert_eq!(Codec::string().encode_name(b"\xff").unwrap(), b"\xff");
        assert_eq!(Codec::jdk().encode_name(b"a").unwrap(), b"\xac\xed\0\x05t\0\x01a");
        assert!(Codec::jdk().encode_name(b"\xff").unwrap_err().to_string().contains("a key name"));
    }
}
