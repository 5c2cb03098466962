mod default;

use std::fmt::Debug;

use redgrid::ErrorKind;
use redgrid::codec::{Codec, Data};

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
