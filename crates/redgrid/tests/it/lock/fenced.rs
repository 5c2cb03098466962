use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid_testkit::Action;

use super::*;

#[tokio::test]
async fn tokens_rise_with_every_hold_even_across_an_empty_restart() {
    let (server, grid) = direct().await;
    let take = || grid.fenced_lock("a").run(async |hold| redgrid::Ok(hold.token()));
    let mut tokens = futures_util::future::try_join_all((0..50).map(|_| take())).await.unwrap();
    assert_eq!(server.cli(["GET", "redisson_lock_token:{a}"]), tokens[49].to_string());
    server.restart_empty();
    tokens.push(take().await.unwrap());
    assert!(tokens.is_sorted_by(|earlier, later| earlier < later), "{tokens:?}");
}

#[tokio::test]
async fn a_resent_acquire_keeps_a_token_that_still_writes() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    let first = grid.fenced_lock("a").run(async |hold| redgrid::Ok(hold.token())).await.unwrap();
    proxy.once("EVALSHA", Action::LoseReply);
    let guard = grid.fenced_lock("a").acquire().await.unwrap();
    assert_eq!(guard.token(), first + 1);
    guard.fence(grid.counter("n").increment()).await.unwrap();
}

#[tokio::test]
async fn the_server_refuses_a_stale_holders_write() {
    let (server, grid) = direct().await;
    let (stale, name) = (grid.fenced_lock("a").acquire().await.unwrap(), grid.value::<String>("name"));
    assert!(stale.fence(name.set("first").if_absent()).await.unwrap());
    server.cli(["DEL", "a"]);
    let _current = rival(&server).await.fenced_lock("a").acquire().await.unwrap();

    assert!(stale.is_held(), "it has not heard yet");
    let error = stale.fence(name.set("stale")).await.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::LockLost, Outcome::Refused));
    assert_eq!(server.cli(["GET", "name"]), "first");
}

#[tokio::test]
async fn a_fenced_operation_gives_its_own_reply_or_says_why_it_cannot_be_fenced() {
    let (server, grid) = direct().await;
    let guard = grid.fenced_lock("a").acquire().await.unwrap();
    assert_eq!(guard.fence(grid.counter("n").add(i64::MAX - 2)).await.unwrap(), i64::MAX - 2);
    assert_eq!(guard.fence(grid.value::<u8>("none").get()).await.unwrap(), None);
    assert_eq!(guard.fence(grid.map::<u8, u8>("n").len()).await.unwrap_err().kind(), ErrorKind::WrongType);

    let errors = [
        guard.fence(rival(&server).await.counter("n").set(0)).await.unwrap_err(),
        guard.fence(grid.semaphore("s").release(1)).await.unwrap_err(),
        guard.fence(grid.value::<u8>("n").set(&0).ttl(secs(0))).await.unwrap_err(),
    ];
    errors.iter().for_each(|error| {
        assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::NotSent))
    });
}
