use futures_util::future::join_all;
use redgrid::prelude::*;
use redgrid::{ErrorKind, Outcome};
use redgrid_testkit::{Action, eventually_async, full, in_time};
use serde::{Deserialize, Deserializer, Serialize};

use crate::support::*;

#[tokio::test]
async fn a_connection_that_stops_moving_is_replaced() {
    let (_server, proxy, grid) = proxied(|config| config.timeout(millis(200))).await;
    proxy.stall();
    let error = grid.counter("n").increment().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    eventually_async("a call to work", async || grid.counter("n").get().await.is_ok()).await;
    assert!(proxy.accepted() >= 2);
}

#[derive(Serialize)]
struct Explosive(String);

impl<'de> Deserialize<'de> for Explosive {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?;
        // Unlike `panic!`, this prints nothing.
        std::panic::resume_unwind(Box::new("a decoder's panic"))
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn panics_and_dropped_futures_never_shift_replies() {
    let (_server, grid) = direct().await;
    let names: Vec<_> = (0..100).map(|number| format!("key:{number}")).collect();
    grid.pipeline(names.iter().map(|name| grid.value::<String>(name).set(name)).collect::<Vec<_>>())
        .await
        .unwrap();
    let read = |(seed, name): (usize, String)| {
        let grid = grid.clone();
        tokio::spawn(async move {
            let mut random = fastrand::Rng::with_seed(seed as u64);
            for _ in 0..100 {
                let mut get = grid.value::<String>(&name).get().into_future();
                match random.u8(..4) {
                    0 => assert!(
                        tokio::spawn(grid.value::<Explosive>(&name).get().into_future()).await.is_err()
                    ),
                    1 => tokio::select! { biased; _ = &mut get => {}, () = tokio::task::yield_now() => {} },
                    _ => assert_eq!(get.await.unwrap().as_ref(), Some(&name)),
                }
            }
        })
    };
    join_all(names.into_iter().enumerate().map(read)).await.into_iter().for_each(Result::unwrap);
    assert_eq!(grid.stats().connects, 1);
}

#[tokio::test]
async fn a_malformed_reply_closes_the_connection_and_fails_what_is_pending() {
    let (server, proxy, grid) = proxied(|config| config).await;
    proxy.hold_replies();
    let pending: Vec<_> = (0..3).map(|_| tokio::spawn(grid.counter("n").increment().into_future())).collect();
    eventually_async("all three to run", async || server.cli(["GET", "n"]) == "3").await;
    proxy.inject("?what\r\n");
    for call in pending {
        let error = call.await.unwrap().unwrap_err();
        assert_eq!((error.kind(), error.outcome()), (ErrorKind::Protocol, Outcome::Unknown));
    }
    proxy.heal();
    assert_eq!(grid.counter("n").get().await.unwrap(), 3);
    assert_eq!(proxy.accepted(), 2);
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_not_sent_again_but_a_read_is() {
    let (server, proxy, grid) = proxied(|config| config).await;
    proxy.once("INCR", Action::LoseReply);
    let error = grid.counter("n").increment().await.unwrap_err();
    assert_eq!(error.outcome(), Outcome::Unknown);
    assert_says(&error, "may have run");
    assert_eq!(server.cli(["GET", "n"]), "1");

    let lost = proxy.once("GET", Action::LoseReply);
    assert_eq!(grid.counter("n").get().await.unwrap(), 1);
    assert!(lost.fired());
    assert_eq!(grid.counter("n").increment().await.unwrap(), 2);
}

#[tokio::test]
async fn a_late_reply_goes_to_nobody() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    proxy.hold_replies();
    let error = grid.counter("late").add(100).timeout(millis(100)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    proxy.release_replies();
    assert_eq!(grid.counter("next").increment().await.unwrap(), 1);
}

#[tokio::test]
async fn writes_that_timed_out_while_the_server_was_down_never_run() {
    let server = redgrid_testkit::Server::start();
    let grid = connect(config(server.url()).timeout(millis(50)).max_queued_commands(5000)).await;
    server.kill();
    eventually_async("the loss to be noticed", async || grid.stats().connections == 0).await;
    for _ in 0..if full() { 100 } else { 3 } {
        let writes = (0..10_000).map(|_| tokio::spawn(grid.counter("n").increment().into_future()));
        for result in join_all(writes).await {
            assert_eq!(result.unwrap().unwrap_err().outcome(), Outcome::NotSent);
        }
        eventually_async("the queue to empty", async || grid.stats().pending == 0).await;
    }
    server.restart();
    round_trip(&grid).await;
    assert_eq!(server.calls("incr"), 0);
}

#[tokio::test]
async fn a_dropped_command_that_has_not_reached_the_socket_never_runs() {
    let (server, proxy, grid) = proxied(|config| config).await;
    proxy.stall();
    // More than the system's buffers take, so that what follows stays in the queue.
    let large = tokio::spawn(grid.value::<Vec<u8>>("large").set(&vec![0; 48 << 20]).into_future());
    let dropped = tokio::spawn(grid.counter("dropped").increment().into_future());
    let expired = grid.counter("expired").increment().timeout(millis(100)).into_future();
    eventually_async("both to be queued", async || grid.stats().pending == 2).await;
    assert_eq!(expired.await.unwrap_err().outcome(), Outcome::NotSent);
    dropped.abort();
    dropped.await.unwrap_err();

    proxy.heal();
    large.await.unwrap().unwrap();
    round_trip(&grid).await;
    assert_eq!(server.calls("incr"), 0);
}

#[tokio::test]
async fn large_values_pass_both_ways_with_a_peer_that_writes_before_it_reads() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    proxy.write_before_reading();
    let exchange = async |number: u8| {
        let (value, bytes) = (grid.value::<Vec<u8>>(format!("large:{number}")), vec![number; 10 << 20]);
        let ((), read) = grid.pipeline((value.set(&bytes), value.get())).await.unwrap();
        assert!(read == Some(bytes));
    };
    in_time("all to finish", join_all((0..4).map(exchange))).await;
}
