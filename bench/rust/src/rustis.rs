//! rustis: one multiplexed client.

use anyhow::Result;
use bench_worker::{Client, Endpoint, Job, Tally, Topology, Work, repeat};
use rustis::client::{IntoConfig, TlsConfig};
use rustis::commands::{ListCommands, StringCommands};

pub struct Rustis(rustis::client::Client);

impl Client for Rustis {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let scheme = if endpoint.topology == Topology::Cluster { "redis+cluster" } else { "redis" };
        let mut config = format!("{scheme}://{}", endpoint.addresses[0]).into_config()?;
        config.no_delay = false;
        if let Some(ca_file) = &endpoint.ca_file {
            config.tls_config = Some(TlsConfig::new(crate::trusting(ca_file)?.into()));
        }
        Ok(Self(rustis::client::Client::connect(config).await?))
    }

    async fn run(&self, job: &Job) -> Result<Tally> {
        let rustis = &self.0;
        match job.work {
            Work::Get => repeat!(job, rustis, me, me.check_value(rustis.get(&me.key).await?)?),
            Work::Set => repeat!(job, rustis, me, rustis.set(&me.key, &me.value).await?),
            Work::Range => repeat!(job, rustis, me, me.check_elements(rustis.lrange(&me.key, 0, -1).await?)?),
            _ => job.unsupported(),
        }
    }
}
