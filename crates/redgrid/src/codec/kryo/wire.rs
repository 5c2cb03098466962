//! Kryo's numbers and strings.

use std::borrow::Cow;

use crate::codec::Fault;
use crate::codec::java::input::Input;
use crate::codec::java::time_layout::Ints;
use crate::codec::java::utf::{self, Nul};

/// An `int` that is seldom negative: a varint with no zigzag.
pub const INTS: Ints = Ints {
    read: |input| read_varint(input).map(|bits| bits as i32),
    write: |out, number| write_varlong(out, u64::from(number as u32)),
};

/// Seven bits a byte, lowest first. A ninth byte holds a full eight.
pub fn write_varlong(out: &mut Vec<u8>, mut bits: u64) {
    for _ in 0..8 {
        if bits < 0x80 {
            break;
        }
        out.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    out.push(bits as u8);
}

pub fn read_varlong(input: &mut Input<'_>) -> Result<u64, Fault> {
    let mut bits = 0;
    for shift in (0..56).step_by(7) {
        let byte = input.byte()?;
        bits |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(bits);
        }
    }
    Ok(bits | u64::from(input.byte()?) << 56)
}

pub fn read_varint(input: &mut Input<'_>) -> Result<u32, Fault> {
    read_varlong(input)?.try_into().map_err(|_| Fault::damaged())
}

pub fn write_zigzag(out: &mut Vec<u8>, number: i64) {
    write_varlong(out, (number << 1 ^ number >> 63) as u64);
}

pub fn read_zigzag<N: TryFrom<i64>>(input: &mut Input<'_>) -> Result<N, Fault> {
    let bits = read_varlong(input)?;
    N::try_from((bits >> 1) as i64 ^ -((bits & 1) as i64)).map_err(|_| Fault::damaged())
}

/// A count is stored plus one, since 0 is a null.
pub fn write_count(out: &mut Vec<u8>, count: usize) {
    write_varlong(out, count as u64 + 1);
}

pub fn read_count(input: &mut Input<'_>) -> Result<usize, Fault> {
    (read_varint(input)? as usize).checked_sub(1).ok_or_else(Fault::damaged)
}

/// A count whose first byte has a flag, a bit for "more", and six bits of the number.
pub fn write_flagged_count(out: &mut Vec<u8>, flag: bool, count: usize) {
    let stored = count as u64 + 1;
    out.push(u8::from(flag) << 7 | u8::from(stored > 0x3f) << 6 | stored as u8 & 0x3f);
    if stored > 0x3f {
        write_varlong(out, stored >> 6);
    }
}

pub fn read_flagged_count(input: &mut Input<'_>) -> Result<(bool, usize), Fault> {
    let first = input.byte()?;
    let high = if first & 0x40 == 0 { 0 } else { u64::from(read_varint(input)?) };
    let count = (high << 6 | u64::from(first & 0x3f)).checked_sub(1).and_then(|count| count.try_into().ok());
    Ok((first >= 0x80, count.ok_or_else(Fault::damaged)?))
}

/// Two or more ASCII characters, the last with its top bit set.
pub fn write_ascii(out: &mut Vec<u8>, text: &str) {
    if let Some((last, rest)) = text.as_bytes().split_last() {
        out.extend(rest);
        out.push(last | 0x80);
    }
}

pub fn write_string(out: &mut Vec<u8>, text: &str) {
    let ascii = text.is_ascii();
    if ascii && (2..=32).contains(&text.len()) {
        return write_ascii(out, text);
    }
    write_flagged_count(out, true, if ascii { text.len() } else { text.encode_utf16().count() });
    out.extend_from_slice(&utf::encode(text, Nul::OneByte));
}

pub fn read_string<'a>(input: &mut Input<'a>) -> Result<Cow<'a, str>, Fault> {
    let start = input.0;
    if start.first().is_some_and(u8::is_ascii) {
        let last = start.iter().position(|byte| !byte.is_ascii()).ok_or_else(Fault::damaged)?;
        return Ok(input.take(last + 1)?.iter().map(|byte| char::from(byte & 0x7f)).collect());
    }
    let (_, units) = read_flagged_count(input)?;
    let mut ahead = Input(input.0);
    if ahead.take(units)?.is_ascii() {
        return utf::decode(input.take(units)?);
    }
    ahead = Input(input.0);
    for _ in 0..units {
        utf::code_unit(&mut ahead)?;
    }
    utf::decode(input.take(input.0.len() - ahead.0.len())?)
}
