//! Holds the Java codecs to the bytes that Java wrote, in both directions.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::str::FromStr;
use std::time::SystemTime;

use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime, civil};
use redgrid::codec::{BigDecimal, Codec, Data, Jackson, JacksonVersion};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use uuid::Uuid;

use super::{assert_says, decode_error, encode_error};

pub fn cases(file: &str) -> Vec<Value> {
    let path = format!("{}/tests/vectors/{file}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    let cases: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    cases
}

pub fn unhex(hex: &Value) -> Vec<u8> {
    let hex = hex.as_str().unwrap();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// The codec that a case was written by.
pub fn codec_of(case: &Value) -> Codec {
    use JacksonVersion::{V2, V3};
    let jackson = match case["codec"].as_str() {
        None => return Codec::spring_text(),
        Some("Kryo5Codec") => return Codec::kryo5(),
        Some("JdkSerializationRedisSerializer" | "SerializationCodec") => return Codec::jdk(),
        Some("JsonJacksonCodec") if case["by"] == "redisson 3.52.0" => Jackson::redisson(V2).unmarked_uuids(),
        Some("JsonJacksonCodec") => Jackson::redisson(V2),
        Some("JsonJackson3Codec") => Jackson::redisson(V3),
        Some("TypedJsonJacksonCodec") => Jackson::redisson_typed(V2),
        Some("GenericJackson2JsonRedisSerializer") => Jackson::spring(V2),
        Some("RedisSerializer.json() (Jackson 3)") => Jackson::spring(V3),
        Some("Jackson2JsonRedisSerializer") => Jackson::spring_typed(V2),
        Some("Jackson2JsonRedisSerializer+JavaTimeModule") => Jackson::spring_typed(V2).numeric_times(),
        Some("JacksonJsonRedisSerializer") => Jackson::spring_typed(V3),
        Some(other) => panic!("no codec for {other}"),
    };
    jackson.class("User", "com.example.Model$User").record("Point", "com.example.Model$Point").into()
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct User {
    name: String,
    id: Option<i64>,
    visits: i64,
    active: bool,
    email: Option<String>,
    color: Color,
    token: Uuid,
    tags: Vec<String>,
    address: Address,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "com.example.Model$Address")]
struct Address {
    city: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "com.example.Model$Color", rename_all = "UPPERCASE")]
enum Color {
    Green,
    Red,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    x: i32,
    y: Option<i64>,
}

/// An item of a mixed collection: it serializes as the Rust type for its Java class.
#[derive(Debug)]
struct Item(Value);

impl Serialize for Item {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let value = &self.0["value"];
        let items = || value.as_array().unwrap().iter().cloned();
        match self.0["type"].as_str().unwrap_or("null") {
            "java.lang.Integer" => from::<i32>(value).serialize(to),
            "java.lang.Double" => parse::<f64>(value).serialize(to),
            "[B" => unhex(value).serialize(to),
            "java.util.UUID" => from::<Uuid>(value).serialize(to),
            "com.example.Model$Color" => from::<Color>(value).serialize(to),
            "com.example.Model$Address" => from::<Address>(value).serialize(to),
            "[I" | "[J" => value.serialize(to),
            class if class.contains("Map") || class.contains("Hashtable") => {
                to.collect_map(items().map(|pair| (Item(pair[0].clone()), Item(pair[1].clone()))))
            }
            _ if value.is_array() => to.collect_seq(items().map(Item)),
            _ => value.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Value::deserialize(from).map(Self)
    }
}

fn from<T: Data>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn parse<T: FromStr<Err: Debug>>(value: &Value) -> T {
    value.as_str().unwrap().parse().unwrap()
}

struct Check<'a> {
    case: &'a Value,
    codec: Codec,
}

impl Check<'_> {
    fn reads<T: Data + Debug>(&self, expected: &T) {
        self.reads_from(&unhex(&self.case["hex"]), expected);
    }

    // By `Debug`, which tells -0.0 from 0.0 and takes NaN for itself.
    fn reads_from<T: Data + Debug>(&self, bytes: &[u8], expected: &T) {
        let read = self.codec.decode::<T>(bytes).unwrap_or_else(|error| panic!("{error}: {}", self.case));
        assert_eq!(format!("{read:?}"), format!("{expected:?}"), "{}", self.case);
    }

    fn writes<T: Data>(&self, value: &T) -> Vec<u8> {
        let bytes = self.codec.encode(value).unwrap_or_else(|error| panic!("{error}: {}", self.case));
        if self.case["hex"].is_null() {
            assert_eq!(
                sha1_smol::Sha1::from(&bytes).digest().to_string(),
                self.case["sha1"],
                "{}",
                self.case
            );
        } else {
            let expected = unhex(&self.case["hex"]);
            assert_eq!(
                bytes.escape_ascii().to_string(),
                expected.escape_ascii().to_string(),
                "{}",
                self.case
            );
        }
        bytes
    }

    fn both<T: Data + Debug>(&self, value: T) {
        if self.case["writes"] == "error" {
            return assert_says(encode_error(&self.codec, value), "only with a module");
        }
        self.reads_from(&self.writes(&value), &value);
    }

    /// Only Jackson writes structs, and Kryo does not read them either.
    fn bean<T: Data + Debug>(&self, value: T) {
        match &*self.codec.to_string() {
            "Jackson" => return self.both(value),
            "JDK" => self.reads(&value),
            _ => self.unreadable(),
        }
        assert_says(encode_error(&self.codec, value), "give this key a Jackson codec");
    }

    fn unreadable(&self) {
        let error = decode_error::<Value>(&self.codec, unhex(&self.case["hex"]));
        assert_says(error, &format!("Kryo's bytes for {}", self.case["type"].as_str().unwrap()));
    }

    fn collection(&self, class: &str, value: &Value) {
        let item = Item(self.case.clone());
        let plain = serde_json::to_value(&item).unwrap();
        if value[0][0]["value"].is_number() {
            self.reads(&from::<BTreeMap<i64, Value>>(&plain));
        } else if value.to_string().contains(r#""[B""#) && self.codec.to_string() == "Jackson" {
            self.reads(&from::<(Uuid, Color, Vec<u8>)>(&plain));
        } else if value[0]["type"] == "com.example.Model$Address" {
            self.reads(&from::<Vec<Address>>(&plain));
        } else {
            self.reads(&plain);
        }
        // The JDK writes a reference for an object that it has met, and Rust values have no identity.
        let repeats = value[0]["type"] == "java.util.UUID" && value[0] == value[1];
        match class {
            _ if repeats && self.codec.to_string() == "JDK" => {}
            "java.util.ArrayList" | "java.util.HashMap" => drop(self.writes(&item)),
            "java.util.HashSet" => self.both(from::<BTreeSet<String>>(&plain)),
            _ => {}
        }
    }

    fn run(&self) {
        let value = &self.case["value"];
        let (is_kryo, is_text) = (self.case["codec"] == "Kryo5Codec", self.case["codec"].is_null());
        match self.case["type"].as_str().unwrap_or("null") {
            "null" if self.case["codec"] == "SerializationCodec" => self.reads(&None::<String>),
            "null" => self.both(None::<String>),
            "java.lang.String" if value.is_object() => {
                self.both(from::<String>(&value["repeat"]).repeat(from(&value["times"])));
            }
            "java.lang.String" => self.both(from::<String>(value)),
            "java.lang.Boolean" => self.both(from::<bool>(value)),
            "java.lang.Character" => self.both(from::<char>(value)),
            "java.lang.Byte" => self.both(from::<i8>(value)),
            "java.lang.Short" => self.both(from::<i16>(value)),
            "java.lang.Integer" => self.both(from::<i32>(value)),
            "java.lang.Long" => self.both(from::<i64>(value)),
            "java.lang.Float" => self.both(parse::<f32>(value)),
            "java.lang.Double" => self.both(parse::<f64>(value)),
            "java.math.BigDecimal" => self.both(from::<BigDecimal>(value)),
            "java.math.BigInteger" => self.reads(&parse::<i128>(value)),
            "[B" => self.both(unhex(value)),
            "java.util.UUID" => self.both(from::<Uuid>(value)),
            "java.util.Date" => self.date(Timestamp::from_millisecond(from(value)).unwrap()),
            "java.time.Instant" => self.both(parse::<Timestamp>(value)),
            "java.time.LocalDate" if value == "-0005-01-01" => self.both(civil::date(-5, 1, 1)),
            "java.time.LocalDate" => self.both(parse::<civil::Date>(value)),
            "java.time.LocalTime" => self.both(parse::<civil::Time>(value)),
            "java.time.LocalDateTime" => self.both(parse::<civil::DateTime>(value)),
            "java.time.Period" => self.both(parse::<Span>(value)),
            "java.time.Duration" => {
                self.both(from::<String>(value).replace("PT-", "-PT").parse::<SignedDuration>().unwrap());
            }
            "java.time.ZonedDateTime" if is_text => self.both(parse::<ZonedDateTime>(value)),
            "java.time.ZonedDateTime" | "java.time.OffsetDateTime" => self.zoned(value),
            "java.time.ZoneRegion" | "java.time.OffsetTime" => self.reads(&from::<String>(value)),
            "java.sql.Timestamp" if !is_kryo => self.reads(&parse::<Timestamp>(value)),
            "com.example.Model$Color" if !is_kryo => self.both(from::<Color>(value)),
            "com.example.Model$Point" => self.bean(from::<Point>(value)),
            "com.example.Model$User" => {
                let mut user = value.clone();
                user["tags"][0] = user["tags"][0]["value"].take();
                self.bean(from::<User>(&user));
            }
            "[Lcom.example.Model$Address;" => self.reads(&vec![from::<Address>(&value[0]["value"])]),
            "P$Kid" => super::binary::check_bean_with_a_cycle(&unhex(&self.case["hex"])),
            class if class.ends_with("NullValue") => self.reads(&None::<User>),
            class if value.is_array() && !(is_kryo && class.contains("Unmodifiable")) => {
                self.collection(class, value);
            }
            _ => self.unreadable(),
        }
    }

    fn date(&self, at: Timestamp) {
        self.reads(&at);
        // serde has no SystemTime before 1970.
        if at >= Timestamp::UNIX_EPOCH {
            self.both(SystemTime::try_from(at).unwrap());
        }
    }

    fn zoned(&self, value: &Value) {
        let read: ZonedDateTime = self.codec.decode(&unhex(&self.case["hex"])).unwrap();
        assert_eq!(read.timestamp(), parse::<Timestamp>(value), "{}", self.case);
        let local = &value.as_str().unwrap()[..16];
        assert!(read.to_string().starts_with(local), "{read}: {}", self.case);
    }
}

fn check_all(file: &str) {
    for case in &cases(file) {
        Check { case, codec: codec_of(case) }.run();
    }
}

#[test]
fn kryo5() {
    check_all("kryo5");
}

#[test]
fn jdk() {
    check_all("jdk");
}

#[test]
fn the_jdks_other_classes() {
    check_all("jdk_classes");
}

#[test]
fn jackson() {
    check_all("jackson");
}

#[test]
fn springs_converters() {
    check_all("converters");
}
