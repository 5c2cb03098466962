//! Reads a Java value into whatever Rust type can hold it.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Timestamp};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Unexpected, Visitor};

use super::marks::{self, Expected};
use super::time::{self, Temporal, out_of_range};
use super::{Java, decimal, is_cached_null, text};
use crate::codec::type_name::{TimeType, may_hold_bytes};
use crate::codec::{Data, Fault, plain};

/// Where a value came from, which decides what its text may stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum Source<'a> {
    /// A format that records each value's type: text is only ever text.
    Binary,
    Text,
    /// Jackson's JSON, with the name of the property that holds a class.
    Json(&'a str),
}

impl Java<'_> {
    pub fn to_rust<T: Data>(&self, source: Source<'_>) -> Result<T, Fault> {
        if let Self::Bytes(bytes) = self.resolved()
            && let Some(buffer) = plain::as_buffer(bytes)
        {
            return Ok(buffer);
        }
        T::deserialize(Reader { value: self.resolved(), source, mark: None })
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    value: &'a Java<'a>,
    source: Source<'a>,
    /// The class of the mark that was taken off. What lay inside is never a mark itself.
    mark: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn part(self, value: &'a Java<'a>) -> Self {
        Self { value: value.resolved(), mark: None, ..self }
    }

    fn unmarked(self, expected: Expected) -> Self {
        let may_be_marked = matches!(self.source, Source::Json(_)) && self.mark.is_none();
        match marks::split(self.value, expected).filter(|_| may_be_marked) {
            Some((class, value)) => Self { value, mark: Some(class), ..self },
            None => self,
        }
    }

    /// The text that a number or a boolean is to be parsed from.
    fn spelling(self) -> Option<Cow<'a, str>> {
        match self.value {
            Java::Decimal(digits) => Some(Cow::Borrowed(digits)),
            Java::Time(Temporal::Date(at)) => Some(at.as_millisecond().to_string().into()),
            Java::Text(text) if self.source != Source::Binary => Some(loose_number(text)),
            _ => None,
        }
    }

    /// The bytes that the value stands for, if any.
    fn bytes(self) -> Result<Option<Cow<'a, [u8]>>, Fault> {
        Ok(match (self.value, self.source) {
            (Java::Bytes(bytes), _) => Some(Cow::Borrowed(bytes)),
            (Java::Text(text), Source::Text) => Some(text.as_bytes().into()),
            (Java::Text(text), Source::Json(_)) => {
                Some(STANDARD.decode(&**text).map_err(|_| Fault::new("the text is not Base64"))?.into())
            }
            _ => None,
        })
    }

    fn sequence<'de, V: Visitor<'de>>(self, expected: Expected, visitor: V) -> Result<V::Value, Fault> {
        let reader = self.unmarked(expected);
        if !may_hold_bytes::<V::Value>() {
            return reader.visit(visitor);
        }
        let reader = reader.unmarked(Expected::Bytes);
        match reader.bytes()? {
            Some(bytes) if std::any::type_name::<V::Value>().contains("u8") => {
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            Some(bytes) => SeqDeserializer::new(bytes.iter().map(|&b| b as i8)).deserialize_any(visitor),
            None => reader.visit(visitor),
        }
    }

    /// The class that this entry of a JSON object names, if it is the mark.
    fn class_in(self, entry: &'a (Java<'a>, Java<'a>)) -> Option<&'a str> {
        match entry {
            (Java::Text(key), Java::Text(class)) if self.source == Source::Json(key) => Some(class),
            _ => None,
        }
    }

    fn entries<'de>(
        self,
        entries: &'a [(Java<'a>, Java<'a>)],
        keep_mark: impl Fn(&str) -> bool,
    ) -> MapDeserializer<'de, impl Iterator<Item = (Self, Self)>, Fault> {
        let kept = entries.iter().filter(move |entry| self.class_in(entry).is_none_or(&keep_mark));
        MapDeserializer::new(kept.map(move |(key, value)| (self.part(key), self.part(value))))
    }

    fn is_null(self) -> bool {
        match self.value {
            Java::Map(entries) => {
                matches!(&entries[..], [only] if self.class_in(only).is_some_and(is_cached_null))
            }
            value => matches!(value, Java::Null),
        }
    }

    /// Presents the value as what it is.
    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            _ if self.is_null() => visitor.visit_unit(),
            Java::Boolean(value) => visitor.visit_bool(*value),
            Java::Float(number) => visitor.visit_f32(*number),
            Java::Double(number) => visitor.visit_f64(*number),
            Java::Character(character) => visitor.visit_char(*character),
            Java::Text(text) => visitor.visit_str(text),
            // As a list, which a `Vec<u8>` and a JSON value take, as well as every buffer.
            Java::Bytes(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
            Java::Uuid(bits) => visitor.visit_string(text::uuid(*bits)),
            Java::Time(time) => visitor.visit_string(time.iso_text()),
            // A float would round it.
            Java::Decimal(digits) if self.source == Source::Binary || self.mark == Some(decimal::CLASS) => {
                visitor.visit_str(digits)
            }
            Java::Decimal(digits) => match (digits.parse(), digits.parse()) {
                (Ok(number), _) => visitor.visit_u64(number),
                (_, Ok(number)) => visitor.visit_i64(number),
                _ => visitor.visit_f64(plain::float(digits)?),
            },
            Java::List(items) | Java::Set(items) => {
                SeqDeserializer::new(items.iter().map(|item| self.part(item))).deserialize_any(visitor)
            }
            // A bean's class stays, since an enum with `#[serde(tag = "@class")]` goes by it.
            Java::Map(entries) => {
                self.entries(entries, |class| !class.starts_with("java.")).deserialize_any(visitor)
            }
            Java::Unreadable(fault) => Err(fault.clone()),
            value => visitor.visit_i64(value.as_long().ok_or_else(Fault::damaged)?),
        }
    }

    /// Presents a time as the seconds and nanoseconds that std's `Duration` and `SystemTime` are made of.
    fn visit_std_time<'de, V: Visitor<'de>>(self, like: TimeType, visitor: V) -> Result<V::Value, Fault> {
        let text = time::text_for(like, self.value)?;
        let length = match like {
            TimeType::Timestamp => text.parse().map(Timestamp::as_duration),
            _ => text.parse::<SignedDuration>(),
        };
        let (seconds, nanos) = time::split(length.map_err(out_of_range)?)?;
        SeqDeserializer::new([seconds, nanos.into()].into_iter()).deserialize_any(visitor)
    }
}

/// Spring drops the blanks in a number, and takes hexadecimal.
fn loose_number(text: &str) -> Cow<'_, str> {
    if !text.contains(|c: char| c.is_whitespace() || matches!(c, 'x' | 'X' | '#')) {
        return text.into();
    }
    let packed: String = text.split_whitespace().collect();
    let (sign, size) = packed.strip_prefix('-').map_or(("", &packed[..]), |size| ("-", size));
    let hex =
        ["0x", "0X", "#"].iter().find_map(|prefix| u128::from_str_radix(size.strip_prefix(prefix)?, 16).ok());
    hex.map(|size| format!("{sign}{size}")).unwrap_or(packed).into()
}

impl<'de> IntoDeserializer<'de, Fault> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($parse:ident: $($method:ident $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let reader = self.unmarked(Expected::NoList);
            match reader.spelling() {
                Some(text) => visitor.$visit(plain::$parse(&text)?),
                None => reader.visit(visitor),
            }
        }
    )*};
}

macro_rules! alias {
    ($($method:ident($($argument:ty),*) => $target:ident($($given:expr),*);)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $argument,)* visitor: V) -> Result<V::Value, Fault> {
            self.$target($($given,)* visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    plain::for_every_number!(numbers);

    alias! {
        deserialize_char() => deserialize_str();
        deserialize_string() => deserialize_str();
        deserialize_identifier() => deserialize_str();
        deserialize_byte_buf() => deserialize_bytes();
        deserialize_unit() => visit();
        deserialize_unit_struct(&str) => visit();
        deserialize_seq() => sequence(Expected::List);
        deserialize_tuple(usize) => sequence(Expected::Tuple);
        deserialize_tuple_struct(&str, usize) => sequence(Expected::Tuple);
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.unmarked(Expected::Anything).visit(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.spelling().map(|text| text.to_ascii_lowercase()).as_deref() {
            Some("true" | "1") => visitor.visit_bool(true),
            Some("false" | "0") => visitor.visit_bool(false),
            _ => self.visit(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let reader = self.unmarked(Expected::NoList);
        match (reader.value, TimeType::of::<V::Value>()) {
            (Java::Null | Java::Unreadable(_), _) => reader.visit(visitor),
            (value, Some(time_type)) => visitor.visit_string(time::text_for(time_type, value)?),
            (Java::Decimal(digits), None) => visitor.visit_str(digits),
            _ => reader.visit(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let reader = self.unmarked(Expected::Bytes);
        match reader.bytes()? {
            Some(bytes) => visitor.visit_bytes(&bytes),
            None => reader.visit(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let reader = self.unmarked(Expected::NoList);
        match (reader.value, name, fields) {
            _ if reader.is_null() => reader.visit(visitor),
            (Java::Map(entries), ..) => {
                let wants_mark = fields.iter().any(|field| reader.source == Source::Json(field));
                reader.entries(entries, |_| wants_mark).deserialize_any(visitor)
            }
            (_, "Duration", ["secs", "nanos"]) => reader.visit_std_time(TimeType::SignedDuration, visitor),
            (_, "SystemTime", ["secs_since_epoch", _]) => reader.visit_std_time(TimeType::Timestamp, visitor),
            // A derived struct would take a list's items for its fields.
            (Java::List(_) | Java::Bytes(_), ..) => Err(Fault::invalid_type(Unexpected::Seq, &visitor)),
            _ => reader.visit(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        let reader = self.unmarked(Expected::NoList);
        match reader.value {
            Java::Text(name) if reader.source == Source::Text => {
                visitor.visit_enum(name.trim().into_deserializer())
            }
            Java::Text(name) => visitor.visit_enum((&**name).into_deserializer()),
            Java::Map(entries) => {
                visitor.visit_enum(MapAccessDeserializer::new(reader.entries(entries, |_| false)))
            }
            _ => reader.visit(visitor),
        }
    }
}
