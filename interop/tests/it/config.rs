//! One Redisson file, given to both sides.

use redgrid::codec::Codec;
use redgrid_interop::{Generation, Jvm, Target};
use redgrid_testkit::{Sentinel, Server, full};

use crate::support::*;

on_both_generations!(
    a_file_gives_both_the_same_server_database_and_codec,
    of_several_blocks_both_take_the_same,
);

fn single(server: &Server, block: &str, top: &str) -> String {
    Target::from(server).setting(top).redisson_yaml().replace("{address", &format!("{{{block}address"))
}

async fn assert_shared(Sides { java, grid }: &Sides) {
    let value = grid.value::<String>("key");
    value.set("rüst").await.unwrap();
    assert_java(java, "#redisson.getBucket('key').getAndSet('jäva') == 'rüst'");
    assert_eq!(value.take().await.unwrap().unwrap(), "jäva");
}

async fn a_file_gives_both_the_same_server_database_and_codec(generation: Generation) {
    // A password that YAML could take for a number.
    let server = Server::builder().password("012345").start();
    let mut codecs = vec![
        "",
        "codec: !<org.redisson.codec.Kryo5Codec> {}",
        "codec: !<org.redisson.client.codec.StringCodec> {}",
        "codec: !<org.redisson.codec.JsonJacksonCodec> {}",
        "codec: !<org.redisson.codec.SerializationCodec> {}",
        "codec: !<org.redisson.codec.LZ4Codec> {}",
        "codec: !<org.redisson.codec.LZ4CodecV2> {}",
        "codec: !<org.redisson.codec.ZStdCodec> {}",
        "codec: !<org.redisson.codec.SnappyCodecV2> {}",
    ];
    codecs.push(match generation {
        Generation::Current => "codec: !<org.redisson.codec.JsonJackson3Codec> {}",
        Generation::Previous => "codec: {class: org.redisson.codec.JsonJacksonCodec}",
    });
    for (database, codec) in codecs.into_iter().enumerate() {
        println!("with {codec}");
        let yaml = single(&server, &format!("password: 012345, database: {database}, "), codec);
        let sides = Sides::from_file(Jvm::shared(generation), &yaml).await;
        assert_shared(&sides).await;
        sides.grid.counter("here").set(1).await.unwrap();
        assert_eq!(server.cli(["-n", &database.to_string(), "EXISTS", "here"]), "1");
    }

    if full() {
        let sentinel = Sentinel::start();
        assert_shared(&Sides::on(generation, &sentinel).await).await;
    }
}

/// Only Redisson 4 takes these options from a file.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_kryo_codec_with_options_is_refused_when_a_value_needs_it() {
    let server = Server::start();
    let with = async |options: &str| {
        let yaml = single(&server, "", &format!("codec: !<org.redisson.codec.Kryo5Codec> {{{options}}}"));
        Sides::from_file(Jvm::shared(Generation::Current), &yaml).await
    };
    assert_shared(&with("useReferences: false, allowedClasses: []").await).await;

    for (option, value) in [("useReferences", "true"), ("allowedClasses", "[java.util.ArrayList]")] {
        let Sides { java, grid } = with(&format!("{option}: {value}")).await;
        java.run("#redisson.getBucket('key').set(new ArrayList({'tea'}))");
        let (list, tea) = (grid.value::<Vec<String>>("key"), vec!["tea".to_owned()]);
        let stored = server.cli_bytes(["GET", "key"]);
        assert!(!stored.starts_with(&Codec::kryo5().encode(&tea).unwrap()), "{option} changes nothing");

        for error in [list.get().await.unwrap_err(), list.set(&tea).await.unwrap_err()] {
            assert!(error.to_string().contains(option), "{error}");
        }
        grid.lock("lock").acquire().await.unwrap().release().await.unwrap();
    }
}

async fn of_several_blocks_both_take_the_same(generation: Generation) {
    let (single_server, master) = (Server::start(), Server::start());
    let pools = "masterConnectionMinimumIdleSize: 1, readMode: MASTER";
    let block = format!("masterSlaveServersConfig: {{masterAddress: '{}', {pools}}}", master.url());
    assert_shared(&Sides::from_file(Jvm::shared(generation), &single(&single_server, "", &block)).await)
        .await;
}
