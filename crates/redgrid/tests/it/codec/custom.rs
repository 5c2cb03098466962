//! Formats and layers of the user's own.

use redgrid::codec::{BoxError, Codec, Format, Layer};
use serde::Serialize;
use serde::de::DeserializeSeed;

use super::{assert_says, assert_stored, decode_error};

pub struct PrettyJson;

impl Format for PrettyJson {
    fn name(&self) -> &str {
        "pretty JSON"
    }

    fn encode<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<u8>, BoxError> {
        Ok(serde_json::to_vec_pretty(value)?)
    }

    fn decode<'a, S: DeserializeSeed<'a>>(&self, bytes: &'a [u8], seed: S) -> Result<S::Value, BoxError> {
        Ok(seed.deserialize(&mut serde_json::Deserializer::from_slice(bytes))?)
    }
}

struct Prefix(&'static str);

impl Layer for Prefix {
    fn name(&self) -> &str {
        self.0
    }

    fn wrap(&self, bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
        Ok([self.0.as_bytes(), bytes].concat())
    }

    fn unwrap(&self, bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
        Ok(bytes.strip_prefix(self.0.as_bytes()).ok_or("the prefix is missing")?.to_vec())
    }
}

#[test]
fn layers_stack_around_a_format() {
    let codec = &Codec::custom(PrettyJson).with_layer(Prefix("a")).with_layer(Prefix("b"));
    assert_stored(codec, vec![1], "ba[\n  1\n]");
    assert_says(decode_error::<i32>(codec, "b1"), "the pretty JSON + a + b codec: the prefix is missing");
}
