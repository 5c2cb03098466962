//! redgrid's data types, through their handles and through `raw()`.

use anyhow::{Context, Result, bail, ensure};
use bench_worker::{
    Client, Endpoint, FIELD, Feed, Job, METRES, PLACES, SCORE, Tally, Work, check_about, check_at_least,
    repeat,
};
use redgrid::prelude::*;
use redgrid::raw::GeoUnit;

const FROM: &str = PLACES[0].2;
const TO: &str = PLACES[1].2;

pub async fn by_handle(grid: &Grid, job: &Job) -> Result<Tally> {
    match job.work {
        Work::Increment => repeat!(job, grid, me, let it = grid.counter(&me.key); {
            check_at_least(it.increment().await?, 1)?
        }),
        Work::MapGet => repeat!(job, grid, me, let it = grid.map::<String, String>(&me.key); {
            me.check_value(it.get(FIELD).await?)?
        }),
        Work::MapSet => repeat!(job, grid, me, let it = grid.map::<String, String>(&me.key); {
            it.insert(FIELD, &me.value).await?
        }),
        Work::ListGet => repeat!(job, grid, me, let it = grid.list::<String>(&me.key); {
            me.check_value(it.get(0).await?)?
        }),
        Work::SetContains => repeat!(job, grid, me, let it = grid.set::<String>(&me.key); {
            ensure!(it.contains(&me.value).await?)
        }),
        Work::Score => repeat!(job, grid, me, let it = grid.sorted_set::<String>(&me.key); {
            check_about(it.score(&me.value).await?, SCORE)?
        }),
        Work::StreamAdd => repeat!(job, grid, me, let it = grid.stream::<String, String>(&me.key); {
            it.add([(FIELD, &me.value)]).await?
        }),
        Work::Distance => repeat!(job, grid, me, let it = grid.geo::<String>(&me.key); {
            check_about(it.distance(FROM, TO, GeoUnit::Meters).await?, METRES)?
        }),
        Work::CountDistinct => repeat!(job, grid, me, let it = grid.hyperloglog::<String>(&me.key); {
            it.insert(&me.value).await?
        }),
        Work::SetBit => repeat!(job, grid, me, let it = grid.bitset(&me.key); it.set(7, true).await?),
        Work::PushPop => repeat!(job, grid, me, let it = grid.queue::<String>(&me.key); {
            it.push(&me.value).await?;
            me.check_value(it.pop().await?)?
        }),
        Work::Receive => receive(grid, job).await,
        _ => job.unsupported(),
    }
}

async fn receive(grid: &Grid, job: &Job) -> Result<Tally> {
    let listen = async |grid: Grid, mut me: bench_worker::Caller| {
        let mut messages = grid.topic::<String>(&me.key).subscribe().await?;
        let mut feed = Feed::start(&grid.nodes().masters()[0].to_string(), &me)?;
        while me.again() {
            match messages.next().await.context("the subscription ended")? {
                TopicEvent::Message(message) => me.check_value(Some(message.value))?,
                other => bail!("{other:?}"),
            }
            feed.received()?;
        }
        Ok(me)
    };
    job.on_tasks(grid, listen).await
}

pub struct RedgridRaw(Grid);

impl Client for RedgridRaw {
    async fn connect(endpoint: &Endpoint) -> Result<Self> {
        Ok(Self(Grid::connect(endpoint.url()).await?))
    }

    async fn run(&self, job: &Job) -> Result<Tally> {
        let grid = &self.0;
        macro_rules! raw {
            (|$raw:ident, $me:ident| $operation:expr) => {
                repeat!(job, grid, $me, let $raw = grid.raw(); $operation)
            };
        }
        match job.work {
            Work::Get => raw!(|raw, me| me.check_value(raw.get(&me.key).await?)?),
            Work::Set => raw!(|raw, me| raw.set(&me.key, &me.value).await?),
            Work::Increment => raw!(|raw, me| check_at_least(raw.incr(&me.key).await?, 1)?),
            Work::MapGet => raw!(|raw, me| me.check_value(raw.hget(&me.key, FIELD).await?)?),
            Work::MapSet => raw!(|raw, me| raw.hset(&me.key, (FIELD, &me.value)).await?),
            Work::ListGet => raw!(|raw, me| me.check_value(raw.lindex(&me.key, 0).await?)?),
            Work::SetContains => raw!(|raw, me| ensure!(raw.sismember(&me.key, &me.value).await?)),
            Work::Score => raw!(|raw, me| check_about(raw.zscore(&me.key, &me.value).await?, SCORE)?),
            Work::StreamAdd => raw!(|raw, me| raw.xadd(&me.key, (FIELD, &me.value)).await?),
            Work::Distance => {
                raw!(|raw, me| check_about(raw.geodist(&me.key, FROM, TO, GeoUnit::Meters).await?, METRES)?)
            }
            Work::CountDistinct => raw!(|raw, me| raw.pfadd(&me.key, &me.value).await?),
            Work::SetBit => raw!(|raw, me| raw.setbit(&me.key, 7, true).await?),
            Work::PushPop => raw!(|raw, me| {
                raw.rpush(&me.key, &me.value).await?;
                me.check_value(raw.lpop(&me.key).await?)?
            }),
            _ => job.unsupported(),
        }
    }
}
