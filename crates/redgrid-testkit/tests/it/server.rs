use std::collections::HashSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::thread;

use redgrid_testkit::Server;

use crate::client::Client;

#[test]
fn servers_started_at_once_get_their_own_ports() {
    let starting: Vec<_> = (0..16).map(|_| thread::spawn(Server::start)).collect();
    let servers: Vec<_> = starting.into_iter().map(|thread| thread.join().unwrap()).collect();
    assert_eq!(servers.iter().map(Server::port).collect::<HashSet<_>>().len(), 16);
    for server in &servers {
        assert_eq!(server.info("process_id"), server.pid().map(|pid| pid.to_string()));
        assert_eq!(server.cli(["CONFIG", "GET", "bind"]), "bind\n127.0.0.1");
    }
}

#[test]
fn the_version_is_the_one_that_the_server_reports() {
    let server = Server::start();
    let reported = match server.info("valkey_version") {
        Some(number) => format!("Valkey {number}"),
        None => format!("Redis {}", server.info("redis_version").unwrap()),
    };
    assert_eq!(server.version().to_string(), reported);
    assert!(server.version().at_least(6, 2) && !server.version().at_least(99, 0));
}

#[test]
fn any_text_is_a_password_and_debug_hides_it() {
    let builder = Server::builder().password("p\"a'\\s@é\n#");
    let server = builder.clone().start();
    assert_eq!(server.url(), format!("redis://:p%22a%27%5Cs%40%C3%A9%0A%23@{}", server.addr()));
    let mut client = Client::dial(server.addr());
    assert!(client.call("GET k").starts_with("-NOAUTH"));
    assert_eq!(client.call("AUTH p\"a'\\s@é\n#"), "+OK");
    assert_eq!(server.cli(["PING"]), "PONG");
    assert!(!format!("{server:?} {builder:?}").contains('é'));
}

#[test]
fn a_user_must_log_in_and_keeps_to_its_rules() {
    let server = Server::builder().restricted_user("app", "pw", "-keys").start();
    assert_eq!(server.url(), format!("redis://app:pw@{}", server.addr()));
    let mut client = Client::dial(server.addr());
    assert!(client.call("GET k").starts_with("-NOAUTH"));
    assert_eq!(client.call("AUTH app pw"), "+OK");
    assert_eq!(client.call("PUBLISH news x"), ":0");
    assert!(client.call("KEYS *").starts_with("-NOPERM"));
    assert_eq!(server.cli(["KEYS", "*"]), "");
}

#[test]
fn a_unix_socket_answers_after_a_restart_too() {
    let server = Server::builder().unix_socket().start();
    server.restart();
    let mut socket = UnixStream::connect(server.socket_path()).unwrap();
    socket.write_all(b"PING\r\n").unwrap();
    let mut reply = [0; 5];
    socket.read_exact(&mut reply).unwrap();
    assert_eq!(&reply, b"+PONG");
}

#[test]
fn a_bad_directive_is_named() {
    let error = Server::builder().config("no-such-setting 1").try_start().unwrap_err().to_string();
    assert!(error.contains("did not start") && error.contains("no-such-setting"), "{error}");
}

#[test]
fn a_plain_server_restarts_empty_even_after_a_save() {
    let server = Server::start();
    server.cli(["SET", "k", "v"]);
    assert_eq!(server.cli(["SAVE"]), "OK");
    server.stop();
    assert!(!server.is_up() && TcpStream::connect(server.addr()).is_err());
    assert!(server.try_cli(["PING"]).is_err());
    server.restart();
    assert_eq!(server.cli(["DBSIZE"]), "0");
}

#[test]
fn a_persistent_server_keeps_its_data_unless_told_not_to() {
    let server = Server::builder().persistent().start();
    for count in 1..=3 {
        assert_eq!(Client::connect(server.addr()).call("INCR n"), format!(":{count}"));
        server.restart();
    }
    server.restart_empty();
    assert_eq!(server.cli(["DBSIZE"]), "0");
}

#[test]
fn a_frozen_server_answers_once_thawed_and_can_be_stopped() {
    let server = Server::start();
    let mut client = Client::connect(server.addr());
    server.freeze();
    server.freeze();
    client.send(&["PING"]);
    assert!(client.is_silent() && server.try_cli(["PING"]).is_err());
    server.thaw();
    assert_eq!(client.line(), "+PONG");
    server.freeze();
    server.stop();
    assert!(client.is_cut());
}

#[test]
fn commands_are_counted_and_asking_is_not() {
    let server = Server::start();
    assert_eq!(server.total_calls(), 0);
    let mut client = Client::dial(server.addr());
    for command in ["INCR n", "INCR n", "CLIENT ID", "CLIENT SETNAME a", "DEBUG SLEEP 0"] {
        assert!(!client.call(command).starts_with('-'));
    }
    assert_eq!((server.calls("INCR"), server.calls("client"), server.calls("GET")), (2, 2, 0));
    assert_eq!(server.total_calls(), 5);
}

#[test]
fn asking_a_server_with_a_password_is_not_counted_either() {
    let server = Server::builder().password("pw").start();
    assert_eq!((server.total_calls(), server.total_calls()), (0, 0));
}

#[test]
fn binary_values_come_back_exactly() {
    let server = Server::start();
    server.cli(["EVAL", r"redis.call('SET', 'k', '\0\255\r\n')", "0"]);
    assert_eq!(server.cli_bytes(["GET", "k"]), b"\0\xff\r\n");
}

#[test]
fn clients_can_be_disconnected() {
    let server = Server::start();
    let mut client = Client::connect(server.addr());
    server.disconnect_clients();
    assert!(client.is_cut());
}

#[test]
fn a_replica_catches_up_with_a_master_that_has_a_password() {
    let master = Server::builder().password("pw").start();
    master.cli(["SET", "k", "v"]);
    let replica = Server::builder().replica_of(&master).start();
    replica.wait_for_sync(&master);
    assert_eq!(replica.cli(["GET", "k"]), "v");
}
