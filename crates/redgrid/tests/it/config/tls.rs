use redgrid::config::Tls;

use super::*;

const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----";
const KEY: &str = "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----";

fn tls(config: &Config) -> Option<Tls> {
    config.driver_settings().unwrap().tls
}

#[test]
fn both_generations_of_the_switch_work() {
    assert_eq!(tls(&with_host("ssl: false").unwrap()), None);
    assert_eq!(tls(&with_host("ssl: true").unwrap()), Some(Tls::new()));
    assert_eq!(tls(&with_host("ssl.enabled: true").unwrap()), Some(Tls::new()));
    assert_eq!(tls(&with_host("ssl: {enabled: false, bundle: none}").unwrap()), None);
    assert_reads(
        yaml("spring.redis: {host: h, ssl.enabled: true}\n---\nspring.redis.ssl:"),
        &["ssl.enabled=true"],
    );
    assert_refused(with_host("ssl: maybe"), &["\"maybe\"", "true or false"]);
}

#[test]
fn a_pem_bundle_turns_tls_on() {
    let text = "
spring.data.redis: {host: h, ssl.bundle: my-redis}
spring.ssl.bundle.pem.my-redis:
  truststore.certificate: classpath:tls/ca.pem
  keystore: {certificate: 'file:client.pem', private-key: '${KEY}'}";
    let folder = Folder::with(&[("a.yml", text), ("tls/ca.pem", CERTIFICATE), ("client.pem", CERTIFICATE)]);
    let config = checked(folder.loader("a.yml").env([("KEY", KEY)]).load(), &["ssl.private-key=***"]);
    assert_eq!(tls(&config), Some(Tls::new().ca_pem(CERTIFICATE).identity_pem(CERTIFICATE, KEY)));
    assert_refused(folder.loader("a.yml").env([("KEY", "hunter2")]).load(), &["a.yml:5", "cannot be read"]);
    let encrypted = KEY.replace("PRIVATE", "ENCRYPTED PRIVATE");
    assert_refused(
        folder.loader("a.yml").env([("KEY", encrypted)]).load().unwrap().check(),
        &["openssl pkey"],
    );
    assert_refused(with_host("ssl.bundle: none").unwrap().check(), &["spring.ssl.bundle.pem.none"]);
}

#[test]
fn a_jks_store_says_how_to_convert_it_and_can_be_replaced() {
    let text = "spring.redis: {host: h, ssl.bundle: b}\nspring.ssl.bundle.jks.b.truststore.location: t.jks";
    assert_refused(yaml(text).unwrap().check(), &["application.yml:1", "keytool -importkeystore"]);
    assert_eq!(tls(&yaml(text).unwrap().tls(Tls::new())), Some(Tls::new()));
    let replaced = load("a.yml", text, &[("REDGRID_SSL_CA", CERTIFICATE)]).unwrap();
    assert_eq!(tls(&replaced), Some(Tls::new().ca_pem(CERTIFICATE)));
}

#[test]
fn redisson_uses_its_stores_only_with_a_tls_address() {
    let text = "singleServerConfig: {address: '${URL}', sslTruststore: 'classpath:${STORE}'}";
    let folder = Folder::with(&[("r.yml", text), ("ca.pem", CERTIFICATE), ("t.jks", "\0\x02")]);
    let load = |url, store| folder.loader("r.yml").env([("URL", url), ("STORE", store)]).load().unwrap();
    assert_eq!(tls(&load("redis://h:1", "t.jks")), None);
    assert_eq!(tls(&load("rediss://h:1", "ca.pem")), Some(Tls::new().ca_pem(CERTIFICATE)));
    assert_refused(load("rediss://h:1", "t.jks").check(), &["sslTruststore", "keytool"]);
}
