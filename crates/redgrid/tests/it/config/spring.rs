use std::time::Duration;

use super::*;

#[test]
fn redis_is_a_small_part_of_a_file_with_other_unresolved_placeholders() {
    let expected =
        ["address=cache.internal:6380", "database=2", "client-name=shop", "timeout=5s", "pool.size=16"];
    let config = checked(yaml(include_str!("samples/application.yml")), &expected);
    assert_eq!(password(&config).unwrap(), "111222");
    assert!(origin(&config, "database").ends_with("application.yml:12"));
    assert_eq!(origin(&config, "connect-timeout"), "default");
}

#[test]
fn blank_is_unset_and_selects_no_mode() {
    let expected = ["address=h:6379", "password=", "sentinel.master="];
    assert_reads(
        with_host("password: # 没有密码\nport:\nsentinel.master:\ncluster:\n  nodes: []"),
        &expected,
    );
    assert_reads(with_host("password: ${PW:}\nsentinel:\nssl:\nurl: ~\ncluster.max-redirects: 3"), &expected);
    assert_reads(yaml("spring.redis: {host: h, password: x}\n---\nspring.redis.password:"), &expected);
}

#[test]
fn a_bare_duration_is_milliseconds_and_a_negative_one_is_no_limit() {
    let forms =
        [("5000", "5s"), ("300ms", "300ms"), ("10S", "10s"), ("PT2S", "2s"), ("pt1m0.25s", "60250ms")];
    for (written, read) in
        forms.into_iter().chain([("P1DT1H", "90000s"), ("+2m", "120s"), ("-1", "no limit")])
    {
        assert_reads(with_host(&format!("timeout: {written}")), &[&format!("timeout={read}")]);
    }
    for wait in ["-1", "-1ms"] {
        let config = with_host(&format!("jedis.pool.max-wait: {wait}")).unwrap();
        assert_eq!(config.driver_settings().unwrap().pool.wait, None);
    }
    for bad in ["1.5s", "10 s", "1m30s", "10sec", "PT", "P1S", "s", "é", "99999999999999999999d", "5us"] {
        assert_refused(
            with_host(&format!("timeout: {bad}")),
            &["application.yml:3", "spring.redis.timeout", bad],
        );
    }
    assert_refused(with_host("lock-lease: 0"), &["application.yml:3", "at least 1 ms"]);
}

#[test]
fn boot_1_has_a_zero_timeout_and_a_plain_pool() {
    let text = "spring.redis.host=h\nspring.redis.timeout=0\nspring.redis.pool.max-active=8\nspring.redis.pool.max-wait=0";
    assert_reads(properties(text), &["timeout=3s", "pool.size=8", "pool.wait=10s"]);
}

#[test]
fn client_type_picks_between_two_pool_blocks() {
    let both = "jedis.pool: {maxActive: 5, min_idle: 2}\nlettuce.pool.max-active: 7\npool.max-active: 9\n";
    assert_reads(with_host(both), &["pool.size=7", "pool.min-idle=0"]);
    assert_reads(with_host(&format!("{both}client-type: JEDIS")), &["pool.size=5", "pool.min-idle=2"]);
    assert_reads(with_host("jedis.pool.max-active: -1"), &["pool.size=65536"]);
    assert_reads(with_host("lettuce.pool: {enabled: false, max-active: 1}"), &["pool.size=64"]);
    assert_refused(with_host("client-type: redisson"), &["\"redisson\"", "lettuce or jedis"]);
}

#[test]
fn plain_scalars_stay_as_written_with_a_warning_where_boot_differs() {
    for retyped in ["0123", "0x1F", "1_000", "1.50", "1e3", "12:30", "yes", "+5", "TRUE", "12345678.9"] {
        let config = with_host(&format!("password: {retyped}")).unwrap();
        assert_eq!(password(&config).unwrap(), retyped);
        assert_warned(&config, &["application.yml:3", "put it in quotes"]);
    }
    for alike in ["111222", "0189", "1.5", "true", "2024-01-02", "1e", "12:99", "1.2.3", "inf", "a#b"] {
        let config = checked(with_host(&format!("password: {alike}")), &[]);
        assert_eq!(password(&config).unwrap(), alike);
    }
    assert_eq!(password(&checked(with_host("password: '0123'"), &[])).unwrap(), "0123");
    assert_warned(&with_host("database: 010").unwrap(), &["database"]);
}

#[test]
fn a_password_that_yaml_takes_for_syntax_is_refused_unseen() {
    for written in
        ["!hunter2", "&hunter2", "!hunter.2", "{hunter2}", "{{ hunter2 }}", "[hunter, 2]", "*hunter2"]
    {
        assert_refused(with_host(&format!("password: {written}")), &["application.yml:3"]);
    }
    assert_refused(yaml("spring:\n  redis:\n    password:hunter2"), &["space after"]);
    assert_refused(with_host("sentinel:\n  password:hunter2"), &["space after"]);
    assert_warned(
        &properties("spring.redis.host=h\nspring.redis.password：hunter2").unwrap(),
        &["password："],
    );
}

#[test]
fn prefixes_are_chosen_key_by_key_and_the_newer_wins_a_tie() {
    let old = "spring.redis.host=old\nspring.redis.port=1\nspring.data.redis.repositories.enabled=false\n";
    assert_reads(properties(old), &["address=old:1"]);
    assert_reads(properties(&format!("spring.data.redis.host=new\n{old}")), &["address=new:1"]);
    assert_reads(properties(&format!("spring.data.redis.host=new\n#---\n{old}")), &["address=old:1"]);
}

#[test]
fn an_unknown_key_is_a_warning_with_the_nearest() {
    for (key, nearest) in [
        ("hostName", "host"),
        ("database-name", "database"),
        ("pool.max-total", "pool.max-active"),
        ("lettuce.pool.max-total", "lettuce.pool.max-active"),
        ("pasword", "password"),
        ("cluster.node", "cluster.nodes"),
    ] {
        let config = with_host(&format!("{key}: hunter2")).unwrap();
        assert_warned(&config, &["application.yml:3", key]);
        assert!(config.warnings()[0].ends_with(&format!(" {nearest}")), "{:?}", config.warnings());
    }
}

#[test]
fn localhost_is_never_silent() {
    assert_warned(&yaml("spring.redis.port: 6380").unwrap(), &["127.0.0.1"]);
    assert_refused(yaml("spring.redis.hostName: h"), &["no Redis settings found", "the nearest is host"]);
    assert_refused(yaml("spring.config.import: nacos:shop.yml"), &["no Redis settings found", "nacos"]);
    for text in
        ["", "# spring.redis.host: h", "spring.cloud.sentinel.eager: true", "spring.redis.host:", "prose"]
    {
        assert_refused(yaml(text), &["no Redis settings found", "application.yml"]);
    }
    assert_refused(env(&[("HOST", "h")]).load(), &["no Redis settings found in the environment"]);
}

#[test]
fn a_url_is_read_as_in_code() {
    let config =
        checked(yaml("spring.redis.url: redis://dummy@my_h:6379/8"), &["address=my_h:6379", "database=8"]);
    assert_eq!(password(&config).unwrap(), "dummy");
    assert_reads(yaml("spring.redis.url: redis://default:@h"), &["username=default", "password="]);
    assert_reads(
        yaml("spring.redis: {url: 'rediss://h', ssl: false}"),
        &["address=h:6379", "ssl.enabled=true"],
    );
    assert_refused(yaml("spring.redis.url: redis://:hunter2/@h"), &["application.yml:1", "spring.redis.url"]);
    assert_refused(yaml("spring.redis.host: redis://:hunter2@h"), &["belongs under `url`"]);
}

#[test]
fn keys_fill_what_a_url_leaves_out() {
    let config = checked(yaml("spring.redis: {url: 'redis://h', password: x, database: 4}"), &["database=4"]);
    assert_eq!(password(&config).unwrap(), "x");
    assert_reads(yaml("spring.redis: {url: 'redis://x@h/4', password: x, database: 4}"), &["database=4"]);
    let config = yaml("spring.redis: {url: 'redis://h', host: localhost}").unwrap();
    assert_settings(&config, &["address=h:6379"]);
    assert_warned(&config, &["spring.redis.host", "unused"]);
}

#[test]
fn a_url_conflicts_within_a_document_and_otherwise_the_higher_wins() {
    let url = "spring.redis.url: redis://hunter2@h/1\n";
    assert_refused(yaml(&format!("{url}spring.redis.password: hunter3")), &["yml:1", "yml:2", "password"]);
    assert_refused(yaml(&format!("{url}spring.redis.database: 2")), &["yml:1", "yml:2", "database"]);
    assert_reads(yaml(&format!("{url}---\nspring.redis.database: 2")), &["database=2"]);
    let lower = "spring.redis: {database: 2, host: x, port: 1}";
    assert_reads(yaml(&format!("{lower}\n---\n{url}")), &["database=1", "address=h:6379"]);
}

#[test]
fn a_missing_variable_is_named() {
    assert_refused(
        with_host("password: ${PW}"),
        &["application.yml:3", "spring.redis.password", "PW is not set"],
    );
    assert_refused(with_host("password: ${spring.redis.password}"), &["refers to itself"]);
}

#[test]
fn encrypted_values_need_the_hook() {
    for written in ["ENC(2retnuh)", "'{cipher}2retnuh'"] {
        let config = with_host(&format!("password: {written}")).unwrap();
        assert_refused(config.check(), &["application.yml:3", "Config::decrypt"]);
        assert_refused(config.clone().decrypt(|_| Err("wrong key")).check(), &["wrong key"]);
        let config = config.decrypt(|text| Ok::<_, String>(text.chars().rev().collect()));
        assert_eq!(password(&config).unwrap(), "hunter2");
    }
    let port = with_host("port: ENC(x)").unwrap().decrypt(|_| Ok::<_, String>("hunter2".into()));
    assert_refused(port.check(), &["not a port"]);
}

#[test]
fn placeholders_see_every_source_and_defaults_hold_colons_and_commas() {
    let text = "app.cache.host: ${ZONE:eu}.cache\nspring.redis.host: ${app.cache.host}";
    assert_reads(yaml(text), &["address=eu.cache:6379"]);
    assert_reads(load("a.yml", text, &[("APP_CACHE_HOST", "other")]), &["address=other:6379"]);
    let config = checked(load("a.yml", text, &[("ZONE", "us")]), &["address=us.cache:6379"]);
    assert!(origin(&config, "address").ends_with("a.yml:2 (with ZONE)"));
    assert_reads(yaml("spring.redis.cluster.nodes: ${NODES:a:1,b:2}"), &["cluster.nodes=a:1, b:2"]);
    assert_reads(yaml("spring.redis.url: ${URL:${OTHER:redis://h:6379}}"), &["address=h:6379"]);
    assert_eq!(password(&with_host("password: \\${a}${b").unwrap()).unwrap(), "${a}${b");
    let config = load("a.yml", "spring.redis: {host: h, password: '${PW}'}", &[("PW", "a${b}c")]).unwrap();
    assert_eq!(password(&config).unwrap(), "a${b}c");
}

#[test]
fn variables_bind_and_beat_the_files_and_code_beats_both() {
    let file = "spring.data.redis.cluster: {nodes: [f1, f2, f3], max-redirects: 2}";
    let nodes = [("SPRING_DATA_REDIS_CLUSTER_NODES", "a:1,b:2"), ("SPRING_REDIS_CLUSTER_MAX_REDIRECTS", "7")];
    let config = checked(load("a.yml", file, &nodes), &["cluster.nodes=a:1, b:2", "cluster.max-redirects=7"]);
    assert_eq!(origin(&config, "cluster.nodes"), "environment variable SPRING_DATA_REDIS_CLUSTER_NODES");
    assert_settings(
        &config.clone().max_redirects(1).cluster(["c"]),
        &["cluster.nodes=c:6379", "cluster.max-redirects=1"],
    );
    assert_settings(&config.url("redis://h"), &["address=h:6379", "cluster.nodes="]);

    let items = [("SPRING_DATA_REDIS_CLUSTER_NODES_0", "a"), ("SPRING_DATA_REDIS_CLUSTER_MAXREDIRECTS", "8")];
    assert_reads(load("a.yml", file, &items), &["cluster.nodes=a:6379", "cluster.max-redirects=8"]);
    let json =
        [("SPRING_APPLICATION_JSON", r#"{"spring":{"redis":{"host":"j"}}}"#), ("SPRING_REDIS_HOST", "e")];
    assert_reads(env(&json).load(), &["address=j:6379"]);
    assert_warned(
        &load("a.yml", file, &[("SPRING_REDIS_HOST", "e")]).unwrap(),
        &["SPRING_REDIS_HOST", "unused"],
    );
    assert_refused(env(&[("SPRING_REDIS_PORT", "x")]).load(), &["variable SPRING_REDIS_PORT", "\"x\""]);
}

#[test]
fn redis_url_serves_when_nothing_else_names_a_server() {
    let url = ("REDIS_URL", "redis://pw@u");
    let config = checked(env(&[url, ("REDGRID_TIMEOUT", "1s")]).load(), &["address=u:6379", "timeout=1s"]);
    assert_eq!(origin(&config, "address"), "environment variable REDIS_URL");
    assert_reads(env(&[url, ("SPRING_REDIS_HOST", "h")]).load(), &["address=h:6379", "password="]);
    assert_refused(load("a.yml", "", &[url]), &["no Redis settings found"]);
}

#[test]
fn our_own_settings_come_from_files_and_variables() {
    let file =
        "spring.redis: {host: h, lock-lease: 5s}\nredgrid: {confirmWithReplicas: off, max-reply-size: 8MB}";
    let variables =
        [("REDGRID_REPLICA_TIMEOUT", "250"), ("REDGRID_POOL_EVERY_CALL", "1"), ("REDGRID_OTHER", "1")];
    let config = checked(load("a.yml", file, &variables), &["lock-lease=5s", "confirm-with-replicas=false"]);
    assert_settings(&config, &["max-reply-size=8MB", "replica-timeout=250ms", "pool-every-call=true"]);
    assert_settings(&config.lock_lease(Duration::from_secs(9)), &["lock-lease=9s"]);
    assert_reads(yaml("redgrid: {writer: w, reader: r}"), &["master-replica.replicas=r:6379"]);
}

#[test]
fn nodes_come_in_every_form_of_list() {
    let expected = ["cluster.nodes=a:6379, [::1]:7000"];
    assert_reads(yaml("spring.redis.cluster.nodes:\n- a\n- '[::1]:7000'"), &expected);
    assert_reads(yaml("spring.redis.cluster.nodes: a , [::1]:7000,"), &expected);
    assert_reads(
        properties("spring.redis.cluster.nodes[1]=[::1]:7000\nspring.redis.cluster.nodes[0]=a"),
        &expected,
    );
    assert_reads(properties("spring.redis.cluster.nodes[]=a,[::1]:7000"), &expected);
    assert_reads(yaml("spring.redis.sentinel: {master: m, nodes: a}"), &["sentinel.nodes=a:26379"]);
    assert_refused(properties("spring.redis.cluster.nodes[1]=a"), &["no item 0"]);
    assert_refused(yaml("spring.redis.cluster.nodes: a:1 b:2"), &["\"a:1 b:2\""]);
}

#[test]
fn sentinel_beats_cluster_beats_a_list_of_nodes_beats_a_host() {
    let nodes = "masterreplica.nodes: r1,r2\n";
    assert_reads(with_host(nodes), &["replicated.nodes=r1:6379, r2:6379"]);
    assert_reads(with_host(&format!("{nodes}cluster.nodes: c")), &["cluster.nodes=c:6379"]);
    let sentinel = with_host("cluster.nodes: c\npassword: x\nsentinel: {master: m, nodes: s}");
    assert_reads(sentinel, &["sentinel.master=m", "password=***", "sentinel.password="]);
    assert_refused(with_host("sentinel.nodes: s"), &["application.yml:3", "sentinel.master is needed"]);
    assert_refused(with_host("sentinel.master: m"), &["application.yml:3", "sentinel.nodes is needed"]);
}

#[test]
fn a_cluster_uses_database_0_as_in_spring() {
    let config = with_host("cluster.nodes: c\ndatabase: 3").unwrap();
    assert_settings(&config, &["database=0"]);
    assert_warned(&config, &["spring.redis.database", "unused"]);
}

#[test]
fn lettuce_read_policies_have_their_nearest_equivalents() {
    for (theirs, ours) in
        [("UPSTREAM", "master"), ("replicaPreferred", "prefer-replica"), ("any_replica", "replica")]
    {
        assert_reads(with_host(&format!("lettuce.read-from: {theirs}")), &[&format!("read-from={ours}")]);
    }
    assert_warned(&with_host("lettuce.read-from: subnet:10.0.0.0/8").unwrap(), &["go to the master"]);
    assert_reads(with_host("lettuce.cluster.refresh: {period: 30s, adaptive: true}"), &["scan-interval=30s"]);
}
