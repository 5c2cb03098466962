use serde_json::json;

use super::*;

fn from_json(value: serde_json::Value) -> Result<Config, String> {
    serde_json::from_value(value).map_err(|error| error.to_string())
}

#[test]
fn a_string_is_a_url() {
    assert_settings(&from_json(json!("redis://h/2")).unwrap(), &["address=h:6379", "database=2"]);
    assert_mentions(&from_json(json!("redis://:hunter2")).unwrap_err(), &["no host"]);
}

#[test]
fn a_map_has_the_keys_of_a_file() {
    let config = from_json(json!({
        "cluster": {"nodes": ["a:1", "b"], "max_redirects": 2},
        "database": 1,
        "password": "${literal}",
        "username": null,
        "tls": true,
        "timeout": {"secs": 1, "nanos": 500_000_000},
        "lock_lease": "10s",
        "confirm_with_replicas": false,
        "sources": {"reports": {"host": "olap"}, "mail": "redis://mail"},
    }));
    let config = checked(Ok(config.unwrap()), &["cluster.nodes=a:1, b:6379", "database=1", "timeout=1500ms"]);
    assert_settings(&config, &["lock-lease=10s", "confirm-with-replicas=false", "ssl.enabled=true"]);
    assert_eq!(password(&config).unwrap(), "${literal}");
    assert_eq!(origin(&config, "timeout"), "application settings");
    assert_eq!(config.source_names().unwrap(), ["default", "mail", "reports"]);
}

#[test]
fn mistakes_name_the_key() {
    assert_mentions(&from_json(json!({"host": "h", "port": 70000})).unwrap_err(), &["port: \"70000\""]);
    assert_mentions(
        &from_json(json!({"host": "h", "password": 1.50})).unwrap_err(),
        &["password: takes text"],
    );
    assert_mentions(&from_json(json!({})).unwrap_err(), &["no Redis settings found"]);
    assert_mentions(&from_json(json!(6379)).unwrap_err(), &["URL or a map"]);
    assert_warned(&from_json(json!({"host": "h", "timeuot": 1})).unwrap(), &["nearest is timeout"]);
}
