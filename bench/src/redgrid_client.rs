//! redgrid, through its public API and with its default settings.

use anyhow::{Context, Result};
use bench_worker::{Client, Endpoint, Job, Tally, Topology, Work, repeat};
use redgrid::config::Tls;
use redgrid::prelude::*;

use crate::{redgrid_data, redgrid_objects, redgrid_sync};

pub struct Redgrid(Grid, Option<RedLock>);

impl Client for Redgrid {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let addresses = &endpoint.addresses;
        let config = match endpoint.topology {
            Topology::Single | Topology::Independent => Config::from_url(&endpoint.url())?,
            Topology::Tls => {
                let ca = std::fs::read_to_string(endpoint.ca_file.as_ref().context("no CA file")?)?;
                Config::from_url(&endpoint.url())?.tls(Tls::new().ca_pem(ca))
            }
            Topology::Cluster => Config::default().cluster(addresses),
            Topology::Replicated => Config::default().master_replica(&addresses[0], &addresses[1..]),
        };
        let redlock = match endpoint.topology {
            Topology::Independent => Some(RedLock::connect(endpoint.urls()).await?),
            _ => None,
        };
        Ok(Self(Grid::connect(config).await?, redlock))
    }

    async fn run(&self, job: &Job) -> Result<Tally> {
        let Self(grid, redlock) = self;
        if let Some(redlock) = redlock {
            return redgrid_sync::run_redlock(redlock, job).await;
        }
        match job.work {
            Work::Get => repeat!(job, grid, me, let value = grid.value::<String>(&me.key); {
                me.check_value(value.get().await?)?
            }),
            Work::Set => repeat!(job, grid, me, let value = grid.value::<String>(&me.key); {
                value.set(&me.value).await?
            }),
            Work::NearHit => {
                let cache = &grid.cache::<String, String>("near").near(10_000);
                repeat!(job, cache, me, let keys = me.element_keys(""); {
                    me.check_turn(cache.get(&keys[me.turn()]).await?)?
                })
            }
            Work::Range => repeat!(job, grid, me, {
                me.check_elements(grid.raw().call(cmd("LRANGE").arg(&me.key).arg(0).arg(-1)).await?)?
            }),

            Work::Lock
            | Work::HotLock
            | Work::HotFairLock
            | Work::ReadWrite
            | Work::Semaphore
            | Work::ExpirableSemaphore
            | Work::Limit
            | Work::KeyedLimit => redgrid_sync::run(grid, job).await,
            Work::BloomAdd | Work::MapCacheGet | Work::MultimapPut | Work::DelayedPush => {
                redgrid_objects::run(grid, job).await
            }
            _ => redgrid_data::by_handle(grid, job).await,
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
