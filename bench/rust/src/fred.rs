//! fred: one client, which pipelines by itself.

use anyhow::{Context, Result};
use bench_worker::{Caller, Client, Endpoint, Feed, Job, Tally, Topology, Work, repeat, repeat_steps};
use fred::prelude::{
    Builder, ClientLike, Config, EventInterface, Key, KeysInterface, ListInterface, PubsubInterface, Value,
};

pub struct Fred(fred::clients::Client);

impl Client for Fred {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let mut config = match endpoint.topology {
            Topology::Cluster => Config::from_url_clustered(&endpoint.url())?,
            _ => Config::from_url(&format!("redis://{}", endpoint.addresses[0]))?,
        };
        if let Some(ca_file) = &endpoint.ca_file {
            config.tls = Some(crate::trusting(ca_file)?.into());
        }
        let client = Builder::from_config(config).build()?;
        client.init().await?;
        Ok(Self(client))
    }

    // fred's own `Key` and `Value` are shared when cloned, where a `&str` would be copied.
    async fn run(&self, job: &Job) -> Result<Tally> {
        let fred = &self.0;
        match job.work {
            Work::Get => repeat!(job, fred, me, let key = Key::from(&me.key); {
                me.check_value(fred.get(key.clone()).await?)?
            }),
            Work::Set => {
                repeat!(job, fred, me, let (key, value) = (Key::from(&me.key), Value::from(&me.value)); {
                    fred.set::<(), _, _>(key.clone(), value.clone(), None, None, false).await?
                })
            }
            Work::Range => repeat!(job, fred, me, let key = Key::from(&me.key); {
                me.check_elements(fred.lrange(key.clone(), 0, -1).await?)?
            }),
            Work::Receive => job.on_tasks(fred, receive).await,
            _ => repeat_steps!(job, fred, |step| fred
                .custom(fred::cmd!(step.name), step.arguments.iter().collect())
                .await?),
        }
    }
}

async fn receive(fred: fred::clients::Client, mut me: Caller) -> Result<Caller> {
    // Its default of 32 messages would drop most of a burst.
    let subscriber = Builder::from_config(fred.client_config())
        .with_performance_config(|it| it.broadcast_channel_capacity = 32_768)
        .build()?;
    subscriber.init().await?;
    let mut messages = subscriber.message_rx();
    subscriber.subscribe(&me.key).await?;
    let server = fred.active_connections().pop().context("not connected")?;
    let mut feed = Feed::start(&server.to_string(), &me)?;
    while me.again() {
        me.check_value(messages.recv().await?.value.convert()?)?;
        feed.received()?;
    }
    subscriber.quit().await?;
    Ok(me)
}
