//! Java's variants of UTF-8, which write each UTF-16 code unit alone.

use std::borrow::Cow;

use super::input::Input;
use crate::codec::{Fault, plain};

#[derive(Clone, Copy, PartialEq)]
pub enum Nul {
    OneByte,
    TwoBytes,
}

pub fn encode(text: &str, nul: Nul) -> Cow<'_, [u8]> {
    let bytes = text.as_bytes();
    let beyond_16_bits = !text.is_ascii() && bytes.iter().any(|&byte| byte >= 0xf0);
    if !(beyond_16_bits || nul == Nul::TwoBytes && bytes.contains(&0)) {
        return bytes.into();
    }
    let mut out = Vec::with_capacity(bytes.len() + 8);
    for unit in text.encode_utf16() {
        let tail = |shift: u32| 0x80 | (unit >> shift) as u8 & 0x3f;
        match unit {
            0..0x80 if unit != 0 || nul == Nul::OneByte => out.push(unit as u8),
            0..0x800 => out.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => out.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    out.into()
}

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    if let Ok(text) = plain::utf8(bytes) {
        return Ok(text.into());
    }
    let (mut input, mut units) = (Input(bytes), Vec::with_capacity(bytes.len()));
    while !input.0.is_empty() {
        units.push(code_unit(&mut input)?);
    }
    String::from_utf16(&units).map(Cow::from).map_err(|_| lone_surrogate())
}

pub fn code_unit(input: &mut Input<'_>) -> Result<u16, Fault> {
    let (lead, tails) = match input.byte()? {
        lead @ 0..0x80 => (lead, 0),
        lead @ 0xc0..0xe0 => (lead & 0x1f, 1),
        lead @ 0xe0..0xf0 => (lead & 0x0f, 2),
        _ => return Err(Fault::damaged()),
    };
    input.take(tails)?.iter().try_fold(u16::from(lead), |unit, tail| match tail {
        0x80..0xc0 => Ok(unit << 6 | u16::from(tail & 0x3f)),
        _ => Err(Fault::damaged()),
    })
}

pub fn lone_surrogate() -> Fault {
    Fault::new("the text holds half of a surrogate pair, which Rust's strings cannot")
}
