use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use redgrid::prelude::*;
use redgrid::raw::Value;
use redgrid::{Error, ErrorKind};
use redgrid_testkit::{Proxy, Server};

use crate::support::*;

#[track_caller]
fn assert_is(error: &Error, kind: ErrorKind, words: &str) {
    assert_eq!(error.kind(), kind, "{error:?}");
    assert_says(error, words);
    assert!(!format!("{error} {error:?} {error:#?}").contains("hunter2"), "{error:?}");
}

#[tokio::test]
async fn a_bad_url_or_password_names_the_cause() {
    let server = Server::builder().password("right").start();
    let address = server.addr();
    let cases = [
        ("http://:hunter2@host".to_owned(), ErrorKind::Config, "redis://"),
        ("redis://:hunter2@host:port".to_owned(), ErrorKind::Config, "port"),
        (format!("redis://hunter2@{address}"), ErrorKind::Auth, "wrong password"),
        (format!("redis://nobody:hunter2@{address}"), ErrorKind::Auth, r#""nobody""#),
        (format!("redis://{address}"), ErrorKind::Auth, "needs a password"),
        (format!("redis://right@{address}/99"), ErrorKind::Config, "database 99"),
    ];
    for (url, kind, words) in cases {
        assert_is(&Grid::connect(url).await.unwrap_err(), kind, words);
    }
}

#[tokio::test]
async fn debug_shows_no_secret() {
    let server = Server::builder().password("hunter2").start();
    let grid = connect(config(server.url())).await;
    let guard = grid.lock("a").acquire().await.unwrap();
    let set = grid.value::<String>("k").set("hunter2");
    let shown = format!(
        "{:?} {grid:?} {guard:?} {set:?} {:?} {:?}",
        config(server.url()),
        grid.stats(),
        grid.health().await
    );
    assert!(!shown.contains("hunter2"), "{shown}");
    let error = grid.raw().execute(cmd("AUHT").arg("hunter2")).await.unwrap_err();
    assert_is(&error, ErrorKind::Server, "unknown command");
}

#[tokio::test]
async fn a_wrong_type_or_undecodable_value_names_the_key_and_server() {
    let (server, grid) = direct().await;
    server.cli(["SET", "text", "hunter2"]);
    let error = grid.map::<String, u64>("text").get("a").await.unwrap_err();
    assert_is(&error, ErrorKind::WrongType, &format!("HGET text on {}", server.addr()));
    assert_eq!(error.outcome(), Outcome::Refused);
    assert_is(&grid.value::<u64>("text").get().await.unwrap_err(), ErrorKind::Decode, "u64");
    assert_is(&grid.value::<Vec<String>>("text").get().await.unwrap_err(), ErrorKind::Decode, "GET text");
    assert_is(&grid.counter("text").get().await.unwrap_err(), ErrorKind::Decode, "number");
    assert_is(&grid.lock("text").acquire().await.unwrap_err(), ErrorKind::WrongType, r#"lock "text""#);
    assert_is(&grid.lock("text").force_release().await.unwrap_err(), ErrorKind::WrongType, "WRONGTYPE");
    assert_eq!(server.cli(["GET", "text"]), "hunter2");
}

#[tokio::test]
async fn control_characters_in_a_key_do_not_reach_a_message() {
    let (_server, grid) = direct().await;
    grid.counter("\x1b[2J\n").increment().await.unwrap();
    let error = grid.map::<String, u64>("\x1b[2J\n").len().await.unwrap_err();
    assert_says(&error, r"HLEN \u{1b}[2J\n");
}

#[tokio::test]
async fn zero_and_huge_durations_are_refused() {
    let (server, grid) = direct().await;
    let (value, lock) = (grid.value::<u8>("v"), grid.lock("l"));
    for duration in [Duration::ZERO, Duration::from_nanos(1), Duration::MAX] {
        let errors = [
            value.set(&1).ttl(duration).await.unwrap_err(),
            value.expire(duration).await.unwrap_err(),
            value.get().timeout(duration).await.unwrap_err(),
            lock.acquire().lease(duration).await.unwrap_err(),
            lock.try_acquire().max_hold(duration).await.unwrap_err(),
        ];
        errors.iter().for_each(|error| assert_is(error, ErrorKind::InvalidInput, "100 years"));
        for set in [Config::timeout, Config::connect_timeout, Config::lock_lease] {
            let error = Grid::connect(set(config(server.url()), duration)).await.unwrap_err();
            assert_is(&error, ErrorKind::Config, "100 years");
        }
    }
    assert_eq!(server.cli(["DBSIZE"]), "0");
    lock.acquire().timeout(Duration::MAX).await.unwrap().release().await.unwrap();
    assert!(grid.shutdown(Duration::MAX).await.is_clean());
}

#[tokio::test]
async fn a_peer_that_is_not_redis_is_named_as_such() {
    type Answer = fn(&[u8]) -> Vec<u8>;
    let answers: [Answer; 4] = [
        |_| b"HTTP/1.1 400 Bad Request\r\n\r\n".into(),
        |_| b"+OK POP3 ready\r\n".into(),
        |_| b"$99999999999999\r\n".into(),
        |request| request.into(),
    ];
    for answer in answers {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("redis://hunter2@{}", listener.local_addr().unwrap());
        let peer = std::thread::spawn(move || {
            let (mut stream, mut request) = (listener.accept().unwrap().0, [0; 1024]);
            let length = stream.read(&mut request).unwrap();
            stream.write_all(&answer(&request[..length])).unwrap();
            stream
        });
        assert_is(
            &Grid::connect(url).await.unwrap_err(),
            ErrorKind::Protocol,
            "does not answer as Redis does",
        );
        peer.join().unwrap();
    }
}

#[tokio::test]
async fn a_peer_that_never_answers_is_given_up_on() {
    let server = Server::start();
    let proxy = Proxy::start(&server);
    proxy.never_answer();
    let error = Grid::connect(config(proxy.url()).connect_timeout(millis(200))).await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout), "{error:?}");
    assert_says(&error, &proxy.addr().to_string());
}

#[tokio::test]
async fn a_reply_past_the_limit_fails_and_the_next_call_works() {
    let (_server, _proxy, grid) = proxied(|config| config.max_reply_size(10_000)).await;
    let big = grid.value::<Vec<u8>>("big");
    big.set(&vec![0; 20_000]).await.unwrap();
    assert_is(&big.get().await.unwrap_err(), ErrorKind::Protocol, "max_reply_size");
    round_trip(&grid).await;
}

#[tokio::test]
async fn commands_that_would_disturb_the_shared_connection_are_refused() {
    let (_server, grid) = direct().await;
    for words in
        ["select 1", "MULTI", "WATCH k", "SUBSCRIBE c", "MONITOR", "CLIENT reply OFF", "HELLO 2", "RESET"]
    {
        let (name, arguments) = words.split_once(' ').unwrap_or((words, ""));
        let command = cmd(name).arg(arguments.split_whitespace().collect::<Vec<_>>());
        let error = grid.raw().call::<Value>(command).await.unwrap_err();
        assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::NotSent), "{words}");
    }
    round_trip(&grid).await;
}
