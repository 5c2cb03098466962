use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use redgrid::config::{Config, IntoConfig};

use super::*;

#[test]
fn every_scheme_names_its_servers() {
    let cases: &[(&str, &[&str])] = &[
        ("redis://h", &["address=h:6379", "database=0", "ssl.enabled=false", "password="]),
        (" REDIS://my_host:1/8/\n", &["address=my_host:1", "database=8"]),
        ("valkey://[::1]:7000", &["address=[::1]:7000"]),
        ("redis://[fe80::1%25eth0]", &["address=[fe80::1%eth0]:6379"]),
        ("rediss://h", &["address=h:6379", "ssl.enabled=true"]),
        ("valkeys://h", &["ssl.enabled=true"]),
        ("unix:///run/a@b.sock?db=3", &["address=/run/a@b.sock", "database=3", "password="]),
        ("redis+unix://ann:pw@/run/r.sock", &["address=/run/r.sock", "username=ann", "password=***"]),
        ("redis+uds:///run/r%20s.sock", &["address=/run/r s.sock"]),
        ("redis-socket:///run/r.sock?database=2", &["address=/run/r.sock", "database=2"]),
        ("redis-cluster://a,b:7001", &["cluster.nodes=a:6379, b:7001", "address="]),
        ("rediss-cluster://a", &["cluster.nodes=a:6379", "ssl.enabled=true"]),
        (
            "redis-sentinel://pw@a,b:1/2#main",
            &["sentinel.nodes=a:26379, b:1", "sentinel.master=main", "database=2", "sentinel.password="],
        ),
        ("rediss-sentinel://a?sentinelMasterId=x#y", &["sentinel.master=x", "ssl.enabled=true"]),
        (
            "redis://h/1?TIMEOUT=2s;db=4&clientName=shop&libraryName=x&lock_lease=500",
            &["timeout=2s", "database=4", "client-name=shop", "lock-lease=500ms"],
        ),
    ];
    for (url, expected) in cases {
        let config = url.into_config().unwrap();
        assert_settings(&config, expected);
        assert_eq!(config.warnings(), [""; 0]);
    }
}

#[test]
fn userinfo_without_a_colon_is_the_password() {
    for (userinfo, user, expected) in [
        ("dummy", "", Some("dummy")),
        (":pw", "", Some("pw")),
        ("default:", "default", None),
        ("ann:a:b@c", "ann", Some("a:b@c")),
        ("ann:a%2Fb+c%23%", "ann", Some("a/b+c#%")),
    ] {
        let config = Config::from_url(&format!("redis://{userinfo}@h")).unwrap();
        assert_settings(&config, &["address=h:6379", &format!("username={user}")]);
        assert_eq!(password(&config).as_deref(), expected);
    }
}

#[test]
fn a_bad_url_names_the_cause_and_never_the_password() {
    for (url, cause) in [
        ("", "must start with redis://"),
        ("hunter2@h:6379", "must start with redis://"),
        ("http://:hunter2@h", "must start with redis://"),
        ("redis:hunter2@h", "needs //"),
        ("redis://:hunter2", "names no host"),
        ("redis://ann:hunter2", "port"),
        ("redis://:hunter2@", "names no host"),
        ("redis://:hunter2@h:0", "port"),
        ("redis://:hunter2@h:65536", "port"),
        ("redis://:hunter2/x@h", "%2F"),
        ("redis://ann:1#hunter2@h", "%23"),
        ("redis://:hunter%ff@h", "not UTF-8"),
        ("redis://h/hunter2", "database number"),
        ("redis://h/-1", "database number"),
        ("redis://h?password=x&hunter2=y", "query key"),
        ("redis://h?timeout=hunter2", "not a duration"),
        ("redis://a,b", "redis-cluster://"),
        ("redis-cluster://a,,b", "not an address"),
        ("redis-sentinel://hunter2@a", "sentinel.master is needed"),
        ("unix://hunter2", "full path"),
    ] {
        assert_refused(Config::from_url(url), &[cause]);
    }
}

#[test]
fn the_server_is_verified_whatever_the_url_asks() {
    assert_warned(&Config::from_url("rediss://h?verifyPeer=NONE").unwrap(), &["always verified"]);
    assert_settings(&Config::from_url("rediss://h?ssl=false").unwrap(), &["ssl.enabled=true"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_raw_password_is_read_whole_or_refused(before in "[:@/?#&=, é1]{0,3}", after in "[:@/?#&=, é1]{0,3}") {
        let secret = format!("{before}hunter{after}");
        match Config::from_url(&format!("redis://ann:{secret}@h")) {
            Ok(config) => {
                assert_mentions(&format!("{config:?} {:?}", config.explain()), &["h:6379"]);
                assert_eq!(password(&config), Some(secret));
            }
            refused => assert_refused(refused, &["%2F"]),
        }
    }
}
