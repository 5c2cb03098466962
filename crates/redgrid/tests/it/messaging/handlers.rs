use std::sync::Arc;

use futures_util::FutureExt;
use redgrid_testkit::eventually_async;
use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::*;
use crate::support::direct;

/// A number whose decoding panics at 13.
#[derive(Serialize, Deserialize)]
#[serde(from = "u64")]
pub struct Touchy(pub u64);

impl From<u64> for Touchy {
    fn from(number: u64) -> Self {
        assert!(number != 13, "unlucky");
        Self(number)
    }
}

#[tokio::test]
async fn no_failure_ends_a_listener() {
    let (server, grid) = direct().await;
    let ((note, mut handled), (report, mut problems)) = (Seen::new(), Seen::new());
    let handler = move |message: Message<Touchy>| {
        let (note, Touchy(number)) = (note.clone(), message.value);
        assert!(number != 1, "before the future");
        async move {
            tokio::task::yield_now().await;
            assert!(number != 2, "in the future of {number}");
            if number == 3 {
                return Err("out of tea".into());
            }
            note(number);
            Ok(())
        }
    };
    let on_error = move |problem| {
        report(problem);
        panic!("the error handler is no better");
    };
    let _listener = grid.topic("numbers").subscribe().listen(handler).on_error(on_error).await.unwrap();
    for text in ["1", "2", "3", "13", "x", "4"] {
        server.cli(["PUBLISH", "numbers", text]);
    }
    for words in
        ["panicked: before the future", "in the future of 2", "failed: out of tea", "unlucky", "decode"]
    {
        problems.says(words).await;
    }
    assert_eq!(handled.next().await, 4);

    server.disconnect_clients();
    assert!(matches!(problems.next().await, Problem::Gap));
    server.cli(["PUBLISH", "numbers", "5"]);
    assert_eq!(handled.next().await, 5);
}

#[tokio::test]
async fn a_lag_is_reported_and_a_stop_waits_for_the_call_under_way() {
    let (_server, grid) = direct().await;
    let topic = grid.topic::<u64>("numbers");
    let ((note, mut started), (report, mut problems)) = (Seen::new(), Seen::new());
    let permits = Arc::new(Semaphore::new(0));
    let gate = permits.clone();
    let handler = move |message: Message<u64>| {
        note(message.value);
        gate.clone().acquire_owned().map(|permit| Ok(permit.map(OwnedSemaphorePermit::forget)?))
    };
    let listener = topic.subscribe().buffer(2).listen(handler).on_error(report).await.unwrap();
    let mut witness = topic.subscribe().await.unwrap();
    let mut send = async |numbers: std::ops::Range<u64>| {
        for number in numbers {
            topic.publish(&number).await.unwrap();
            message(&mut witness).await;
        }
    };
    send(0..1).await;
    assert_eq!(started.next().await, 0);
    send(1..10).await;
    permits.add_permits(3);
    assert!(matches!(problems.next().await, Problem::Lagged { missed: 7 }));
    send(10..12).await;
    assert_eq!([started.next().await, started.next().await, started.next().await], [1, 2, 10]);

    let mut stopping = Box::pin(listener.stop());
    tokio::task::yield_now().await;
    assert!((&mut stopping).now_or_never().is_none());
    permits.add_permits(10);
    in_time("the stop", stopping).await;
    assert_eq!(started.rest().await, [0_u64; 0]);
}

#[tokio::test]
async fn a_dropped_listener_stops_and_a_detached_one_runs_until_the_shutdown() {
    let (_server, grid) = direct().await;
    let topic = grid.topic::<u64>("numbers");
    drop(topic.subscribe().listen(async |_| Ok(())).await.unwrap());
    eventually_async("no subscriber", async || topic.subscriber_count().await.unwrap() == 0).await;

    let (note, mut handled) = Seen::new();
    let handler = move |message: Message<u64>| {
        note(message.value);
        async { Ok(()) }
    };
    let listener = topic.subscribe().listen(handler).await.unwrap();
    let ended = listener.ended();
    listener.detach();
    topic.publish(&1).await.unwrap();
    assert_eq!(handled.next().await, 1);
    grid.shutdown(secs(5)).await;
    in_time("the listener's end", ended).await;
}
