//! Jackson's JSON, beyond the vectors. The expected text is Java's output for the same values.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::{SignedDuration, Span, SpanFieldwise, Timestamp, ZonedDateTime, civil};
use redgrid::codec::JacksonVersion::{V2, V3};
use redgrid::codec::{BigDecimal, Codec, Jackson};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{assert_says, assert_stored, decode_error, encode_error, jackson_codecs};

#[test]
fn a_list_reads_the_same_however_it_is_marked() {
    let forms = [
        "[7]",
        r#"["java.util.ArrayList",[7]]"#,
        r#"["[I",[7]]"#,
        r#"["java.util.ArrayList",[["java.lang.Long",7]]]"#,
    ];
    for codec in jackson_codecs() {
        for form in forms {
            assert_eq!(codec.decode::<Vec<i64>>(form.as_bytes()).unwrap(), [7], "{form}");
            assert_eq!(codec.decode::<Value>(form.as_bytes()).unwrap(), json!([7]), "{form}");
        }
    }
}

#[test]
fn a_list_of_two_strings_is_not_taken_for_a_mark() {
    for codec in jackson_codecs() {
        for first in ["a", "java.util.ArrayList", "java.util.UUID", "com.example.Color", "[B"] {
            let list = [first, "AQID"].map(String::from).to_vec();
            for bytes in [serde_json::to_vec(&list).unwrap(), codec.encode(&list).unwrap()] {
                assert_eq!(codec.decode::<Vec<String>>(&bytes).unwrap(), list);
                assert_eq!(codec.decode::<[String; 2]>(&bytes).unwrap()[..], list);
            }
        }
        let inside_a_mark = br#"["java.util.ArrayList",["java.lang.Long",7]]"#;
        assert_eq!(codec.decode::<Value>(inside_a_mark).unwrap(), json!(["java.lang.Long", 7]));
    }
}

#[test]
fn a_fields_marks_follow_its_declared_type() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename = "a.Bean")]
    struct Bean {
        bytes: Vec<u8>,
        date: SystemTime,
        dec: BigDecimal,
        f: f32,
        ids: Vec<Uuid>,
        map: BTreeMap<i64, i64>,
        set: BTreeSet<i16>,
    }
    let bean = || Bean {
        bytes: vec![1],
        date: UNIX_EPOCH + Duration::from_millis(5),
        dec: BigDecimal("1.50".into()),
        f: 1.5,
        ids: vec![Uuid::nil()],
        map: [(1, 2)].into(),
        set: [1].into(),
    };
    let start = r#""bytes":"AQ==","date":["java.util.Date",5],"dec":["java.math.BigDecimal",1.50],"f":1.5"#;
    let (id, end) = (format!("\"{}\"", Uuid::nil()), r#""set":["java.util.HashSet",[1]]"#);

    let ids = format!(r#""ids":["java.util.ArrayList",[["java.util.UUID",{id}]]]"#);
    let map = r#""map":{"@class":"java.util.HashMap","1":["java.lang.Long",2]}"#;
    let json = format!(r#"{{"@class":"a.Bean",{start},{ids},{map},{end}}}"#);
    assert_stored(&Jackson::redisson(V2).into(), bean(), json);

    let ids = format!(r#""ids":["java.util.ArrayList",[{id}]]"#);
    let json =
        format!(r#"{{"@class":"a.Bean",{start},{ids},"map":{{"@class":"java.util.HashMap","1":2}},{end}}}"#);
    assert_stored(&Jackson::spring(V2).into(), bean(), json);

    let json = format!(r#"["a.Bean",{{{start},{ids},"map":["java.util.HashMap",{{"1":2}}],{end}}}]"#);
    assert_stored(&Jackson::spring(V2).marks_in_arrays().into(), bean(), json);
}

#[test]
fn an_untyped_item_is_marked_unless_json_tells_its_class() {
    let json = concat!(
        r#"["java.util.ArrayList",[["java.lang.Float",1.5],["java.lang.Short",1],["java.lang.Byte",1],"#,
        r#"["java.lang.Character","c"],["java.lang.Double","Infinity"],"\b\f\t\r"]]"#,
    );
    let items = (1.5_f32, 1_i16, 1_i8, 'c', f64::INFINITY, String::from("\u{8}\u{c}\t\r"));
    assert_stored(&Jackson::spring(V3).into(), items, json);
}

#[test]
fn times_take_the_mappers_form() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Times(Timestamp, civil::Time, SignedDuration, Duration);
    let times = || {
        let at = "2007-12-03T10:15:30.000000001Z".parse().unwrap();
        Times(at, civil::time(10, 18, 0, 0), SignedDuration::from_millis(-1500), Duration::ZERO)
    };
    let v2 = || Jackson::spring_typed(V2);
    assert_stored(&v2().numeric_times().into(), times(), "[1196676930.000000001,[10,18],-1.500000000,0.0]");
    let start = r#"["2007-12-03T10:15:30.000000001Z","10:18:00""#;
    assert_stored(&v2().iso_times().into(), times(), format!("{start},-1.500000000,0.0]"));
    assert_stored(&Jackson::spring_typed(V3).into(), times(), format!(r#"{start},"PT-1.5S","PT0S"]"#));
    let date = UNIX_EPOCH + Duration::from_millis(5);
    assert_stored(&v2().iso_times().into(), date, r#""1970-01-01T00:00:00.005+00:00""#);

    let codec = Codec::from(v2());
    let zoned: ZonedDateTime = codec.decode(br#""2007-12-03T10:15:30+01:00""#).unwrap();
    assert_eq!(zoned.to_string(), "2007-12-03T10:15:30+01:00[+01:00]");
    assert_eq!(SpanFieldwise(codec.decode(br#""P1Y2D""#).unwrap()), Span::new().years(1).days(2));
}

#[test]
fn subclasses_are_the_variants_of_a_tagged_enum() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "@class")]
    enum Shape {
        #[serde(rename = "a.Circle")]
        Circle { radius: Option<i64> },
        #[serde(rename = "a.Square")]
        Square { labels: HashMap<String, String> },
    }
    let codec = &Jackson::redisson(V2).into();
    let circle = r#"{"@class":"a.Circle","radius":["java.lang.Long",2]}"#;
    assert_stored(codec, Shape::Circle { radius: Some(2) }, circle);
    let square = r#"{"@class":"a.Square","labels":{"@class":"java.util.HashMap"}}"#;
    assert_stored(codec, Shape::Square { labels: HashMap::new() }, square);
}

#[test]
fn data_cannot_choose_the_class_that_java_loads() {
    let map = |key: &str| BTreeMap::from([(key.to_owned(), "com.example.Other".to_owned())]);
    assert_says(encode_error(&Jackson::spring(V2).into(), map("@class")), "the type mark");

    let renamed = &Jackson::spring(V2).mark_property("@type").into();
    assert_says(encode_error(renamed, map("@type")), "the type mark");
    assert_stored(renamed, map("@class"), r#"{"@type":"java.util.HashMap","@class":"com.example.Other"}"#);
}

#[test]
fn a_struct_needs_its_class_only_where_it_is_marked() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Cart {
        size: i32,
    }
    let spring = &Jackson::spring(V2).into();
    assert_says(encode_error(spring, Cart { size: 1 }), "#[serde(rename = \"com.example.Cart\")]");
    assert_eq!(spring.decode::<Cart>(b" {\"@class\" : \"a.B\",\n\"size\":1} ").unwrap(), Cart { size: 1 });
    assert_stored(&Jackson::spring_typed(V2).into(), Cart { size: 1 }, r#"{"size":1}"#);
    assert_says(decode_error::<Cart>(spring, "[1]"), "invalid type: sequence");
}

#[test]
fn malformed_json_is_refused() {
    let codec = &Jackson::spring(V2).into();
    for text in ["[1,]", "[,1]", "[1 2]", "{\"a\"}", "{1:2}", "\"a", "\"\\x\"", "1 1", "NaN", "-", "tru"] {
        assert_says(decode_error::<Value>(codec, text), "not valid JSON at byte");
    }
    assert!(codec.decode::<Value>(("[".repeat(256) + &"]".repeat(256)).as_bytes()).unwrap().is_array());
    assert_says(decode_error::<Value>(codec, "[".repeat(100_000)), "more than 256 levels");
}
