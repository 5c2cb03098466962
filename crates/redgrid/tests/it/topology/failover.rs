//! Failovers under load: no increment is applied twice, and there are never two valid guards.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;
use redgrid::sync::Hold;
use tokio::task::JoinSet;

use super::*;

/// The load is on this key's master, and so are the faults.
const LEDGER: &str = "{hot}ledger";
const LOCKS: [&str; 3] = ["{hot}a", "{hot}b", "{hot}c"];

#[derive(Clone, Copy)]
enum Fault {
    Kill,
    Freeze,
    Partition,
    Ordered,
}

fn faults() -> impl Iterator<Item = Fault> {
    let count = if redgrid_testkit::full() { 20 } else { 2 };
    [Fault::Kill, Fault::Freeze, Fault::Partition, Fault::Ordered].into_iter().cycle().take(count)
}

#[derive(Default)]
struct Record {
    attempts: AtomicU64,
    increments: AtomicU64,
    holds: AtomicU64,
    /// Increments that were said not to have run.
    denied: Mutex<Vec<u64>>,
    last_holds: Mutex<HashMap<&'static str, Hold>>,
}

struct Load {
    grids: [Grid; 2],
    record: Arc<Record>,
    workers: JoinSet<()>,
}

impl Load {
    async fn start(config: Config) -> Self {
        let config = config.lock_lease(secs(3));
        let grids = [connect(&config).await, connect(&config).await];
        let (record, mut workers) = (Arc::<Record>::default(), JoinSet::new());
        for grid in &grids {
            for lock in LOCKS.into_iter().chain(LOCKS) {
                workers.spawn(increment(grid.clone(), record.clone()));
                workers.spawn(contend(grid.clone(), lock, record.clone()));
            }
        }
        Self { grids, record, workers }
    }

    fn expect_progress(&mut self) {
        let Record { increments, holds, .. } = &*self.record;
        let goals = [(increments, increments.load(SeqCst) + 100), (holds, holds.load(SeqCst) + 20)];
        eventually("writes and locks go on", || {
            assert!(self.workers.try_join_next().is_none(), "a worker has failed");
            goals.iter().all(|(count, goal)| count.load(SeqCst) >= *goal)
        });
    }

    fn expect_nodes(&mut self, count: usize) {
        eventually("the clients know every node", || {
            self.grids.iter().all(|it| it.nodes().list().len() == count)
        });
        self.expect_progress();
    }

    async fn finish(mut self) {
        self.expect_progress();
        self.workers.shutdown().await;
        let ledger: HashMap<u64, u64> = self.grids[0].map::<u64, u64>(LEDGER).iter().all().await.unwrap();
        assert!(
            !ledger.is_empty() && ledger.values().all(|&count| count == 1),
            "an increment was applied twice"
        );
        let Record { attempts, increments, holds, denied, .. } = &*self.record;
        assert!(denied.lock().iter().all(|id| !ledger.contains_key(id)), "an increment ran after all");
        println!("{attempts:?} increments, {increments:?} answered, {} kept; {holds:?} holds", ledger.len());
    }
}

/// Each increment has a field of its own, so a second run of any shows.
async fn increment(grid: Grid, record: Arc<Record>) {
    loop {
        let id = record.attempts.fetch_add(1, SeqCst);
        match grid.raw().call::<u64>(cmd("HINCRBY").arg(LEDGER).arg(id).arg(1)).await {
            Ok(count) => {
                assert_eq!(count, 1, "an increment was applied twice");
                record.increments.fetch_add(1, SeqCst);
            }
            Err(error) if error.outcome() == Outcome::Unknown => {}
            Err(_) => record.denied.lock().push(id),
        }
        tokio::time::sleep(millis(fastrand::u64(..20))).await;
    }
}

async fn contend(grid: Grid, lock: &'static str, record: Arc<Record>) {
    loop {
        let Ok(guard) = grid.lock(lock).acquire().await else {
            tokio::time::sleep(millis(10)).await;
            continue;
        };
        {
            let mut last_holds = record.last_holds.lock();
            if guard.is_held() {
                let previous = last_holds.insert(lock, guard.hold());
                assert!(!previous.is_some_and(|hold| hold.is_held()), "two valid guards for {lock}");
            }
        }
        record.holds.fetch_add(1, SeqCst);
        // The first lock's holders sit through any failover that begins in their time.
        let pause = if lock == LOCKS[0] { 4000 } else { fastrand::u64(..20) };
        tokio::time::sleep(millis(pause)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn under_sentinels() {
    let deployment = Sentinel::builder().servers(Server::builder().proxied()).start();
    let mut load =
        Load::start(Config::default().sentinel(deployment.name(), texts(deployment.addrs()))).await;
    for fault in faults() {
        deployment.settle();
        load.expect_nodes(2);
        let old = deployment.master();
        match fault {
            Fault::Kill => old.kill(),
            Fault::Freeze => old.freeze(),
            Fault::Partition => deployment.isolate_master(),
            Fault::Ordered => _ = deployment.fail_over(),
        }
        deployment.wait_for_promotion(old);
        load.expect_progress();
    }
    load.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn in_a_cluster() {
    let cluster = Cluster::builder().replicas(1).servers(Server::builder().proxied()).start();
    let mut load = Load::start(Config::default().cluster(texts(cluster.addrs()))).await;
    for fault in faults() {
        cluster.settle();
        load.expect_nodes(6);
        let old = cluster.owner(LEDGER);
        match fault {
            Fault::Kill => _ = cluster.kill_master(old),
            Fault::Freeze => old.freeze(),
            Fault::Partition => cluster.isolate_master(old),
            Fault::Ordered => _ = cluster.fail_over(old),
        }
        cluster.wait_for_promotion(old);
        load.expect_progress();
    }
    load.finish().await;
}
