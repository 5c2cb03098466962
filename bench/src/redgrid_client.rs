//! redgrid, through its public API and with its default settings.

use anyhow::{Context, Result};
use bench_worker::{Client, Endpoint, HOT_COUNTER, HOT_LOCK, Job, Tally, Topology, Work, repeat};
use redgrid::config::Tls;
use redgrid::prelude::*;

pub struct Redgrid(Grid);

impl Client for Redgrid {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let addresses = &endpoint.addresses;
        let config = match endpoint.topology {
            Topology::Single => Config::from_url(&endpoint.url())?,
            Topology::Tls => {
                let ca = std::fs::read_to_string(endpoint.ca_file.as_ref().context("no CA file")?)?;
                Config::from_url(&endpoint.url())?.tls(Tls::new().ca_pem(ca))
            }
            Topology::Cluster => Config::default().cluster(addresses),
            Topology::Replicated => Config::default().master_replica(&addresses[0], &addresses[1..]),
        };
        Ok(Self(Grid::connect(config).await?))
    }

    async fn run(&self, job: &Job) -> Result<Tally> {
        let grid = &self.0;
        match job.work {
            Work::Get => repeat!(job, grid, me, let value = grid.value::<String>(&me.key); {
                me.check_value(value.get().await?)?
            }),
            Work::Set => repeat!(job, grid, me, let value = grid.value::<String>(&me.key); {
                value.set(&me.value).await?
            }),
            Work::Range => repeat!(job, grid, me, {
                me.check_elements(grid.raw().call(cmd("LRANGE").arg(&me.key).arg(0).arg(-1)).await?)?
            }),
            Work::Lock => repeat!(job, grid, me, let lock = grid.lock(&me.key); {
                lock.acquire().await?.release().await?
            }),
            Work::HotLock => {
                repeat!(job, grid, me, let hot = (grid.lock(HOT_LOCK), grid.value::<u64>(HOT_COUNTER)); {
                    let (lock, counter) = &hot;
                    let guard = lock.acquire().await?;
                    let count = counter.get().await?.context("the counter is gone")?;
                    counter.set(&(count + 1)).await?;
                    guard.release().await?
                })
            }
            Work::BlockingGet => job.unsupported(),
        }
    }

    fn run_blocking(&self, job: &Job) -> Result<Tally> {
        job.on_this_thread(|mut me| {
            let value = self.0.value::<String>(&me.key);
            while me.again() {
                me.check_value(value.get().block()?)?;
            }
            Ok(me)
        })
    }
}
