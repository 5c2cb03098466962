use redgrid_driver::{Command, ToArgs};

use super::{invalid, keywords};

/// The sign and width of an integer inside a bitmap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitType {
    /// Of 1 to 64 bits.
    Signed(u8),
    /// Of 1 to 63 bits.
    Unsigned(u8),
}

impl ToArgs for BitType {
    fn write_args(&self, command: &mut Command) {
        let (sign, bits) = match *self {
            Self::Signed(bits @ 1..=64) => (b"i", bits),
            Self::Unsigned(bits @ 1..=63) => (b"u", bits),
            _ => {
                let cause =
                    format!("a bit field has 1 to 64 bits if signed and 1 to 63 if not, unlike {self:?}");
                return command.fail(invalid(cause));
            }
        };
        command.push_joined(&[sign, itoa::Buffer::new().format(bits).as_bytes()]);
    }
}

keywords! {
    /// What a write to a bit field does when the number does not fit.
    Overflow {
        /// Wraps around, as by default.
        Wrap = "WRAP",
        /// Stops at the smallest or largest number.
        Saturate = "SAT",
        /// Writes nothing and gives `None`.
        Fail = "FAIL",
    }
}

keywords! {
    /// How `BITOP` combines bitmaps.
    #[non_exhaustive]
    BitOp {
        /// The bits that are in all.
        And = "AND",
        /// The bits that are in any.
        Or = "OR",
        /// The bits that are in an odd number of them.
        Xor = "XOR",
        /// The inverse of one bitmap.
        Not = "NOT",
        /// The bits of the first that are in no other (Redis 8.2).
        Diff = "DIFF",
        /// The bits of the others that are not in the first (Redis 8.2).
        Diff1 = "DIFF1",
        /// The bits of the first that are also in another (Redis 8.2).
        AndOr = "ANDOR",
        /// The bits that are in exactly one (Redis 8.2).
        One = "ONE",
    }
}
