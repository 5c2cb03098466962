//! The default codec.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::net::Ipv4Addr;

use bytes::Bytes;
use redgrid::codec::Codec;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{assert_says, assert_stored, decode_error, encode_error, member};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Wrapper<T>(T);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Reading {
    place: String,
    level: Option<f64>,
}

#[test]
fn the_type_picks_the_form() {
    let codec = &Codec::default();
    assert_stored(codec, String::from("\"é\""), "\"é\"");
    assert_stored(codec, 'é', "é");
    assert_stored(codec, Ipv4Addr::LOCALHOST, "127.0.0.1");
    assert_stored(codec, i64::MIN, "-9223372036854775808");
    assert_stored(codec, u128::MAX, u128::MAX.to_string());
    assert_stored(codec, 0.1_f32, "0.1");
    assert_stored(codec, f64::NEG_INFINITY, "-inf");
    assert_stored(codec, vec![0_u8, 255], [0, 255]);
    assert_stored(codec, Vec::<u8>::new(), "");
    assert_stored(codec, Bytes::from_static(&[0, 255]), [0, 255]);
    assert_stored(codec, Box::<[u8]>::from([0, 255]), [0, 255]);
    assert_stored(codec, VecDeque::from([0_u8, 255]), [0, 255]);
    assert_stored(codec, true, "true");
    assert_stored(codec, Vec::<u16>::new(), "[]");
    assert_stored(codec, BTreeSet::from([1_u8, 2]), "[1,2]");
    assert_stored(codec, Some(String::from("null")), "\"null\"");
    assert_stored(codec, json!("text"), "\"text\"");
    assert_stored(codec, Reading { place: "Oslo".into(), level: None }, r#"{"place":"Oslo","level":null}"#);
}

#[test]
fn a_newtype_follows_its_inner_type() {
    let codec = &Codec::default();
    assert_stored(codec, Wrapper(Wrapper(String::from("a"))), "a");
    assert_stored(codec, Wrapper(7_u64), "7");
    assert_stored(codec, Wrapper(vec![0_u8, 255]), [0, 255]);
    assert_stored(codec, vec![Wrapper(1_u8)], "[1]");
}

#[test]
fn a_borrowed_form_encodes_as_the_owned_one() {
    let codec = Codec::default();
    assert_eq!(codec.encode_with::<String, str, _>("a", <[u8]>::to_vec).unwrap(), b"a");
    assert_eq!(codec.encode_with::<Bytes, [u8], _>(b"\xff", <[u8]>::to_vec).unwrap(), b"\xff");
    assert_eq!(codec.encode_with::<Vec<i32>, [i32], _>(&[1], <[u8]>::to_vec).unwrap(), b"[1]");
    assert_eq!(codec.encode_with::<[u8; 1], [u8], _>(&[1], <[u8]>::to_vec).unwrap(), b"[1]");
}

#[test]
fn strings_and_buffers_are_lent_without_a_copy() {
    let codec = Codec::default();
    let (text, bytes, wrapped) = (String::from("abc"), Bytes::from_static(b"abc"), Wrapper(vec![1_u8]));
    assert_eq!(codec.encode_with::<String, _, _>(&text, <[u8]>::as_ptr).unwrap(), text.as_ptr());
    assert_eq!(codec.encode_with::<Bytes, _, _>(&bytes, <[u8]>::as_ptr).unwrap(), bytes.as_ptr());
    assert_eq!(codec.encode_with::<Wrapper<_>, _, _>(&wrapped, <[u8]>::as_ptr).unwrap(), wrapped.0.as_ptr());
}

#[test]
fn members_have_their_maps_and_sets_sorted() {
    let map: HashMap<u8, HashSet<i32>> = (8..12).map(|key| (key, (-1..3).collect())).collect();
    let sorted = r#"[[3,1],{"8":[-1,0,1,2],"9":[-1,0,1,2],"10":[-1,0,1,2],"11":[-1,0,1,2]}]"#;
    assert_eq!(member(&Codec::default(), &(vec![3, 1], map)), sorted.as_bytes());
}

#[test]
fn what_json_would_lose_is_refused() {
    let codec = &Codec::default();
    let reading = Reading { place: String::new(), level: Some(f64::NAN) };
    assert_says(encode_error(codec, vec![reading]), "Vec<Reading> with the default codec: JSON has no NaN");

    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner]));
    assert_stored(codec, nested(127), nested(127).to_string());
    assert_says(encode_error(codec, nested(128)), "more than 127 levels");
    assert_says(decode_error::<serde_json::Value>(codec, nested(128).to_string()), "more than 127 levels");
}

#[test]
fn a_number_out_of_range_is_refused() {
    let codec = &Codec::default();
    assert_says(decode_error::<u8>(codec, "256"), "not a whole number within");
    assert_says(decode_error::<i64>(codec, "1.5"), "not a whole number within");
    assert_says(decode_error::<f32>(codec, "1e39"), "not a number within");
}
