use futures_util::future::{join_all, try_join_all};
use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid_testkit::{Server, eventually_async, in_time};
use tokio::task::JoinHandle;

use super::*;

const QUEUE: &str = "redisson_lock_queue:{a}";
const DEADLINES: &str = "redisson_lock_timeout:{a}";

/// Returns once it is in the server's queue. It gives the number of its turn.
async fn join_queue(server: &Server, grid: &Grid) -> JoinHandle<redgrid::Result<i64>> {
    let (before, turn) = (server.cli(["LLEN", QUEUE]), grid.counter("turn").increment());
    let waiter = tokio::spawn(grid.fair_lock("a").run(|_| turn.into_future()));
    eventually_async("it to queue", async || server.cli(["LLEN", QUEUE]) != before).await;
    waiter
}

fn server_time(server: &Server) -> u64 {
    server.cli(["TIME"]).lines().next().unwrap().parse::<u64>().unwrap() * 1000
}

#[tokio::test]
async fn live_waiters_outwait_the_allowance_for_dead_ones_and_keep_their_order() {
    let server = Server::start();
    let grids = [rival(&server).await, rival(&server).await, rival(&server).await];
    let held = grids[0].fair_lock("a").acquire().await.unwrap();
    let mut waiters = Vec::new();
    for caller in 0..9 {
        waiters.push(join_queue(&server, &grids[caller % 3]).await);
    }
    let joined = server_time(&server);
    eventually_async("the allowance to pass", async || server_time(&server) > joined + 6000).await;

    held.release().await.unwrap();
    assert!(
        grids[0].fair_lock("a").try_acquire().await.unwrap().is_none() || server.cli(["LLEN", QUEUE]) == "0"
    );
    let turns = in_time("all", try_join_all(waiters)).await.unwrap();
    assert_eq!(turns.into_iter().map(Result::unwrap).collect::<Vec<_>>(), (1..=9).collect::<Vec<_>>());
    eventually_async("the queue to go", async || server.cli(["KEYS", "*"]) == "turn").await;
}

#[tokio::test]
async fn timed_attempts_do_not_make_deadlines_creep_and_a_dead_head_is_dropped() {
    let (server, proxy, doomed) = proxied(|config| config).await;
    let grid = rival(&server).await;
    let held = grid.fair_lock("a").acquire().await.unwrap();
    let _head = join_queue(&server, &doomed).await;
    let attempts = async |_| {
        let lock = rival(&server).await.fair_lock("a");
        for _ in 0..10 {
            let kind = lock.acquire().timeout(millis(20)).await.unwrap_err().kind();
            assert!(matches!(kind, ErrorKind::LockBusy | ErrorKind::Timeout));
        }
    };
    join_all((0..10).map(attempts)).await;
    eventually_async("them to leave", async || server.cli(["LLEN", QUEUE]) == "1").await;
    let next = join_queue(&server, &grid).await;

    proxy.stall_all();
    let latest = server
        .cli(["ZRANGE", DEADLINES, "-1", "-1", "WITHSCORES"])
        .lines()
        .last()
        .unwrap()
        .parse::<u64>()
        .unwrap();
    assert!(latest <= server_time(&server) + 6000);
    held.release().await.unwrap();
    assert_eq!(in_time("the next live waiter", next).await.unwrap().unwrap(), 1);
}

#[tokio::test]
async fn a_zero_timeout_takes_no_place_in_the_queue() {
    let (server, grid) = direct().await;
    let _held = rival(&server).await.fair_lock("a").acquire().await.unwrap();
    let is_busy = async || {
        grid.fair_lock("a").acquire().timeout(secs(0)).await.unwrap_err().kind() == ErrorKind::LockBusy
    };
    eventually_async("the server to answer in time", is_busy).await;
    assert_eq!(server.calls("rpush"), 0);
}

#[tokio::test]
async fn a_waiter_that_was_dropped_from_the_queue_joins_again() {
    let (server, grid) = direct().await;
    let held = rival(&server).await.fair_lock("a").acquire().await.unwrap();
    let waiter = join_queue(&server, &grid).await;
    server.cli(["DEL", QUEUE, DEADLINES]);
    eventually_async("it to queue again", async || server.cli(["LLEN", QUEUE]) == "1").await;
    held.release().await.unwrap();
    in_time("the waiter", waiter).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_waiter_sits_out_a_spell_in_which_its_server_is_a_replica() {
    let (server, master) = (Server::start(), Server::start());
    master.freeze();
    let held = connect(long_lease(config(server.url()))).await.fair_lock("a").acquire().await.unwrap();
    let impatient = connect(long_lease(config(server.url())).timeout(secs(2))).await;
    let waiter = tokio::spawn(impatient.fair_lock("a").acquire().into_future());
    eventually_async("a queue", async || server.cli(["LLEN", "redisson_lock_queue:{a}"]) == "1").await;

    server.cli(["REPLICAOF", "127.0.0.1", &master.port().to_string()]);
    // Long enough for its next try to be refused until it times out.
    tokio::time::sleep(secs(4)).await;
    server.cli(["REPLICAOF", "NO", "ONE"]);
    held.release().await.unwrap();
    assert!(redgrid_testkit::in_time("the waiter", waiter).await.unwrap().unwrap().is_held());
}
