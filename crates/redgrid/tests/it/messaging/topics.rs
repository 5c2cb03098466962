use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt};
use redgrid::ErrorKind;
use redgrid_testkit::eventually_async;
use serde::{Deserialize, Serialize};

use super::*;
use crate::support::{assert_says, direct, proxied};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Order {
    id: u64,
}

#[tokio::test]
async fn every_kind_of_topic_carries_typed_messages() {
    let server = Server::start();
    for protocol in PROTOCOLS {
        let grid = speaking(protocol, &server).await;
        let name = format!("orders.{protocol:?}");
        let topic = grid.topic::<Order>(&name);
        let mut plain = topic.subscribe().await.unwrap();
        let mut pattern = grid.pattern_topic::<Order>("orders.*").subscribe().await.unwrap();
        server.cli(["PUBLISH", &name, r#"{"id":1}"#]);
        grid.transaction(vec![topic.publish(&Order { id: 2 })]).await.unwrap();
        for id in [1, 2] {
            let (direct, matched) = (message(&mut plain).await, message(&mut pattern).await);
            assert_eq!((direct.value.id, &*direct.channel(), direct.pattern()), (id, &*name, None));
            assert_eq!((matched.value.id, &*matched.channel()), (id, &*name));
            assert_eq!(matched.pattern().as_deref(), Some("orders.*"));
        }

        let sharded = grid.sharded_topic::<Order>(&name);
        if server.version().at_least(7, 0) {
            let mut subscription = sharded.subscribe().await.unwrap();
            assert_eq!(sharded.subscriber_count().await.unwrap(), 1);
            assert_eq!(sharded.publish(&Order { id: 3 }).await.unwrap(), 1);
            assert_eq!(message(&mut subscription).await.value, Order { id: 3 });
        } else {
            assert_eq!(sharded.subscribe().await.unwrap_err().kind(), ErrorKind::Unsupported);
            assert_eq!(sharded.publish(&Order { id: 3 }).await.unwrap_err().kind(), ErrorKind::Unsupported);
        }
    }
}

#[tokio::test]
async fn a_prefix_is_literal_text_in_a_pattern() {
    let (server, grid) = direct().await;
    let view = grid.with_prefix(r"t[1]*?\:");
    let mut subscription = view.pattern_topic::<String>("a*").subscribe().await.unwrap();
    assert_eq!(server.cli(["PUBLISH", "t1xy:a", "another tenant's"]), "0");
    view.topic::<String>(b"a\xff").publish("ours").await.unwrap();
    let got = message(&mut subscription).await;
    assert_eq!(
        (&*got.value, got.channel_bytes(), got.pattern().as_deref()),
        ("ours", &b"a\xff"[..], Some("a*"))
    );
}

#[tokio::test]
async fn local_subscriptions_share_one_at_the_server() {
    let (server, grid) = direct().await;
    let topic = grid.topic::<u64>("news");
    let (first, mut second) = (topic.subscribe().await.unwrap(), topic.subscribe().await.unwrap());
    assert_eq!((server.calls("subscribe"), topic.subscriber_count().await.unwrap()), (1, 1));
    drop(first);
    topic.publish(&1).await.unwrap();
    assert_eq!(message(&mut second).await.value, 1);
    drop(second);
    eventually_async("no subscriber", async || topic.subscriber_count().await.unwrap() == 0).await;
}

#[tokio::test]
async fn a_bad_message_is_reported_in_its_place() {
    let (server, grid) = direct().await;
    let mut numbers = grid.topic::<u64>("numbers").subscribe().await.unwrap();
    server.cli(["PUBLISH", "numbers", "seven"]);
    server.cli(["PUBLISH", "numbers", "8"]);
    let TopicEvent::BadMessage { message: bad, error } = event(&mut numbers).await else {
        panic!("it decoded")
    };
    assert_eq!((&*bad.value, error.kind()), (&b"seven"[..], ErrorKind::Decode));
    assert_says(&error, "a message on numbers: cannot decode u64");
    assert_eq!(message(&mut numbers).await.value, 8);
}

#[tokio::test]
async fn a_refused_subscription_says_why() {
    let server = Server::builder().restricted_user("app", "secret", "~* +@all resetchannels &app:*").start();
    let grid = connect(config(server.url()).username("app").password("secret")).await;
    assert_says(&grid.topic::<u64>("other").subscribe().await.unwrap_err(), "NOPERM");
    drop(grid.with_prefix("app:").pattern_topic::<u64>("*").subscribe().await.unwrap());
    assert_says(&grid.topic::<u64>("app:a").subscribe().buffer(0).await.unwrap_err(), "size 0");
}

#[tokio::test]
async fn fifty_listeners_added_during_a_slow_handshake_miss_nothing() {
    for protocol in PROTOCOLS {
        for channels in [1, 50] {
            let (server, proxy, grid) = proxied(|config| config.protocol(protocol)).await;
            let publisher = speaking(protocol, &server).await;
            proxy.delay(millis(50));
            let add = async |number: u64| {
                let name = format!("channel{}", number % channels);
                let mut subscription = grid.topic::<u64>(&name).subscribe().await.unwrap();
                publisher.topic::<u64>(&name).publish(&number).await.unwrap();
                while message(&mut subscription).await.value != number {}
            };
            join_all((0..50).map(add)).await;
        }
    }
}

#[tokio::test]
async fn subscribing_and_dropping_shifts_no_reply() {
    let server = Server::start();
    for protocol in PROTOCOLS {
        let grid = speaking(protocol, &server).await;
        let topic = grid.topic::<u64>("churn");
        let churn = async {
            for round in 0..300 {
                drop(topic.subscribe().into_future().now_or_never());
                let mut subscription = topic.subscribe().await.unwrap();
                topic.publish(&round).await.unwrap();
                assert_eq!(message(&mut subscription).await.value, round);
            }
        };
        let echoes = async {
            for number in 0..1000_u64 {
                assert_eq!(grid.raw().call::<u64>(cmd("ECHO").arg(number)).await.unwrap(), number);
            }
        };
        tokio::join!(churn, echoes);
        eventually_async("no subscriber", async || topic.subscriber_count().await.unwrap() == 0).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_slow_listener_loses_what_it_is_told_and_holds_up_no_fast_one() {
    const SENT: u64 = 100_000;
    let server = Server::start();
    for protocol in PROTOCOLS {
        let grid = speaking(protocol, &server).await;
        let topic = grid.topic::<u64>("flood");
        let mut slow = topic.subscribe().buffer(100).await.unwrap();
        let mut stuck = topic.subscribe().buffer(1000).await.unwrap();
        let mut fast = topic.subscribe().await.unwrap();
        let slow = tokio::spawn(async move {
            let (mut expected, mut lost) = (0, 0);
            while expected < SENT {
                match event(&mut slow).await {
                    TopicEvent::Message(message) => {
                        assert_eq!(message.value, expected);
                        expected += 1;
                        tokio::time::sleep(millis(1)).await;
                    }
                    TopicEvent::Lagged { missed } => (expected, lost) = (expected + missed, lost + missed),
                    other => panic!("{other:?}"),
                }
            }
            (expected, lost)
        });
        for first in (0..SENT).step_by(1000) {
            let batch: Vec<_> = (first..first + 1000).map(|number| topic.publish(&number)).collect();
            grid.pipeline(batch).await.unwrap();
        }
        for number in 0..SENT {
            assert_eq!(message(&mut fast).await.value, number);
        }
        let (accounted, lost) = slow.await.unwrap();
        assert!(accounted == SENT && lost > 0, "{accounted} accounted for, {lost} of them lost");
        for number in 0..1000 {
            assert_eq!(message(&mut stuck).await.value, number);
        }
        assert!(matches!(event(&mut stuck).await, TopicEvent::Lagged { missed: 99_000 }));
    }
}

#[tokio::test]
async fn the_buffer_is_bounded_in_bytes_and_frees_room_as_it_is_read() {
    let (server, grid) = direct().await;
    let topic = grid.topic::<String>("blobs");
    let mut small = topic.subscribe().buffer_bytes(10).await.unwrap();
    // It subscribed later, so what it has got has been offered to the other too.
    let mut witness = topic.subscribe().await.unwrap();
    let mut send = async |texts: &[&str]| {
        for text in texts {
            topic.publish(*text).await.unwrap();
            message(&mut witness).await;
        }
    };
    send(&["aaaaa", "bbbbb", "lost"]).await;
    assert_eq!(message(&mut small).await.value, "aaaaa");
    send(&["ccccc", "lost", "lost"]).await;
    server.disconnect_clients();
    gap(&mut witness).await;
    let events: Vec<_> = small.by_ref().take(5).collect().await;
    let summary = events.into_iter().map(|event| match event {
        TopicEvent::Message(message) => message.value,
        other => format!("{other:?}"),
    });
    assert_eq!(
        Vec::from_iter(summary),
        ["bbbbb", "Lagged { missed: 1 }", "ccccc", "Lagged { missed: 2 }", "Gap"]
    );
    server.cli(["PUBLISH", "blobs", "larger than the buffer"]);
    assert_eq!(message(&mut small).await.value, "larger than the buffer");
}

#[tokio::test]
async fn a_cancelled_next_loses_nothing() {
    let (_server, grid) = direct().await;
    let topic = grid.topic::<u64>("numbers");
    let mut subscription = topic.subscribe().await.unwrap();
    for number in 0..300 {
        assert!(subscription.next().now_or_never().is_none());
        topic.publish(&number).await.unwrap();
        assert_eq!(message(&mut subscription).await.value, number);
    }
}

#[tokio::test]
async fn a_subscription_outlives_its_grid_and_ends_with_a_shutdown() {
    let (server, grid) = direct().await;
    let mut orphan = connect(config(server.url())).await.topic::<u64>("news").subscribe().await.unwrap();
    let topic = grid.topic::<u64>("news");
    let (mut unread, mut witness) = (topic.subscribe().await.unwrap(), topic.subscribe().await.unwrap());
    topic.publish(&1).await.unwrap();
    assert_eq!(message(&mut orphan).await.value + message(&mut witness).await.value, 2);

    let (end, _) = tokio::join!(in_time("the end", witness.next()), grid.shutdown(secs(5)));
    assert!(end.is_none());
    assert_eq!(message(&mut unread).await.value, 1);
    assert!(unread.next().await.is_none() && unread.next().await.is_none());
    assert_eq!(topic.subscribe().await.unwrap_err().kind(), ErrorKind::Closed);
}

#[test]
fn a_plain_thread_subscribes_and_listens() {
    let server = Server::start();
    let grid = Grid::connect(config(server.url())).block().unwrap();
    let (topic, total) = (grid.topic::<i64>("numbers"), grid.counter("total"));
    let mut subscription = topic.subscribe().block().unwrap();
    let (sender, totals) = std::sync::mpsc::channel();
    let add = move |number: Message<i64>| {
        sender.send(total.add(number.value).block().unwrap()).unwrap();
        async { Ok(()) }
    };
    let listener = topic.subscribe().listen(add).block().unwrap();
    server.cli(["PUBLISH", "numbers", "5"]);
    // No thread is in `block` now, and the handler runs all the same.
    assert_eq!(totals.recv_timeout(AMPLE), Ok(5));
    assert_eq!(subscription.next().block().unwrap().into_message().unwrap().value, 5);
    listener.stop().block();
    assert!(totals.recv().is_err());
}
