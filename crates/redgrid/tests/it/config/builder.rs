use std::time::Duration;

use redgrid::config::*;

use super::*;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn the_default_is_the_local_server() {
    let config = Config::default();
    assert_settings(
        &config,
        &["address=127.0.0.1:6379", "timeout=3s", "connect-timeout=10s", "lock-lease=30s"],
    );
    assert!(config.explain().unwrap().settings.iter().all(|setting| setting.origin == Origin::Default));
    assert_eq!(config.warnings(), [""; 0]);
}

#[test]
fn every_method_reaches_its_setting() {
    let pool = PoolSettings { size: 5, max_idle: 4, min_idle: 3, wait: None, health_check: 7 * SECOND };
    let config = Config::default()
        .cluster(["a:1"])
        .username("ann")
        .password("hunter2")
        .credentials_provider(CredentialsProvider::new(async || Ok::<_, String>(Credentials::default())))
        .database(2)
        .client_name("shop")
        .protocol(Protocol::Resp2)
        .tls(Tls::new().server_name("n"))
        .timeout(SECOND / 4)
        .connect_timeout(2 * SECOND)
        .read_from(ReadFrom::PreferReplica)
        .scan_interval(4 * SECOND)
        .max_redirects(9)
        .address_mapper(|_| Address::tcp("mapped", 1))
        .command_mapper(|name| format!("X{name}"))
        .name_mapper(str::to_owned)
        .pool(pool.clone())
        .pool_every_call(true)
        .java_watchdog_timeout(Duration::from_secs(20))
        .lock_lease(5 * SECOND)
        .confirm_with_replicas(false)
        .replica_timeout(6 * SECOND)
        .sharded_wakeups(ShardedWakeups::Off)
        .max_queued_commands(10)
        .max_queued_bytes(2048)
        .max_reply_size(11);
    assert_settings(&config, &["username=ann", "password=***", "credentials-provider=set", "database=2"]);
    assert_settings(&config, &["client-name=shop", "protocol=resp2", "timeout=250ms", "connect-timeout=2s"]);
    assert_settings(&config, &["read-from=prefer-replica", "scan-interval=4s", "cluster.max-redirects=9"]);
    assert_settings(&config, &["name-mapper=set", "pool-every-call=true", "lock-lease=5s"]);
    assert_settings(&config, &["confirm-with-replicas=false", "replica-timeout=6s", "sharded-wakeups=off"]);
    assert_settings(&config, &["max-queued-commands=10", "max-queued-bytes=2KB", "max-reply-size=11"]);
    let driver = config.driver_settings().unwrap();
    assert_eq!((driver.pool, driver.tls), (pool, Some(Tls::new().server_name("n"))));
    assert_eq!(driver.command_mapper.unwrap().apply("GET"), "XGET");
    assert_eq!(driver.address_mapper.unwrap().apply(&Address::tcp("a", 2)), Address::tcp("mapped", 1));
    let explanation = config.explain().unwrap();
    assert!(explanation.settings.iter().all(|setting| setting.origin == Origin::Code));
    assert_mentions(&format!("{config:?} {explanation:?}"), &["password"]);
}

#[test]
fn addresses_accumulate_and_the_last_arrangement_wins() {
    let sentinel = Config::default().sentinel("m", ["a"]).sentinel("m", vec![String::from("b:1")]);
    assert_settings(&sentinel, &["sentinel.master=m", "sentinel.nodes=a:26379, b:1"]);
    let credentials = sentinel.clone().password("x").sentinel_credentials(Credentials::new("watch", "y"));
    assert_eq!(credentials.driver_settings().unwrap().sentinel_credentials, Credentials::new("watch", "y"));
    assert_settings(&sentinel.cluster(["c"]), &["cluster.nodes=c:6379", "sentinel.nodes="]);

    let cluster = Config::from_url("redis-cluster://a").unwrap().cluster(["b:1,[::1]:2"]);
    assert_settings(&cluster, &["cluster.nodes=a:6379, b:1, [::1]:2"]);
    assert_settings(&cluster.address("rediss://h"), &["address=h:6379", "ssl.enabled=true"]);

    let pair = Config::default().master_replica("m", ["r1"]).writer_reader("w", "r2");
    assert_settings(&pair, &["master-replica.master=w:6379", "master-replica.replicas=r1:6379, r2:6379"]);
    assert_settings(
        &Config::default().replicated(["a"]).replicated(["b"]),
        &["replicated.nodes=a:6379, b:6379"],
    );
}

#[test]
fn the_later_of_a_url_and_a_method_wins() {
    let config = Config::default().password("first").url("redis://second@h/1").database(2);
    assert_eq!(password(&config).unwrap(), "second");
    assert_settings(&config, &["database=2"]);
    assert_eq!(password(&config.password("")), None);
}

#[test]
fn mistakes_in_code_surface_when_the_config_is_used() {
    let config = Config::default;
    assert_refused(config().timeout(Duration::ZERO).check(), &["timeout", "1 ms"]);
    assert_refused(config().lock_lease(Duration::MAX).check(), &["lock_lease", "100 years"]);
    assert_refused(config().cluster([""; 0]).check(), &["cluster.nodes", "empty"]);
    assert_refused(config().cluster(["a:x"]).check(), &["\"a:x\"", "port"]);
    assert_refused(config().cluster(["ann:hunter2@a"]).check(), &["the value has a port"]);
    assert_refused(config().cluster(["redis://a", "rediss://b"]).check(), &["some nodes use TLS"]);
    assert_refused(config().sentinel("", ["a"]).check(), &["master name"]);
    assert_refused(config().client_name("my shop").check(), &["without spaces"]);
    assert_refused(config().url("redis://:hunter2").check(), &["no host"]);
}

#[test]
fn customizers_run_last_in_order_on_every_source() {
    let config = Config::default()
        .customize(|source| source.database(1).timeout(SECOND))
        .customize(|source| source.clone().client_name(source.source_name()).database(2))
        .database(3)
        .password("only for the default source")
        .with_source("reports", Config::from_url("redis://olap/4").unwrap());
    assert_settings(&config.source(" ").unwrap(), &["database=2", "timeout=1s", "client-name=default"]);
    let reports = config.source("reports").unwrap();
    assert_settings(&reports, &["address=olap:6379", "database=2", "client-name=reports", "password="]);
}

#[test]
fn errors_name_the_source() {
    let config = Config::default().with_source("reports", Config::default().timeout(Duration::ZERO));
    assert_refused(config.source("report"), &["\"report\"", "default, reports"]);
    assert_refused(config.check(), &["source \"reports\"", "timeout"]);
}
