//! The typed handles.

mod bad_input;
mod claims;
mod everywhere;
mod keys;
mod models;
mod queues;
mod sorted_sets;
mod streams;
mod values;

use redgrid::prelude::*;
use redgrid_testkit::Server;

/// Whether the server is at least this Redis. Valkey 9 has all that these tests ask about.
fn is_at_least(server: &Server, major: u32, minor: u32) -> bool {
    let version = server.info("valkey_version").or_else(|| server.info("redis_version")).unwrap();
    let mut parts = version.split('.').map(|part| part.parse::<u32>().unwrap());
    (parts.next().unwrap(), parts.next().unwrap()) >= (major, minor)
}

/// Every handle's ordinary work, under names of its own. Keys that meet in one command share a hash tag.
async fn tour(grid: &Grid, steps: usize) -> redgrid::Result<()> {
    models::all(grid, steps).await?;
    values::tour(grid).await?;
    sorted_sets::tour(grid).await?;
    streams::tour(grid).await?;
    keys::tour(grid).await?;
    queues::tour(grid).await
}
