//! What a type's name tells that serde does not.

use std::any::type_name;

/// A type's name without its module paths.
pub fn short(name: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    name.split_inclusive(|c| !in_path(c)).filter_map(|path| path.rsplit("::").next()).collect()
}

/// The path of a type, without its arguments.
fn path<T: ?Sized>() -> &'static str {
    let name = type_name::<T>();
    name.split_once('<').map_or(name, |(path, _)| path)
}

/// Whether this is a set, which serde presents as a list like any other.
pub fn is_set<T: ?Sized>() -> bool {
    path::<T>().ends_with("Set")
}

/// Whether this may be a sequence of bytes.
pub fn may_hold_bytes<T: ?Sized>() -> bool {
    let name = type_name::<T>();
    name.contains("u8") || name.contains("i8")
}

/// The types of jiff that have a counterpart in `java.time`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimeType {
    Timestamp,
    Date,
    Time,
    DateTime,
    Zoned,
    SignedDuration,
    Span,
}

impl TimeType {
    /// Goes by the name, so that the application's version of jiff need not be ours.
    pub fn of<T: ?Sized>() -> Option<Self> {
        Some(match type_name::<T>().strip_prefix("jiff::")?.rsplit("::").next()? {
            "Timestamp" => Self::Timestamp,
            "Date" => Self::Date,
            "Time" => Self::Time,
            "DateTime" => Self::DateTime,
            "Zoned" | "ZonedDateTime" => Self::Zoned,
            "SignedDuration" => Self::SignedDuration,
            "Span" => Self::Span,
            _ => return None,
        })
    }
}
