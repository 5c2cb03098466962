//! Bitmaps and HyperLogLogs, both of which Redis keeps in strings.

use redgrid_driver::ToArgs;

use super::declare::{builders, commands, options};
use super::types::{BitOp, BitType, Overflow};
use super::words::{One, many, since};
use crate::Call;

commands! {
    /// How many bits are set.
    fn bitcount(key) -> BitRange<u64> = BITCOUNT(One(key));
    /// Reads and writes integers inside a bitmap, with one reply for each `get`, `set` and `incrby`.
    fn bitfield(key) -> BitField<Vec<Option<i64>>> = BITFIELD(One(key));
    /// Reads integers inside a bitmap, each given as its type and its offset in bits.
    fn bitfield_ro(key, fields: impl IntoIterator<Item = (BitType, u64)>) -> Call<Vec<i64>>
        = BITFIELD_RO(One(key), super::words::each(fields, |field| ("GET", field)));
    /// Combines bitmaps into `destination`, and returns its length in bytes.
    fn bitop(operation: BitOp, destination, keys) -> Call<u64> = BITOP(dated(operation), One(destination), many(keys));
    /// The offset of the first bit with this value. Without a range, a bitmap goes on with zeros.
    fn bitpos(key, bit: bool) -> BitRange<Option<u64>> = BITPOS(One(key), bit)
        => |reply| redgrid_driver::Reader::read::<i64>(reply).map(|offset| offset.try_into().ok());
    /// The bit at `offset`.
    fn getbit(key, offset: u64) -> Call<bool> = GETBIT(One(key), offset);
    /// Changes the bit at `offset`, and returns what it was.
    fn setbit(key, offset: u64, bit: bool) -> Call<bool> = SETBIT(One(key), offset, bit);
    /// Counts elements in a HyperLogLog, and tells whether that changed it.
    fn pfadd(key, elements) -> Call<bool> = PFADD(One(key), elements);
    /// About how many different elements these HyperLogLogs have seen together.
    fn pfcount(keys) -> Call<u64> = PFCOUNT(many(keys));
    /// Adds HyperLogLogs to `destination`.
    fn pfmerge(destination, keys) -> Call<()> = PFMERGE(One(destination), keys);
}

builders! {
    /// A `BITCOUNT` or `BITPOS` and its range.
    BitRange;
    /// A `BITFIELD` and its steps. Offsets are in bits.
    BitField;
}

options!(impl[R] BitRange<R> {
    /// Only in the bytes from `start` to `end` inclusive. A negative offset counts from the end.
    fn bytes(start: i64, end: i64) = (start, end);
    /// Only in the bits from `start` to `end` inclusive (Redis 7).
    fn bits(start: i64, end: i64) = (start, end, "BIT", since(7, 0));
});

options!(impl[R] BitField<R> {
    /// Reads an integer.
    fn get(kind: BitType, offset: u64) = ("GET", kind, offset);
    /// Writes an integer, and gives the old one.
    fn set(kind: BitType, offset: u64, value: i64) = ("SET", kind, offset, value);
    /// Adds to an integer, and gives the new one.
    fn incrby(kind: BitType, offset: u64, amount: i64) = ("INCRBY", kind, offset, amount);
    /// Decides what the steps after it do with a number that does not fit.
    fn overflow(overflow: Overflow) = ("OVERFLOW", overflow);
});

fn dated(operation: BitOp) -> impl ToArgs {
    let is_old = matches!(operation, BitOp::And | BitOp::Or | BitOp::Xor | BitOp::Not);
    (operation, (!is_old).then(|| since(8, 2)))
}
