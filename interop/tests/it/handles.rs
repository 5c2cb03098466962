//! Each handle beside Redisson's object and Spring's operations. Each side writes, and finds what the other wrote.

use std::collections::HashMap;

use redgrid::codec::Codecs;
use redgrid::prelude::*;
use redgrid::raw::GeoPosition;
use redgrid_interop::{Generation, Java};
use redgrid_testkit::in_time;

use crate::codecs::{self, start_spring};
use crate::support::*;

on_both_generations!(
    each_handle_is_redissons_object,
    each_handle_is_springs_operations,
    numbers_and_bits_ignore_the_codec
);

async fn each_handle_is_redissons_object(generation: Generation) {
    let (server, Sides { java, grid }) = start(generation).await;
    for pair in codecs::of_redisson(generation).into_iter().filter(codecs::Pair::suits_members) {
        println!("with {}", pair.java);
        java.run(format!("#codec = {}", pair.java));
        with_redisson(&java, &grid.with_codec(pair.rust)).await;
        server.cli(["FLUSHALL"]);
    }
}

async fn each_handle_is_springs_operations(generation: Generation) {
    let (server, java, grid) = start_spring(generation).await;
    let pairs = codecs::of_spring(generation).into_iter().filter(codecs::Pair::suits_members);
    let mut templates: Vec<_> =
        pairs.map(|pair| ("T(RedisSerializer).string()", pair.java, pair.rust)).collect();
    let jdk = "T(RedisSerializer).java()";
    templates.push((jdk, jdk, Codecs::spring_redis_template()));
    for (keys, values, codecs) in templates {
        println!("with {keys} and {values}");
        java.run(format!("#template = template(#spring, {keys}, {values})"));
        with_spring(&java, &grid.with_codec(codecs)).await;
        server.cli(["FLUSHALL"]);
    }
}

/// `#codec` is the counterpart of the grid's codec.
pub async fn with_redisson(java: &Java, grid: &Grid) {
    let object = |getter: &str, name: &str| format!("#redisson.get{getter}('{name}', #codec)");
    let [value, map, list, set, sorted, deque, stream, geo, log] = [
        object("Bucket", "value"),
        object("Map", "map"),
        object("List", "list"),
        object("Set", "set"),
        object("ScoredSortedSet", "sorted"),
        object("BlockingDeque", "deque"),
        object("Stream", "stream"),
        object("Geo", "geo"),
        object("HyperLogLog", "log"),
    ];
    rust_writes(grid).await;
    for condition in [
        format!("{value}.compareAndSet('rüst', 'jäva')"),
        format!("{map}.get('rüst') == 'one' and {map}.fastPut('jäva', 'two')"),
        format!("{list}.indexOf('rüst') == 0 and {list}.add('jäva')"),
        format!("{set}.contains('rüst') and {set}.add('jäva')"),
        format!("{sorted}.getScore('rüst') == 1.5 and {sorted}.add(2.5, 'jäva')"),
        format!("{deque}.take() == 'rüst' and {deque}.offerFirst('front') and {deque}.offer('back')"),
        format!(
            "{stream}.range(T(StreamMessageId).MIN, T(StreamMessageId).MAX).values()[0]['rüst'] == 'one'"
        ),
        format!("{stream}.add(T(StreamAddArgs).entry('jäva', 'two')) != null"),
        format!(
            "{geo}.add(15.0, 37.5, 'jäva') == 1 and {geo}.dist('rüst', 'jäva', 'KILOMETERS').intValue() == 143"
        ),
        format!("!{log}.add('rüst') and {log}.add('jäva')"),
    ] {
        assert_java(java, condition);
    }
    rust_finds_what_java_wrote(grid).await;
}

/// `#template` has the counterparts of the grid's codecs.
pub async fn with_spring(java: &Java, grid: &Grid) {
    rust_writes(grid).await;
    for condition in [
        "opsForValue().getAndSet('value', 'jäva') == 'rüst'",
        "opsForHash().get('map', 'rüst') == 'one'",
        "opsForHash().putIfAbsent('map', 'jäva', 'two')",
        "opsForList().indexOf('list', 'rüst') == 0",
        "opsForList().rightPush('list', 'jäva') == 2",
        "opsForSet().members('set').contains('rüst')",
        "opsForSet().add('set', 'rüst', 'jäva') == 1",
        "opsForZSet().score('sorted', 'rüst') == 1.5",
        "opsForZSet().add('sorted', 'jäva', 2.5)",
        "opsForList().leftPop('deque') == 'rüst'",
        "opsForList().leftPush('deque', 'front') == 1",
        "opsForList().rightPush('deque', 'back') == 2",
        "opsForStream().range('stream', T(org.springframework.data.domain.Range).unbounded())[0].value['rüst'] == 'one'",
        "opsForStream().add('stream', {'jäva': 'two'}) != null",
        "opsForGeo().add('geo', new org.springframework.data.geo.Point(15.0, 37.5), 'jäva') == 1",
        "opsForGeo().distance('geo', 'rüst', 'jäva').value.intValue() / 1000 == 143",
        "opsForHyperLogLog().add('log', 'rüst') == 0",
        "opsForHyperLogLog().add('log', 'jäva') == 1",
    ] {
        assert_java(java, format!("#template.{condition}"));
    }
    rust_finds_what_java_wrote(grid).await;
}

async fn rust_writes(grid: &Grid) {
    grid.value::<String>("value").set("rüst").await.unwrap();
    grid.map::<String, String>("map").insert("rüst", "one").await.unwrap();
    grid.list::<String>("list").push_back("rüst").await.unwrap();
    grid.set::<String>("set").insert("rüst").await.unwrap();
    grid.sorted_set::<String>("sorted").insert("rüst", 1.5).await.unwrap();
    grid.queue::<String>("deque").push("rüst").await.unwrap();
    grid.stream::<String, String>("stream").add([("rüst", "one")]).await.unwrap();
    grid.geo::<String>("geo").insert("rüst", GeoPosition::new(13.5, 38.0)).await.unwrap();
    grid.hyperloglog::<String>("log").insert("rüst").await.unwrap();
}

async fn rust_finds_what_java_wrote(grid: &Grid) {
    let text = String::from;
    assert_eq!(grid.value::<String>("value").get().await.unwrap().unwrap(), "jäva");
    let map = grid.map::<String, String>("map");
    assert_eq!(map.get("jäva").await.unwrap().unwrap(), "two");
    let entries = HashMap::from([(text("rüst"), text("one")), (text("jäva"), text("two"))]);
    assert_eq!(map.get_all().await.unwrap(), entries);
    assert_eq!(grid.list::<String>("list").get_all().await.unwrap(), ["rüst", "jäva"]);
    assert!(grid.set::<String>("set").contains("jäva").await.unwrap());
    assert_eq!(grid.sorted_set::<String>("sorted").last().await.unwrap(), Some((text("jäva"), 2.5)));
    assert_eq!(grid.deque::<String>("deque").pop_back().await.unwrap().unwrap(), "back");
    assert_eq!(in_time("an element", grid.queue::<String>("deque").take()).await.unwrap(), "front");
    let entries = grid.stream::<String, String>("stream").range(..).await.unwrap();
    assert_eq!(entries[1].fields, [(text("jäva"), text("two"))]);
    let position = grid.geo::<String>("geo").position("jäva").await.unwrap().unwrap();
    assert!((position.longitude - 15.0).abs() + (position.latitude - 37.5).abs() < 1e-4, "{position:?}");
    let log = grid.hyperloglog::<String>("log");
    assert!(!log.insert("jäva").await.unwrap());
    assert_eq!(log.count().await.unwrap(), 2);
}

async fn numbers_and_bits_ignore_the_codec(generation: Generation) {
    let (server, Sides { java, grid }) = start(generation).await;
    java.connect_spring(&server);
    java.run("#values = new StringRedisTemplate(#spring).opsForValue()");

    let counter = grid.counter("counter");
    counter.set(i64::MAX - 3).await.unwrap();
    assert_eq!(java.get::<i64>("#redisson.getAtomicLong('counter').incrementAndGet()"), i64::MAX - 2);
    assert_eq!(java.get::<i64>("#values.increment('counter')"), i64::MAX - 1);
    assert!(counter.compare_and_set(i64::MAX - 1, 0).await.unwrap());
    assert_java(&java, "#redisson.getAtomicLong('counter').compareAndSet(0, 1)");

    let float = grid.float_counter("float");
    float.set(1e21).await.unwrap();
    assert_java(&java, "#redisson.getAtomicDouble('float').compareAndSet(1e21, 2)");
    assert!(float.compare_and_set(2.0, 0.5).await.unwrap());
    assert_java(
        &java,
        "#redisson.getAtomicDouble('float').addAndGet(1) + #values.increment('float', 0.25d) == 3.25",
    );
    assert_eq!(float.get().await.unwrap(), 1.75);

    let bits = grid.bitset("bits");
    bits.set(3, true).await.unwrap();
    java.run("{#bits = #redisson.getBitSet('bits'), #bits.set(9L), #values.setBit('bits', 20, true)}");
    assert_eq!(java.get::<String>("#bits.asBitSet()"), "{3, 9, 20}");
    assert_eq!(bits.get_many([3, 4, 9, 20]).await.unwrap(), [true, false, true, true]);
    assert_eq!(
        [bits.len().await.unwrap(), bits.capacity().await.unwrap()],
        java.get::<[u64; 2]>("{#bits.length(), #bits.size()}")
    );

    let names = grid.lex_sorted_set("names");
    names.insert("rüst", 0.0).await.unwrap();
    assert_java(&java, "#redisson.getLexSortedSet('names').add('jäva')");
    assert_eq!(java.get::<Vec<String>>("#redisson.getLexSortedSet('names').readAll()"), ["jäva", "rüst"]);
    assert_eq!(names.range(..).await.unwrap(), ["jäva", "rüst"]);

    // Java stores a map's numbers as text only with a text codec, and adds to them as floats.
    let stock = grid.with_codec(Codec::string()).map::<String, i64>("stock");
    stock.add("tea", 5).await.unwrap();
    java.run("#stock = #redisson.getMap('stock', new CompositeCodec(new StringCodec(), new LongCodec()))");
    assert_eq!(java.get::<i64>("#stock.addAndGet('tea', 2L)"), 7);
    assert_eq!(stock.add("tea", 1).await.unwrap(), 8);
}
