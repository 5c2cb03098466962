//! Passwords that rotate.

use std::sync::atomic::{AtomicUsize, Ordering};

use redgrid::ErrorKind;
use redgrid::config::{Credentials, CredentialsProvider, Protocol};
use tokio::sync::watch;

use super::*;

/// A provider of the user with this name, whose password is the name reversed. With no name it fails.
fn provider(user: &'static str) -> (watch::Sender<Option<&'static str>>, CredentialsProvider) {
    let (sender, current) = watch::channel(Some(user));
    let fetch = move || {
        let login =
            current.borrow().map(|user| Credentials::new(user, user.chars().rev().collect::<String>()));
        std::future::ready(login.ok_or("the vault is sealed"))
    };
    (sender, CredentialsProvider::new(fetch))
}

fn two_users() -> Server {
    Server::builder().user("old", "dlo").user("new", "wen").start()
}

#[tokio::test(flavor = "multi_thread")]
async fn shared_pooled_and_subscriber_connections_take_new_credentials() {
    for protocol in [Protocol::Resp3, Protocol::Resp2] {
        let (server, (user, provider)) = (two_users(), provider("old"));
        let config = one(&server).protocol(protocol).credentials_provider(provider.every(millis(20)));
        let (grid, client) = (connect(&config).await, driver(&config).await);
        let mut ear = Ear::on(&client, ChannelKind::Plain, "news").await.unwrap();
        let whoami = async |grid: &Grid| grid.raw().call::<String>(cmd("ACL").arg("WHOAMI")).await.unwrap();
        assert_eq!(whoami(&grid.session()).await, "old");
        let popping = blocked_pop(&grid, "queue", &server);
        let shared_id = async || grid.raw().call::<u64>(cmd("CLIENT").arg("ID")).await.unwrap();
        let before = shared_id().await;

        user.send_replace(Some("new"));

        // A session's idle connection is replaced when it is next wanted.
        let others_moved = || server.cli(["CLIENT", "LIST"]).matches("user=old").count() == 1;
        eventually("the connections in use have the new user", others_moved);
        assert_eq!((whoami(&grid).await, whoami(&grid.session()).await), ("new".into(), "new".into()));
        server.cli(["ACL", "DELUSER", "old"]);
        assert_eq!(shared_id().await, before);
        server.cli(["RPUSH", "queue", "job"]);
        assert_eq!(popping.await.unwrap().unwrap().1, "job");
        if protocol == Protocol::Resp2 {
            assert_eq!(ear.next().await, Ear::GAP);
        }
        server.cli(["PUBLISH", "news", "still here"]);
        assert_eq!(ear.next().await, "still here");

        let mut events = grid.events();
        user.send_replace(None);
        let failed = |event: &Event| matches!(event, Event::CredentialsFailed { .. });
        expect_event(&mut events, "the provider's failure is reported", failed).await;
        server.disconnect_clients();
        grid.counter("n").get().await.unwrap();
        let error = Grid::connect(config).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Auth);
        assert_says(&error, "the vault is sealed");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_asks_the_provider_ahead_of_its_timer() {
    let (server, (user, provider)) = (two_users(), provider("old"));
    let grid = connect(&one(&server).credentials_provider(provider.every(NEVER))).await;
    server.cli(["ACL", "DELUSER", "old"]);
    let error = grid.counter("n").get().await.unwrap_err();
    assert_eq!((error.kind(), error.to_string().contains("dlo")), (ErrorKind::Auth, false));
    user.send_replace(Some("new"));
    assert_eq!(grid.counter("n").increment().await.unwrap(), 1);
}

#[tokio::test]
async fn a_provider_that_signs_a_new_token_each_time_does_not_churn_connections() {
    let (server, signed) =
        (Server::builder().restricted_user("iam", "-", "nopass").start(), AtomicUsize::new(0));
    let sign = move || {
        let token = signed.fetch_add(1, Ordering::Relaxed).to_string();
        std::future::ready(Ok::<_, String>(Credentials::new("iam", token)))
    };
    let grid = connect(&one(&server).credentials_provider(CredentialsProvider::new(sign).every(NEVER))).await;
    for _ in 0..10 {
        grid.session().counter("n").increment().await.unwrap();
    }
    assert_eq!(grid.stats().connects, 2);
}
