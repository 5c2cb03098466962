//! A first program: a counter, a map and a lock.

use redgrid::prelude::*;

#[tokio::main]
async fn main() -> redgrid::Result<()> {
    let url = std::env::var("REDIS_URL").unwrap_or("redis://127.0.0.1:6379".into());
    let grid = Grid::connect(url).await?;
    let stock = grid.map::<String, u64>("example:stock");
    stock.insert("tea", &10).await?;

    let guard = grid.lock("example:stock:tea").acquire().timeout(secs(5)).await?;
    let left = stock.get("tea").await?.unwrap_or(0).saturating_sub(1);
    stock.insert("tea", &left).await?;
    guard.release().await?;

    let order = grid.counter("example:orders").increment().await?;
    println!("order {order} leaves {left} in stock");
    Ok(())
}
