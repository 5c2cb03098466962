//! JSON as serde_json writes it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::inspect::inspect;
use super::tree::Sorted;
use super::{Fault, Role, plain};

pub(super) fn write<Q: Serialize + ?Sized>(value: &Q, role: Role) -> Result<Vec<u8>, Fault> {
    let found = inspect(value)?;
    if found.non_finite {
        // serde_json would write null, and the number would be lost.
        return Err(Fault::new("JSON has no NaN or infinity; store it alone, or use Codec::message_pack()"));
    }
    let written = if found.unordered && role == Role::Member {
        serde_json::to_vec(&Sorted(value))
    } else {
        serde_json::to_vec(value)
    };
    written.map_err(|error| Fault::new(error.to_string()))
}

pub fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    // One SIMD pass here spares serde_json a check of each string.
    serde_json::from_str(plain::utf8(bytes)?).map_err(|error| explain(&error))
}

#[cold]
fn explain(error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    if message.starts_with("recursion limit") {
        Fault::too_deep()
    } else if !error.is_data() {
        Fault::new(format!("it is not the JSON expected: {message}"))
    } else if let Some(cause) = message.strip_suffix(&place) {
        Fault::new(format!("{}{place}", Fault::redacted(cause)))
    } else {
        Fault::redacted(&message)
    }
}
