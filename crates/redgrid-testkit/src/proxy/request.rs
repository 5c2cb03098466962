//! Splits what a client sends into requests, so that faults fall between them however the bytes arrive.

use std::str;

/// What stands at the start of some bytes.
pub(super) enum Parsed<'a> {
    Request {
        words: Vec<&'a [u8]>,
        length: usize,
    },
    Incomplete,
    /// Not an array of bulk strings: TLS, or an inline command.
    Opaque,
}

pub(super) fn parse(bytes: &[u8]) -> Parsed<'_> {
    let mut rest = bytes;
    let words = header(&mut rest, b'*').and_then(|count| (0..count).map(|_| word(&mut rest)).collect());
    match words {
        Ok(words) => Parsed::Request { words, length: bytes.len() - rest.len() },
        Err(other) => other,
    }
}

/// Each request as its words joined by spaces.
pub(super) fn describe(mut bytes: &[u8]) -> Vec<String> {
    let mut requests = Vec::new();
    while let Parsed::Request { words, length } = parse(bytes) {
        requests.push(String::from_utf8_lossy(&words.join(&b' ')).into_owned());
        bytes = &bytes[length..];
    }
    requests.extend((!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned()));
    requests
}

fn word<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], Parsed<'a>> {
    let length = header(rest, b'$')?;
    let framed = rest.split_off(..length.saturating_add(2)).ok_or(Parsed::Incomplete)?;
    framed.strip_suffix(b"\r\n").ok_or(Parsed::Opaque)
}

fn header<'a>(rest: &mut &'a [u8], kind: u8) -> Result<usize, Parsed<'a>> {
    if *rest.split_off_first().ok_or(Parsed::Incomplete)? != kind {
        return Err(Parsed::Opaque);
    }
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let line = rest.split_off(..digits + 2).ok_or(Parsed::Incomplete)?;
    line.strip_suffix(b"\r\n")
        .and_then(|number| str::from_utf8(number).ok()?.parse().ok())
        .ok_or(Parsed::Opaque)
}
