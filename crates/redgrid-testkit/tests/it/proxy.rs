use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use redgrid_testkit::{Action, Proxy, Server, eventually};

use crate::client::{Client, encode};

fn setup() -> (Server, Proxy, Client) {
    let server = Server::start();
    let proxy = Proxy::start(&server);
    let client = Client::connect(proxy.addr());
    (server, proxy, client)
}

#[test]
fn connections_and_their_requests_are_recorded() {
    let (_server, proxy, mut first) = setup();
    let mut second = Client::connect(proxy.addr());
    first.call("SELECT 3");
    second.call("SET k v");
    assert_eq!(proxy.requests(), [["PING", "SELECT 3"], ["PING", "SET k v"]]);
    assert_eq!((proxy.accepted(), proxy.open_count(), proxy.only("SELECT").accepted()), (2, 2, 1));
    drop(first);
    eventually("one is left", || proxy.open_count() == 1);
    drop(proxy);
    assert!(second.is_cut());
}

#[test]
fn bytes_that_are_not_resp_pass_through() {
    let (_server, _proxy, mut client) = setup();
    client.0.get_mut().write_all(b"INCR n\r\n").unwrap();
    assert_eq!(client.line(), ":1");
}

#[test]
fn delays_add_up() {
    let (_server, proxy, mut client) = setup();
    proxy.delay(Duration::from_millis(60));
    proxy.delay_requests(Duration::from_millis(40));
    let start = Instant::now();
    assert_eq!(client.call("INCR n"), ":1");
    assert!(start.elapsed() >= Duration::from_millis(100));
}

#[test]
fn a_stall_spares_new_connections_and_hides_a_close() {
    let (server, proxy, mut client) = setup();
    proxy.stall();
    client.send(&["INCR n"]);
    assert!(client.is_silent());
    drop(client);
    eventually("the client has left", || proxy.open_count() == 0);
    assert_eq!(Client::connect(proxy.addr()).call("EXISTS n"), ":0");
    proxy.heal();
    eventually("the late request has run", || server.cli(["GET", "n"]) == "1");
}

#[test]
fn stalling_all_meets_new_connections() {
    let (_server, proxy, _) = setup();
    proxy.stall_all();
    let mut client = Client::dial(proxy.addr());
    client.send(&["PING"]);
    assert!(client.is_silent());
    proxy.heal();
    assert_eq!(client.line(), "+PONG");
}

#[test]
fn refusing_spares_existing_connections() {
    let (_server, proxy, mut client) = setup();
    for _ in 0..20 {
        proxy.refuse();
        assert_eq!(TcpStream::connect(proxy.addr()).unwrap_err().kind(), ErrorKind::ConnectionRefused);
        assert_eq!(client.call("PING"), "+PONG");
        proxy.accept();
        Client::connect(proxy.addr());
    }
}

#[test]
fn a_dead_server_closes_connections_unless_the_proxy_never_answers() {
    let (server, proxy, mut client) = setup();
    server.kill();
    assert!(client.is_cut() && Client::dial(proxy.addr()).is_cut());
    proxy.never_answer();
    let mut client = Client::dial(proxy.addr());
    client.send(&["PING"]);
    eventually("it is accepted", || proxy.open_count() == 1);
    assert!(client.is_silent());
    proxy.inject("HTTP/1.1 400\r\n");
    assert_eq!(client.line(), "HTTP/1.1 400");
}

#[test]
fn held_replies_come_in_order_behind_injected_bytes() {
    let (_server, proxy, mut client) = setup();
    proxy.hold_replies();
    client.send(&["INCR n", "INCR n"]);
    eventually("both replies are held", || proxy.held_bytes() == 8);
    proxy.inject("junk\r\n");
    assert_eq!(client.line(), "junk");
    assert!(client.is_silent());
    proxy.release_replies();
    assert_eq!([client.line(), client.line()], [":1", ":2"]);
}

#[test]
fn dropped_replies_leave_the_connection_open() {
    let (server, proxy, mut client) = setup();
    proxy.drop_replies();
    client.send(&["INCR n"]);
    eventually("it has run", || server.cli(["GET", "n"]) == "1");
    assert!(client.is_silent());
}

#[test]
fn a_reply_is_lost_once_however_the_request_is_split() {
    let (server, proxy, mut client) = setup();
    let lost = proxy.once("INCR", Action::LoseReply);
    assert!(client.call("PING") == "+PONG" && !lost.fired());
    for byte in encode(&["INCR n"]) {
        client.0.get_mut().write_all(&[byte]).unwrap();
    }
    assert!(client.is_cut() && lost.fired());
    assert_eq!(server.cli(["GET", "n"]), "1");
    assert_eq!(Client::connect(proxy.addr()).call("INCR n"), ":2");
}

#[test]
fn a_blocked_pop_loses_its_element() {
    let (server, proxy, mut client) = setup();
    proxy.once("BLPOP", Action::LoseReply);
    client.send(&["BLPOP q 0", "INCR later"]);
    eventually("it blocks", || server.info("blocked_clients").unwrap() == "1");
    server.cli(["RPUSH", "q", "x"]);
    assert!(client.is_cut());
    assert_eq!(server.cli(["DBSIZE"]), "0");
}

#[test]
fn a_cut_request_never_runs() {
    let (server, proxy, mut client) = setup();
    proxy.once("INCR", Action::Cut);
    client.send(&["INCR n"]);
    assert!(client.is_cut());
    assert_eq!(server.calls("INCR"), 0);
}

#[test]
fn a_cut_can_fall_between_two_requests_of_one_write() {
    let (server, proxy, mut client) = setup();
    proxy.once("WAIT", Action::CutJustBefore);
    client.send(&["INCR n", "WAIT 0 1", "INCR n"]);
    assert!(client.line() == ":1" && client.is_cut());
    assert_eq!((server.calls("INCR"), server.calls("WAIT")), (1, 0));
}

#[test]
fn a_rule_holds_or_stalls_only_its_own_connection() {
    for (action, runs) in [(Action::HoldReplies, ":1"), (Action::Stall, ":0")] {
        let (_server, proxy, mut client) = setup();
        let trigger = proxy.once("INCR", action);
        client.send(&["INCR n"]);
        eventually("the rule fires", || trigger.fired());
        assert!(client.is_silent());
        let mut other = Client::connect(proxy.addr());
        eventually("only a forwarded request has run", || other.call("EXISTS n") == runs);
        proxy.heal();
        assert_eq!(client.line(), ":1");
    }
}

#[test]
fn faults_can_pick_connections_by_what_they_send() {
    let (_server, proxy, mut plain) = setup();
    let subscribers = proxy.only("SUBSCRIBE");
    subscribers.hold_replies();
    let unmet = subscribers.once("PING", Action::Cut);
    let mut subscriber = Client::connect(proxy.addr());
    subscriber.send(&["SUBSCRIBE news"]);
    eventually("the acknowledgement is held", || subscribers.held_bytes() > 0);
    subscribers.cut();
    assert!(subscriber.is_cut());
    assert!(plain.call("PING") == "+PONG" && !unmet.fired());
}

#[test]
fn retargeting_moves_new_connections_and_relocating_moves_the_proxy() {
    let (_server, proxy, mut client) = setup();
    let other = Server::start();
    other.cli(["SET", "n", "10"]);
    proxy.retarget(other.addr());
    assert_eq!(client.call("INCR n"), ":1");
    assert_eq!(Client::connect(proxy.addr()).call("INCR n"), ":11");
    let old = proxy.addr();
    proxy.relocate();
    assert!(client.is_cut() && TcpStream::connect(old).is_err());
    assert_eq!(Client::connect(proxy.addr()).call("INCR n"), ":12");
}

#[test]
fn writing_before_reading_blocks_a_client_that_does_not_read() {
    const SIZE: usize = 16 << 20;
    let (_server, proxy, mut client) = setup();
    proxy.write_before_reading();
    let echo = encode(&[&format!("ECHO {}", "x".repeat(SIZE))]);
    let mut socket = client.0.get_ref().try_clone().unwrap();
    socket.write_all(&echo).unwrap();
    eventually("the reply backs up", || proxy.held_bytes() > 1 << 20);

    socket.set_write_timeout(Some(Duration::from_millis(200))).unwrap();
    let blocked = (0..8).try_for_each(|_| socket.write_all(&echo));
    assert_eq!(blocked.unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(client.line(), format!("${SIZE}"));
    assert_eq!(io::copy(&mut client.0.take(SIZE as u64), &mut io::sink()).unwrap(), SIZE as u64);
}

#[test]
fn faults_can_pick_connections_by_their_whole_client_name() {
    let (_server, proxy, mut named) = setup();
    let mut other = Client::connect(proxy.addr());
    assert_eq!([named.call("CLIENT SETNAME web-1"), other.call("CLIENT SETNAME web-10")], ["+OK"; 2]);
    proxy.client("web-1").cut();
    assert_eq!((proxy.open_count(), other.call("PING")), (1, "+PONG".into()));
}
