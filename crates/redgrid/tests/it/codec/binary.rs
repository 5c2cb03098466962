//! JDK serialization and Kryo, beyond the vectors.

use std::collections::HashMap;

use redgrid::codec::{BigDecimal, Codec};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::{assert_says, decode_error, encode_error};

/// A `Kid` extends a class with `id` and its own `name`. `a` and `b` are one list, and `self` is the kid.
pub fn check_bean_with_a_cycle(bytes: &[u8]) {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Kid {
        id: u64,
        name: String,
        ints: [i32; 2],
        words: Vec<Option<String>>,
        a: Vec<String>,
        b: Vec<String>,
        absent: Option<bool>,
    }
    let (a, b, words) = (vec!["x".into()], vec!["x".into()], vec![Some("a".into()), None]);
    let kid = Kid { id: 1, name: "kid".into(), ints: [1, 2], words, a, b, absent: None };
    assert_eq!(Codec::jdk().decode::<Kid>(bytes).unwrap(), kid);
    assert_says(decode_error::<Value>(&Codec::jdk(), bytes), "refers back to an object that holds it");
}

/// The start of a stream: an `Object[]` of this length. The class has handle 0, and the array handle 1.
fn object_array(length: u32) -> Vec<u8> {
    [b"\xac\xed\0\x05ur\0\x13[Ljava.lang.Object;\0\0\0\0\0\0\0\0\x02\0\0xp", &length.to_be_bytes()[..]]
        .concat()
}

fn reference(handle: u32) -> Vec<u8> {
    [&b"q"[..], &(0x7e_0000 + handle).to_be_bytes()].concat()
}

/// An array of arrays, in which each refers `width` times to the one before.
fn layers(count: u32, width: u32) -> Vec<u8> {
    let mut bytes = object_array(count);
    for layer in 0..count {
        let item = if layer == 0 { b"p".to_vec() } else { reference(layer + 1) };
        bytes.extend([&b"u"[..], &reference(0), &width.to_be_bytes(), &item.repeat(width as usize)].concat());
    }
    bytes
}

#[test]
fn references_cannot_multiply_a_value_without_bound() {
    let small = Codec::jdk().decode::<Value>(&layers(2, 2)).unwrap();
    assert_eq!(small.to_string(), "[[null,null],[[null,null],[null,null]]]");
    assert_says(decode_error::<Value>(&Codec::jdk(), layers(60, 2)), "once copied, are too large");
    assert_says(decode_error::<Value>(&Codec::jdk(), layers(300, 1)), "more than 256 levels");
}

#[test]
fn a_claimed_length_is_not_believed() {
    assert_says(decode_error::<Value>(&Codec::jdk(), object_array(u32::MAX)), "cut short");
    let two_billion_nulls = b"\x01\0java.util.ArrayLis\xf4\xff\xff\xff\xff\x0f\0";
    assert_says(decode_error::<Value>(&Codec::kryo5(), two_billion_nulls), "more items than its size allows");

    let nulls = vec![None::<i32>; 100_000];
    assert_eq!(
        Codec::kryo5().decode::<Vec<Option<i32>>>(&Codec::kryo5().encode(&nulls).unwrap()).unwrap(),
        nulls
    );
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    let jdk = |depth: usize| {
        [object_array(1), [&b"u"[..], &reference(0), &[0, 0, 0, 1]].concat().repeat(depth - 2), b"p".into()]
            .concat()
    };
    let kryo = |depth: usize| {
        [&b"\x01\0java.util.ArrayLis\xf4"[..], &b"\x02\x01\0".repeat(depth - 1), b"\x01"].concat()
    };
    assert!(Codec::jdk().decode::<Value>(&jdk(256)).unwrap().is_array());
    assert!(Codec::kryo5().decode::<Value>(&kryo(256)).unwrap().is_array());
    for depth in [257, 100_000] {
        assert_says(decode_error::<Value>(&Codec::jdk(), jdk(depth)), "more than 256 levels");
        assert_says(decode_error::<Value>(&Codec::kryo5(), kryo(depth)), "more than 256 levels");
    }
}

#[test]
fn the_rust_type_picks_the_java_class() {
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Id(Box<Uuid>);

    let (codec, id) = (Codec::kryo5(), Uuid::from_u128(7));
    assert_eq!(codec.encode(&Id(id.into())).unwrap(), codec.encode(&id).unwrap());
    assert_eq!(codec.encode(&id.to_string()).unwrap()[0], 3, "text that looks like a UUID stays a String");
    assert_eq!(codec.encode(&1_u16).unwrap(), codec.encode(&1_i32).unwrap());
    assert_eq!(codec.encode(&1_u32).unwrap(), codec.encode(&1_i64).unwrap());
    for bytes in
        [codec.encode(&[1_u8]), codec.encode(&Box::<[u8]>::from([1])), codec.encode(&Some(vec![1_u8]))]
    {
        assert_eq!(bytes.unwrap(), codec.encode(&vec![1_u8]).unwrap());
    }
    assert_eq!(codec.decode::<Vec<i8>>(&codec.encode(&vec![255_u8]).unwrap()).unwrap(), [-1]);
}

#[test]
fn a_value_of_another_class_is_not_coerced() {
    for codec in [Codec::jdk(), Codec::kryo5()] {
        let text = codec.encode(&String::from("12")).unwrap();
        assert_says(decode_error::<i64>(&codec, &text), "invalid type: string, expected i64");
        assert_says(decode_error::<Vec<u8>>(&codec, &text), "invalid type: string");
        assert_says(decode_error::<u8>(&codec, codec.encode(&-1).unwrap()), "invalid value: integer");
        let list = codec.encode(&vec![1]).unwrap();
        assert_says(decode_error::<HashMap<i32, i32>>(&codec, list), "invalid type: sequence");
    }
}

#[test]
fn what_java_cannot_hold_is_refused_with_a_way_out() {
    #[derive(Serialize, Deserialize)]
    enum Status {
        Open,
    }
    assert_says(encode_error(&Codec::kryo5(), vec![Status::Open]), "store its name as a String");
    assert_says(encode_error(&Codec::jdk(), Status::Open), "#[serde(rename = \"com.example.Status\")]");
    let zoned: jiff::ZonedDateTime = "1970-01-01T00:00Z[UTC]".parse().unwrap();
    for codec in [Codec::jdk(), Codec::kryo5()] {
        assert_says(encode_error(&codec, u64::MAX), "use a BigDecimal or a String");
        assert_says(encode_error(&codec, '😀'), "use a String");
        assert_says(encode_error(&codec, zoned.clone()), "store its timestamp");
        assert_says(encode_error(&codec, BigDecimal("9".repeat(39))), "at most 38 digits");
    }
    assert_says(decode_error::<String>(&Codec::kryo5(), b"\x03\x82\xed\xa0\xbd"), "half of a surrogate pair");
}
