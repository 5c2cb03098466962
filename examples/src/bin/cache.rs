//! A method whose results are cached in Redis and in memory.

use std::sync::atomic::{AtomicU32, Ordering};

use redgrid::cache::Cache;
use redgrid::prelude::*;

struct Shop {
    prices: Cache<String, u64>,
    queries: AtomicU32,
}

impl Shop {
    /// `None` is cached too, so an unknown product costs one query.
    #[redgrid::cached(cache = self.prices, key = product)]
    async fn price(&self, product: &str) -> redgrid::Result<Option<u64>> {
        self.queries.fetch_add(1, Ordering::Relaxed);
        tokio::time::sleep(millis(20)).await;
        Ok((product == "tea").then_some(450))
    }
}

#[tokio::main]
async fn main() -> redgrid::Result<()> {
    let url = std::env::var("REDIS_URL").unwrap_or("redis://127.0.0.1:6379".into());
    let grid = Grid::connect(url).await?;
    let prices = grid.cache("example:prices").ttl(mins(10)).jitter(mins(1)).near(10_000);
    let shop = Shop { prices, queries: AtomicU32::new(0) };
    shop.prices.clear().await?;

    // Callers that miss together share one load, across processes too.
    let prices = tokio::try_join!(shop.price("tea"), shop.price("tea"), shop.price("gold"))?;
    println!("{prices:?} took {} queries", shop.queries.load(Ordering::Relaxed));

    shop.prices.put("tea", &400).await?;
    println!("tea now costs {:?}", shop.price("tea").await?);
    Ok(())
}
