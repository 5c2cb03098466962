use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use redgrid::ErrorKind;
use redgrid::messaging::KeyEvent;

use super::*;
use crate::support::{assert_says, direct};

fn flags(server: &Server) -> String {
    let reply = server.cli(["CONFIG", "GET", "notify-keyspace-events"]);
    let flags = reply.trim_start_matches("notify-keyspace-events").trim();
    flags.chars().collect::<BTreeSet<_>>().into_iter().collect()
}

async fn heard(events: &mut Subscription<KeyEvent>) -> String {
    let event = message(events).await.value;
    format!("{} {} {}", event.database, event.name, event.key_text())
}

#[tokio::test]
async fn events_come_from_all_databases_and_can_be_narrowed() {
    for protocol in PROTOCOLS {
        let server = Server::start();
        let grid = speaking(protocol, &server).await;
        let events = grid.with_prefix("[a]:").key_events();
        let mut all = events.subscribe().await.unwrap();
        let mut deletions = events.clone().named("DEL").subscribe().await.unwrap();
        let mut third = events.clone().database(3).subscribe().await.unwrap();
        let mut users = events.clone().under("user*").subscribe().await.unwrap();
        let mut deleted_users = events.under("user*").named("del").subscribe().await.unwrap();

        server.cli(["MSET", "a:user*", "1", "x__:[a]:user*", "1", "[a]:users", "1"]);
        server.cli(["-n", "3", "SET", "[a]:user*1", "1"]);
        server.cli(["-n", "3", "DEL", "[a]:user*1"]);
        for expected in ["0 set users", "3 set user*1", "3 del user*1"] {
            assert_eq!(heard(&mut all).await, expected);
        }
        assert_eq!(heard(&mut third).await, "3 set user*1");
        assert_eq!(heard(&mut users).await, "3 set user*1");
        assert_eq!(heard(&mut deletions).await, "3 del user*1");
        assert_eq!(heard(&mut deleted_users).await, "3 del user*1");

        server.cli(["PUBLISH", "__keyevent@x__:del", "no event"]);
        assert!(matches!(event(&mut all).await, TopicEvent::BadMessage { .. }));
    }
}

#[tokio::test]
async fn each_named_event_switches_on_its_own_class() {
    let (server, grid) = direct().await;
    let cases = [("set", "SET a 1"), ("expire", "EXPIRE a 99"), ("rpush", "RPUSH l 1"), ("sadd", "SADD s 1")];
    let more =
        [("hset", "HSET h a 1"), ("zadd", "ZADD z 1 a"), ("xadd", "XADD x * a 1"), ("pfadd", "PFADD p 1")];
    for (name, command) in cases.into_iter().chain(more).chain([("keymiss", "GET nothing")]) {
        server.cli(["CONFIG", "SET", "notify-keyspace-events", ""]);
        let mut events = grid.key_events().named(name).subscribe().await.unwrap();
        server.cli(command.split(' '));
        assert_eq!(message(&mut events).await.value.name, name);
    }
}

#[tokio::test]
async fn flags_are_added_and_none_is_removed_also_after_a_restart() {
    let server = Server::builder().config("notify-keyspace-events Kl").start();
    let grid = connect(config(server.url())).await;
    let mut expired = grid.expirations().subscribe().await.unwrap();
    assert_eq!(flags(&server), "EKlx");
    server.restart_empty();
    gap(&mut expired).await;
    assert_eq!(flags(&server), "EKlx");
    server.cli(["-n", "2", "SET", "brief", "x", "PX", "1"]);
    assert_eq!(heard(&mut expired).await, "2 expired brief");

    server.cli(["CONFIG", "SET", "notify-keyspace-events", "AE"]);
    let before = (server.calls("config|set"), flags(&server));
    drop(grid.expirations().subscribe().await.unwrap());
    assert_eq!((server.calls("config|set"), flags(&server)), before);
}

#[tokio::test]
async fn clients_that_add_flags_at_once_keep_each_other_s() {
    let (server, first) = direct().await;
    let second = connect(config(server.url())).await;
    for _ in 0..10 {
        server.cli(["CONFIG", "SET", "notify-keyspace-events", ""]);
        let wishes = [(&first, "expired"), (&second, "del"), (&first, "sadd"), (&second, "hset")];
        let subscribing = wishes.map(|(grid, name)| grid.key_events().named(name).subscribe().into_future());
        let _subscriptions = try_join_all(subscribing).await.unwrap();
        assert_eq!(flags(&server), "Eghsx");
    }
}

#[tokio::test]
async fn events_that_are_on_arrive_where_config_is_denied() {
    let on = || Server::builder().config("notify-keyspace-events Ex");
    let renamed = on().config("rename-command CONFIG \"\"").start();
    let restricted = on().restricted_user("app", "secret", "~* &* +@all -config").start();
    let as_app = config(restricted.url()).username("app").password("secret");
    for (server, config) in [(&renamed, config(renamed.url())), (&restricted, as_app)] {
        let mut expired = connect(config).await.expirations().subscribe().await.unwrap();
        server.cli(["SET", "brief", "x", "PX", "1"]);
        assert_eq!(heard(&mut expired).await, "0 expired brief");
        server.disconnect_clients();
        gap(&mut expired).await;
    }
}

#[tokio::test]
async fn flags_that_are_off_and_may_not_be_set_are_an_error() {
    let server =
        Server::builder().restricted_user("app", "secret", "~* &* +@all -config +config|get").start();
    let grid = connect(config(server.url()).username("app").password("secret")).await;
    let error = grid.expirations().subscribe().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    assert_says(&error, "need Ex in notify-keyspace-events");
    drop(grid.expirations().without_config().subscribe().await.unwrap());
}
