//! JSON as Jackson writes it for Redisson and Spring.

mod parse;
mod time;
mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::java::{Java, Source};
use super::{Data, Fault};

/// The generation of Jackson on the Java side. They differ in emoji, dates and the order of fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JacksonVersion {
    /// `com.fasterxml.jackson`.
    V2,
    /// `tools.jackson`.
    V3,
}

/// Describes the JSON of a Java service, so that Rust writes the same bytes. It converts into a
/// [`Codec`](super::Codec).
///
/// Any of these reads what the others write, with or without type marks. To write a mark, a struct needs its
/// Java class, from [`class`](Self::class) or from `#[serde(rename = "com.example.User")]`.
///
/// ```
/// use redgrid::codec::{Codec, Jackson, JacksonVersion};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct User {
///     name: String,
///     /// A `Long` in Java; a plain `i64` would be a `long`.
///     id: Option<i64>,
/// }
///
/// let codec = Codec::from(Jackson::redisson(JacksonVersion::V2).class("User", "com.example.User"));
/// let bytes = codec.encode(&User { name: "Ada".into(), id: Some(7) })?;
/// assert_eq!(bytes, br#"{"@class":"com.example.User","id":["java.lang.Long",7],"name":"Ada"}"#);
/// # Ok::<(), redgrid::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Jackson {
    version: JacksonVersion,
    marks: Marks,
    mark_property: Cow<'static, str>,
    marks_longs: bool,
    marks_uuids: bool,
    marks_records: bool,
    sorts_fields: bool,
    skips_nulls: bool,
    lone_null_is_empty: bool,
    times: Times,
    /// By serde name.
    classes: BTreeMap<String, Class>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Marks {
    None,
    /// An object's class is its first property; anything else is wrapped in an array.
    InProperty,
    InArrays,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Times {
    /// `Date` is a number, and `java.time` an error.
    NoModule,
    Numbers,
    Iso,
}

#[derive(Clone, Debug)]
struct Class {
    name: String,
    is_record: bool,
}

impl Jackson {
    /// Redisson's `JsonJacksonCodec` or `JsonJackson3Codec`, with type marks.
    #[doc(alias("JsonJacksonCodec", "JsonJackson3Codec"))]
    pub fn redisson(version: JacksonVersion) -> Self {
        Self {
            marks: Marks::InProperty,
            marks_longs: version == JacksonVersion::V2,
            marks_uuids: true,
            skips_nulls: true,
            ..Self::redisson_typed(version)
        }
    }

    /// Redisson's `TypedJsonJacksonCodec` or `TypedJsonJackson3Codec`, with no marks.
    #[doc(alias("TypedJsonJacksonCodec", "TypedJsonJackson3Codec"))]
    pub fn redisson_typed(version: JacksonVersion) -> Self {
        Self {
            sorts_fields: true,
            skips_nulls: version == JacksonVersion::V2,
            lone_null_is_empty: false,
            ..Self::spring_typed(version)
        }
    }

    /// Spring's `GenericJackson2JsonRedisSerializer` or `RedisSerializer.json()`, with type marks.
    #[doc(alias("GenericJackson2JsonRedisSerializer", "GenericJacksonJsonRedisSerializer"))]
    pub fn spring(version: JacksonVersion) -> Self {
        Self { marks: Marks::InProperty, marks_records: true, ..Self::spring_typed(version) }
    }

    /// Spring's `Jackson2JsonRedisSerializer` or `JacksonJsonRedisSerializer`, with no marks.
    #[doc(alias("Jackson2JsonRedisSerializer", "JacksonJsonRedisSerializer"))]
    pub fn spring_typed(version: JacksonVersion) -> Self {
        Self {
            version,
            marks: Marks::None,
            mark_property: "@class".into(),
            marks_longs: false,
            marks_uuids: false,
            marks_records: false,
            sorts_fields: version == JacksonVersion::V3,
            skips_nulls: false,
            lone_null_is_empty: true,
            times: if version == JacksonVersion::V3 { Times::Iso } else { Times::NoModule },
            classes: BTreeMap::new(),
        }
    }

    /// Gives the Java class of the struct or enum that serde knows by this name.
    pub fn class(self, rust_name: impl Into<String>, java_class: impl Into<String>) -> Self {
        self.with_class(rust_name.into(), Class { name: java_class.into(), is_record: false })
    }

    /// As [`class`](Self::class), for a record: its fields are never sorted, and it is marked less often.
    pub fn record(self, rust_name: impl Into<String>, java_class: impl Into<String>) -> Self {
        self.with_class(rust_name.into(), Class { name: java_class.into(), is_record: true })
    }

    /// Renames the property that holds an object's class, which is `@class` by default.
    #[doc(alias = "typeHintPropertyName")]
    pub fn mark_property(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { mark_property: name.into(), ..self }
    }

    /// For a mapper with `NON_FINAL` default typing, which writes `["com.example.User",{...}]`.
    #[doc(alias = "activateDefaultTyping")]
    pub fn marks_in_arrays(self) -> Self {
        Self { marks: Marks::InArrays, marks_records: false, ..self }
    }

    /// For Redisson before 4.2, which writes a UUID with no mark.
    pub fn unmarked_uuids(self) -> Self {
        Self { marks_uuids: false, ..self }
    }

    /// Writes fields in the struct's order, as Jackson 3 does for a class whose constructor names them.
    pub fn unsorted_fields(self) -> Self {
        Self { sorts_fields: false, ..self }
    }

    /// For a mapper that writes times as numbers and arrays, as Jackson 2 does with `JavaTimeModule`.
    #[doc(alias("JavaTimeModule", "WRITE_DATES_AS_TIMESTAMPS"))]
    pub fn numeric_times(self) -> Self {
        Self { times: Times::Numbers, ..self }
    }

    /// For a mapper that writes times as ISO text: Jackson 3's default, and 2's with timestamps switched off.
    pub fn iso_times(self) -> Self {
        Self { times: Times::Iso, ..self }
    }

    fn with_class(mut self, rust_name: String, class: Class) -> Self {
        self.classes.insert(rust_name, class);
        self
    }

    pub(super) fn read<T: Data>(&self, bytes: &[u8]) -> Result<T, Fault> {
        let value = if bytes.is_empty() { Java::Null } else { parse::parse(bytes)? };
        value.to_rust(Source::Json(&self.mark_property))
    }
}
