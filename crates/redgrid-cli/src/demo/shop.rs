//! One of the demo's processes. It prints a line when it is ready, opens when it reads one, and ends when the
//! stock is gone or its standard input closes.

use std::{io, process, thread};

use futures_util::future::try_join_all;
use redgrid::Grid;
use redgrid::sync::Hold;
use tokio::sync::oneshot;

use super::sale::{Entry, Sale};
use super::{BUYERS_PER_SHOP, LEASE};
use crate::failure::{Result, Status};
use crate::output;
use crate::server::ServerOptions;

pub const SUBCOMMAND: &str = "demo-shop";

#[derive(clap::Args)]
pub struct Options {
    sale: String,
    #[arg(long)]
    locked: bool,
}

pub async fn run(options: Options, server: &ServerOptions) -> Result {
    let (open, opened) = oneshot::channel();
    thread::spawn(|| {
        let mut lines = io::stdin().lines();
        if lines.next().is_some() && open.send(()).is_ok() {
            lines.next();
        }
        process::exit(Status::Other as i32);
    });
    let grid = Grid::connect(server.config_without_warnings()?.lock_lease(LEASE)).await?;
    let sale = Sale::new(&grid, options.sale);
    let halfway = sale.counter(Entry::Stock).get().await? / 2;
    output::print("ready\n")?;
    opened.await.map_err(io::Error::other)?;

    let buyer = async || -> redgrid::Result<()> {
        let lock = sale.lock();
        match options.locked {
            true => while lock.run(|hold| buy(&sale, Some((hold, halfway)))).await? {},
            false => while buy(&sale, None).await? {},
        }
        Ok(())
    };
    try_join_all((0..BUYERS_PER_SHOP).map(|_| buyer())).await?;
    sale.stamp(Entry::ClosedAt).await?;
    grid.shutdown(LEASE).await;
    Ok(())
}

/// Reads, then writes: right only if nobody comes between. Tells whether there was anything to buy.
async fn buy(sale: &Sale, under_lock: Option<(Hold, i64)>) -> redgrid::Result<bool> {
    let left = sale.counter(Entry::Left).get().await?;
    if left <= 0 {
        return Ok(false);
    }
    if let Some((hold, _)) = under_lock.filter(|(_, halfway)| left == *halfway) {
        pass_halfway(sale, &hold).await?;
    }
    sale.sell_one_of(left).await?;
    Ok(true)
}

/// The first buyer to get here waits to be killed, holding the lock, between its read and its write. So the
/// second has read the same count, and is the first to have the lock after the kill.
async fn pass_halfway(sale: &Sale, hold: &Hold) -> redgrid::Result<()> {
    let victim = sale.counter(Entry::Victim);
    if victim.get().await? != 0 {
        return sale.stamp(Entry::RecoveredAt).await;
    }
    sale.stamp(Entry::StalledAt).await?;
    victim.set(process::id().into()).await?;
    Err(hold.lost().await)
}
