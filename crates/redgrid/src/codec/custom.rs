//! Codecs of the user's own.

use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error as _};

use super::inspect::inspect;
use super::tree::Sorted;
use super::{Codec, Fault, Role};

/// The error of a [`Format`] or a [`Layer`].
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A serde format, for [`Codec::custom`].
///
/// ```
/// use redgrid::codec::{BoxError, Codec, Format};
/// use serde::{Serialize, de::DeserializeSeed};
///
/// struct PrettyJson;
///
/// impl Format for PrettyJson {
///     fn name(&self) -> &str {
///         "pretty JSON"
///     }
///
///     fn encode<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<u8>, BoxError> {
///         Ok(serde_json::to_vec_pretty(value)?)
///     }
///
///     fn decode<'a, S: DeserializeSeed<'a>>(&self, bytes: &'a [u8], seed: S) -> Result<S::Value, BoxError> {
///         Ok(seed.deserialize(&mut serde_json::Deserializer::from_slice(bytes))?)
///     }
/// }
///
/// assert_eq!(Codec::custom(PrettyJson).encode(&[1])?, b"[\n  1\n]");
/// # Ok::<(), redgrid::Error>(())
/// ```
pub trait Format: Send + Sync + 'static {
    /// What error messages call this format.
    fn name(&self) -> &str;

    /// Writes a value. In a key, field or member, maps and sets arrive sorted.
    fn encode<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<u8>, BoxError>;

    /// Hands the format's deserializer to `seed`. Of an error's text, only what cannot quote data is shown.
    fn decode<'a, S: DeserializeSeed<'a>>(&self, bytes: &'a [u8], seed: S) -> Result<S::Value, BoxError>;
}

/// A reversible change to a codec's bytes, such as compression or encryption, for [`Codec::with_layer`].
///
/// Its errors are shown as they are, so they must not quote the bytes. Redis compares keys, fields and members
/// as bytes, so a layer that serves those must give the same output every time.
pub trait Layer: Send + Sync + 'static {
    /// What error messages call this layer.
    fn name(&self) -> &str;

    /// From the codec's bytes to those that are stored.
    fn wrap(&self, bytes: &[u8]) -> Result<Vec<u8>, BoxError>;

    /// From the stored bytes back to the codec's.
    fn unwrap(&self, bytes: &[u8]) -> Result<Vec<u8>, BoxError>;
}

pub struct Layered {
    pub inner: Codec,
    pub layer: Box<dyn Layer>,
}

impl Layered {
    pub fn wrap(&self, bytes: &[u8]) -> Result<Vec<u8>, Fault> {
        self.layer.wrap(bytes).map_err(|error| Fault::new(error.to_string()))
    }

    pub fn unwrap(&self, bytes: &[u8]) -> Result<Vec<u8>, Fault> {
        self.layer.unwrap(bytes).map_err(|error| Fault::new(error.to_string()))
    }
}

/// A [`Format`] without its generics.
pub trait ErasedFormat: Send + Sync {
    fn name(&self) -> &str;
    fn encode(&self, value: &dyn erased_serde::Serialize) -> Result<Vec<u8>, BoxError>;
    fn decode(&self, bytes: &[u8], seed: Seed<'_>) -> Result<(), BoxError>;
}

impl<F: Format> ErasedFormat for F {
    fn name(&self) -> &str {
        Format::name(self)
    }

    fn encode(&self, value: &dyn erased_serde::Serialize) -> Result<Vec<u8>, BoxError> {
        Format::encode(self, value)
    }

    fn decode(&self, bytes: &[u8], seed: Seed<'_>) -> Result<(), BoxError> {
        Format::decode(self, bytes, seed)
    }
}

/// Reads a value of a type that only its closure knows.
pub struct Seed<'a>(&'a mut dyn FnMut(&mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()>);

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.0(&mut <dyn erased_serde::Deserializer>::erase(from)).map_err(D::Error::custom)
    }
}

pub(super) fn write<Q>(format: &dyn ErasedFormat, value: &Q, role: Role) -> Result<Vec<u8>, Fault>
where
    Q: Serialize + ?Sized,
{
    let sort = role == Role::Member && inspect(value)?.unordered;
    let written = if sort { format.encode(&Sorted(value)) } else { format.encode(&value) };
    written.map_err(|error| Fault::new(error.to_string()))
}

pub fn read<T: DeserializeOwned>(format: &dyn ErasedFormat, bytes: &[u8]) -> Result<T, Fault> {
    let mut value = None;
    let seed = Seed(&mut |from| erased_serde::deserialize(from).map(|read| value = Some(read)));
    format.decode(bytes, seed).map_err(|error| Fault::redacted(&error.to_string()))?;
    value.ok_or_else(|| Fault::new("the format returned without a value"))
}
