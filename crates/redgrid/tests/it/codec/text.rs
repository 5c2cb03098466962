//! The string, Spring text, bytes and JSON codecs.

use jiff::{SignedDuration, Span, ZonedDateTime};
use redgrid::codec::{BigDecimal, Codec, Codecs};

use super::{assert_says, assert_stored, decode_error, encode_error};

#[test]
fn the_string_codec_writes_javas_text() {
    let codec = &Codec::string();
    assert_stored(codec, true, "true");
    assert_stored(codec, -0.0, "-0.0");
    assert_stored(codec, 1.2345678e7, "1.2345678E7");
    assert_stored(codec, 5e-324, "4.9E-324");
    assert_stored(codec, 0.001_f32, "0.001");
    assert_stored(codec, f32::NEG_INFINITY, "-Infinity");
    assert_stored(codec, BigDecimal("-1.2E-7".into()), "-1.2E-7");
    assert_stored(codec, BigDecimal("0.000012".into()), "0.000012");
    assert_says(encode_error(codec, vec![1]), "use Codec::default() or Jackson");
    assert_says(encode_error(codec, None::<String>), "text has no null");
}

#[test]
fn times_are_signed_and_zoned_as_java_does_it() {
    let codec = &Codec::spring_text();
    assert_stored(codec, SignedDuration::from_millis(-3_660_500), "PT-1H-1M-0.5S");
    let zoned = |text: &str| text.parse::<ZonedDateTime>().unwrap();
    assert_stored(
        codec,
        zoned("2007-12-03T10:15:00+00:00[Europe/London]"),
        "2007-12-03T10:15Z[Europe/London]",
    );
    assert_stored(codec, zoned("2007-12-03T10:15:30-05:00[-05:00]"), "2007-12-03T10:15:30-05:00");

    assert_eq!(codec.encode(&Span::new().years(-1).weeks(-2)).unwrap(), b"P-1Y-14D");
    assert_eq!(codec.decode::<Span>(b"P-1Y-14D").unwrap().to_string(), "-P1Y14D");
    assert_eq!(codec.encode(&Span::new().minutes(90)).unwrap(), b"PT1H30M");
    assert_says(decode_error::<Span>(codec, "P1Y-2M"), "both signs");
    assert_says(encode_error(codec, Span::new().days(1).hours(1)), "both days and hours");
}

#[test]
fn springs_looser_spellings_are_read() {
    let codec = &Codec::spring_text();
    assert_eq!(codec.decode::<i32>(b" 1 000 ").unwrap(), 1000);
    assert_eq!(codec.decode::<i32>(b"-0x1F").unwrap(), -31);
    assert!(codec.decode::<bool>(b"TRUE").unwrap());
    assert_eq!(codec.decode::<Option<i64>>(b"").unwrap(), None);
    assert_eq!(codec.decode::<Option<String>>(b"").unwrap(), Some(String::new()));
    assert_says(decode_error::<bool>(codec, "yes"), "expected a boolean");
    assert_says(decode_error::<i64>(codec, ""), "not a whole number");
}

#[test]
fn the_bytes_codec_adds_nothing_and_json_quotes_strings() {
    assert_stored(&Codec::bytes(), vec![0_u8, 255], [0, 255]);
    assert_stored(&Codec::bytes(), String::from("é"), "é");
    assert_says(encode_error(&Codec::bytes(), 1), "only byte buffers and strings");
    assert_stored(&Codec::json(), String::from("a"), "\"a\"");
    assert_says(encode_error(&Codec::json(), f64::NAN), "JSON has no NaN");
}

#[test]
fn one_codec_leaves_key_names_plain() {
    let names = |codecs: Codecs| {
        [codecs.key_codec(), codecs.field_codec(), codecs.value_codec()].map(Codec::to_string)
    };
    assert_eq!(names(Codec::kryo5().into()), ["default", "Kryo5", "Kryo5"]);
    assert_eq!(names(Codecs::spring_redis_template()), ["JDK"; 3]);
}
