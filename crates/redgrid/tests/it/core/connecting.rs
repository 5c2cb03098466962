use std::collections::HashMap;

use redgrid::ErrorKind;
use redgrid::config::Protocol;
use redgrid::prelude::*;
use redgrid_testkit::{Action, Proxy, Server, eventually_async};

use crate::support::*;

async fn client_info(grid: &Grid) -> String {
    grid.raw().call(cmd("CLIENT").arg("INFO")).await.unwrap()
}

#[tokio::test]
async fn urls_carry_user_password_and_database() {
    let server = Server::builder().password("p@ss word").user("ada", "lovelace").unix_socket().start();
    let address = server.addr();
    let forms = [
        (format!("redis://p%40ss%20word@{address}/2"), "db=2", "user=default"),
        (format!("redis://:p%40ss%20word@{address}"), "db=0", "user=default"),
        (format!("redis://ada:lovelace@{address}/5"), "db=5", "user=ada"),
        (format!("unix://ada:lovelace@{}?database=7", server.socket_path().display()), "db=7", "user=ada"),
    ];
    for (url, database, user) in forms {
        let info = client_info(&connect(config(url)).await).await;
        assert!(info.contains(database) && info.contains(user), "{info}");
    }
}

#[tokio::test]
async fn resp3_is_used_unless_the_server_or_the_config_says_otherwise() {
    let modern = Server::builder().password("secret").start();
    let without_hello = Server::builder().password("secret").config(r#"rename-command HELLO """#).start();
    let cases = [
        (&modern, Protocol::Resp3, true),
        (&modern, Protocol::Resp2, false),
        (&without_hello, Protocol::Resp3, false),
    ];
    for (server, protocol, has_maps) in cases {
        let grid = connect(config(server.url()).protocol(protocol).database(1)).await;
        let map = grid.map::<String, f64>("prices");
        map.insert("tea", &1.5).await.unwrap();
        assert_eq!(map.get_all().await.unwrap(), HashMap::from([("tea".into(), 1.5)]));
        let reply: redgrid::raw::Value = grid.raw().call(cmd("HGETALL").arg("prices")).await.unwrap();
        assert_eq!(matches!(reply, redgrid::raw::Value::Map(_)), has_maps);
    }
}

#[tokio::test]
async fn a_handshake_slower_than_the_command_timeout_connects() {
    let server = Server::start();
    let proxy = Proxy::start(&server);
    proxy.delay(millis(300));
    let grid = connect(config(proxy.url()).timeout(millis(100)).connect_timeout(AMPLE)).await;
    proxy.heal();
    round_trip(&grid).await;
    assert_eq!(proxy.accepted(), 1);
}

#[tokio::test]
async fn no_command_runs_before_the_handshake_is_whole() {
    let server = Server::builder().password("secret").start();
    let proxy = Proxy::start(&server);
    let grid = connect(config(proxy.url()).database(3)).await;
    let cut = proxy.once("SELECT", Action::Cut);
    proxy.cut();
    eventually_async("the cut to be noticed", async || grid.stats().connections == 0).await;

    assert_eq!(grid.counter("n").increment().await.unwrap(), 1);
    assert!(cut.fired());
    let requests = proxy.requests();
    assert_eq!(requests[1], ["HELLO 3 AUTH default secret", "SELECT 3"]);
    assert_eq!(requests[2], ["HELLO 3 AUTH default secret", "SELECT 3", "INCR n"]);
    assert_eq!(server.cli(["EXISTS", "n"]), "0");
}

#[tokio::test]
async fn a_command_waits_for_a_server_that_comes_back_in_time() {
    let (server, proxy, grid) = proxied(|config| config).await;
    proxy.refuse();
    proxy.cut();
    eventually_async("the cut to be noticed", async || grid.stats().connections == 0).await;
    let increment = tokio::spawn(grid.counter("n").increment().into_future());
    eventually_async("it to be queued", async || grid.stats().pending == 1).await;
    proxy.accept();
    assert_eq!(increment.await.unwrap().unwrap(), 1);
    assert_eq!(server.calls("incr"), 1);
}

#[tokio::test]
async fn a_password_changed_at_the_server_fails_calls_at_once() {
    let server = Server::builder().password("old").start();
    let proxy = Proxy::start(&server);
    let grid = connect(config(proxy.url()).timeout(mins(10))).await;
    grid.raw().execute(cmd("CONFIG").arg(("SET", "requirepass", "new"))).await.unwrap();
    proxy.cut();
    let error = redgrid_testkit::in_time("the error", grid.counter("n").get()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Auth);
}
