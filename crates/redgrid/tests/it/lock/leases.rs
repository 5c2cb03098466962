use std::time::Instant;

use redgrid::prelude::*;
use redgrid::{ErrorKind, Event};
use redgrid_testkit::{Server, eventually_async, in_time};

use super::*;

#[tokio::test]
async fn a_hold_survives_a_renewal_that_fails() {
    let (server, proxy, grid) = proxied(|config| config.lock_lease(secs(6)).timeout(millis(500))).await;
    let mut events = grid.events();
    let guard = grid.lock("a").acquire().await.unwrap();
    proxy.refuse();
    proxy.cut();
    in_time("a failure", async {
        while !matches!(events.next().await, Some(Event::RenewalFailed { .. })) {}
    })
    .await;
    proxy.accept();
    eventually_async("three renewals", async || server.calls("pexpire") > 3).await;
    assert!(guard.is_held());
}

#[tokio::test]
async fn a_hold_survives_a_stalled_connection_with_a_timeout_longer_than_its_lease() {
    let (server, proxy, grid) = proxied(|config| config.lock_lease(secs(4))).await;
    let guard = grid.lock("a").acquire().await.unwrap();
    eventually_async("a renewal", async || server.calls("pexpire") == 2).await;
    proxy.stall();
    eventually_async("three more", async || server.calls("pexpire") > 4 || !guard.is_held()).await;
    assert!(guard.is_held());
}

#[tokio::test]
async fn a_holder_that_is_cut_off_hears_before_a_rival_gets_in() {
    let (server, proxy, grid) = proxied(|config| config.lock_lease(secs(1))).await;
    let mut events = grid.events();
    let guard = grid.lock("a").acquire().await.unwrap();
    let lost = tokio::spawn(guard.lost());
    proxy.stall_all();

    let rivals = rival(&server).await.lock("a").acquire().await.unwrap();
    assert!(!guard.is_held());
    assert_says(&lost.await.unwrap(), "its lease ran out");
    in_time("the event", async { while !matches!(events.next().await, Some(Event::LockLost { .. })) {} })
        .await;
    proxy.heal();
    assert_eq!(guard.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    eventually_async("its clean-up", async || grid.stats().lock_releases_queued == 0).await;
    rivals.release().await.unwrap();
}

#[tokio::test]
async fn a_deleted_key_is_noticed_by_the_next_renewal_and_stops_the_body() {
    let server = Server::start();
    let grid = connect(config(server.url()).lock_lease(secs(6))).await;
    let body = async |_| {
        server.cli(["DEL", "a"]);
        std::future::pending::<redgrid::Result<()>>().await
    };
    let error = in_time("the loss", grid.lock("a").run(body)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LockLost);
    assert_says(&error, "deleted");
    assert_eq!(server.cli(["EXISTS", "a"]), "0");
}

#[tokio::test]
async fn only_the_owner_releases() {
    let (server, grid) = direct().await;
    let stale = grid.lock("a").acquire().await.unwrap();
    server.cli(["DEL", "a"]);
    let current = rival(&server).await.lock("a").acquire().await.unwrap();
    assert_eq!(stale.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    current.release().await.unwrap();
}

#[tokio::test]
async fn a_fixed_lease_is_never_renewed() {
    let server = Server::start();
    let grid = connect(config(server.url()).lock_lease(millis(600))).await;
    grid.lock("warm").acquire().lease(AMPLE).await.unwrap().release().await.unwrap();
    let guard = grid.lock("a").acquire().lease(secs(2)).await.unwrap();
    let granted = server.calls("pexpire");
    in_time("the loss", guard.lost()).await;
    eventually_async("the key to expire", async || server.cli(["EXISTS", "a"]) == "0").await;
    assert_eq!(server.calls("pexpire"), granted);
    assert!(grid.lock("a").try_acquire().lease(AMPLE).await.unwrap().is_some());
}

#[tokio::test]
async fn max_hold_is_renewed_up_to_its_limit_and_then_lets_others_in() {
    let server = Server::start();
    let grid = connect(config(server.url()).lock_lease(secs(3))).await;
    let start = Instant::now();
    let guard = grid.lock("a").acquire().max_hold(secs(5)).await.unwrap();
    let next = in_time("the next holder", grid.lock("a").acquire()).await.unwrap();
    assert!(start.elapsed() > millis(4900));
    assert!(!guard.is_held() && next.is_held());
}

#[tokio::test]
async fn many_locks_are_renewed_in_few_scripts() {
    let server = Server::start();
    let grid = connect(config(server.url()).lock_lease(secs(9))).await;
    let acquires = (0..2000).map(|name| grid.lock(name.to_string()).acquire().into_future());
    let guards = futures_util::future::try_join_all(acquires).await.unwrap();
    eventually_async("a renewal of each", async || server.calls("hexists") >= 2000).await;
    assert!(guards.iter().all(|guard| guard.is_held()));
    assert!(server.calls("evalsha") < 200, "{}", server.calls("evalsha"));
    drop(guards);
    until_nothing_is_left(&server, &grid).await;
}
