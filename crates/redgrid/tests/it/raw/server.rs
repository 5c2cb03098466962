use std::time::SystemTime;

use redgrid::raw::{RestorePolicy, slot};
use redgrid_testkit::eventually;

use super::*;

const LIBRARY: &str = "#!lua name=shop
redis.register_function{function_name='peek', flags={'no-writes'}, callback=function(keys, args)
  return redis.call('GET', keys[1]) + args[1]
end}";

pub async fn scripting(site: &Site<'_>) {
    let (raw, peek) = (site.grid.raw(), "return redis.call('GET', KEYS[1]) + ARGV[1]");
    let sha1 = raw.script_load(peek).await.unwrap();
    assert_eq!(sha1, Script::new(peek).sha1());
    check! {
        raw.set(A, 1) => ();
        raw.eval::<(i32, i32)>("return {#KEYS, #ARGV}", (), ()) => (0, 0);
        raw.eval::<Vec<String>>("return {KEYS[2], ARGV[2]}", [A, B], (1, "two")) => [B, "two"];
        raw.evalsha::<i32>(&sha1, A, 1) => 2;
        raw.script_exists([&*sha1, "none"]) => [true, false];
    }
    assert_refused(raw.script_kill().await, "NOTBUSY");
    if site.since(7, 0) {
        check! {
            raw.eval_ro::<i32>(peek, A, 2) => 3;
            raw.evalsha_ro::<i32>(&sha1, A, 3) => 4;
            raw.function_load(LIBRARY) => "shop";
            raw.function_load(LIBRARY).replace() => "shop";
            raw.fcall::<i32>("peek", A, 4) => 5;
        }
        let library = raw.function_list().await.unwrap().remove(0);
        let function = &library.functions[0];
        assert_eq!(
            (&*library.name, &*function.name, &function.flags[..]),
            ("shop", "peek", &[s("no-writes")][..])
        );
        let dumped = raw.function_dump().await.unwrap();
        check! {
            raw.function_delete("shop") => ();
            raw.function_restore(&dumped, RestorePolicy::Append) => ();
            raw.fcall_ro::<i32>("peek", A, 5) => 6;
            raw.function_flush() => ();
            raw.function_list() => [];
        }
        assert_refused(raw.function_kill().await, "NOTBUSY");
    }
    raw.script_flush().await.unwrap();
    assert_refused(raw.evalsha::<i32>(&sha1, A, 1).await, "NOSCRIPT");
}

pub async fn channels(site: &Site<'_>) {
    use std::io::{Read, Write};
    let (raw, node) = (site.grid.raw(), &site.grid.nodes().master_of(A).unwrap());
    let mut listener = std::net::TcpStream::connect(site.server.addr()).unwrap();
    let mut subscribe = |line: &str| {
        listener.write_all(format!("{line}\r\n").as_bytes()).unwrap();
        assert!(listener.read(&mut [0; 256]).unwrap() > 0);
    };
    subscribe("SUBSCRIBE news");
    subscribe("PSUBSCRIBE other*");
    check! {
        raw.pubsub_channels::<String>("n*").on_node(node) => ["news"];
        raw.pubsub_numpat().on_node(node) => 1;
        raw.pubsub_numsub(["news", "none"]).on_node(node) => [(s("news"), 1), (s("none"), 0)];
    }
    if site.since(7, 0) {
        subscribe("SSUBSCRIBE {t}a");
        check! {
            raw.pubsub_shardchannels::<String>("*").on_node(node) => [A];
            raw.pubsub_shardnumsub(A).on_node(node) => [(s(A), 1)];
            raw.spublish(A, "hello") => 1;
        }
    }
    check! { raw.publish("news", "hello").on_node(node) => 1; }
    drop(listener);
    eventually("the listener has gone", || site.server.cli(["PUBSUB", "NUMPAT"]) == "0");
}

pub async fn server(site: &Site<'_>) {
    let (raw, node) = (site.grid.raw(), &site.grid.nodes().master_of(A).unwrap());
    let is_recent = |moment: SystemTime| moment.elapsed().is_ok_and(|age| age < mins(30));
    check! {
        raw.ping() => ();
        raw.echo::<String>("hello") => "hello";
        raw.acl_whoami() => "default";
        raw.role() => "master";
        raw.set(A, "x".repeat(1000)) => ();
        raw.dbsize() => 1;
        raw.memory_usage(NONE) => None;
    }
    assert!(raw.memory_usage(A).await.unwrap() > Some(1000));
    assert!(is_recent(raw.time().await.unwrap()));
    assert_eq!(raw.info("server").on_node(node).await.unwrap()["tcp_port"], site.server.port().to_string());

    check! {
        raw.config_set("slowlog-log-slower-than", 0).on_node(node) => ();
        raw.strlen(A) => 1000;
        raw.config_set("slowlog-log-slower-than", -1).on_node(node) => ();
        raw.config_get("slowlog-log-*").on_node(node) => [(s("slowlog-log-slower-than"), s("-1"))].into();
    }
    let slow = raw.slowlog_get(100).on_node(node).await.unwrap();
    let strlen = slow.iter().find(|command| command.arguments == [b"STRLEN", A.as_bytes()]).unwrap();
    assert!(is_recent(strlen.at) && strlen.client.starts_with("127.0.0.1:"));
    check! {
        raw.slowlog_reset().on_node(node) => ();
        raw.slowlog_len().on_node(node) => 0;
        raw.save().on_node(node) => ();
    }
    assert!(is_recent(raw.lastsave().on_node(node).await.unwrap()));

    let is_idle = |field| site.server.info(field).as_deref() == Some("0");
    raw.set(B, 1).await.unwrap();
    raw.bgsave().on_node(node).await.unwrap();
    eventually("the snapshot is saved", || {
        is_idle("rdb_changes_since_last_save") && is_idle("rdb_bgsave_in_progress")
    });
    raw.bgrewriteaof().on_node(node).await.unwrap();
    eventually("the file is rewritten", || {
        is_idle("aof_rewrite_in_progress") && site.server.info("aof_last_rewrite_time_sec").unwrap() != "-1"
    });
    check! {
        raw.flushdb().in_background() => ();
        raw.dbsize() => 0;
    }
}

pub async fn sessions(site: &Site<'_>) {
    let session = site.grid.session();
    let (raw, node) = (session.raw(), &site.grid.nodes().master_of(A).unwrap());
    check! {
        raw.watch([A, B]) => ();
        site.grid.raw().set(A, 1) => ();
        raw.unwatch() => ();
        session.transaction(raw.incr(A)) => 2;
        raw.wait(1, millis(10)) => 0;
        raw.client_setname("mine") => ();
        raw.client_getname() => some("mine");
    }
    if site.since(7, 2) {
        check! { raw.waitaof(false, 0, None) => (false, 0); }
    }
    if !site.is_cluster {
        check! {
            raw.select(1) => ();
            raw.exists(A) => 0;
        }
    }
    let id = raw.client_id().await.unwrap();
    let clients = raw.client_list().await.unwrap();
    assert!(clients.iter().any(|client| client["id"] == id.to_string() && client["name"] == "mine"));
    check! { site.grid.raw().client_kill(id).on_node(node) => true; }
    assert_eq!(raw.ping().await.unwrap_err().kind(), ErrorKind::Connection);
}

pub async fn cluster(site: &Site<'_>, cluster: &Cluster) {
    let (raw, node) = (site.grid.raw(), &site.grid.nodes().master_of(A).unwrap());
    let elsewhere = &cluster.key_on(cluster.other_master(site.server), "far");
    site.clear().await;
    check! {
        raw.set(A, 1) => ();
        raw.set(elsewhere, 2) => ();
        raw.mget([elsewhere, A]) => [Some(2), Some(1)];
        raw.dbsize() => 2;
        raw.cluster_keyslot(A) => slot(A.as_bytes());
        raw.cluster_myid().on_node(node) => cluster.id(site.server);
        raw.cluster_countkeysinslot(cluster.slot(A)).on_node(node) => 1;
        raw.cluster_getkeysinslot::<String>(cluster.slot(A), 5).on_node(node) => [A];
    }
    assert_eq!(raw.cluster_info().await.unwrap()["cluster_known_nodes"], "3");
    assert_eq!(raw.cluster_nodes().await.unwrap().lines().count(), 3);
    for error in
        [raw.rename(A, elsewhere).await.unwrap_err(), raw.sort_store(A, elsewhere).await.unwrap_err()]
    {
        assert_eq!(error.outcome(), Outcome::NotSent);
        assert_says(&error, "different cluster slots");
    }
}
