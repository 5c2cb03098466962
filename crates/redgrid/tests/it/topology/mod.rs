//! Every kind of deployment, on real servers.
//!
//! The testkit's calls block, so tests with work in the background run on a multi-threaded runtime.

mod cluster;
mod credentials;
mod events;
mod everywhere;
mod failover;
mod locks;
mod managed;
mod pools;
mod redirects;
mod replicas;
mod sentinel;
mod sources;
mod tls;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use redgrid::config::Address;
use redgrid::prelude::*;
use redgrid::{Event, Events};
use redgrid_driver::Client;
use redgrid_driver::pubsub::{Channel, ChannelKind, Listener, Message, Subscription};
use redgrid_testkit::{Cluster, PATIENCE, Sentinel, Server, eventually, in_time};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

/// Longer than any test: as a scan interval or a failure timeout, it turns that off.
const NEVER: Duration = Duration::from_secs(3600);

/// Settings under which a slow machine fails nothing.
fn patient() -> Config {
    Config::default().timeout(PATIENCE / 2).replica_timeout(PATIENCE / 4)
}

fn one(server: &Server) -> Config {
    patient().url(server.url())
}

fn by_sentinels(deployment: &Sentinel) -> Config {
    patient().sentinel(deployment.name(), texts(deployment.addrs()))
}

fn by_seed(cluster: &Cluster) -> Config {
    patient().cluster(texts([cluster.nodes()[0].addr()]))
}

fn texts(addrs: impl IntoIterator<Item = SocketAddr>) -> Vec<String> {
    addrs.into_iter().map(|addr| addr.to_string()).collect()
}

fn address(server: &Server) -> Address {
    Address::tcp("127.0.0.1", server.port())
}

async fn connect(config: &Config) -> Grid {
    Grid::connect(config.clone()).await.unwrap()
}

async fn driver(config: &Config) -> Client {
    Client::connect(config.driver_settings().unwrap()).await.unwrap()
}

#[track_caller]
fn assert_says(error: &redgrid::Error, words: &str) {
    assert!(error.to_string().contains(words), "{error:?} does not say {words:?}");
}

/// Skips to the first event that is `wanted`.
async fn expect_event(events: &mut Events, what: &str, wanted: impl Fn(&Event) -> bool) {
    in_time(what, async { while !wanted(&events.next().await.unwrap()) {} }).await;
}

async fn expect_new_master(events: &mut Events, old: &Server, new: &Server) {
    let expected = (&address(old), &address(new));
    let wanted = |event: &Event| matches!(event, Event::MasterChanged { from, to } if (from, to) == expected);
    expect_event(events, "the client follows the failover", wanted).await;
}

/// Starts a pop that waits for ever, and returns once `server` has it.
fn blocked_pop(grid: &Grid, key: &str, server: &Server) -> JoinHandle<redgrid::Result<(String, String)>> {
    let popping = tokio::spawn(grid.raw().call(cmd("BLPOP").arg(key).arg(0)).into_future());
    eventually("the pop blocks", || server.cli(["CLIENT", "LIST"]).contains("cmd=blpop"));
    popping
}

/// A subscription that keeps what it hears.
struct Ear {
    heard: mpsc::UnboundedReceiver<String>,
    _subscription: Subscription,
}

impl Ear {
    /// What it hears when the subscription is back after a break.
    const GAP: &str = "(gap)";

    async fn on(client: &Client, kind: ChannelKind, name: &str) -> redgrid::Result<Self> {
        struct Forward(mpsc::UnboundedSender<String>);
        impl Listener for Forward {
            fn message(&self, message: Message<'_>) {
                let _ = self.0.send(String::from_utf8_lossy(message.payload).into_owned());
            }
            fn resumed(&self) {
                let _ = self.0.send(Ear::GAP.into());
            }
        }
        let (sender, heard) = mpsc::unbounded_channel();
        let channel = Channel::new(kind, name.to_owned());
        Ok(Self { heard, _subscription: client.subscribe(channel, Arc::new(Forward(sender))).await? })
    }

    async fn next(&mut self) -> String {
        in_time("the subscription hears something", self.heard.recv()).await.unwrap()
    }
}
