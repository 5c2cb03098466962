//! From a value to its tree.

use std::any::type_name;
use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::{Name, Tree, Variant, byte_of};
use crate::codec::type_name::{TimeType, is_set};
use crate::codec::{Fault, plain};

#[derive(Clone, Copy)]
pub struct Builder {
    pub readable: bool,
    pub sorted: bool,
    pub for_java: bool,
}

impl Builder {
    pub const COMPACT: Self = Self { readable: false, sorted: false, for_java: false };

    pub fn build<T: Serialize + ?Sized>(self, value: &T) -> Result<Tree, Fault> {
        if !self.for_java {
            return value.serialize(self);
        }
        if let Some(bytes) = plain::as_bytes(value) {
            return Ok(Tree::Bytes(bytes.to_vec()));
        }
        let tree = value.serialize(self)?;
        // A UUID is the one type that is 36 characters to a person and 16 bytes to a machine.
        if matches!(&tree, Tree::Text(text) if text.len() == 36 && text.as_bytes()[8] == b'-')
            && let Ok(Tree::Bytes(bytes)) = Self::COMPACT.build(value)
            && let Ok(bytes) = bytes.try_into()
        {
            return Ok(Tree::Uuid(u128::from_be_bytes(bytes)));
        }
        Ok(tree)
    }

    fn open<H, P>(self, head: H, length: usize) -> Result<Parts<H, P>, Fault> {
        Ok(Parts { builder: self, head, parts: Vec::with_capacity(length) })
    }
}

macro_rules! leaves {
    ($($method:ident($($argument:ident: $type:ty),*) => $tree:expr;)*) => {$(
        #[inline]
        fn $method(self, $($argument: $type),*) -> Result<Tree, Fault> {
            Ok($tree)
        }
    )*};
}

impl Serializer for Builder {
    type Ok = Tree;
    type Error = Fault;
    type SerializeSeq = Parts<(), Tree>;
    type SerializeTuple = Parts<(), Tree>;
    type SerializeTupleStruct = Parts<Name, Tree>;
    type SerializeTupleVariant = Parts<Variant, Tree>;
    type SerializeMap = Parts<Tree, (Tree, Tree)>;
    type SerializeStruct = Parts<Name, (Name, Tree)>;
    type SerializeStructVariant = Parts<Variant, (Name, Tree)>;

    leaves! {
        serialize_bool(value: bool) => Tree::Bool(value);
        serialize_i8(value: i8) => Tree::I8(value);
        serialize_i16(value: i16) => Tree::I16(value);
        serialize_i32(value: i32) => Tree::I32(value);
        serialize_i64(value: i64) => Tree::I64(value);
        serialize_i128(value: i128) => Tree::I128(value);
        serialize_u8(value: u8) => Tree::U8(value);
        serialize_u16(value: u16) => Tree::U16(value);
        serialize_u32(value: u32) => Tree::U32(value);
        serialize_u64(value: u64) => Tree::U64(value);
        serialize_u128(value: u128) => Tree::U128(value);
        serialize_f32(value: f32) => Tree::F32(value.to_bits());
        serialize_f64(value: f64) => Tree::F64(value.to_bits());
        serialize_char(value: char) => Tree::Char(value);
        serialize_str(value: &str) => Tree::Text(value.to_owned());
        serialize_bytes(value: &[u8]) => Tree::Bytes(value.to_vec());
        serialize_none() => Tree::None;
        serialize_unit() => Tree::Unit;
        serialize_unit_struct(name: Name) => Tree::UnitStruct(name);
        serialize_unit_variant(of: Name, index: u32, name: Name) => Tree::UnitVariant(Variant { of, index, name });
    }

    fn serialize_some<T: Serialize + ?Sized>(self, inner: &T) -> Result<Tree, Fault> {
        Ok(Tree::Some(self.build(inner)?.into()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, inner: &T) -> Result<Tree, Fault> {
        Ok(Tree::Newtype(name, self.build(inner)?.into()))
    }

    fn serialize_newtype_variant<T>(self, of: Name, index: u32, name: Name, inner: &T) -> Result<Tree, Fault>
    where
        T: Serialize + ?Sized,
    {
        Ok(Tree::NewtypeVariant(Variant { of, index, name }, self.build(inner)?.into()))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Tree, Fault> {
        let (items, is_set) = (items.into_iter(), is_set::<I>());
        if self.for_java && !is_set && type_name::<I::Item>() == type_name::<&u8>() {
            return Ok(Tree::Bytes(items.filter_map(|item| byte_of(&item)).collect()));
        }
        let mut items = items.map(|item| self.build(&item)).collect::<Result<Vec<_>, _>>()?;
        if is_set && self.sorted {
            items.sort_unstable();
        }
        Ok(if is_set { Tree::Set(items) } else { Tree::List(items) })
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<Tree, Fault> {
        Ok(match TimeType::of::<T>().filter(|_| self.for_java) {
            Some(time_type) => Tree::Time(time_type, value.to_string()),
            None => Tree::Text(value.to_string()),
        })
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Self::SerializeSeq, Fault> {
        self.open((), length.unwrap_or(0))
    }

    fn serialize_tuple(self, length: usize) -> Result<Self::SerializeTuple, Fault> {
        self.open((), length)
    }

    fn serialize_tuple_struct(self, name: Name, length: usize) -> Result<Self::SerializeTupleStruct, Fault> {
        self.open(name, length)
    }

    fn serialize_tuple_variant(
        self,
        of: Name,
        index: u32,
        name: Name,
        length: usize,
    ) -> Result<Self::SerializeTupleVariant, Fault> {
        self.open(Variant { of, index, name }, length)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Self::SerializeMap, Fault> {
        self.open(Tree::None, length.unwrap_or(0))
    }

    fn serialize_struct(self, name: Name, length: usize) -> Result<Self::SerializeStruct, Fault> {
        self.open(name, length)
    }

    fn serialize_struct_variant(
        self,
        of: Name,
        index: u32,
        name: Name,
        length: usize,
    ) -> Result<Self::SerializeStructVariant, Fault> {
        self.open(Variant { of, index, name }, length)
    }

    fn is_human_readable(&self) -> bool {
        self.readable
    }
}

/// A container under construction. Its head is its name or, for a map, the key that awaits a value.
pub struct Parts<H, P> {
    builder: Builder,
    head: H,
    parts: Vec<P>,
}

macro_rules! containers {
    ($($trait:ident::$method:ident($($name:ident)?) for $type:ty => $finish:expr;)*) => {$(
        impl ser::$trait for $type {
            type Ok = Tree;
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? part: &T) -> Result<(), Fault> {
                self.parts.push(($($name,)? self.builder.build(part)?));
                Ok(())
            }

            fn end(self) -> Result<Tree, Fault> {
                Ok($finish(self.head, self.parts))
            }
        }
    )*};
}

containers! {
    SerializeSeq::serialize_element() for Parts<(), Tree> => |(), items| Tree::List(items);
    SerializeTuple::serialize_element() for Parts<(), Tree> => |(), items| Tree::Tuple(items);
    SerializeTupleStruct::serialize_field() for Parts<Name, Tree> => Tree::TupleStruct;
    SerializeTupleVariant::serialize_field() for Parts<Variant, Tree> => Tree::TupleVariant;
    SerializeStruct::serialize_field(name) for Parts<Name, (Name, Tree)> => Tree::Struct;
    SerializeStructVariant::serialize_field(name) for Parts<Variant, (Name, Tree)> => Tree::StructVariant;
}

impl ser::SerializeMap for Parts<Tree, (Tree, Tree)> {
    type Ok = Tree;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        self.head = self.builder.build(key)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        let key = std::mem::replace(&mut self.head, Tree::None);
        self.parts.push((key, self.builder.build(value)?));
        Ok(())
    }

    fn end(mut self) -> Result<Tree, Fault> {
        if self.builder.sorted {
            self.parts.sort_unstable();
        }
        Ok(Tree::Map(self.parts))
    }
}
