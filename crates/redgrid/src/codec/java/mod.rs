//! Values as Java sees them. Every Java format is written from this model and read into it.

pub mod decimal;
mod from_rust;
pub mod input;
mod marks;
pub mod text;
pub mod time;
pub mod time_layout;
mod to_rust;
pub mod utf;

use std::borrow::Cow;
use std::rc::Rc;

pub use self::decimal::BigDecimal;
use self::time::Temporal;
pub use self::to_rust::Source;
use super::{Fault, MAX_DEPTH};

/// How deep a reader goes. A type mark or a boxed number is a level of its own, so it is more than is written.
pub const MAX_NESTING: usize = 2 * MAX_DEPTH + 2;

#[derive(Clone)]
pub enum Java<'a> {
    Null,
    Boolean(bool),
    Byte(i8),
    Short(i16),
    Integer(i32),
    Long(i64),
    /// An `Option` of a long, which as a field is a `Long` and not a `long`.
    OptionalLong(i64),
    Float(f32),
    Double(f64),
    Character(char),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    Uuid(u128),
    /// The digits of a `BigDecimal`, a `BigInteger` or a number in JSON.
    Decimal(Cow<'a, str>),
    Time(Temporal),
    List(Vec<Java<'a>>),
    Set(Vec<Java<'a>>),
    Map(Vec<(Java<'a>, Java<'a>)>),
    /// A struct to write, by its serde name. A bean that is read is a map.
    Bean(&'static str, Vec<(&'static str, Java<'a>)>),
    /// A constant to write, with its enum's serde name. One that is read is text.
    Enum(&'static str, &'static str),
    /// A value that a stream may mention again.
    Shared(Rc<Java<'a>>),
    /// A part that is an error only if the Rust type asks for it.
    Unreadable(Fault),
}

impl<'a> Java<'a> {
    /// The value behind any sharing.
    pub fn resolved(&self) -> &Self {
        let mut value = self;
        while let Self::Shared(inner) = value {
            value = inner;
        }
        value
    }

    /// The value, if it is a whole number.
    pub fn as_long(&self) -> Option<i64> {
        match self.resolved() {
            Self::Byte(number) => Some((*number).into()),
            Self::Short(number) => Some((*number).into()),
            Self::Integer(number) => Some((*number).into()),
            Self::Long(number) | Self::OptionalLong(number) => Some(*number),
            Self::Decimal(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    /// The class that Java holds this value in. A bean's or an enum's is for its codec to find.
    pub fn class(&self) -> Option<&'static str> {
        Some(match self {
            Self::Boolean(_) => "java.lang.Boolean",
            Self::Byte(_) => "java.lang.Byte",
            Self::Short(_) => "java.lang.Short",
            Self::Integer(_) => "java.lang.Integer",
            Self::Long(_) | Self::OptionalLong(_) => "java.lang.Long",
            Self::Float(_) => "java.lang.Float",
            Self::Double(_) => "java.lang.Double",
            Self::Character(_) => "java.lang.Character",
            Self::Text(_) => "java.lang.String",
            Self::Bytes(_) => "[B",
            Self::Uuid(_) => "java.util.UUID",
            Self::Decimal(_) => decimal::CLASS,
            Self::Time(time) => time.class(),
            Self::List(_) => "java.util.ArrayList",
            Self::Set(_) => "java.util.HashSet",
            Self::Map(_) => "java.util.HashMap",
            Self::Null | Self::Bean(..) | Self::Enum(..) | Self::Shared(_) | Self::Unreadable(_) => {
                return None;
            }
        })
    }

    /// A `char` of Java's, which may be half of a pair.
    pub fn from_code_unit(unit: u16) -> Self {
        char::from_u32(unit.into()).map_or_else(|| Self::Unreadable(utf::lone_surrogate()), Self::Character)
    }

    pub fn from_halves(most: i64, least: i64) -> Self {
        Self::Uuid(u128::from(most as u64) << 64 | u128::from(least as u64))
    }
}

/// Whether this is shaped like `com.example.User` or `[I`.
pub fn is_class_name(name: &str) -> bool {
    let spelled = name.len() <= 512 && name.chars().all(|c| c.is_alphanumeric() || "._$[;".contains(c));
    let capitalized = name.rsplit_once('.').is_some_and(|(_, simple)| simple.starts_with(char::is_uppercase));
    spelled && (capitalized || matches!(name.trim_start_matches('[').as_bytes(), [_] if name.len() > 1))
}

/// Whether this is what a cache stores for a null.
pub fn is_cached_null(class: &str) -> bool {
    matches!(class, "org.springframework.cache.support.NullValue" | "org.redisson.spring.cache.NullValue")
}

/// A stored class's name for a message, unless it might be anything else.
pub fn named(class: &str) -> &str {
    if is_class_name(class) { class } else { "an unknown class" }
}

pub fn too_nested() -> Fault {
    Fault::new(format!("it is nested more than {MAX_NESTING} levels deep"))
}
