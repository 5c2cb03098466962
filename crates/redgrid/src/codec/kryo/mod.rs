//! Kryo 5 as Redisson sets it up: a class, then a value, with no references and no registered classes.

mod read;
mod wire;
mod write;

pub use self::read::parse;
pub use self::write::write;

const NULL: u8 = 0;
/// The class follows as an index, and on first use as a name too.
const BY_NAME: u8 = 1;
/// The classes that Kryo knows by number, from 2 up.
const NUMBERED: [&str; 9] = [
    "java.lang.Integer",
    "java.lang.String",
    "java.lang.Float",
    "java.lang.Boolean",
    "java.lang.Byte",
    "java.lang.Character",
    "java.lang.Short",
    "java.lang.Long",
    "java.lang.Double",
];

/// A list of nulls takes no bytes for its items, so a reader must bound the count by other means.
const ITEMS_PER_BYTE: usize = 16;

/// The byte that is a null in a list of this class, for classes that need no flag before each value.
fn own_null(class: &str) -> Option<u8> {
    const FLAGGED: [&str; 5] =
        ["java.lang.", "java.time.", "java.util.UUID", "java.util.Date", "java.util.Collections$"];
    match class {
        "java.lang.String" => Some(0x80),
        _ if FLAGGED.iter().any(|start| class.starts_with(start)) => None,
        _ if super::java::is_cached_null(class) => None,
        _ => Some(NULL),
    }
}
