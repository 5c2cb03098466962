//! From a tree to any format, by the calls that the value itself made.

use serde::ser::{
    Serialize, SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleStruct,
    SerializeTupleVariant, Serializer,
};

use super::Tree;

macro_rules! fill {
    ($open:expr, $parts:expr, |$part:pat_param| $method:ident($($argument:expr),*)) => {{
        let mut container = $open?;
        for $part in $parts {
            container.$method($($argument),*)?;
        }
        container.end()
    }};
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => to.serialize_bool(*value),
            Self::I8(value) => to.serialize_i8(*value),
            Self::I16(value) => to.serialize_i16(*value),
            Self::I32(value) => to.serialize_i32(*value),
            Self::I64(value) => to.serialize_i64(*value),
            Self::I128(value) => to.serialize_i128(*value),
            Self::U8(value) => to.serialize_u8(*value),
            Self::U16(value) => to.serialize_u16(*value),
            Self::U32(value) => to.serialize_u32(*value),
            Self::U64(value) => to.serialize_u64(*value),
            Self::U128(value) => to.serialize_u128(*value),
            Self::F32(bits) => to.serialize_f32(f32::from_bits(*bits)),
            Self::F64(bits) => to.serialize_f64(f64::from_bits(*bits)),
            Self::Char(value) => to.serialize_char(*value),
            Self::Text(text) | Self::Time(_, text) => to.serialize_str(text),
            Self::Uuid(bits) => to.serialize_u128(*bits),
            Self::Bytes(bytes) => to.serialize_bytes(bytes),
            Self::None => to.serialize_none(),
            Self::Some(inner) => to.serialize_some(inner),
            Self::Unit => to.serialize_unit(),
            Self::UnitStruct(name) => to.serialize_unit_struct(name),
            Self::Newtype(name, inner) => to.serialize_newtype_struct(name, inner),
            Self::List(items) | Self::Set(items) => to.collect_seq(items),
            Self::Map(entries) => to.collect_map(entries.iter().map(|(key, value)| (key, value))),
            Self::UnitVariant(v) => to.serialize_unit_variant(v.of, v.index, v.name),
            Self::NewtypeVariant(v, inner) => to.serialize_newtype_variant(v.of, v.index, v.name, inner),
            Self::Tuple(items) => {
                fill!(to.serialize_tuple(items.len()), items, |item| serialize_element(item))
            }
            Self::TupleStruct(name, items) => {
                fill!(to.serialize_tuple_struct(name, items.len()), items, |item| serialize_field(item))
            }
            Self::Struct(name, fields) => {
                let open = to.serialize_struct(name, fields.len());
                fill!(open, fields, |(name, value)| serialize_field(name, value))
            }
            Self::TupleVariant(v, items) => {
                let open = to.serialize_tuple_variant(v.of, v.index, v.name, items.len());
                fill!(open, items, |item| serialize_field(item))
            }
            Self::StructVariant(v, fields) => {
                let open = to.serialize_struct_variant(v.of, v.index, v.name, fields.len());
                fill!(open, fields, |(name, value)| serialize_field(name, value))
            }
        }
    }
}
