//! Names the format of bytes that did not decode.

/// Advice for bytes that bear a format's signature.
pub fn format_of(bytes: &[u8]) -> Option<&'static str> {
    bytes.starts_with(b"\xac\xed\x00\x05").then_some("the bytes look like JDK serialization")
}
