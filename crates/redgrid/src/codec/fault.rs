//! Why a value did not encode or decode, in words that hold none of the data.

use std::borrow::Cow;
use std::fmt;

use super::MAX_DEPTH;

/// The cause of a failure. [`Codec`](super::Codec) adds the type and the codec.
#[derive(Clone, Debug)]
pub struct Fault(Cow<'static, str>);

impl Fault {
    pub fn new(cause: impl Into<Cow<'static, str>>) -> Self {
        Self(cause.into())
    }

    pub fn too_deep() -> Self {
        Self::new(format!("it is nested more than {MAX_DEPTH} levels deep"))
    }

    pub fn damaged() -> Self {
        Self::new("the bytes are cut short, damaged or not in this format")
    }

    /// What is safe to keep of a message from a `Deserialize` implementation.
    ///
    /// serde's stock messages put the data between a fixed opening and ", expected". Others may quote it
    /// anywhere, so they are dropped whole.
    pub fn redacted(message: &str) -> Self {
        const HARMLESS: [&str; 4] =
            ["missing field `", "duplicate field `", "invalid length ", "data did not match any variant of "];
        const QUOTING: [&str; 4] = ["invalid type", "invalid value", "unknown variant", "unknown field"];
        const FOUND: [&str; 9] = [
            "string",
            "integer",
            "floating point",
            "boolean",
            "byte array",
            "sequence",
            "map",
            "null",
            "unit",
        ];

        if HARMLESS.iter().any(|opening| message.starts_with(opening)) {
            return Self::new(message.to_owned());
        }
        let Some(opening) = QUOTING.into_iter().find(|opening| message.starts_with(opening)) else {
            return Self::new("the value is rejected, in words that might quote it");
        };
        let mut cause = opening.to_owned();
        let rest = message[opening.len()..].strip_prefix(": ").unwrap_or_default();
        if let Some(found) = FOUND.into_iter().find(|found| rest.starts_with(found)) {
            cause = format!("{cause}: {found}");
        }
        let expects_nothing = message.contains(", there are no ");
        if let Some((_, expected)) = message.rsplit_once(", expected ").filter(|_| !expects_nothing) {
            cause = format!("{cause}, expected {expected}");
        }
        Self::new(cause)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::redacted(&message.to_string())
    }
}
