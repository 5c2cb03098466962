//! What a failure to decode says, and what it keeps to itself.

use std::collections::BTreeMap;
use std::fmt::Debug;

use redgrid::codec::{Codec, Data, Jackson, JacksonVersion};
use serde::{Deserialize, Serialize};

use super::{assert_says, decode_error, structured_codecs};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Account {
    balance: u8,
}

#[derive(Debug, Serialize, Deserialize)]
enum Plan {
    Free,
}

#[derive(Debug, Serialize, Deserialize)]
enum Never {}

#[test]
fn an_error_never_quotes_the_data() {
    fn check<T: Data + Debug>(codec: &Codec, stored: impl Data) {
        let message = decode_error::<T>(codec, codec.encode(&stored).unwrap());
        assert!(!message.contains("hunter") && !message.contains("31337"), "{message}");
    }
    let secret = || String::from("hunter2\", expected hunter2");
    for codec in &structured_codecs() {
        check::<u8>(codec, secret());
        check::<u8>(codec, 31337);
        check::<Plan>(codec, Some(secret()));
        check::<Never>(codec, Some(secret()));
        check::<jiff::Timestamp>(codec, secret());
        check::<uuid::Uuid>(codec, secret());
        check::<Account>(codec, BTreeMap::from([(secret(), 1)]));
        check::<Account>(codec, BTreeMap::from([(String::from("balance"), secret())]));
        check::<Account>(codec, BTreeMap::from([(String::from("balance"), 31337)]));
    }
}

#[test]
fn an_error_names_the_type_the_codec_and_the_cause() {
    let codec = &Codec::default();
    assert_eq!(
        decode_error::<Vec<Account>>(codec, r#"[{"balance":"much"}]"#),
        "cannot decode Vec<Account> with the default codec: invalid type: string, expected u8 at line 1 column 18"
    );
    assert_says(decode_error::<Account>(codec, "{}"), "missing field `balance`");
    assert_says(decode_error::<Plan>(codec, "\"Gold\""), "unknown variant, expected `Free`");
}

#[test]
fn an_error_names_the_format_that_the_bytes_are_in() {
    let value = BTreeMap::from([(String::from("numbers"), vec![1])]);
    let formats = [
        (Codec::jdk(), "JDK serialization"),
        (Codec::kryo5(), "Kryo"),
        (Jackson::spring(JacksonVersion::V2).into(), "JSON with Jackson's type marks"),
        #[cfg(feature = "msgpack")]
        (Codec::message_pack(), "MessagePack"),
    ];
    for (writer, name) in &formats {
        let bytes = writer.encode(&value).unwrap();
        let others = formats.iter().filter(|(_, other)| other != name).map(|(reader, _)| reader);
        for reader in others.chain([&Codec::default()]) {
            let error = decode_error::<BTreeMap<String, Vec<i32>>>(reader, &bytes);
            assert_says(error, &format!("the bytes look like {name}"));
        }
        assert!(!decode_error::<i32>(writer, &bytes).contains("look like"));
    }
    assert_says(decode_error::<String>(&Codec::default(), b"\x03hell\xef"), "look like Kryo");
    assert_says(decode_error::<i64>(&Codec::kryo5(), "12"), "look like plain text");
    assert_says(decode_error::<Account>(&Codec::jdk(), "{}"), "look like JSON");
    assert_says(decode_error::<Account>(&Codec::json(), r#"{"@type":"a.B","id":1L}"#), "look like fastjson");
}

#[cfg(feature = "msgpack")]
#[test]
fn message_pack_is_bounded_and_whole() {
    #[derive(Debug, Serialize, Deserialize)]
    enum Chain {
        A(Box<Chain>),
    }
    let codec = &Codec::message_pack();
    assert_eq!(codec.encode(&Account { balance: 1 }).unwrap(), b"\x81\xa7balance\x01");
    assert_says(decode_error::<Chain>(codec, b"\x81\xa1A".repeat(100_000)), "more than 127 levels");
    assert_says(decode_error::<u8>(codec, "12"), "not in this format");
    assert_says(decode_error::<String>(codec, b"\xdb\xff\xff\xff\xff"), "cut short");
}
