//! `redgrid demo`: a flash sale by several processes, without a lock and with one.

mod round;
mod sale;
pub mod shop;
mod view;

use std::time::Duration;

use redgrid::Grid;
use redgrid_testkit::Server;

use crate::failure::{Failure, Result, Status};
use crate::output;
use crate::server::ServerOptions;
use crate::signals::{ENDING, Signals};
use round::Round;
use sale::{Figures, Sale};

const SHOPS: usize = 4;
const BUYERS_PER_SHOP: usize = 16;
/// The only setting that is not the default: with 30 s the wait for the dead holder would be long.
const LEASE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    /// How many items are for sale
    #[arg(long, default_value_t = 1000, value_name = "COUNT", value_parser = clap::value_parser!(i64).range(2..=1_000_000))]
    stock: i64,
}

pub async fn run(options: Options, server: ServerOptions) -> Result {
    let private = server.are_absent()?.then(Server::try_start).transpose()?;
    let server = private.as_ref().map_or(server, |private| ServerOptions::for_url(private.url()));
    let grid = Grid::connect(server.config()?).await?;
    let place = match (&private, &grid.nodes().masters()[..]) {
        (Some(private), _) => format!("a private {} server", private.version()),
        (None, [master]) => master.to_string(),
        (None, masters) => format!("a cluster of {} masters", masters.len()),
    };
    let mut signals = Signals::catch(&ENDING)?;
    view::introduce(options.stock, &place)?;

    let mut play = async |locked| -> Result<Figures> {
        let sale = Sale::new(&grid, format!("{:016x}", fastrand::u64(..)));
        let mut round = Round::new(&sale, locked);
        let result = tokio::select! {
            biased;
            signal = signals.next() => Err(signal.into()),
            figures = round.play(options.stock, &server) => figures,
        };
        round.close_shops().await;
        if let Err(error) = sale.remove().await {
            output::remark(format_args!("warning: the demo's keys are left to expire: {error}"));
        }
        view::end_progress().and(result)
    };
    let (unlocked, locked) = (play(false).await?, play(true).await?);

    view::compare(&unlocked, &locked)?;
    match locked.oversold() {
        0 => Ok(()),
        count => Err(Failure::new(Status::Oversold, format!("the locked run oversold by {count}"))),
    }
}
