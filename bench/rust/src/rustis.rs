//! rustis: one multiplexed client.

use anyhow::{Context, Result};
use bench_worker::{Caller, Client, Endpoint, Feed, Job, Tally, Topology, Work, repeat, repeat_steps};
use futures_util::StreamExt;
use rustis::client::{IntoConfig, TlsConfig};
use rustis::commands::{ListCommands, PubSubCommands, StringCommands};

pub struct Rustis(rustis::client::Client, String);

impl Client for Rustis {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let scheme = if endpoint.topology == Topology::Cluster { "redis+cluster" } else { "redis" };
        let mut config = format!("{scheme}://{}", endpoint.addresses[0]).into_config()?;
        config.no_delay = false;
        if let Some(ca_file) = &endpoint.ca_file {
            config.tls_config = Some(TlsConfig::new(crate::trusting(ca_file)?.into()));
        }
        Ok(Self(rustis::client::Client::connect(config).await?, endpoint.addresses[0].clone()))
    }

    async fn run(&self, job: &Job) -> Result<Tally> {
        let rustis = &self.0;
        match job.work {
            Work::Get => repeat!(job, rustis, me, me.check_value(rustis.get(&me.key).await?)?),
            Work::Set => repeat!(job, rustis, me, rustis.set(&me.key, &me.value).await?),
            Work::Range => repeat!(job, rustis, me, me.check_elements(rustis.lrange(&me.key, 0, -1).await?)?),
            Work::Receive => job.on_tasks(&self.1, receive).await,
            _ => repeat_steps!(job, rustis, |step| rustis
                .send(rustis::resp::cmd(step.name).arg(&step.arguments), None)
                .await?),
        }
    }
}

async fn receive(address: String, mut me: Caller) -> Result<Caller> {
    let subscriber = rustis::client::Client::connect(address.as_str()).await?;
    let mut messages = subscriber.subscribe(&me.key).await?;
    let mut feed = Feed::start(&address, &me)?;
    while me.again() {
        let message = messages.next().await.context("the subscription ended")??;
        me.check_value(Some(String::from_utf8(message.payload().to_vec())?))?;
        feed.received()?;
    }
    Ok(me)
}
