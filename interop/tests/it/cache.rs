//! One cache, under `@Cacheable` in Java and `Cache` in Rust.

use redgrid::cache::{Cache, SimpleKey};
use redgrid::codec::{Compression, Jackson, JacksonVersion};
use redgrid::prelude::*;
use redgrid_interop::{Generation, Java, Jvm, Target};
use redgrid_testkit::{PATIENCE, Server, eventually};

fn connect(server: &Server) -> Grid {
    Grid::connect(Config::from_url(&server.url()).unwrap().timeout(PATIENCE)).block().unwrap()
}

/// Java's `#catalog` and `names` serve each other's values and nulls, and each sees the other's evictions.
fn share(java: &Java, server: &Server, names: &Cache<i64, String>) {
    let in_java = |id: i64| java.get::<Option<String>>(format!("#catalog.name({id})"));
    let in_rust = |id: i64, found: Option<&str>| {
        names.get_or_load(&id, || async { redgrid::Ok(found.map(String::from)) }).block().unwrap()
    };
    // From Spring Data 4.0 on, a write returns before the server has it.
    let becomes = |id: i64, value: Option<&str>| {
        eventually("Java's write arrives", || names.get(&id).block().unwrap().as_deref() == value);
    };

    in_java(-1);
    in_java(1);
    becomes(1, Some("Java's 1"));
    assert_eq!(in_rust(1, Some("Rust's")).unwrap(), "Java's 1");
    assert_eq!(in_rust(-1, Some("Rust's")), None);

    in_rust(2, Some("Rust's 2"));
    in_rust(3, None);
    names.put(&4, "put").block().unwrap();
    assert_eq!([2, 3, 4].map(in_java), [Some("Rust's 2".into()), None, Some("put".into())]);

    names.evict(&4).block().unwrap();
    assert_eq!(in_java(4).unwrap(), "Java's 4");
    becomes(4, Some("Java's 4"));
    java.run("#catalog.evict(1)");
    becomes(1, None);
    names.clear().block().unwrap();
    assert_eq!(in_java(2).unwrap(), "Java's 2");
    becomes(2, Some("Java's 2"));
    java.run("#catalog.clear()");
    becomes(2, None);
    server.cli(["FLUSHALL"]);
}

#[test]
fn spring_datas_layout() {
    for generation in Generation::ALL {
        let (server, java) = (Server::start(), Jvm::shared(generation).scope());
        let grid = connect(&server);
        java.connect_spring(&server);
        let version = if generation == Generation::Current { JacksonVersion::V3 } else { JacksonVersion::V2 };
        for (serializer, codec) in [("java()", Codec::jdk()), ("json()", Jackson::spring(version).into())] {
            java.run(format!(
                "#catalog = T(Catalog).cachedBy(T(RedisCacheManager).builder(#spring).cacheDefaults(\
                 T(RedisCacheConfiguration).defaultCacheConfig().entryTtl(T(Duration).ofHours(1)).serializeValuesWith(\
                 T(RedisSerializationContext$SerializationPair).fromSerializer(T(RedisSerializer).{serializer}))).build())"
            ));
            let pages = grid.cache::<SimpleKey, String>("pages").codec(codec.clone());
            pages.put(&SimpleKey::new(&[&"tea", &7]), "Rust's").block().unwrap();
            assert_eq!(java.get::<String>("#catalog.page('tea', 7)"), "Rust's");
            let names = grid.cache("names").codec(codec).ttl(mins(60));
            share(&java, &server, &names);
            share(&java, &server, &names.near(10));
        }
    }
}

/// Redisson 4.8's own jar has no cache manager.
#[test]
fn redissons_layouts() {
    let codecs = [
        ("Kryo5Codec", Codec::kryo5()),
        ("JsonJacksonCodec", Jackson::redisson(JacksonVersion::V2).into()),
        ("LZ4Codec", Codec::kryo5().with_layer(Compression::lz4())),
    ];
    for (class, codec) in codecs {
        let (server, java) = (Server::start(), Jvm::shared(Generation::Previous).scope());
        java.connect_redisson(
            Target::from(&server).setting(&format!("codec: !<org.redisson.codec.{class}> {{}}")),
        );
        let names = connect(&server).cache("names").codec(codec).redisson_layout();
        let layouts = [
            ("0, 0", names.clone().near(10)),
            ("3600000, 0", names.clone().ttl(mins(60))),
            ("3600000, 600000", names.ttl(mins(60)).idle(mins(10))),
        ];
        for (limits, names) in layouts {
            java.run(format!(
                "#catalog = T(Catalog).cachedBy(new org.redisson.spring.cache.RedissonSpringCacheManager(#redisson, \
                 new HashMap({{'names': new org.redisson.spring.cache.CacheConfig({limits})}})))"
            ));
            share(&java, &server, &names);
        }
    }
}
