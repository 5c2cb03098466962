//! LZ4, Zstd and Snappy around a codec.

use redgrid::codec::{Codec, Compression, Layer};

use super::vectors::{cases, unhex};
use super::{assert_says, decode_error, encode_error};

pub fn all() -> [Compression; 3] {
    [Compression::lz4(), Compression::zstd(), Compression::snappy()]
}

#[test]
fn what_redisson_packed_is_read() {
    for case in cases("compression") {
        let layer = match case["codec"].as_str().unwrap() {
            "ZStdCodec" => Compression::zstd(),
            "SnappyCodecV2" => Compression::snappy(),
            _ => Compression::lz4(),
        };
        let (packed, inner) = (unhex(&case["hex"]), unhex(&case["inner_hex"]));
        let read: serde_json::Value = Codec::kryo5().with_layer(layer).decode(&packed).unwrap();
        assert_eq!(read, case["value"]);
        // Compressors differ, but not on what is too short to compress.
        if inner.len() < 10 && case["by"] != "redisson 3.52.0" {
            assert_eq!(layer.wrap(&inner).unwrap(), packed, "{case}");
        }
    }
}

#[test]
fn the_unpacked_size_is_bounded_both_ways() {
    for layer in all() {
        let limited = |limit| Codec::default().with_layer(layer.max_unpacked(limit));
        let text = "a".repeat(1_000_000);
        let packed = limited(text.len()).encode(&text).unwrap();
        assert!(packed.len() < text.len() / 10);
        assert_eq!(limited(text.len()).decode::<String>(&packed).unwrap(), text);
        assert_says(decode_error::<String>(&limited(999_999), &packed), "over 999999 bytes");
        assert_says(encode_error(&limited(999_999), text), "over 999999 bytes");
    }
}

#[test]
fn a_wrong_length_is_refused() {
    for layer in [Compression::lz4(), Compression::zstd()] {
        let codec = Codec::default().with_layer(layer);
        for length in [0, 99, 101] {
            let mut packed = codec.encode(&"a".repeat(100)).unwrap();
            packed[3] = length;
            assert_says(decode_error::<String>(&codec, packed), "damaged");
        }
    }
}

#[test]
fn the_format_is_named_outside_a_layer_and_inside_it() {
    for (layer, name) in [(Compression::lz4(), "LZ4"), (Compression::zstd(), "Zstd")] {
        let packed = Codec::jdk().with_layer(layer).encode(&1).unwrap();
        assert_says(decode_error::<i32>(&Codec::jdk(), &packed), &format!("look like {name}"));
        assert_says(decode_error::<i32>(&Codec::kryo5().with_layer(layer), &packed), "look like JDK");
    }
}
