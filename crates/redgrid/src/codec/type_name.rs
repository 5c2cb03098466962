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
