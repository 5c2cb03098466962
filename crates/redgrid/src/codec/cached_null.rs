//! What Java's caches store for a result of null.

use super::{Codec, Kind};

/// Spring Data writes this whatever its serializer.
pub(crate) const SPRING_NULL: &[u8] =
    b"\xac\xed\0\x05sr\0\x2borg.springframework.cache.support.NullValue\0\0\0\0\0\0\0\x01\x02\0\0xp";
const SPRING_JSON: &[u8] = br#"{"@class":"org.springframework.cache.support.NullValue"}"#;
const REDISSON_JSON: &[u8] = br#"{"@class":"org.redisson.spring.cache.NullValue"}"#;
const REDISSON_KRYO: &[u8] = b"\x01\0org.redisson.spring.cache.NullValu\xe5";
const REDISSON_JDK_START: &[u8] = b"\xac\xed\0\x05sr\0\x23org.redisson.spring.cache.NullValue";

impl Codec {
    /// Redisson's null in this codec, if it has a known one.
    pub(crate) fn redisson_null(&self) -> Option<Vec<u8>> {
        match &self.0 {
            Kind::Jackson(_) => Some(REDISSON_JSON.into()),
            Kind::Kryo => Some(REDISSON_KRYO.into()),
            Kind::Layered(layered) => layered.wrap(&layered.inner.redisson_null()?).ok(),
            _ => None,
        }
    }

    pub(crate) fn is_cached_null(&self, bytes: &[u8]) -> bool {
        bytes == SPRING_NULL
            || match &self.0 {
                Kind::Jackson(_) => bytes == SPRING_JSON || bytes == REDISSON_JSON,
                Kind::Kryo => bytes == REDISSON_KRYO,
                Kind::Jdk(_) => bytes.starts_with(REDISSON_JDK_START),
                // A longer entry is no null, and is not worth unpacking twice.
                Kind::Layered(layered) if bytes.len() < 256 => {
                    layered.unwrap(bytes).is_ok_and(|inside| layered.inner.is_cached_null(&inside))
                }
                _ => false,
            }
    }
}
