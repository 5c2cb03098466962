//! `BigDecimal`, up to 38 digits.

use serde::{Deserialize, Serialize};

use super::Java;
use crate::codec::Fault;

pub const CLASS: &str = "java.math.BigDecimal";

/// Decimal text, such as `1.50`, that the Java codecs store as a `java.math.BigDecimal`. To every other codec
/// it is a string.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename = "java.math.BigDecimal")]
pub struct BigDecimal(pub String);

/// `unscaled` divided by ten to the power of `scale`.
#[derive(Clone, Copy)]
pub struct Decimal {
    pub unscaled: i128,
    pub scale: i32,
}

impl Decimal {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let parse = || {
            let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let scale = i32::try_from(fraction.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
            let unscaled = format!("{whole}{fraction}").parse().ok()?;
            (!fraction.starts_with(['+', '-'])).then_some(Self { unscaled, scale })
        };
        parse().ok_or_else(unfit)
    }

    /// The text of Java's `toString`.
    pub fn text(self) -> String {
        let sign = if self.unscaled < 0 { "-" } else { "" };
        let digits = self.unscaled.unsigned_abs().to_string();
        let exponent = digits.len() as i64 - 1 - i64::from(self.scale);
        match usize::try_from(self.scale) {
            Ok(0) => format!("{sign}{digits}"),
            Ok(scale) if exponent >= -6 => {
                let padded = format!("{digits:0>width$}", width = scale + 1);
                let (whole, fraction) = padded.split_at(padded.len() - scale);
                format!("{sign}{whole}.{fraction}")
            }
            _ if digits.len() == 1 => format!("{sign}{digits}E{exponent:+}"),
            _ => format!("{sign}{}.{}E{exponent:+}", &digits[..1], &digits[1..]),
        }
    }
}

impl From<Decimal> for Java<'_> {
    fn from(decimal: Decimal) -> Self {
        Self::Decimal(decimal.text().into())
    }
}

/// The number that these big-endian bytes make when the rest are filled with `padding`.
pub fn widen(bytes: &[u8], padding: u8) -> Result<i128, Fault> {
    let mut wide = [padding; 16];
    wide[16_usize.checked_sub(bytes.len()).ok_or_else(unfit)?..].copy_from_slice(bytes);
    let number = i128::from_be_bytes(wide);
    if (number < 0) == (padding != 0) { Ok(number) } else { Err(unfit()) }
}

fn unfit() -> Fault {
    Fault::new("it is not a decimal number of at most 38 digits")
}
