//! fred: one client, which pipelines by itself.

use anyhow::Result;
use bench_worker::{Client, Endpoint, Job, Tally, Topology, Work, repeat};
use fred::prelude::{Builder, ClientLike, Config, Key, KeysInterface, ListInterface, Value};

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
            _ => job.unsupported(),
        }
    }
}
