//! A value taken apart, so that its maps and sets can be put in order, or its parts matched with Java's types.

mod build;
mod replay;

use serde::ser::{Error, Serialize, Serializer};

use self::build::Builder;
use super::type_name::TimeType;
use super::{Fault, Role};

type Name = &'static str;

/// serde's data model, and sets. Floats are kept as bits, so that any two trees can be ordered.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tree {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    F32(u32),
    F64(u64),
    Char(char),
    Text(String),
    /// Only in a tree for Java, as is `Time`.
    Uuid(u128),
    Time(TimeType, String),
    Bytes(Vec<u8>),
    None,
    Some(Box<Tree>),
    Unit,
    UnitStruct(Name),
    Newtype(Name, Box<Tree>),
    List(Vec<Tree>),
    Set(Vec<Tree>),
    Tuple(Vec<Tree>),
    TupleStruct(Name, Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
    Struct(Name, Vec<(Name, Tree)>),
    UnitVariant(Variant),
    NewtypeVariant(Variant, Box<Tree>),
    TupleVariant(Variant, Vec<Tree>),
    StructVariant(Variant, Vec<(Name, Tree)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub of: Name,
    pub index: u32,
    pub name: Name,
}

impl Tree {
    /// A tree in which UUIDs, times and byte buffers are told from strings and lists.
    pub(super) fn for_java<Q: Serialize + ?Sized>(value: &Q, role: Role) -> Result<Self, Fault> {
        Builder { readable: true, sorted: role == Role::Member, for_java: true }.build(value)
    }
}

/// Serializes as the value does, with every map and set in order.
pub struct Sorted<'a, Q: ?Sized>(pub &'a Q);

impl<Q: Serialize + ?Sized> Serialize for Sorted<'_, Q> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let builder = Builder { readable: serializer.is_human_readable(), sorted: true, for_java: false };
        self.0.serialize(builder).map_err(S::Error::custom)?.serialize(serializer)
    }
}

/// The value, if it serializes as a `u8`.
pub fn byte_of<T: Serialize + ?Sized>(value: &T) -> Option<u8> {
    match value.serialize(Builder::COMPACT) {
        Ok(Tree::U8(byte)) => Some(byte),
        _ => None,
    }
}
