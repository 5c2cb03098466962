//! Every raw method, under both protocols, on one server and on a cluster.

/// Awaits each operation and compares its reply.
macro_rules! check {
    ($($operation:expr => $expected:expr;)*) => {
        $(assert_eq!($operation.await.unwrap(), $expected);)*
    };
}

mod arguments;
mod collections;
mod coverage;
mod server;
mod sorted_sets;
mod streams;
mod strings;
mod table;

use std::collections::HashSet;

use redgrid::config::Protocol;
use redgrid::prelude::*;
use redgrid::raw::Value;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{Cluster, Server};

use crate::support::{AMPLE, assert_says, config, connect};

/// Keys that share a slot.
const A: &str = "{t}a";
const B: &str = "{t}b";
const C: &str = "{t}c";
const NONE: &str = "{t}none";

/// Where the commands run.
struct Site<'a> {
    grid: Grid,
    /// The master of the keys above.
    server: &'a Server,
    is_cluster: bool,
    commands: HashSet<String>,
}

impl<'a> Site<'a> {
    async fn new(config: Config, server: &'a Server, is_cluster: bool) -> Self {
        let grid = connect(config).await;
        let commands = table::of_server(&grid).await.into_iter().map(|command| command.name).collect();
        Self { grid, server, is_cluster, commands }
    }

    fn has(&self, command: &str) -> bool {
        self.commands.contains(command)
    }

    /// Whether it has the options of this Redis. Valkey parted from Redis at 7.2.
    fn since(&self, major: u32, minor: u32) -> bool {
        let version = self.server.version();
        if version.is_valkey() { (major, minor) <= (7, 2) } else { version.at_least(major, minor) }
    }

    async fn clear(&self) {
        self.grid.raw().flushall().await.unwrap();
    }

    async fn run_all(&self) {
        macro_rules! groups {
            ($($group:path),+) => {$(
                self.clear().await;
                Box::pin($group(self)).await;
            )+};
        }
        groups!(
            strings::strings,
            strings::newer_strings,
            strings::keys,
            strings::expiry,
            strings::bits,
            collections::hashes,
            collections::field_expiry,
            collections::lists,
            collections::sets,
            collections::geo,
            sorted_sets::members,
            sorted_sets::ranges,
            sorted_sets::several,
            streams::entries,
            streams::groups,
            server::scripting,
            server::channels,
            server::server,
            server::sessions,
            arguments::too_old
        );
    }
}

fn s(text: &str) -> String {
    text.to_owned()
}

fn some(text: &str) -> Option<String> {
    Some(s(text))
}

#[track_caller]
fn assert_refused(result: Result<impl std::fmt::Debug>, words: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::Server, Outcome::Refused), "{error}");
    assert_says(&error, words);
}

async fn on_one_server(protocol: Protocol) {
    let server = Server::start();
    let site = Site::new(config(server.url()).protocol(protocol), &server, false).await;
    let is_map = matches!(site.grid.raw().call(cmd("HGETALL").arg(NONE)).await, Ok(Value::Map(_)));
    assert_eq!(is_map, protocol == Protocol::Resp3);
    site.run_all().await;
    coverage::assert_all_were_called(&site);
    site.grid.raw().config_resetstat().await.unwrap();
    assert_eq!(server.calls("GET"), 0);
}

#[tokio::test]
async fn every_method_under_resp2() {
    on_one_server(Protocol::Resp2).await;
}

#[tokio::test]
async fn every_method_under_resp3() {
    on_one_server(Protocol::Resp3).await;
}

#[tokio::test]
async fn every_method_on_a_cluster() {
    let cluster = Cluster::start();
    for protocol in [Protocol::Resp2, Protocol::Resp3] {
        let seeds = cluster.addrs().into_iter().map(|address| address.to_string());
        let config = Config::default().cluster(seeds).timeout(AMPLE).protocol(protocol);
        let site = Site::new(config, cluster.owner(A), true).await;
        site.run_all().await;
        server::cluster(&site, &cluster).await;
    }
}
