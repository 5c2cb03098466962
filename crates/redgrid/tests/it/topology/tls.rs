#![cfg(feature = "tls")]

use redgrid::ErrorKind;
use redgrid::config::Tls;
use redgrid_testkit::Certificates;

use super::*;

fn trusting(certificates: &Certificates) -> Tls {
    Tls::new().ca_pem(certificates.ca.text())
}

pub fn with_identity() -> Tls {
    let shared = Certificates::shared();
    trusting(shared).identity_pem(shared.client_cert.text(), shared.client_key.text())
}

#[tokio::test]
async fn the_name_and_the_authority_are_verified() {
    let certificates = Certificates::generate(["cache.example"]);
    let server = Server::builder().tls_with(&certificates).start();
    let named = |tls: Tls| tls.server_name("cache.example");
    assert!(connect(&one(&server).tls(named(trusting(&certificates)))).await.health().await.is_up());

    for tls in [trusting(&certificates), named(trusting(Certificates::shared())), named(Tls::new())] {
        let error = Grid::connect(one(&server).tls(tls)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config, "{error}");
        assert_says(&error, "certificate");
    }
    let in_the_clear = Grid::connect(patient().address(server.addr().to_string())).await;
    assert_says(&in_the_clear.unwrap_err(), "TLS");
}

#[tokio::test]
async fn a_missing_client_certificate_is_named() {
    let server = Server::builder().mutual_tls().start();
    let error = Grid::connect(one(&server).tls(trusting(Certificates::shared()))).await.unwrap_err();
    assert_says(&error, "client certificate");
}

/// The system's roots are named by the environment, so the test runs again as a process of its own.
#[test]
fn the_systems_roots_are_trusted_by_default() {
    const URL: &str = "REDGRID_TEST_TLS_URL";
    if let Ok(url) = std::env::var(URL) {
        Grid::connect(patient().url(url)).block().unwrap().counter("n").increment().block().unwrap();
        return;
    }
    let server = Server::builder().tls().start();
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("the_systems_roots_are_trusted_by_default")
        .env(URL, server.url())
        .env("SSL_CERT_FILE", Certificates::shared().ca.path())
        .output();
    assert_eq!(server.cli(["GET", "n"]), "1", "{child:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn cluster_nodes_are_verified_by_their_announced_names_after_a_redirect_too() {
    // Earlier versions announce no names.
    if !Server::start().version().at_least(7, 0) {
        return;
    }
    let certificates = Certificates::generate(["localhost"]);
    let options = Server::builder().tls_with(&certificates).config("cluster-announce-hostname localhost");
    let cluster = Cluster::builder().masters(2).servers(options).node_timeout(PATIENCE).start();
    let seed = format!("localhost:{}", cluster.nodes()[0].port());
    let grid = connect(&patient().cluster([seed]).tls(trusting(&certificates)).scan_interval(NEVER)).await;
    grid.counter("n").increment().await.unwrap();
    cluster.move_slot(cluster.slot("n"), cluster.other_master(cluster.owner("n")));
    assert_eq!(grid.counter("n").increment().await.unwrap(), 2);
}
