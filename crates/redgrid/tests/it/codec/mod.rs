mod binary;
#[cfg(feature = "compression")]
mod compression;
mod custom;
mod default;
mod errors;
mod jackson;
mod properties;
mod text;
mod vectors;

use std::fmt::Debug;

use redgrid::ErrorKind;
use redgrid::codec::{Codec, Data, Jackson, JacksonVersion};

/// The value encodes as these bytes, and they decode as the value.
#[track_caller]
fn assert_stored<T: Data + PartialEq + Debug>(codec: &Codec, value: T, bytes: impl AsRef<[u8]>) {
    let encoded = codec.encode(&value).unwrap();
    assert_eq!(encoded.escape_ascii().to_string(), bytes.as_ref().escape_ascii().to_string(), "{codec}");
    assert_eq!(codec.decode::<T>(&encoded).unwrap(), value, "{codec}");
}

fn member<T: Data>(codec: &Codec, value: &T) -> Vec<u8> {
    codec.encode_member_with::<T, T, _>(value, <[u8]>::to_vec).unwrap()
}

#[track_caller]
fn encode_error<T: Data>(codec: &Codec, value: T) -> String {
    let error = codec.encode(&value).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Encode);
    error.to_string()
}

#[track_caller]
fn decode_error<T: Data + Debug>(codec: &Codec, bytes: impl AsRef<[u8]>) -> String {
    let error = codec.decode::<T>(bytes.as_ref()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Decode);
    error.to_string()
}

#[track_caller]
fn assert_says(message: String, part: &str) {
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

fn jackson_codecs() -> Vec<Codec> {
    let forms = [Jackson::redisson, Jackson::redisson_typed, Jackson::spring, Jackson::spring_typed];
    let both = forms.into_iter().flat_map(|form| [form(JacksonVersion::V2), form(JacksonVersion::V3)]);
    both.chain([Jackson::spring(JacksonVersion::V2).marks_in_arrays()]).map(Codec::from).collect()
}

/// Every codec that carries lists and maps.
fn structured_codecs() -> Vec<Codec> {
    let mut codecs = vec![Codec::default(), Codec::json(), Codec::jdk(), Codec::kryo5()];
    codecs.push(Codec::custom(custom::PrettyJson));
    codecs.extend(jackson_codecs());
    #[cfg(feature = "msgpack")]
    codecs.push(Codec::message_pack());
    #[cfg(feature = "compression")]
    codecs.extend(compression::all().map(|layer| Codec::kryo5().with_layer(layer)));
    codecs
}
