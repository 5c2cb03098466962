//! What many tests share.

use std::time::Duration;

use redgrid::prelude::*;
use redgrid::raw::Value;
use redgrid_testkit::{Proxy, Server};

/// Long enough that only a fault runs into it, however loaded the machine.
pub const AMPLE: Duration = secs(30);

pub fn config(url: impl AsRef<str>) -> Config {
    Config::from_url(url.as_ref()).unwrap().timeout(AMPLE)
}

pub async fn connect(config: Config) -> Grid {
    Grid::connect(config).await.unwrap()
}

/// A server and a client of it.
pub async fn direct() -> (Server, Grid) {
    let server = Server::start();
    let grid = connect(config(server.url())).await;
    (server, grid)
}

/// A server, a proxy, and a client that goes through the proxy.
pub async fn proxied(adjust: impl FnOnce(Config) -> Config) -> (Server, Proxy, Grid) {
    let server = Server::start();
    let proxy = Proxy::start(&server);
    let grid = connect(adjust(config(proxy.url()))).await;
    (server, proxy, grid)
}

/// Returns once all that this task has sent before has been answered.
pub async fn round_trip(grid: &Grid) {
    grid.raw().call::<Value>(cmd("PING")).timeout(AMPLE).await.unwrap();
}

#[track_caller]
pub fn assert_says(error: &redgrid::Error, words: &str) {
    assert!(error.to_string().contains(words), "{error:?} does not say {words:?}");
}
