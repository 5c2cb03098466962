//! Reading RESP2 and RESP3: finding where replies end, and decoding them in place.

mod decode;
mod reader;
mod scanner;
#[cfg(test)]
mod tests;
mod value;

pub use decode::FromReply;
pub use reader::{Reader, Token};
pub(crate) use scanner::Scanner;
pub use value::{MAX_DEPTH, Value};

/// Reads a decimal number and its line end. Returns the number and the bytes used, or `None` if `input` does
/// not start with a whole, well-formed one.
#[inline]
fn number_line(input: &[u8]) -> Option<(i64, usize)> {
    // Nearly every length has one or two digits.
    match *input {
        [a @ b'0'..=b'9', b'\r', b'\n', ..] => Some((i64::from(a - b'0'), 3)),
        [a @ b'0'..=b'9', b @ b'0'..=b'9', b'\r', b'\n', ..] => {
            Some((i64::from((a - b'0') * 10 + (b - b'0')), 4))
        }
        _ => long_number_line(input),
    }
}

fn long_number_line(input: &[u8]) -> Option<(i64, usize)> {
    let negative = input.first() == Some(&b'-');
    let start = usize::from(negative || input.first() == Some(&b'+'));
    // Counted downwards, since `i64::MIN` has no positive twin.
    let mut below_zero = 0i64;
    for (at, byte) in input.iter().enumerate().take(MAX_NUMBER_LINE - 1).skip(start) {
        match byte {
            b'0'..=b'9' => below_zero = below_zero.checked_mul(10)?.checked_sub(i64::from(byte - b'0'))?,
            b'\r' if at > start && input.get(at + 1) == Some(&b'\n') => {
                return Some((if negative { below_zero } else { below_zero.checked_neg()? }, at + 2));
            }
            _ => return None,
        }
    }
    None
}

/// The length of `-9223372036854775808\r\n`.
const MAX_NUMBER_LINE: usize = 22;
