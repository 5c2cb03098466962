//! Values as Java's text.

use std::borrow::Cow;
use std::fmt::{Display, LowerExp};

use super::{Java, Source};
use crate::codec::{Data, Fault, plain};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    ToString,
    /// Spring's converters, which write booleans as digits.
    Converters,
}

pub fn write(value: &Java<'_>, style: Style) -> Result<Vec<u8>, Fault> {
    match value {
        Java::Bytes(bytes) => Ok(bytes.to_vec()),
        Java::Boolean(value) if style == Style::Converters => Ok(vec![b'0' + u8::from(*value)]),
        // Spring writes no bytes, which reads back as an empty string.
        Java::Null => Err(Fault::new("text has no null; delete the value instead")),
        _ => match text_of(value) {
            Some(text) => Ok(text.into_owned().into_bytes()),
            None => {
                Err(Fault::new("a struct or collection has no text form; use Codec::default() or Jackson"))
            }
        },
    }
}

pub fn read<T: Data>(bytes: &[u8]) -> Result<T, Fault> {
    let value = plain::utf8(bytes).map_or(Java::Bytes(bytes.into()), |text| Java::Text(text.into()));
    // No bytes are a null to Spring, for every type that has no empty text.
    value.to_rust(Source::Text).or_else(|fault| match bytes {
        [] => Java::Null.to_rust(Source::Text).map_err(|_| fault),
        _ => Err(fault),
    })
}

/// What `toString` gives for a single value.
pub fn text_of<'a>(value: &'a Java<'_>) -> Option<Cow<'a, str>> {
    Some(match value {
        Java::Text(text) | Java::Decimal(text) => Cow::Borrowed(&**text),
        Java::Enum(_, constant) => Cow::Borrowed(*constant),
        Java::Boolean(value) => value.to_string().into(),
        Java::Character(character) => character.to_string().into(),
        Java::Float(number) => float(*number).into(),
        Java::Double(number) => float(*number).into(),
        Java::Uuid(bits) => uuid(*bits).into(),
        Java::Time(time) => time.java_text().into(),
        _ => value.as_long()?.to_string().into(),
    })
}

pub fn uuid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

fn float<N: Display + LowerExp + Into<f64> + Copy>(number: N) -> String {
    let size = number.into().abs();
    if size.is_nan() {
        "NaN".to_owned()
    } else if size.is_infinite() {
        number.to_string().replace("inf", "Infinity")
    } else if size == 0.0 || (1e-3..1e7).contains(&size) {
        if size.fract() == 0.0 { format!("{number:.1}") } else { number.to_string() }
    } else {
        // Java writes at least two digits, and the closest two: 4.9E-324 where Rust has 5e-324.
        let shortest = format!("{number:e}");
        if shortest.contains('.') { shortest } else { format!("{number:.1e}") }.replace('e', "E")
    }
}
