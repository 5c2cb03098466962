//! redgrid's objects in Redisson's layouts.

use anyhow::{Result, ensure};
use bench_worker::{Job, OBJECT, Tally, Work, repeat};
use redgrid::prelude::*;

pub async fn run(grid: &Grid, job: &Job) -> Result<Tally> {
    match job.work {
        Work::BloomAdd => repeat!(job, grid, me, let filter = grid.bloom_filter::<String>(OBJECT); {
            filter.insert(&format!("{}:{}", me.key, me.operations())).await?
        }),
        Work::MapCacheGet => repeat!(job, grid, me, let cache = grid.map_cache::<String, String>(OBJECT); {
            me.check_value(cache.get(&me.key).await?)?
        }),
        Work::MultimapPut => {
            repeat!(job, grid, me, let multimap = grid.list_multimap::<String, String>(OBJECT); {
                ensure!(multimap.insert(&me.key, &me.value).await?)
            })
        }
        Work::DelayedPush => repeat!(job, grid, me, let queue = grid.delayed_queue::<String>(OBJECT); {
            queue.push(&me.value, mins(60)).await?
        }),
        _ => job.unsupported(),
    }
}
