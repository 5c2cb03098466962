//! Users' scripts.

use std::collections::BTreeMap;

use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid_testkit::{Action, Replication, eventually_async};

use crate::support::{AMPLE, assert_says, connect, direct, proxied};

const ADD: &str = "return redis.call('INCRBY', KEYS[1], ARGV[1])";

#[tokio::test]
async fn keys_and_arguments_arrive_in_order_and_as_text() {
    let (_server, grid) = direct().await;
    let (shop, echo) = (grid.with_prefix("shop:"), Script::new("return {KEYS, ARGV}"));
    let text = "'); redis.call('FLUSHALL') --\r\n";
    let call = shop.eval(&echo).arg(text).key("a").arg([1, 2]).key_of(&grid.counter("b")).keys(["c"]);
    let (keys, arguments): (Vec<String>, Vec<String>) = call.await.unwrap();
    assert_eq!(keys, ["shop:a", "b", "shop:c"]);
    assert_eq!(arguments, [text, "1", "2"]);
}

#[tokio::test]
async fn values_and_results_go_through_codecs() {
    let (server, grid) = direct().await;
    let swap = Script::new("return redis.call('SET', KEYS[1], ARGV[1], 'GET')");
    let (json, tea) = (grid.with_codec(Codec::json()), String::from("tea"));
    assert_eq!(json.eval_value::<String>(&swap).key("k").value(&tea).await.unwrap(), None);
    assert_eq!(server.cli(["GET", "k"]), r#""tea""#);

    let call = grid.eval_value(&swap).key("k").value_with(&Codec::message_pack(), &tea);
    assert_eq!(call.result_codec(Codec::json()).await.unwrap(), Some(tea.clone()));
    assert_eq!(grid.raw().get("k").await.unwrap(), Some(b"\xa3tea".to_vec()));

    let map = json.map::<String, Vec<u32>>("m");
    map.insert("tea", &vec![1, 2]).await.unwrap();
    let fields = Script::new("return redis.call('HMGET', KEYS[1], unpack(ARGV))");
    let found = json.eval_values(&fields).key_of(&map).field(&tea).arg("none").await.unwrap();
    assert_eq!(found, [Some(vec![1, 2]), None]);

    let unfit = BTreeMap::from([(tea, f64::NAN)]);
    let error = json.eval::<()>(&swap).key("k").value(&unfit).await.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::Encode, Outcome::NotSent));
}

#[tokio::test]
async fn the_source_is_sent_only_when_the_server_lacks_it() {
    let (server, grid) = direct().await;
    let script = Script::new(ADD);
    let add = || grid.eval::<i64>(&script).key("n").arg(1);
    for expected in 1..=3 {
        assert_eq!(add().await.unwrap(), expected);
    }
    assert_eq!(server.calls("EVAL"), 1);

    grid.raw().script_flush().await.unwrap();
    assert_eq!(add().await.unwrap(), 4);
    grid.raw().script_flush().await.unwrap();
    assert_eq!(grid.session().eval::<i64>(&script).key("n").arg(1).await.unwrap(), 5);

    server.restart_empty();
    eventually_async("the client is back", async || grid.raw().ping().await.is_ok()).await;
    assert_eq!(add().await.unwrap(), 1);
}

#[tokio::test]
async fn a_batch_never_finds_its_script_missing() {
    let (_server, grid) = direct().await;
    let (script, counter) = (Script::new(ADD), grid.counter("n"));
    let add = || grid.eval::<i64>(&script).key_of(&counter).arg(10);
    let batch = || (grid.raw().script_flush(), add(), counter.increment());
    assert_eq!(grid.pipeline(batch()).await.unwrap(), ((), 10, 11));
    assert_eq!(grid.transaction(batch()).await.unwrap(), ((), 21, 22));
    grid.raw().script_flush().await.unwrap();
    assert_eq!(grid.pipeline(add()).await.unwrap(), 32);
}

#[tokio::test]
async fn an_error_midway_has_the_outcome_failed() {
    let (server, grid) = direct().await;
    let endings = [
        ("redis.call('LPUSH', KEYS[1], 1)", "WRONGTYPE"),
        ("error('out of tea')", "out of tea"),
        ("return redis.error_reply('SOLDOUT no tea')", "SOLDOUT no tea"),
        ("return 'not a number'", "not a number"),
    ];
    for (runs, (ending, words)) in (1..).zip(endings) {
        let script = Script::new(format!("redis.call('INCR', KEYS[1]) {ending}"));
        let error = grid.eval::<i64>(&script).key("n").await.unwrap_err();
        assert_eq!(error.outcome(), Outcome::Failed, "{error}");
        assert_says(&error, words);
        assert_eq!(server.cli(["GET", "n"]), format!("{runs}"));
    }
}

#[tokio::test]
async fn only_a_promise_lets_a_script_run_again() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    let script = Script::new(ADD);
    let add = |script: &Script| grid.eval::<i64>(script).key("n").arg(1);
    add(&script).await.unwrap();

    proxy.once("EVALSHA", Action::LoseReply);
    assert_eq!(add(&script).await.unwrap_err().outcome(), Outcome::Unknown);
    // The promises are false here, so that the count shows the second run.
    for (script, total) in [(script.clone().repeatable(), 4), (script.read_only(), 6)] {
        proxy.once("EVALSHA", Action::LoseReply);
        assert_eq!(add(&script).await.unwrap(), total);
    }
    proxy.hold_replies();
    let error = add(&Script::new(ADD)).timeout(millis(20)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn a_read_only_script_follows_the_read_policy() {
    let servers = Replication::start(1);
    let (master, replica) = (servers.master(), servers.replicas()[0]);
    let config = Config::default().master_replica(master.addr().to_string(), [replica.addr().to_string()]);
    let grid = connect(config.timeout(AMPLE).read_from(ReadFrom::Replica)).await;
    let script = Script::new("return redis.call('INFO', 'replication')");
    assert!(grid.eval::<String>(&script).await.unwrap().contains("role:master"));
    assert!(grid.eval::<String>(&script.read_only()).await.unwrap().contains("role:slave"));
}

#[tokio::test]
async fn files_read_as_people_save_them() {
    let (server, grid) = direct().await;
    let folder = tempfile::tempdir().unwrap();
    let read = |bytes: &[u8]| {
        std::fs::write(folder.path().join("thé.lua"), bytes).unwrap();
        Script::from_file(folder.path().join("thé.lua"))
    };
    let shebang = if server.version().at_least(7, 0) { "#!lua flags=no-writes\r\n" } else { "" };
    let windows = format!("\u{feff}{shebang}-- café\r\nreturn [[thé\r\nvert]] -- no line end");
    let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for script in [read(windows.as_bytes()), read(&little), read(&big), Ok(Script::new(&windows))] {
        assert_eq!(grid.eval::<String>(&script.unwrap()).await.unwrap(), "thé\nvert");
    }

    assert_says(&read(b"-- Latin-1\nreturn 'th\xe9'").unwrap_err(), "line 2 is not UTF-8");
    assert_says(&read(b"r\0e\0t\0").unwrap_err(), "save the file as UTF-8");
    assert_says(&read(&vec![b' '; 5 << 20]).unwrap_err(), "limit of 4 MiB");
    assert_says(&Script::from_file(folder.path().join("none.lua")).unwrap_err(), "none.lua");
}
