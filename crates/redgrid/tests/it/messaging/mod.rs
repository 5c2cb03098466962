//! Topics, key events and consumer groups.

mod consumers;
mod handlers;
mod key_events;
mod recovery;
mod topics;

use std::fmt::Debug;

use redgrid::config::Protocol;
use redgrid::messaging::{Message, Problem, Subscription};
use redgrid::prelude::*;
use redgrid_testkit::{Cluster, Sentinel, Server, in_time};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::support::{AMPLE, config, connect};

const PROTOCOLS: [Protocol; 2] = [Protocol::Resp2, Protocol::Resp3];

async fn speaking(protocol: Protocol, server: &Server) -> Grid {
    connect(config(server.url()).protocol(protocol)).await
}

fn of_cluster(cluster: &Cluster) -> Config {
    Config::default().cluster(cluster.addrs().iter().map(ToString::to_string)).timeout(AMPLE)
}

fn of_sentinel(sentinel: &Sentinel) -> Config {
    Config::default()
        .sentinel(sentinel.name(), sentinel.addrs().iter().map(ToString::to_string))
        .timeout(AMPLE)
}

async fn event<T>(subscription: &mut Subscription<T>) -> TopicEvent<T> {
    in_time("an event", subscription.next()).await.expect("the subscription has ended")
}

/// The next event, which must be a message.
async fn message<T: Debug>(subscription: &mut Subscription<T>) -> Message<T> {
    match event(subscription).await {
        TopicEvent::Message(message) => message,
        other => panic!("{subscription:?} gave {other:?}, not a message"),
    }
}

async fn gap<T: Debug>(subscription: &mut Subscription<T>) {
    let event = event(subscription).await;
    assert!(matches!(event, TopicEvent::Gap), "{subscription:?} gave {event:?}, not a gap");
}

/// The next message. One failover can interrupt a subscription more than once.
async fn message_after_gaps<T: Debug>(subscription: &mut Subscription<T>) -> Message<T> {
    loop {
        match event(subscription).await {
            TopicEvent::Gap => {}
            TopicEvent::Message(message) => return message,
            other => panic!("{subscription:?} gave {other:?}"),
        }
    }
}

/// What handlers have passed on.
struct Seen<T>(UnboundedReceiver<T>);

impl<T: Send + 'static> Seen<T> {
    fn new() -> (impl Fn(T) + Clone + Send + Sync + 'static, Self) {
        let (sender, receiver) = unbounded_channel();
        (move |value| drop(sender.send(value)), Self(receiver))
    }

    async fn next(&mut self) -> T {
        in_time("a handler's call", self.0.recv()).await.expect("the listener has ended")
    }

    /// All that is left once the handlers are gone.
    async fn rest(mut self) -> Vec<T> {
        let mut rest = Vec::new();
        while in_time("the handlers' end", self.0.recv_many(&mut rest, 1000)).await > 0 {}
        rest
    }
}

impl Seen<Problem> {
    async fn says(&mut self, words: &str) -> Problem {
        let problem = self.next().await;
        assert!(problem.to_string().contains(words), "{problem:?} does not say {words:?}");
        problem
    }
}
