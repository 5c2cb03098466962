//! Whether a limiter costs more once it has had many calls.

use anyhow::{Context, Result, ensure};
use redgrid::prelude::*;
use redgrid_testkit::Server;
use tokio::task::JoinSet;

use crate::target::Verdict;

const CALLERS: u64 = 50;
const FEW: u64 = 20_000;
const MANY: u64 = 500_000;
/// Nothing leaves the window, so a log of every grant would only grow.
const RATE: Rate = Rate::per_hour(1_000_000_000);

#[tokio::main]
pub async fn growth() -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    for (name, key) in [("rate_limiter", "{shared}:permits"), ("keyed_limiter", "keyed:7")] {
        let server = Server::start();
        let grid = Grid::connect(server.url()).await?;
        grid.rate_limiter("shared").set_rate(RATE).await?;
        let cost = async |calls| {
            server.cli(["CONFIG", "RESETSTAT"]);
            call(&grid, name == "keyed_limiter", calls).await?;
            let stats = server.cli(["INFO", "commandstats"]);
            let scripts = stats.lines().find(|line| line.starts_with("cmdstat_evalsha:"));
            let micros: f64 =
                scripts.and_then(|line| line.split([',', '=']).nth(3)).context("no script ran")?.parse()?;
            anyhow::Ok((server.cli(["MEMORY", "USAGE", key]).parse::<u64>()?, micros / calls as f64))
        };
        let (early, _, late) = (cost(FEW).await?, cost(MANY).await?, cost(FEW).await?);
        let measured = format!(
            "{name}: {} B and {:.1} µs of server time a call at first, {} B and {:.1} µs after {MANY} calls",
            early.0, early.1, late.0, late.1
        );
        let met = late.0 <= early.0 * 2 && late.1 <= early.1 * 1.5;
        verdicts.push(Verdict { measured, target: "no growth with the calls".into(), met });
    }
    Ok(verdicts)
}

async fn call(grid: &Grid, keyed: bool, calls: u64) -> Result<()> {
    let caller = |grid: Grid| async move {
        for _ in 0..calls / CALLERS {
            ensure!(match keyed {
                true => grid.keyed_limiter::<u64>("keyed", RATE).check(&7).await?.allowed,
                false => grid.rate_limiter("shared").try_acquire(1).await?,
            });
        }
        Ok(())
    };
    let callers: JoinSet<_> = (0..CALLERS).map(|_| caller(grid.clone())).collect();
    callers.join_all().await.into_iter().collect()
}
