//! Tasks that take turns, a try, a timeout and a lost lock.

use redgrid::prelude::*;
use tokio::task::JoinSet;

#[tokio::main]
async fn main() -> redgrid::Result<()> {
    let url = std::env::var("REDIS_URL").unwrap_or("redis://127.0.0.1:6379".into());
    let grid = Grid::connect(url).await?;
    let (lock, balance) = (grid.lock("example:account"), grid.counter("example:balance"));

    // `run` releases the lock afterwards, and drops the body if the lock is lost.
    balance.set(0).await?;
    let mut deposits = JoinSet::new();
    for _ in 0..20 {
        let balance = balance.clone();
        deposits.spawn(lock.run(|_hold| async move { balance.set(balance.get().await? + 5).await }));
    }
    deposits.join_all().await.into_iter().collect::<redgrid::Result<()>>()?;
    println!("20 deposits of 5 make {}", balance.get().await?);

    // A guard holds the lock, and renews it, until it is released or dropped.
    let guard = lock.acquire().await?;
    println!("a rival's try succeeds: {}", lock.try_acquire().await?.is_some());
    if let Err(busy) = lock.acquire().timeout(millis(50)).await {
        println!("a rival's wait ends in {:?}", busy.kind());
    }

    // Long work should watch for a loss.
    lock.force_release().await?;
    tokio::select! {
        () = tokio::time::sleep(mins(1)) => println!("the work is done"),
        loss = guard.lost() => println!("the work ends in {:?}", loss.kind()),
    }
    Ok(())
}
