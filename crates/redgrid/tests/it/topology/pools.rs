use futures_util::FutureExt;
use redgrid::ErrorKind;
use redgrid::config::PoolSettings;
use redgrid_testkit::Action;

use super::*;

fn of_size(size: usize) -> PoolSettings {
    PoolSettings { size, wait: None, ..PoolSettings::default() }
}

/// The connections that are active and idle, and the callers that wait, in all pools.
fn usage(grid: &Grid) -> (usize, usize, usize) {
    let add = |sum: (usize, usize, usize), pool: &redgrid::PoolStats| {
        (sum.0 + pool.active, sum.1 + pool.idle, sum.2 + pool.waiting)
    };
    grid.stats().pools.iter().fold((0, 0, 0), add)
}

/// A session that has its connection, and how many have had one so far.
async fn borrow(grid: &Grid) -> (Grid, i64) {
    let session = grid.session();
    let number = session.counter("loans").increment().await.unwrap();
    (session, number)
}

#[tokio::test(flavor = "multi_thread")]
async fn waiters_are_counted_and_served_in_order() {
    let server = Server::start();
    let grid = connect(&one(&server).pool(of_size(1))).await;
    let first = borrow(&grid).await;
    let mut waiters = Vec::new();
    for count in 1..=8 {
        let waiter = grid.clone();
        waiters.push(tokio::spawn(async move { borrow(&waiter).await.1 }));
        eventually("it waits", || usage(&grid) == (1, 0, count));
    }
    waiters.remove(3).abort();
    eventually("a cancelled waiter leaves", || usage(&grid) == (1, 0, 7));
    grid.counter("shared").increment().await.unwrap();
    drop(first);
    assert!(futures_util::future::try_join_all(waiters).await.unwrap().into_iter().eq(2..=8));
    assert_eq!((usage(&grid), grid.stats().connects), ((0, 1, 0), 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn size_wait_and_the_idle_limits_hold() {
    let server = Server::start();
    let pool = PoolSettings { max_idle: 3, min_idle: 2, wait: Some(millis(50)), ..of_size(4) };
    let grid = connect(&one(&server).pool(pool)).await;
    let mut sessions = vec![borrow(&grid).await];
    assert_eq!(usage(&grid), (1, 2, 0));
    eventually("the idle ones are opened", || grid.stats().connections == 4);
    for _ in 0..3 {
        sessions.push(borrow(&grid).await);
    }
    let error = grid.session().counter("n").increment().await.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::Timeout, Outcome::NotSent));
    assert_says(&error, "the pool's 4 connections");
    drop(sessions);
    assert_eq!((usage(&grid), grid.stats().connects), ((0, 3, 0), 5));
    eventually("the fourth is closed", || grid.stats().connections == 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_health_check_replaces_a_dead_idle_connection() {
    let server = Server::builder().proxied().start();
    let pool = PoolSettings { health_check: Duration::ZERO, ..of_size(1) };
    let grid = connect(&one(&server).pool(pool).timeout(secs(6))).await;
    borrow(&grid).await;
    server.proxy().stall();
    assert_eq!(borrow(&grid).await.1, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_call_can_have_a_pooled_connection() {
    let server = Server::builder().proxied().start();
    let grid = connect(&one(&server).pool(of_size(3)).pool_every_call(true)).await;
    server.proxy().hold_replies();
    let calls: Vec<_> = (0..10).map(|_| tokio::spawn(grid.counter("n").increment().into_future())).collect();
    eventually("three calls are under way", || usage(&grid) == (3, 0, 7));
    server.proxy().release_replies();
    for call in calls {
        call.await.unwrap().unwrap();
    }
    assert_eq!((usage(&grid), server.cli(["GET", "n"])), ((0, 3, 0), "10".into()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restart_loses_no_slot_and_strands_no_waiter() {
    let server = Server::start();
    let grid = connect(&one(&server).pool(of_size(2))).await;
    let pop =
        |_| tokio::spawn(grid.raw().call::<(String, String)>(cmd("BLPOP").arg("queue").arg(0)).into_future());
    let pops: Vec<_> = (0..12).map(pop).collect();
    eventually("two block and ten wait", || usage(&grid) == (2, 0, 10) && server.calls("blpop") >= 2);
    server.kill();
    server.restart();
    server.cli(["RPUSH", "queue"].into_iter().chain(["job"; 12]));

    let results = in_time("every pop ends", futures_util::future::try_join_all(pops)).await.unwrap();
    let failed: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    assert!(
        failed.len() <= 2 && failed.iter().all(|error| error.outcome() == Outcome::Unknown),
        "{failed:?}"
    );
    assert_eq!(server.cli(["LLEN", "queue"]), failed.len().to_string());
    server.cli(["DEL", "queue"]);
    let _pops = [0, 1].map(pop);
    eventually("both slots work", || server.info("blocked_clients").as_deref() == Some("2"));
}

/// On one thread, so that a future which is polled once is dropped before its command is written.
#[tokio::test]
async fn the_next_borrower_gets_a_clean_connection() {
    let server = Server::builder().proxied().start();
    let grid = connect(&one(&server).database(3).pool(of_size(1)).pool_every_call(true)).await;
    let mut count = 0;
    let mut assert_clean = async |after: &str| {
        server.cli(["-n", "3", "SET", "watched", after]);
        count += 1;
        assert_eq!(grid.transaction(grid.counter("n").increment()).await.expect(after), count, "{after}");
    };
    let begin = async |commands: &[&str]| {
        let session = grid.session();
        for line in commands {
            let mut words = line.split(' ');
            session.raw().execute(cmd(words.next().unwrap()).arg(words.collect::<Vec<_>>())).await.unwrap();
        }
        session
    };
    assert_clean("nothing").await;

    server.proxy().once("slow", Action::HoldReplies);
    let late = grid.raw().execute(cmd("ECHO").arg("slow").timeout(millis(200))).await;
    assert_eq!(late.unwrap_err().kind(), ErrorKind::Timeout);
    server.proxy().heal();
    assert_clean("a timeout").await;

    for commands in [&["WATCH watched"][..], &["SELECT 5"], &["WATCH watched", "MULTI", "INCR n"]] {
        let session = begin(commands).await;
        let panicking = tokio::spawn(async move {
            let _session = session;
            std::panic::resume_unwind(Box::new(()));
        });
        assert!(panicking.await.is_err());
        assert_clean(&commands.join(", ")).await;
    }

    let session = begin(&["WATCH watched", "MULTI", "INCR n"]).await;
    assert!(session.raw().execute(cmd("EXEC")).into_future().now_or_never().is_none());
    tokio::task::yield_now().await;
    drop(session);
    assert_clean("an EXEC that was cancelled").await;

    let connects = grid.stats().connects;
    begin(&["WATCH watched", "MULTI", "EXEC"]).await;
    assert_clean("a finished transaction").await;
    assert_eq!(grid.stats().connects, connects, "a clean connection is kept");
}
