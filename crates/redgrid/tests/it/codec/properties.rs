//! Seeded properties that hold for every codec.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;
use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime, civil, tz::TimeZone};
use proptest::collection::{btree_map, hash_map, hash_set, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use redgrid::codec::{BigDecimal, Codec, Data, Jackson, JacksonVersion};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::vectors::{cases, codec_of, unhex};
use super::{jackson_codecs, member, structured_codecs};

#[track_caller]
fn round_trip<T: Data + PartialEq + Debug>(codec: &Codec, value: &T) {
    for bytes in [codec.encode(value).unwrap(), member(codec, value)] {
        assert_eq!(&codec.decode::<T>(&bytes).unwrap(), value, "{codec}");
    }
}

fn every_codec() -> Vec<Codec> {
    [structured_codecs(), vec![Codec::string(), Codec::spring_text()]].concat()
}

fn text() -> impl Strategy<Value = String> {
    prop_oneof![vec(any::<char>(), 0..70).prop_map(String::from_iter), "[\0-\x7f]{0,70}"]
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "a.Event")]
enum Event {
    Started,
    Named(String),
    Moved(i32, i32),
    #[serde(rename = "a.Sized")]
    Sized {
        bytes: Option<u32>,
        seen: HashSet<i64>,
    },
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        any::<()>().prop_map(|()| Event::Started),
        text().prop_map(Event::Named),
        any::<(i32, i32)>().prop_map(|(x, y)| Event::Moved(x, y)),
        any::<(Option<u32>, [i64; 3])>().prop_map(|(bytes, seen)| Event::Sized { bytes, seen: seen.into() }),
    ]
}

/// Whatever is read, as whichever type, the only failure is an error of the right kind.
fn decode_as_many_types(codec: &Codec, bytes: &[u8]) {
    macro_rules! decode {
        ($($type:ty),*) => {$(
            if let Err(error) = codec.decode::<$type>(bytes) {
                assert_eq!(error.kind(), redgrid::ErrorKind::Decode);
            }
        )*};
    }
    decode!(Value, String, i64, f32, bool, Vec<u8>, Vec<Event>, HashMap<i64, Option<String>>, BigDecimal);
    decode!(Timestamp, civil::DateTime, ZonedDateTime, Span, Duration, SystemTime);
}

/// Java's bytes, each with the codec that reads them.
fn samples() -> Vec<(Codec, Vec<u8>)> {
    let cases = ["kryo5", "jdk", "jdk_classes", "jackson", "converters"].into_iter().flat_map(cases);
    let whole = cases.filter(|case| case["hex"].as_str().is_some_and(|hex| !hex.is_empty()));
    whole.map(|case| (codec_of(&case), unhex(&case["hex"]))).collect()
}

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn single_values_round_trip(
        text in text(),
        bytes: Vec<u8>,
        numbers: (i8, u16, i32, i64),
        floats: (f32, f64),
        id: u128,
    ) {
        for codec in &every_codec() {
            round_trip(codec, &text);
            round_trip(codec, &bytes);
            round_trip(codec, &numbers.0);
            round_trip(codec, &numbers.1);
            round_trip(codec, &numbers.2);
            round_trip(codec, &numbers.3);
            round_trip(codec, &floats.0);
            round_trip(codec, &floats.1);
            round_trip(codec, &Uuid::from_u128(id));
        }
    }

    #[test]
    fn collections_round_trip(
        lists in vec(vec(proptest::option::of(text()), 0..4), 0..4),
        numbers in vec(any::<Option<i64>>(), 0..80),
        map in btree_map(any::<i32>(), any::<Option<(bool, Vec<u8>)>>(), 0..4),
    ) {
        for codec in &structured_codecs() {
            round_trip(codec, &lists);
            round_trip(codec, &numbers);
            round_trip(codec, &map);
        }
    }

    #[test]
    fn enums_and_structs_round_trip(events in vec(event(), 0..5)) {
        let binary = |codec: &Codec| ["JDK", "Kryo5"].iter().any(|name| codec.to_string().starts_with(name));
        for codec in structured_codecs().iter().filter(|codec| !binary(codec)) {
            round_trip(codec, &events);
        }
    }

    #[test]
    fn times_and_decimals_round_trip(
        second in -300_000_000_000_i64..250_000_000_000,
        nanos in 0..1_000_000_000_i32,
        unit in select(vec![1, 1_000, 1_000_000, 1_000_000_000]),
        unscaled: i64,
        decimals in 1..6_usize,
    ) {
        let at = Timestamp::new(second, nanos - nanos % unit).unwrap();
        let local = TimeZone::UTC.to_datetime(at);
        let numeric = Jackson::spring(JacksonVersion::V2).numeric_times().into();
        let iso = Jackson::redisson(JacksonVersion::V3).into();
        for codec in &[Codec::spring_text(), Codec::jdk(), Codec::kryo5(), numeric, iso] {
            round_trip(codec, &at);
            round_trip(codec, &local);
            round_trip(codec, &local.date());
            round_trip(codec, &local.time());
            round_trip::<SignedDuration>(codec, &at.as_duration());
            round_trip(codec, &at.as_duration().unsigned_abs());
            round_trip(codec, &BigDecimal(format!("{unscaled}.{}", "5".repeat(decimals))));
        }
    }

    #[test]
    fn equal_members_have_equal_bytes(map in hash_map("[a-z]{0,3}", hash_set(any::<i32>(), 0..6), 0..6)) {
        // Each new map and set has a hasher, and so an order, of its own.
        let rebuilt: HashMap<String, HashSet<i32>> =
            map.iter().map(|(key, set)| (key.clone(), set.iter().copied().collect())).collect();
        for codec in &structured_codecs() {
            assert_eq!(member(codec, &map), member(codec, &rebuilt), "{codec}");
        }
    }

    #[test]
    fn arbitrary_bytes_never_panic(bytes in vec(any::<u8>(), 0..40), text in "[-+.:PTZEHMS0-9\\[\\]\",é]{0,24}") {
        for codec in &every_codec() {
            decode_as_many_types(codec, &bytes);
            decode_as_many_types(codec, text.as_bytes());
        }
    }
}

proptest! {
    #![proptest_config(config(4096))]

    #[test]
    fn damaged_values_never_panic(
        (codec, mut bytes) in select(samples()),
        edits in vec(any::<(Index, u8)>(), 1..4),
        cut: Option<Index>,
    ) {
        // Counted from the end and squared, since the class names at the start are the dullest part.
        for (place, byte) in edits {
            let from_end = place.index(bytes.len()).pow(2) / bytes.len();
            *bytes.iter_mut().nth_back(from_end).unwrap() = byte;
        }
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        decode_as_many_types(&codec, &bytes);
    }
}

#[test]
fn the_deepest_value_that_is_written_is_read() {
    let deepest = (0..127).fold(json!(1), |inner, _| json!([inner]));
    for codec in &structured_codecs() {
        round_trip(codec, &deepest);
    }
    let too_deep = BTreeMap::from([(1, deepest)]);
    for codec in jackson_codecs().iter().chain(&[Codec::jdk(), Codec::kryo5()]) {
        super::assert_says(super::encode_error(codec, too_deep.clone()), "more than 127 levels");
    }
}
