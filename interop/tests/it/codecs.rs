//! Each codec that Java has, and the types that it carries.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::time::SystemTime;

use redgrid::codec::JacksonVersion::{V2, V3};
use redgrid::codec::{Codecs, Compression, Data, Jackson};
use redgrid::prelude::*;
use redgrid_interop::{Generation, Java, Jvm};
use redgrid_testkit::Server;
use serde::{Deserialize, Serialize};

use crate::support::*;

on_both_generations!(redisson_and_rust_read_each_others_values, spring_and_rust_read_each_others_values);

/// A codec as Java makes it, its counterpart, and the samples that it carries.
pub struct Pair {
    pub java: &'static str,
    pub rust: Codecs,
    pub carries: &'static str,
}

const BINARY: &str = "text int long double bool bytes uuid decimal date times list set map";
const COMPRESSED: &str = "text long bytes list large unequal-bytes";

fn pair(java: &'static str, rust: impl Into<Codecs>, carries: &'static str) -> Pair {
    Pair { java, rust: rust.into(), carries }
}

pub fn of_redisson(generation: Generation) -> Vec<Pair> {
    let packed = |layer| Codec::kryo5().with_layer(layer);
    let mut pairs = vec![
        pair("new Kryo5Codec()", Codec::kryo5(), BINARY),
        pair("new SerializationCodec()", Codec::jdk(), BINARY),
        pair("new SerializationCodec()", Codec::jdk(), "read-bean"),
        pair("new StringCodec()", Codec::string(), "text"),
        pair("new StringCodec()", Codec::default(), "text"),
        pair("new LongCodec()", Codec::string(), "long"),
        pair("new IntegerCodec()", Codec::string(), "int"),
        pair("new DoubleCodec()", Codec::string(), "double"),
        pair("new ByteArrayCodec()", Codec::bytes(), "bytes"),
        pair(
            "new JsonJacksonCodec()",
            Jackson::redisson(V2),
            "text int long double bool decimal list set map bean",
        ),
        pair("new TypedJsonJacksonCodec(T(User))", Jackson::redisson_typed(V2), "bean"),
        pair("new LZ4Codec()", packed(Compression::lz4()), COMPRESSED),
        pair("new ZStdCodec()", packed(Compression::zstd()), COMPRESSED),
        pair("new SnappyCodecV2()", packed(Compression::snappy()), COMPRESSED),
    ];
    match generation {
        Generation::Current => pairs.extend([
            pair("new JsonJacksonCodec()", Jackson::redisson(V2), "uuid"),
            pair("new LZ4CodecV2()", packed(Compression::lz4()), COMPRESSED),
            pair("new JsonJackson3Codec()", Jackson::redisson(V3), "text int double bool list set map bean"),
            pair("new TypedJsonJackson3Codec(T(User))", Jackson::redisson_typed(V3), "bean"),
        ]),
        // Its LZ4CodecV2 cannot read a value that got smaller, whoever wrote it.
        Generation::Previous => {
            pairs.push(pair("new LZ4CodecV2()", packed(Compression::lz4()), "long bytes unequal-bytes"))
        }
    }
    pairs
}

pub fn of_spring(generation: Generation) -> Vec<Pair> {
    const MARKED: &str = "text int double bool decimal date list set map bean";
    let mut pairs = vec![
        pair("new JdkSerializationRedisSerializer()", Codec::jdk(), BINARY),
        pair("new JdkSerializationRedisSerializer()", Codec::jdk(), "read-bean"),
        pair("new StringRedisSerializer()", Codec::string(), "text"),
        pair("new GenericToStringSerializer(T(Long))", Codec::string(), "long"),
        pair("new GenericToStringSerializer(T(Double))", Codec::string(), "double"),
        pair("T(RedisSerializer).byteArray()", Codec::bytes(), "bytes"),
        pair("new GenericJackson2JsonRedisSerializer()", Jackson::spring(V2), MARKED),
        pair("new Jackson2JsonRedisSerializer(T(User))", Jackson::spring_typed(V2), "bean"),
    ];
    if generation == Generation::Current {
        pairs.extend([
            pair("T(RedisSerializer).json()", Jackson::spring(V3), MARKED),
            pair(
                "new JacksonJsonRedisSerializer(T(Guest))",
                Jackson::spring_typed(V3).unsorted_fields(),
                "constructed-bean",
            ),
            pair("new JacksonJsonRedisSerializer(T(User))", Jackson::spring_typed(V3), "bean"),
        ]);
    }
    pairs
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "redgrid.interop.User", rename_all = "camelCase")]
struct User {
    name: String,
    id: Option<i64>,
    visit_count: i64,
    tags: Vec<String>,
}

/// One key that both sides use. Java writes `#sample` to it, and reads it, by these expressions.
struct Exchange<'a> {
    java: &'a Java,
    grid: Grid,
    pair: &'a Pair,
    write: &'a str,
    read: &'a str,
}

impl Exchange<'_> {
    async fn read<T: Data + Debug + PartialEq>(&self, sample: &str, value: &T) {
        self.java.run(format!("{{#sample = {sample}, {}}}", self.write));
        let read = self.grid.value::<T>("key").get().await;
        assert_eq!(read.unwrap().as_ref(), Some(value), "{sample} from {}", self.pair.java);
    }

    async fn check<T: Data + Debug + PartialEq>(&self, sample: &str, value: T) {
        let (key, codec) = (self.grid.value::<T>("key"), self.pair.java);
        self.read(sample, &value).await;
        // Equal bytes are what makes it the same member or map key on both sides.
        if !self.pair.carries.contains("unequal-bytes") {
            let stored =
                self.grid.with_codec(Codec::bytes()).value::<Vec<u8>>("key").get().await.unwrap().unwrap();
            let own = self.pair.rust.value_codec().encode(&value).unwrap();
            assert_eq!(
                own.escape_ascii().to_string(),
                stored.escape_ascii().to_string(),
                "{sample} in {codec}"
            );
        }
        key.set(&value).await.unwrap();
        let same: bool = self.java.get(format!("T(Objects).deepEquals({}, #sample)", self.read));
        assert!(same, "{codec} reads {sample} as {}", self.java.get::<serde_json::Value>(self.read));
    }

    async fn check_all(&self) {
        const USER: &str = "T(User).of('Zoë 😀', 7L, 9000000000L, {'a', 'b'})";
        let user = || User {
            name: "Zoë 😀".into(),
            id: Some(7),
            visit_count: 9_000_000_000,
            tags: vec!["a".into(), "b".into()],
        };
        for sample in self.pair.carries.split(' ') {
            match sample {
                "text" => {
                    for text in ["a", "hello", "é \"中\" \\ 😀\0\n\u{7f}", &"long ".repeat(14_000)] {
                        self.java.set("text", text);
                        self.check("#text", text.to_owned()).await;
                    }
                }
                "large" => self.check("'tea '.repeat(300000)", "tea ".repeat(300_000)).await,
                "int" => self.check("-300", -300).await,
                "long" => {
                    self.check("1L", 1_i64).await;
                    self.check("T(Long).MIN_VALUE", i64::MIN).await;
                }
                "double" => {
                    for number in [0.1, -1e7, 1.5e-4] {
                        self.check(&format!("{number:e}d"), number).await;
                    }
                }
                "bool" => self.check("true", true).await,
                "bytes" => self.check("new byte[] {0, 1, -1}", vec![0_u8, 1, 255]).await,
                "uuid" => self.check("new UUID(1L, 2L)", uuid::Uuid::from_u64_pair(1, 2)).await,
                "decimal" => {
                    self.check(
                        "new BigDecimal('-19.90')",
                        Codec::string().decode::<redgrid::codec::BigDecimal>(b"-19.90").unwrap(),
                    )
                    .await
                }
                "date" => {
                    self.check("new Date(1700000000123L)", SystemTime::UNIX_EPOCH + millis(1_700_000_000_123))
                        .await
                }
                "times" => {
                    let instant = jiff::Timestamp::new(1_700_000_000, 5).unwrap();
                    self.check("T(Instant).ofEpochSecond(1700000000L, 5L)", instant).await;
                    let local = jiff::civil::date(2024, 2, 29).at(10, 18, 0, 0);
                    self.check("T(LocalDateTime).parse('2024-02-29T10:18')", local).await;
                    self.check("T(Duration).ofMillis(1500)", millis(1500)).await;
                }
                "list" => self.check("new ArrayList({1L, 2L})", vec![1_i64, 2]).await,
                "set" => self.check("new HashSet({'a'})", BTreeSet::from(["a".to_owned()])).await,
                "map" => {
                    // Java's bytes show a map's capacity, which depends on how it was made.
                    self.java.run("{#map = new HashMap(), #map.put('k', 1L)}");
                    self.check("#map", BTreeMap::from([("k".to_owned(), 1_i64)])).await;
                }
                "bean" => self.check(USER, user()).await,
                "constructed-bean" => {
                    self.check("new Guest('Zoë 😀', 7L, 9000000000L, new ArrayList({'a', 'b'}))", user())
                        .await
                }
                "read-bean" => self.read(USER, &user()).await,
                other => assert_eq!(other, "unequal-bytes"),
            }
        }
    }
}

async fn redisson_and_rust_read_each_others_values(generation: Generation) {
    let (_server, Sides { java, grid }) = start(generation).await;
    for pair in &of_redisson(generation) {
        java.run(format!("#key = #redisson.getBucket('key', {})", pair.java));
        let grid = grid.with_codec(pair.rust.clone());
        Exchange { java: &java, grid, pair, write: "#key.set(#sample)", read: "#key.get()" }
            .check_all()
            .await;
    }
}

async fn spring_and_rust_read_each_others_values(generation: Generation) {
    let (_server, java, grid) = start_spring(generation).await;
    for pair in &of_spring(generation) {
        java.run(format!(
            "#values = template(#spring, T(RedisSerializer).string(), {}).opsForValue()",
            pair.java
        ));
        let (write, read) = ("#values.set('key', #sample)", "#values.get('key')");
        Exchange { java: &java, grid: grid.with_codec(pair.rust.clone()), pair, write, read }
            .check_all()
            .await;
    }
}

#[test]
fn only_the_older_lz4_v2_codec_fails_on_its_own_bytes() {
    let round_trips = Generation::ALL.map(|generation| {
        let java = Jvm::shared(generation).scope();
        java.run("{#codec = new LZ4CodecV2(), #bytes = #codec.valueEncoder.encode('tea '.repeat(1000))}");
        java.start("#codec.valueDecoder.decode(#bytes, null)").outcome().is_ok()
    });
    assert_eq!(round_trips, [true, false]);
}

pub async fn start_spring(generation: Generation) -> (Server, Java, Grid) {
    let (server, java) = (Server::start(), Jvm::shared(generation).scope());
    java.connect_spring(&server);
    let grid = Grid::connect(Config::from_url(&server.url()).unwrap().timeout(secs(30))).await.unwrap();
    (server, java, grid)
}

impl Pair {
    /// Whether text has the same bytes on both sides, as fields and members need.
    pub fn suits_members(&self) -> bool {
        self.carries.starts_with("text") && !self.carries.contains("unequal-bytes")
    }
}
