//! Names the format of bytes that did not decode. It only ever adds to an error.

use serde::de::IgnoredAny;

use super::{Codec, Fault, Kind, jdk, kryo, plain};

pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

#[derive(Clone, Copy)]
enum Look {
    Jdk,
    Kryo,
    Zstd,
    Lz4,
    Gzip,
    MessagePack,
    MarkedJson,
    Fastjson,
    Json,
    Text,
}

impl Look {
    fn of(bytes: &[u8]) -> Option<Self> {
        Some(match bytes {
            _ if bytes.starts_with(jdk::MAGIC) => Self::Jdk,
            [_, _, _, _, rest @ ..] if rest.starts_with(ZSTD_MAGIC) => Self::Zstd,
            [0, a, b, c, rest @ ..] if could_be_lz4(u32::from_be_bytes([0, *a, *b, *c]), rest) => Self::Lz4,
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [1, 0, b'a'..=b'z' | b'[', ..] => Self::Kryo,
            [2..=10, ..] if kryo::parse(bytes).is_ok() => Self::Kryo,
            // A short map whose first key is a short string: how a struct starts.
            [0x81..=0x8f, 0xa1..=0xbf, ..] => Self::MessagePack,
            _ => return Self::of_text(plain::utf8(bytes).ok()?),
        })
    }

    fn of_text(text: &str) -> Option<Self> {
        if !text.starts_with(['{', '[', '"']) {
            return (!text.is_empty() && !text.contains(char::is_control)).then_some(Self::Text);
        }
        if serde_json::from_str::<IgnoredAny>(text).is_err() {
            return text.contains(r#"{"@type":"#).then_some(Self::Fastjson);
        }
        let marked = text.starts_with(r#"{"@class":"#) || text.starts_with(r#"["java."#);
        Some(if marked { Self::MarkedJson } else { Self::Json })
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Jdk => "JDK serialization, which Codec::jdk() reads",
            Self::Kryo => "Kryo, which Codec::kryo5() reads",
            Self::Zstd => "Zstd, which Compression::zstd() unpacks",
            Self::Lz4 => "LZ4, which Compression::lz4() unpacks",
            Self::Gzip => "gzip, which a Layer of your own could unpack",
            Self::MessagePack => "MessagePack, which Codec::message_pack() reads",
            Self::MarkedJson => "JSON with Jackson's type marks, which a Jackson codec reads",
            Self::Fastjson => "fastjson with class names, which is not JSON",
            Self::Json => "JSON, which Codec::json() reads",
            Self::Text => "plain text, which Codec::default() reads as a String or a number",
        }
    }

    fn is_native_to(self, kind: &Kind) -> bool {
        match (self, kind) {
            #[cfg(feature = "msgpack")]
            (Self::MessagePack, Kind::MessagePack) => true,
            (Self::Lz4, Kind::Layered(layered)) => layered.layer.name() == "LZ4",
            (Self::Zstd, Kind::Layered(layered)) => layered.layer.name() == "Zstd",
            (Self::Jdk, Kind::Jdk(_))
            | (Self::Kryo, Kind::Kryo)
            | (Self::MarkedJson, Kind::Jackson(_))
            | (Self::Json, Kind::Default | Kind::Json | Kind::Jackson(_) | Kind::Custom(_))
            | (Self::Text, Kind::Default | Kind::Text(_) | Kind::Custom(_)) => true,
            _ => false,
        }
    }
}

/// An LZ4 block starts with literal bytes, and is never much longer than what it unpacks to.
fn could_be_lz4(length: u32, block: &[u8]) -> bool {
    let length = length as usize;
    block.first().is_some_and(|token| token >> 4 > 0) && block.len() <= length + length / 255 + 16
}

impl Codec {
    /// Adds to a fault the format that the bytes seem to be in, if it is not this codec's.
    #[cold]
    pub(super) fn advise(&self, fault: Fault, bytes: &[u8]) -> Fault {
        match Look::of(bytes).filter(|look| !look.is_native_to(&self.0)) {
            Some(look) => Fault::new(format!("{fault}; the bytes look like {}", look.advice())),
            None => fault,
        }
    }
}
