use std::fs;

use redgrid_testkit::{Certificates, Server};

#[test]
fn a_tls_server_answers_only_those_who_trust_it() {
    let server = Server::builder().tls().proxied().start();
    assert!(server.url().starts_with("rediss://"));
    assert_eq!(server.cli(["CONFIG", "GET", "port"]), "port\n0");
    let other = Certificates::generate(["localhost"]);
    let error = server.try_cli(["--cacert", other.ca.path().to_str().unwrap(), "PING"]).unwrap_err();
    assert!(error.to_string().contains("verify"), "{error}");
    assert_eq!(server.cli(["-p", &server.port().to_string(), "PING"]), "PONG");
    assert_eq!(server.proxy().accepted(), 1);
}

#[test]
fn mutual_tls_refuses_a_stranger() {
    let other = Certificates::generate(["localhost"]);
    let [cert, key] = [&other.client_cert, &other.client_key].map(|pem| pem.path().to_str().unwrap());
    let stranger = ["--cert", cert, "--key", key, "PING"];
    assert_eq!(Server::builder().tls().start().cli(stranger), "PONG");
    let strict = Server::builder().mutual_tls().start();
    assert!(strict.try_cli(stranger).is_err());
    assert_eq!(strict.cli(["PING"]), "PONG");
}

#[test]
fn files_hold_the_text_until_the_drop_and_debug_hides_keys() {
    let certificates = Certificates::generate(["example.test"]);
    let path = certificates.client_key.path().to_owned();
    assert_eq!(fs::read_to_string(&path).unwrap(), certificates.client_key.text());
    assert!(!format!("{certificates:?}").contains("PRIVATE KEY"));
    drop(certificates);
    assert!(!path.exists());
}
