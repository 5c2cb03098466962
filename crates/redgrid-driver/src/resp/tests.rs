use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::ErrorKind;

fn sized(mark: char, bytes: &[u8]) -> Vec<u8> {
    [format!("{mark}{}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

/// A value and one of the ways that a server may write it.
fn replies() -> impl Strategy<Value = (Value, Vec<u8>)> {
    let line = |value: Value, text: String| (value, format!("{text}\r\n").into_bytes());
    let leaf = prop_oneof![
        prop::sample::select(vec!["_", "$-1", "*-1"]).prop_map(move |text| line(Value::Nil, text.into())),
        prop_oneof![any::<i64>(), -5..200i64, Just(i64::MIN), Just(i64::MAX)]
            .prop_map(move |number| line(Value::Int(number), format!(":{number}"))),
        (-1e9..1e9).prop_map(move |number| line(Value::Double(number), format!(",{number}"))),
        any::<bool>().prop_map(move |yes| line(Value::Bool(yes), if yes { "#t" } else { "#f" }.into())),
        "[ -~]{0,20}".prop_map(move |text| line(Value::Status(text.clone()), format!("+{text}"))),
        "[ -~]{0,20}".prop_map(move |text| line(Value::Error(text.clone()), format!("-{text}"))),
        "[ -~\r\n]{0,20}".prop_map(|text| (Value::Error(text.clone()), sized('!', text.as_bytes()))),
        "[a-z\r\n]{0,20}".prop_map(|text| (
            Value::Bytes(text.clone().into()),
            sized('=', format!("txt:{text}").as_bytes())
        )),
        prop::collection::vec(any::<u8>(), 0..130)
            .prop_map(|bytes| (Value::Bytes(bytes.clone()), sized('$', &bytes))),
    ];
    leaf.prop_recursive(4, 24, 6, |member| {
        prop_oneof![
            (prop::collection::vec(member.clone(), 0..6), "[*~]").prop_map(|(members, mark)| {
                let (values, bytes): (Vec<_>, Vec<_>) = members.into_iter().unzip();
                let head = format!("{mark}{}\r\n", values.len()).into_bytes();
                (Value::Array(values), [head, bytes.concat()].concat())
            }),
            prop::collection::vec((member.clone(), member.clone()), 0..3).prop_map(|pairs| {
                let mut bytes = format!("%{}\r\n", pairs.len()).into_bytes();
                pairs.iter().for_each(|(key, value)| bytes.extend(key.1.iter().chain(&value.1)));
                (Value::Map(pairs.into_iter().map(|(key, value)| (key.0, value.0)).collect()), bytes)
            }),
            member
                .prop_map(|(value, bytes)| (value, [b"|1\r\n+ttl\r\n*1\r\n:1\r\n".to_vec(), bytes].concat())),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_reply_ends_at_the_same_place_wherever_it_is_split((value, bytes) in replies()) {
        let input = [&bytes[..], b":1\r\n"].concat();
        let mut byte_by_byte = Scanner::new(1 << 20);
        for split in 0..bytes.len() {
            prop_assert_eq!(byte_by_byte.scan(&input[..split], 1).unwrap(), None);
            let mut in_two = Scanner::new(1 << 20);
            prop_assert_eq!(in_two.scan(&input[..split], 1).unwrap(), None);
            prop_assert!(in_two.expected_length() <= bytes.len());
            prop_assert_eq!(in_two.scan(&input, 1).unwrap(), Some(bytes.len()));
        }
        prop_assert_eq!(byte_by_byte.scan(&input, 1).unwrap(), Some(bytes.len()));
        prop_assert_eq!(byte_by_byte.scan(&input, 2).unwrap(), Some(input.len()));
        prop_assert_eq!(Reader::new(&input).skip().unwrap(), &bytes[..]);
        let mut reader = Reader::new(&input);
        prop_assert_eq!(reader.read::<Value>().unwrap(), value);
        prop_assert_eq!(reader.rest(), b":1\r\n");
    }

    #[test]
    fn the_reader_agrees_with_the_scanner_on_damaged_replies(
        (_, mut bytes) in replies(), at in any::<prop::sample::Index>(), byte in "[-$*%|:_#0-9\r\nx]",
    ) {
        *at.get_mut(&mut bytes) = byte.as_bytes()[0];
        let _ = Reader::new(&bytes).read::<Value>();
        if let Ok(Some(length)) = Scanner::new(1 << 20).scan(&bytes, 1) {
            prop_assert_eq!(Reader::new(&bytes).skip().unwrap().len(), length);
        }
    }
}

#[test]
fn malformed_replies_are_refused() {
    for input in ["HTTP/1.1 400", "$x\r\n", "$-2\r\n", "$1\r\nab\r\n", ":\r\n", "#x\r\n", "+a\n", "%-1\r\n"] {
        let error = Scanner::new(1000).scan(input.as_bytes(), 1).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Protocol, "{input:?}");
    }
    assert!(Scanner::new(1000).scan(b":9223372036854775808\r\n", 1).is_err());
}

#[test]
fn a_reply_past_the_limit_is_refused_before_it_has_arrived() {
    let (endless_line, endless_array) = (format!("+{}", "a".repeat(101)), "*1\r\n".repeat(26));
    for input in ["$101\r\n", "*9223372036854775807\r\n", &endless_line, &endless_array] {
        let error = Scanner::new(100).scan(input.as_bytes(), 1).unwrap_err();
        assert!(error.to_string().contains("max_reply_size (100 bytes)"), "{error}");
    }
}

#[test]
fn the_number_of_frames_is_fixed_only_by_the_first_byte() {
    let mut scanner = Scanner::new(100);
    assert_eq!(scanner.scan(b"", 1).unwrap(), None);
    assert_eq!(scanner.scan(b":1\r\n:0\r\n", 2).unwrap(), Some(8));
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| format!("{}:1\r\n", "*1\r\n".repeat(depth));
    assert!(Reader::new(nested(MAX_DEPTH).as_bytes()).read::<Value>().is_ok());
    let error = Reader::new(nested(1_000_000).as_bytes()).read::<Value>().unwrap_err();
    assert!(error.to_string().contains("deeper than 128"), "{error}");
}

#[test]
fn pairs_read_the_same_flat_nested_and_as_a_map() {
    let forms = ["*2\r\n$1\r\na\r\n$3\r\n1.5\r\n", "*1\r\n*2\r\n$1\r\na\r\n,1.5\r\n", "%1\r\n+a\r\n,1.5\r\n"];
    for form in forms {
        let pairs: BTreeMap<String, f64> = Reader::new(form.as_bytes()).read().unwrap();
        assert_eq!(pairs, BTreeMap::from([("a".into(), 1.5)]));
    }
}
