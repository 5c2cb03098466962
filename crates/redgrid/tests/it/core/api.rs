use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use redgrid::prelude::*;
use redgrid::raw::Value;
use redgrid::{ErrorKind, Event};
use redgrid_testkit::{eventually_async, in_time};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct User {
    name: String,
    age: u32,
}

#[tokio::test]
async fn handles_store_what_redis_cli_can_read() {
    let (server, grid) = direct().await;
    let (user, ada) = (grid.value::<User>("user:1"), User { name: "Ada".into(), age: 36 });
    assert_eq!(user.get().await.unwrap(), None);
    user.set(&ada).ttl(mins(10)).await.unwrap();
    grid.map::<String, u64>("stock").insert("sku 1\r\n", &10).await.unwrap();
    assert_eq!(grid.with_prefix("app:").counter("hits").increment().await.unwrap(), 1);

    assert_eq!(user.get().await.unwrap(), Some(ada));
    assert!(user.time_to_live().await.unwrap().unwrap() > mins(9));
    assert_eq!(server.cli(["GET", "user:1"]), r#"{"name":"Ada","age":36}"#);
    assert_eq!(server.cli(["HGET", "stock", "sku 1\r\n"]), "10");
    assert_eq!(server.cli(["GET", "app:hits"]), "1");
}

#[tokio::test]
async fn an_operation_does_nothing_until_it_is_awaited() {
    let (_server, grid) = direct().await;
    let (dropped, stored) = (grid.counter("n").add(100), grid.counter("n").increment());
    drop(dropped.into_future());
    assert_eq!(tokio::spawn(stored.into_future()).await.unwrap().unwrap(), 1);
}

#[tokio::test]
async fn pipelines_are_typed_and_keep_order() {
    let (_server, grid) = direct().await;
    let (stock, hits) = (grid.map::<String, u64>("stock"), grid.counter("hits"));
    let increments: Vec<_> = (0..5000).map(|_| hits.increment()).collect();
    let batch = (stock.insert("tea", &3), increments, stock.get_all(), hits.get());
    let (is_new, counts, all, total) = grid.pipeline(batch).await.unwrap();
    assert_eq!((is_new, total), (true, 5000));
    assert_eq!(counts, (1..=5000).collect::<Vec<_>>());
    assert_eq!(all, HashMap::from([("tea".into(), 3)]));
}

#[tokio::test]
async fn a_pipelines_error_speaks_for_the_whole() {
    let (server, grid) = direct().await;
    let (hits, wrong) = (grid.counter("hits"), grid.map::<String, u64>("hits"));
    let error = grid.pipeline((hits.increment(), wrong.get("a"))).await.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::WrongType, Outcome::Failed));

    let error = grid.pipeline((hits.increment(), hits.expire(secs(0)))).await.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::NotSent));
    assert_eq!(server.cli(["GET", "hits"]), "1");
}

#[tokio::test]
async fn concurrent_callers_share_one_connection_and_its_writes() {
    let (_server, grid) = direct().await;
    let count = |grid: Grid| async move {
        for _ in 0..50 {
            grid.counter("n").increment().await.unwrap();
        }
    };
    futures_util::future::join_all((0..100).map(|_| tokio::spawn(count(grid.clone())))).await;
    assert_eq!(grid.counter("n").get().await.unwrap(), 5000);
    let stats = grid.stats();
    assert_eq!((stats.connects, stats.connections, stats.pending), (1, 1, 0));
    assert!(stats.commands > 5000 && stats.writes < stats.commands / 5, "{stats:?}");
}

#[tokio::test]
async fn callers_past_the_queues_bound_wait_their_turn() {
    let (_server, _proxy, grid) =
        proxied(|config| config.max_queued_commands(8).max_queued_bytes(4096)).await;
    let increments = (0..2000).map(|_| grid.counter("n").increment().into_future());
    let counts = futures_util::future::try_join_all(increments).await.unwrap();
    assert_eq!(counts.iter().sum::<i64>(), 2000 * 2001 / 2);
    grid.value::<Vec<u8>>("larger than the bound").set(&vec![7; 100_000]).await.unwrap();
}

#[tokio::test]
async fn a_script_that_the_server_has_lost_is_sent_again() {
    let (server, grid) = direct().await;
    let script = redgrid_driver::Script::new("return redis.call('INCR', KEYS[1])");
    let run = || grid.raw().call::<i64>(script.call(1).arg("n"));
    assert_eq!((run().await.unwrap(), run().await.unwrap()), (1, 2));
    assert_eq!(server.calls("eval"), 1);
    server.cli(["SCRIPT", "FLUSH"]);
    assert_eq!(run().await.unwrap(), 3);
}

#[tokio::test]
async fn a_lost_script_with_no_time_left_to_send_it_is_a_timeout() {
    let (server, grid) = direct().await;
    round_trip(&grid).await;
    let (script, timeout) = (redgrid_driver::Script::new("return 1"), millis(500));
    let mut call = std::pin::pin!(grid.raw().call::<i64>(script.call(0)).timeout(timeout).into_future());
    assert!(futures_util::FutureExt::now_or_never(&mut call).is_none());
    // The refusal arrives in time, but its caller looks only after the deadline.
    tokio::time::sleep(timeout).await;
    let error = call.await.unwrap_err();
    assert_eq!((error.kind(), server.calls("eval")), (redgrid::ErrorKind::Timeout, 0), "{error}");
}

#[tokio::test]
async fn health_and_events_follow_the_server() {
    let server = redgrid_testkit::Server::start();
    let grid = connect(config(server.url()).timeout(secs(1))).await;
    let mut events = grid.events();
    eventually_async("health to be up", async || grid.health().await.is_up()).await;

    server.kill();
    let health = grid.health().await;
    assert!(!health.is_up() && health.nodes[0].latency.is_err(), "{health:?}");
    in_time("a disconnect", async {
        while !matches!(events.next().await, Some(Event::Disconnected { .. })) {}
    })
    .await;

    server.restart();
    eventually_async("health to be up again", async || grid.health().await.is_up()).await;
    in_time("a connect", async { while !matches!(events.next().await, Some(Event::Connected { .. })) {} })
        .await;
}

#[tokio::test]
async fn shutdown_finishes_what_is_under_way_then_closes() {
    let (server, proxy, grid) = proxied(|config| config).await;
    proxy.hold_replies();
    let increment = tokio::spawn(grid.counter("n").increment().into_future());
    eventually_async("the reply to be held", async || proxy.held_bytes() > 0).await;
    let shutdown = tokio::spawn(grid.shutdown(AMPLE));
    tokio::task::yield_now().await;
    proxy.release_replies();

    assert_eq!(increment.await.unwrap().unwrap(), 1);
    assert!(shutdown.await.unwrap().is_clean());
    let error = grid.counter("n").increment().await.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::Closed, Outcome::NotSent));
    eventually_async("connections to close", async || proxy.open_count() == 0).await;
    assert_eq!(server.cli(["GET", "n"]), "1");
}

#[tokio::test]
async fn dropping_the_last_handle_closes_every_connection() {
    let (_server, proxy, grid) = proxied(|config| config).await;
    let lock = grid.lock("a");
    let guard = lock.acquire().await.unwrap();
    lock.acquire().timeout(millis(200)).await.unwrap_err();
    drop((guard, lock, grid));
    eventually_async("connections to close", async || proxy.open_count() == 0).await;
}

#[tokio::test]
async fn tracing_names_commands_and_errors_but_no_values() {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (_server, grid) = direct().await;
    let (log, writer) = {
        let log = Log::default();
        (log.clone(), move || log.clone())
    };
    let subscriber =
        tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(writer).finish();
    // With one subscriber, tracing caches what another test's thread thought of a call site.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let _default = tracing::subscriber::set_default(subscriber);
    grid.value::<String>("k").set("hunter2").await.unwrap();
    grid.raw().call::<Value>(cmd("HSET").arg(("k", "field", "hunter2"))).await.unwrap_err();

    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(log.contains(r#"db.operation.name="HSET""#) && log.contains("WRONGTYPE"), "{log}");
    assert!(!log.contains("hunter2"), "{log}");
}
