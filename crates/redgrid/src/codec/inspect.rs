//! A walk over a value that writes nothing, to find what a format would get wrong without saying so.
//!
//! For a struct with no floats or collections it compiles to almost nothing.

use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::type_name::is_set;
use super::{Fault, MAX_DEPTH};

#[derive(Default)]
pub struct Findings {
    /// There is a NaN or an infinity.
    pub non_finite: bool,
    /// There is a map or a set, whose order may differ between equal values.
    pub unordered: bool,
}

/// Fails if the value is too deep to be read back.
#[inline]
pub fn inspect<Q: Serialize + ?Sized>(value: &Q) -> Result<Findings, Fault> {
    let mut found = Findings::default();
    value.serialize(Inspector { found: &mut found, depth: 0 })?;
    Ok(found)
}

struct Inspector<'a> {
    found: &'a mut Findings,
    depth: usize,
}

impl Inspector<'_> {
    #[inline]
    fn descend(self, levels: usize) -> Result<Self, Fault> {
        let depth = self.depth + levels;
        if depth > MAX_DEPTH { Err(Fault::too_deep()) } else { Ok(Self { depth, ..self }) }
    }

    #[inline]
    fn visit<T: Serialize + ?Sized>(&mut self, part: &T) -> Result<(), Fault> {
        part.serialize(Inspector { found: self.found, depth: self.depth })
    }
}

macro_rules! leaves {
    ($($method:ident($($argument:ty),*))*) => {$(
        #[inline]
        fn $method(self, $(_: $argument),*) -> Result<(), Fault> {
            Ok(())
        }
    )*};
}

macro_rules! containers {
    ($($method:ident($($argument:ty),*) $levels:literal)*) => {$(
        #[inline]
        fn $method(self, $(_: $argument),*) -> Result<Self, Fault> {
            self.descend($levels)
        }
    )*};
}

impl Serializer for Inspector<'_> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&str) serialize_unit_variant(&str, u32, &str)
    }

    containers! {
        serialize_seq(Option<usize>) 1
        serialize_tuple(usize) 1
        serialize_tuple_struct(&str, usize) 1
        serialize_struct(&str, usize) 1
        serialize_tuple_variant(&str, u32, &str, usize) 2
        serialize_struct_variant(&str, u32, &str, usize) 2
    }

    #[inline]
    fn serialize_f32(self, number: f32) -> Result<(), Fault> {
        self.serialize_f64(number.into())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Result<(), Fault> {
        self.found.non_finite |= !number.is_finite();
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, inner: &T) -> Result<(), Fault> {
        inner.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, inner: &T) -> Result<(), Fault> {
        inner.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, _: &str, inner: &T) -> Result<(), Fault>
    where
        T: Serialize + ?Sized,
    {
        inner.serialize(self.descend(1)?)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Self, Fault> {
        self.found.unordered = true;
        self.descend(1)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Fault> {
        self.found.unordered |= is_set::<I>();
        let mut inside = self.descend(1)?;
        items.into_iter().try_for_each(|item| inside.visit(&item))
    }

    fn collect_str<T: Display + ?Sized>(self, _: &T) -> Result<(), Fault> {
        Ok(())
    }
}

macro_rules! parts {
    ($($trait:ident { $($method:ident($($name:ty)?))* })*) => {$(
        impl ser::$trait for Inspector<'_> {
            type Ok = ();
            type Error = Fault;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Result<(), Fault> {
                self.visit(part)
            })*

            #[inline]
            fn end(self) -> Result<(), Fault> {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(&str) }
    SerializeStructVariant { serialize_field(&str) }
}
