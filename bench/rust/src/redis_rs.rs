//! redis-rs: one multiplexed connection, or its synchronous one for blocking calls.

use anyhow::{Context, Result};
use bench_worker::{Caller, Client, Endpoint, Feed, Job, Tally, Topology, Work, repeat, repeat_steps};
use futures_util::StreamExt;
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::{AsyncCommands, AsyncConnectionConfig, TlsCertificates};

/// Its docs advise raising both for many callers; the defaults are 50 commands and 8 KiB.
const QUEUED_COMMANDS: usize = 1024;
const WRITE_BUFFER: usize = 64 * 1024;

pub enum RedisRs {
    Single(Box<redis::Client>, MultiplexedConnection),
    Cluster(ClusterConnection),
}

fn client(endpoint: &Endpoint) -> Result<redis::Client> {
    let url = endpoint.url();
    Ok(match &endpoint.ca_file {
        Some(ca_file) => {
            let root_cert = Some(std::fs::read(ca_file)?);
            redis::Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert })?
        }
        None => redis::Client::open(url)?,
    })
}

impl Client for RedisRs {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        if endpoint.topology == Topology::Cluster {
            let cluster =
                ClusterClient::builder([endpoint.url()]).write_backpressure_boundary(WRITE_BUFFER).build()?;
            return Ok(Self::Cluster(cluster.get_async_connection().await?));
        }
        // With no timeout it sets no timer per command, like fred and rustis.
        let config = AsyncConnectionConfig::new()
            .set_response_timeout(None)
            .set_pipeline_buffer_size(QUEUED_COMMANDS)
            .set_write_backpressure_boundary(WRITE_BUFFER);
        let client = client(endpoint)?;
        let connection = client.get_multiplexed_async_connection_with_config(&config).await?;
        Ok(Self::Single(Box::new(client), connection))
    }

    async fn run(&self, job: &Job) -> Result<Tally> {
        match self {
            Self::Single(client, _) if job.work == Work::Receive => job.on_tasks(&**client, receive).await,
            Self::Single(client, _) if job.work == Work::NearHit => near_hits(client, job).await,
            Self::Single(_, connection) => run_on(connection, job).await,
            Self::Cluster(connection) => run_on(connection, job).await,
        }
    }

    fn run_blocking(&self, job: &Job) -> Result<Tally> {
        let Self::Single(client, _) = self else { return job.unsupported() };
        let mut connection = client.get_connection()?;
        job.on_this_thread(|mut me| {
            while me.again() {
                me.check_value(redis::Commands::get(&mut connection, &me.key)?)?;
            }
            Ok(me)
        })
    }
}

async fn run_on<C>(redis: &C, job: &Job) -> Result<Tally>
where
    C: ConnectionLike + Clone + Send + Sync + 'static,
{
    match job.work {
        Work::Get => repeat!(job, redis, me, me.check_value(redis.get(&me.key).await?)?),
        Work::Set => repeat!(job, redis, me, redis.set::<_, _, ()>(&me.key, &me.value).await?),
        Work::Range => repeat!(job, redis, me, me.check_elements(redis.lrange(&me.key, 0, -1).await?)?),
        _ => repeat_steps!(job, redis, |step| redis::cmd(step.name)
            .arg(&step.arguments)
            .query_async(&mut redis)
            .await?),
    }
}

async fn near_hits(client: &redis::Client, job: &Job) -> Result<Tally> {
    let info = client.get_connection_info().clone();
    let resp3 = info.redis_settings().clone().set_protocol(redis::ProtocolVersion::RESP3);
    let config = AsyncConnectionConfig::new().set_response_timeout(None).set_cache_config(Default::default());
    let client = redis::Client::open(info.set_redis_settings(resp3))?;
    let redis = &client.get_multiplexed_async_connection_with_config(&config).await?;
    repeat!(job, redis, me, let keys = me.element_keys("near::"); {
        me.check_turn(redis.get(&keys[me.turn()]).await?)?
    })
}

async fn receive(client: redis::Client, mut me: Caller) -> Result<Caller> {
    let mut subscriber = client.get_async_pubsub().await?;
    subscriber.subscribe(&me.key).await?;
    let mut feed = Feed::start(&client.get_connection_info().addr().to_string(), &me)?;
    let mut messages = subscriber.on_message();
    while me.again() {
        me.check_value(messages.next().await.context("the subscription ended")?.get_payload()?)?;
        feed.received()?;
    }
    Ok(me)
}
