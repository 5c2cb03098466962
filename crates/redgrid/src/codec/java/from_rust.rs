//! Which Java type each Rust type becomes.

use castaway::cast;
use jiff::Timestamp;
use serde::Serialize;

use super::Java;
use super::decimal::{self, Decimal};
use super::time::{self, Temporal, out_of_range};
use crate::codec::inspect::inspect;
use crate::codec::tree::{Tree, Variant};
use crate::codec::{Fault, Role, plain};

impl<'a> Java<'a> {
    pub(in crate::codec) fn of<Q: Serialize + ?Sized>(value: &'a Q, role: Role) -> Result<Self, Fault> {
        if let Some(text) = cast!(value, &str).ok().or(cast!(value, &String).ok().map(String::as_str)) {
            return Ok(Self::Text(text.into()));
        }
        if let Some(bytes) = plain::as_bytes(value) {
            return Ok(Self::Bytes(bytes.into()));
        }
        inspect(value)?;
        convert(Tree::for_java(value, role)?)
    }
}

fn convert<'a>(tree: Tree) -> Result<Java<'a>, Fault> {
    Ok(match tree {
        Tree::None | Tree::Unit | Tree::UnitStruct(_) => Java::Null,
        Tree::Bool(value) => Java::Boolean(value),
        Tree::I8(number) => Java::Byte(number),
        Tree::I16(number) => Java::Short(number),
        Tree::I32(number) => Java::Integer(number),
        Tree::I64(number) => Java::Long(number),
        // Java has no unsigned types, so each takes the next size up.
        Tree::U8(number) => Java::Short(number.into()),
        Tree::U16(number) => Java::Integer(number.into()),
        Tree::U32(number) => Java::Long(number.into()),
        Tree::U64(number) => long(number)?,
        Tree::I128(number) => long(number)?,
        Tree::U128(number) => long(number)?,
        Tree::F32(bits) => Java::Float(f32::from_bits(bits)),
        Tree::F64(bits) => Java::Double(f64::from_bits(bits)),
        Tree::Char(character) if character.len_utf16() == 1 => Java::Character(character),
        Tree::Char(_) => return Err(Fault::new("a Java Character ends at U+FFFF; use a String")),
        Tree::Text(text) => Java::Text(text.into()),
        Tree::Bytes(bytes) => Java::Bytes(bytes.into()),
        Tree::Uuid(bits) => Java::Uuid(bits),
        Tree::Time(time_type, text) => Java::Time(Temporal::parse(time_type, &text)?),
        Tree::Some(inner) => match convert(*inner)? {
            Java::Long(number) => Java::OptionalLong(number),
            other => other,
        },
        Tree::Newtype(name, inner) => match convert(*inner)? {
            Java::Text(digits) if name == decimal::CLASS => Decimal::parse(&digits)?.into(),
            other => other,
        },
        Tree::Tuple(items) => match as_byte_array(&items) {
            Some(bytes) => Java::Bytes(bytes.into()),
            None => Java::List(convert_all(items)?),
        },
        Tree::List(items) | Tree::TupleStruct(_, items) => Java::List(convert_all(items)?),
        Tree::Set(items) => Java::Set(convert_all(items)?),
        Tree::Map(entries) => {
            let entries = entries.into_iter().map(|(key, value)| Ok((convert(key)?, convert(value)?)));
            Java::Map(entries.collect::<Result<_, Fault>>()?)
        }
        Tree::Struct(name, fields) => bean(name, fields)?,
        Tree::UnitVariant(variant) => Java::Enum(variant.of, variant.name),
        Tree::NewtypeVariant(variant, inner) => tagged(variant, convert(*inner)?),
        Tree::TupleVariant(variant, items) => tagged(variant, Java::List(convert_all(items)?)),
        Tree::StructVariant(variant, fields) => tagged(variant, bean(variant.name, fields)?),
    })
}

fn convert_all<'a>(items: Vec<Tree>) -> Result<Vec<Java<'a>>, Fault> {
    items.into_iter().map(convert).collect()
}

fn long<'a>(number: impl TryInto<i64>) -> Result<Java<'a>, Fault> {
    let too_large = |_| Fault::new("the number does not fit a Java Long; use a BigDecimal or a String");
    number.try_into().map(Java::Long).map_err(too_large)
}

/// serde presents `[u8; N]` as a tuple.
fn as_byte_array(items: &[Tree]) -> Option<Vec<u8>> {
    items.first()?;
    items.iter().map(|item| if let Tree::U8(byte) = item { Some(*byte) } else { None }).collect()
}

fn tagged(variant: Variant, payload: Java<'_>) -> Java<'_> {
    Java::Map(vec![(Java::Text(variant.name.into()), payload)])
}

fn bean<'a>(name: &'static str, fields: Vec<(&'static str, Tree)>) -> Result<Java<'a>, Fault> {
    let duration = |seconds: u64, nanos: u32| {
        time::duration(seconds.try_into().map_err(out_of_range)?, nanos.try_into().map_err(out_of_range)?)
    };
    Ok(match (name, &fields[..]) {
        ("Duration", [("secs", Tree::U64(seconds)), ("nanos", Tree::U32(nanos))]) => {
            Java::Time(Temporal::Duration(duration(*seconds, *nanos)?))
        }
        ("SystemTime", [("secs_since_epoch", Tree::U64(seconds)), (_, Tree::U32(nanos))]) => {
            let whole_millis = duration(*seconds, nanos - nanos % 1_000_000)?;
            Java::Time(Temporal::Date(Timestamp::from_duration(whole_millis).map_err(out_of_range)?))
        }
        _ => {
            let fields = fields.into_iter().map(|(name, value)| Ok((name, convert(value)?)));
            Java::Bean(name, fields.collect::<Result<_, Fault>>()?)
        }
    })
}
