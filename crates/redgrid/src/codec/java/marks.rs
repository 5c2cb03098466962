//! Tells Jackson's `["class", value]` from a list of two items. Only the type expected can settle it.

use super::{Java, is_class_name};

/// What the Rust type asks for.
#[derive(Clone, Copy)]
pub enum Expected {
    /// A single value, a map or a struct: no list will do, so a pair that starts with a class is a mark.
    NoList,
    Bytes,
    List,
    Tuple,
    Anything,
}

/// The class and the value, if this is a marked one.
pub fn split<'a>(value: &'a Java<'a>, expected: Expected) -> Option<(&'a str, &'a Java<'a>)> {
    let Java::List(items) = value else { return None };
    let [Java::Text(class), inner] = &items[..] else { return None };
    let built_in = class.starts_with("java.") || class.starts_with('[');
    let is_mark = match (expected, inner) {
        (Expected::NoList, _) | (Expected::List, Java::List(_)) => true,
        (Expected::Bytes, Java::Text(_)) => class == "[B",
        (Expected::Tuple, Java::List(_)) => built_in,
        (Expected::Anything, Java::Map(_)) => true,
        (Expected::Anything, Java::Text(_)) => is_written_as_text(class),
        (Expected::Anything, _) => built_in,
        _ => false,
    };
    (is_mark && is_class_name(class)).then_some((class, inner))
}

fn is_written_as_text(class: &str) -> bool {
    const CLASSES: [&str; 6] = [
        "[B",
        "java.util.UUID",
        "java.util.Date",
        "java.lang.Character",
        "java.lang.Double",
        "java.lang.Float",
    ];
    CLASSES.contains(&class) || class.starts_with("java.time.")
}
