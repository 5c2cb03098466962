//! Java's object serialization stream. It is read as data: no class is looked up and nothing runs.

mod classes;
mod read;
mod write;

pub use self::read::parse;
pub use self::write::write;
use super::java::time_layout::Ints;

pub const MAGIC: &[u8] = b"\xac\xed\x00\x05";

/// How a null that stands alone is stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Nulls {
    /// As no bytes, which is Spring's way.
    Empty,
    /// As a stream, which is Redisson's.
    Written,
}

const NULL: u8 = 0x70;
const REFERENCE: u8 = 0x71;
const CLASS_DESCRIPTION: u8 = 0x72;
const OBJECT: u8 = 0x73;
const STRING: u8 = 0x74;
const ARRAY: u8 = 0x75;
const CLASS: u8 = 0x76;
const BLOCK: u8 = 0x77;
const END: u8 = 0x78;
const LONG_BLOCK: u8 = 0x7a;
const LONG_STRING: u8 = 0x7c;
const PROXY_DESCRIPTION: u8 = 0x7d;
const ENUM: u8 = 0x7e;

/// The number by which a stream refers to the first thing in it.
const FIRST_HANDLE: u32 = 0x7e_0000;

// The flags of a class.
const WRITES_MORE: u8 = 0x01;
const SERIALIZABLE: u8 = 0x02;
const EXTERNALIZABLE: u8 = 0x04;
const IN_BLOCKS: u8 = 0x08;
const IS_ENUM: u8 = 0x10;

// The first byte of a `java.time.Ser`.
const DURATION: u8 = 1;
const INSTANT: u8 = 2;
const LOCAL_DATE: u8 = 3;
const LOCAL_TIME: u8 = 4;
const LOCAL_DATE_TIME: u8 = 5;
const ZONED_DATE_TIME: u8 = 6;
const ZONE_REGION: u8 = 7;
const ZONE_OFFSET: u8 = 8;
const OFFSET_DATE_TIME: u8 = 10;
const PERIOD: u8 = 14;

const INTS: Ints = Ints {
    read: |input| input.array().map(i32::from_be_bytes),
    write: |out, number| out.extend(number.to_be_bytes()),
};
