use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use redgrid::Result;
use redgrid::config::PoolSettings;
use redgrid::data::Counter;
use redgrid_testkit::{Replication, eventually};

use super::*;

/// Check-and-set, which loses updates unless the watch works.
pub async fn increment(grid: &Grid, count: &Counter) -> Result<i64> {
    let watch = grid.watch([count.key()]).attempts(u32::MAX);
    let committed = watch.run(async |_| {
        let next = count.get().await? + 1;
        redgrid::Ok((count.set(next), Carry(next)))
    });
    Ok(committed.await?.1)
}

fn pool_of(size: usize, config: Config) -> Config {
    config.pool(PoolSettings { size, wait: Some(AMPLE), ..PoolSettings::default() })
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_tasks_increment_and_some_are_cancelled() {
    let server = Server::start();
    let grid = connect(pool_of(8, config(server.url()))).await;
    let tasks = (0..50).map(|task| {
        let (grid, mut random) = (grid.clone(), fastrand::Rng::with_seed(task));
        tokio::spawn(async move {
            let (count, log) = (grid.counter("count"), grid.key("log"));
            let mut confirmed = Vec::new();
            for _ in 0..8 {
                // The log records each commit, even one whose caller has gone.
                let commit = grid.watch([count.key()]).attempts(u32::MAX).run(|_| async {
                    let next = count.get().await? + 1;
                    redgrid::Ok((count.set(next), grid.raw().rpush(&log, next), Carry(next)))
                });
                let mut commit = std::pin::pin!(commit);
                // Every third task gives up after a few polls, which is at any of the steps.
                let mut polls = if task % 3 == 0 { random.u32(1..8) } else { u32::MAX };
                let cancelled = std::future::poll_fn(|cx| {
                    let polled = commit.as_mut().poll(cx).map(Some);
                    polls -= 1;
                    if polls == 0 && polled.is_pending() { None.into() } else { polled }
                });
                confirmed.extend(cancelled.await.map(|committed| committed.unwrap().2));
            }
            confirmed
        })
    });
    let mut confirmed = Vec::new();
    for task in Vec::from_iter(tasks) {
        confirmed.extend(task.await.unwrap());
    }
    let read = (grid.counter("count").get(), grid.raw().lrange::<i64>("log", 0, -1));
    let (total, commits) = grid.transaction(read).await.unwrap();
    assert_eq!(commits, Vec::from_iter(1..=total));
    assert!((33 * 8..50 * 8).contains(&confirmed.len()), "{} were confirmed", confirmed.len());
    confirmed.sort_unstable();
    assert!(confirmed.is_sorted_by(|a, b| a < b) && confirmed.last() <= Some(&total));
    assert!(grid.stats().pools.iter().all(|pool| pool.active == 0));
}

#[tokio::test]
async fn conflicts_are_retried_up_to_a_bound() {
    let (_server, grid) = direct().await;
    let (count, runs) = (grid.counter("n"), AtomicU32::new(0));
    let disturbed_twice = |attempts| {
        runs.store(0, Relaxed);
        grid.watch([count.key()]).attempts(attempts).run(|_| async {
            if runs.fetch_add(1, Relaxed) < 2 {
                count.increment().await?;
            }
            redgrid::Ok(count.add(100))
        })
    };
    assert_eq!((disturbed_twice(3).await.unwrap(), runs.load(Relaxed)), (102, 3));
    let error = disturbed_twice(2).await.unwrap_err();
    assert_eq!((verdict(&error), count.get().await.unwrap()), ((ErrorKind::Conflict, Outcome::Refused), 104));
    assert_says(&error, "each of 2 attempts");
    assert_says(&disturbed_twice(0).await.unwrap_err(), "at least one attempt");
    assert_says(&grid.watch([]).run(|_| async { Ok(count.get()) }).await.unwrap_err(), "at least one value");
}

#[tokio::test]
async fn the_body_can_watch_more_keys_but_not_commit() {
    let (_server, grid) = direct().await;
    let (first, second) = (grid.counter("a"), grid.counter("b"));
    let watch = || grid.watch([first.key()]).attempts(1);
    let more = watch().run(async |session: Grid| {
        session.raw().watch(second.key()).await?;
        second.increment().await?;
        redgrid::Ok(first.increment())
    });
    assert_eq!(more.await.unwrap_err().kind(), ErrorKind::Conflict);

    let early = watch().run(async |session: Grid| session.transaction(first.increment()).await.map(Carry));
    assert_says(&early.await.unwrap_err(), "return its operations from the body");
    assert_eq!(first.get().await.unwrap(), 0);
}

#[tokio::test]
async fn the_next_borrower_gets_a_clean_connection() {
    let server = Server::start();
    let grid = connect(pool_of(1, config(server.url()))).await;
    let count = grid.counter("n");
    // The transaction would be a conflict on a connection that still watched the counter.
    let next_borrower = async || {
        count.increment().await.unwrap();
        grid.session().transaction(grid.raw().client_id()).await.unwrap()
    };
    let (first, watch) = (next_borrower().await, || grid.watch([count.key()]));

    increment(&grid, &count).await.unwrap();
    let declined = watch().run(|_| async { Err::<Call<()>, Box<dyn std::error::Error>>("sold out".into()) });
    assert_eq!(declined.await.unwrap_err().to_string(), "sold out");
    assert_eq!(next_borrower().await, first);
    assert_eq!(watch().run(|_| async { redgrid::Ok(None::<Call<()>>) }).await.unwrap(), None);
    assert_eq!(next_borrower().await, first);
    let unsendable = watch().run(|_| async { redgrid::Ok(grid.raw().del(None::<&str>)) });
    assert_eq!(unsendable.await.unwrap_err().outcome(), Outcome::NotSent);
    assert_eq!(next_borrower().await, first);

    async fn panics(_: Grid) -> Result<Call<()>> {
        panic!("in the body")
    }
    assert!(tokio::spawn(watch().run(panics)).await.unwrap_err().is_panic());
    assert_ne!(next_borrower().await, first);

    // Cancelled with its commit queued but not yet written.
    let prepared = AtomicU32::new(0);
    let mut cancelled = Box::pin(watch().run(|_| async {
        prepared.store(1, Relaxed);
        redgrid::Ok(count.set(-1))
    }));
    std::future::poll_fn(|cx| {
        assert!(cancelled.as_mut().poll(cx).is_pending());
        if prepared.load(Relaxed) == 1 { ().into() } else { std::task::Poll::Pending }
    })
    .await;
    drop(cancelled);
    eventually("the loan is back", || grid.stats().pools[0].active == 0);
    grid.raw().ping().await.unwrap();
    next_borrower().await;
    assert!(count.get().await.unwrap() > 0);
}

#[tokio::test]
async fn a_commit_never_outlives_its_watch() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let (count, runs) = (grid.counter("n"), AtomicU32::new(0));
    let cut_once = grid.watch([count.key()]).run(async |session: Grid| {
        let seen = count.get().await?;
        if runs.fetch_add(1, Relaxed) == 0 {
            proxy.only("WATCH").cut();
            server.cli(["SET", "n", "10"]);
            session.raw().ping().await.unwrap_err();
        }
        redgrid::Ok(count.set(seen + 1))
    });
    cut_once.await.unwrap();
    assert_eq!((count.get().await.unwrap(), runs.load(Relaxed)), (11, 2));

    proxy.once("WATCH", Action::LoseReply);
    assert_eq!(increment(&grid, &count).await.unwrap(), 12);
    proxy.once("EXEC", Action::LoseReply);
    assert_eq!(increment(&grid, &count).await.unwrap_err().outcome(), Outcome::Unknown);
    assert_eq!(count.get().await.unwrap(), 13);
}

#[tokio::test]
async fn the_body_reads_from_the_master() {
    let servers = Replication::start(1);
    let (master, replica) = (servers.master(), servers.replicas()[0]);
    let config = Config::default().master_replica(master.addr().to_string(), [replica.addr().to_string()]);
    let grid = connect(config.timeout(AMPLE).read_from(ReadFrom::Replica)).await;
    let count = grid.counter("n");
    let reads = grid
        .watch([count.key()])
        .run(|_| async { redgrid::Ok(Carry((count.get().await?, grid.pipeline(count.get()).await?))) });
    assert_eq!(reads.await.unwrap(), (0, 0));
    count.get().await.unwrap();
    assert_eq!((master.calls("GET"), replica.calls("GET")), (2, 1));
}

#[tokio::test]
async fn the_body_needs_no_second_connection_from_the_pool() {
    let server = Server::start();
    let grid = connect(pool_of(1, config(server.url())).pool_every_call(true)).await;
    assert_eq!(increment(&grid, &grid.counter("n")).await.unwrap(), 1);
}

#[test]
fn it_blocks_and_stays_in_the_session_that_it_starts_in() {
    let server = Server::start();
    let grid = Grid::connect(config(server.url())).block().unwrap();
    assert_eq!(increment(&grid, &grid.counter("n")).block().unwrap(), 1);

    let session = grid.session();
    session.raw().select(2).block().unwrap();
    assert_eq!(increment(&session, &session.counter("n")).block().unwrap(), 1);
    assert_eq!(server.cli(["-n", "2", "GET", "n"]), "1");
}
