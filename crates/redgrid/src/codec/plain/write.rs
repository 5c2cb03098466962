//! Lends a plain value's bytes without copying them.

use castaway::cast;
use serde::ser::{Impossible, Serialize, SerializeSeq, Serializer};

use crate::codec::Fault;

#[inline]
pub fn write<Q: Serialize + ?Sized, R>(value: &Q, sink: impl FnOnce(&[u8]) -> R) -> Result<R, Fault> {
    match as_bytes(value) {
        Some(bytes) => Ok(sink(bytes)),
        None => value.serialize(Plain(sink)),
    }
}

/// The standard byte buffers, which serde would hand over a byte at a time.
#[inline]
pub fn as_bytes<Q: ?Sized>(value: &Q) -> Option<&[u8]> {
    cast!(value, &[u8]).ok().or(cast!(value, &Vec<u8>).ok().map(Vec::as_slice))
}

#[cold]
fn not_plain() -> Fault {
    Fault::new("it is read as a string, a number or bytes, but written as something else; use Codec::json()")
}

struct Plain<F>(F);

macro_rules! numbers {
    ($printer:ident: $($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, number: $type) -> Result<R, Fault> {
            Ok(self.0($printer::Buffer::new().format(number).as_bytes()))
        }
    )*};
}

macro_rules! refuse {
    ($($method:ident($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, Fault> {
            Err(not_plain())
        }
    )*};
}

impl<R, F: FnOnce(&[u8]) -> R> Serializer for Plain<F> {
    type Ok = R;
    type Error = Fault;
    type SerializeSeq = ByteList<F>;
    type SerializeTuple = Impossible<R, Fault>;
    type SerializeTupleStruct = Impossible<R, Fault>;
    type SerializeTupleVariant = Impossible<R, Fault>;
    type SerializeMap = Impossible<R, Fault>;
    type SerializeStruct = Impossible<R, Fault>;
    type SerializeStructVariant = Impossible<R, Fault>;

    numbers!(itoa: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64));
    numbers!(itoa: serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64));
    numbers!(itoa: serialize_i128(i128) serialize_u128(u128));
    numbers!(zmij: serialize_f32(f32) serialize_f64(f64));

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Result<R, Fault> {
        Ok(self.0(bytes))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<R, Fault> {
        self.serialize_bytes(text.as_bytes())
    }

    fn serialize_char(self, character: char) -> Result<R, Fault> {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    // An enum with a derived `Serialize` may be parsed from a string, by `#[serde(try_from = "String")]`.
    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<R, Fault> {
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, inner: &T) -> Result<R, Fault> {
        write(inner, self.0)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<ByteList<F>, Fault> {
        Ok(ByteList { bytes: Vec::with_capacity(length.unwrap_or(0)), sink: self.0 })
    }

    fn serialize_some<T: Serialize + ?Sized>(self, _: &T) -> Result<R, Fault> {
        Err(not_plain())
    }

    fn serialize_newtype_variant<T: ?Sized>(self, _: &str, _: u32, _: &str, _: &T) -> Result<R, Fault> {
        Err(not_plain())
    }

    refuse! {
        serialize_bool(bool) -> R;
        serialize_none() -> R;
        serialize_unit() -> R;
        serialize_unit_struct(&str) -> R;
        serialize_tuple(usize) -> Self::SerializeTuple;
        serialize_tuple_struct(&str, usize) -> Self::SerializeTupleStruct;
        serialize_tuple_variant(&str, u32, &str, usize) -> Self::SerializeTupleVariant;
        serialize_map(Option<usize>) -> Self::SerializeMap;
        serialize_struct(&str, usize) -> Self::SerializeStruct;
        serialize_struct_variant(&str, u32, &str, usize) -> Self::SerializeStructVariant;
    }
}

/// Gathers any other sequence of bytes, such as a `VecDeque<u8>`.
struct ByteList<F> {
    bytes: Vec<u8>,
    sink: F,
}

impl<R, F: FnOnce(&[u8]) -> R> SerializeSeq for ByteList<F> {
    type Ok = R;
    type Error = Fault;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Fault> {
        self.bytes.push(crate::codec::tree::byte_of(item).ok_or_else(not_plain)?);
        Ok(())
    }

    fn end(self) -> Result<R, Fault> {
        Ok((self.sink)(&self.bytes))
    }
}
