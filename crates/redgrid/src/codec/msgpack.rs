//! MessagePack.

use rmp_serde::Deserializer;
use rmp_serde::decode::Error;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::inspect::inspect;
use super::tree::Sorted;
use super::{Fault, MAX_DEPTH, Role};

pub(super) fn write<Q: Serialize + ?Sized>(value: &Q, role: Role) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(128);
    let mut to = rmp_serde::Serializer::new(&mut bytes).with_struct_map();
    let sort = inspect(value)?.unordered && role == Role::Member;
    let written = if sort { Sorted(value).serialize(&mut to) } else { value.serialize(&mut to) };
    written.map_err(|error| Fault::new(error.to_string()))?;
    Ok(bytes)
}

pub fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    // On a typed read rmp-serde counts no depth for enums, and it never looks for bytes left over.
    let mut rest = bytes;
    let mut check = Deserializer::new(&mut rest);
    check.set_max_depth(MAX_DEPTH + 1);
    IgnoredAny::deserialize(&mut check).map_err(explain)?;
    if !rest.is_empty() {
        return Err(Fault::damaged());
    }
    rmp_serde::from_slice(bytes).map_err(explain)
}

fn explain(error: Error) -> Fault {
    match error {
        Error::DepthLimitExceeded => Fault::too_deep(),
        Error::Syntax(message) => Fault::redacted(&message),
        Error::TypeMismatch(_) | Error::LengthMismatch(_) | Error::OutOfRange => {
            Fault::new("the stored value is of another type")
        }
        _ => Fault::damaged(),
    }
}
