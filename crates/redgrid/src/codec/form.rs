//! Tells a type's form from the first thing that its `Deserialize` asks for.
//!
//! No value is involved, so a type keeps one form whatever it holds, and the compiler folds the probe into a
//! constant.

use std::any::TypeId;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::type_name::is_set;

/// The answer, which travels back as the probe's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Text,
    Number,
    Bytes,
    Structured,
}

impl Form {
    #[inline]
    pub fn of<T: DeserializeOwned + 'static>() -> Self {
        if TypeId::of::<T>() == TypeId::of::<Vec<u8>>() {
            return Self::Bytes;
        }
        T::deserialize(Probe).err().unwrap_or(Self::Structured)
    }
}

macro_rules! answer {
    ($form:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Form> {
            Err(Form::$form)
        }
    )*};
}

struct Probe;

impl<'de> Deserializer<'de> for Probe {
    type Error = Form;

    answer!(Structured: deserialize_any);
    answer!(Text: deserialize_str deserialize_string deserialize_char);
    answer!(Bytes: deserialize_bytes deserialize_byte_buf);
    answer!(Number: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    answer!(Number: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    answer!(Number: deserialize_f32 deserialize_f64);

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Form> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Form> {
        match visitor.visit_seq(ItemProbe) {
            Err(Form::Bytes) if !is_set::<V::Value>() => Err(Form::Bytes),
            _ => Err(Form::Structured),
        }
    }

    forward_to_deserialize_any! {
        bool option unit unit_struct tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Finds whether a sequence is of bytes.
struct ItemProbe;

impl<'de> SeqAccess<'de> for ItemProbe {
    type Error = Form;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Form> {
        Err(seed.deserialize(ItemProbe).err().unwrap_or(Form::Structured))
    }
}

impl<'de> Deserializer<'de> for ItemProbe {
    type Error = Form;

    answer!(Structured: deserialize_any);
    answer!(Bytes: deserialize_u8);

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Form {}

impl de::Error for Form {
    #[inline]
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Structured
    }
}
