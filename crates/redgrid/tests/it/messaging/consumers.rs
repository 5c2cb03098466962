use std::sync::Arc;

use futures_util::FutureExt;
use redgrid::ErrorKind;
use redgrid::data::Group;
use redgrid::messaging::{Consumer, Delivery, Listener};
use redgrid::raw::{ReadAfter, StreamId};
use redgrid_testkit::{Action, eventually, eventually_async};
use tokio::sync::Semaphore;

use super::handlers::Touchy;
use super::*;
use crate::support::{assert_says, direct, proxied};

pub type Numbers = Group<String, u64>;

/// So long that nothing is delivered again during a test.
const NEVER: std::time::Duration = mins(60);

pub fn group(grid: &Grid) -> Numbers {
    grid.stream("{a}numbers").group("workers")
}

/// Each entry's id is its number.
pub fn add(server: &Server, numbers: impl IntoIterator<Item = u64>) {
    for number in numbers.into_iter().map(|number| number.to_string()) {
        assert_eq!(server.cli(["XADD", "{a}numbers", &number, "n", &number]), format!("{number}-0"));
    }
}

async fn pending(group: &Numbers) -> Vec<u64> {
    let entries = group.pending_entries(.., 1000).await.unwrap();
    entries.iter().map(|entry| entry.id.millis).collect()
}

async fn pending_becomes(group: &Numbers, expected: &[u64]) {
    eventually_async("the pending entries", async || pending(group).await == expected).await;
}

/// A listener that tells each number and its delivery count, and then waits for a permit.
pub struct Observed {
    listener: Listener,
    pub started: Seen<(u64, u64)>,
    problems: Seen<Problem>,
    permits: Arc<Semaphore>,
}

impl Observed {
    pub async fn free(consumer: Consumer<String, u64>) -> Self {
        Self::start(consumer, 1 << 20, |_| false).await
    }

    async fn start(consumer: Consumer<String, u64>, permits: usize, fails: fn((u64, u64)) -> bool) -> Self {
        let ((note, started), (report, problems)) = (Seen::new(), Seen::new());
        let permits = Arc::new(Semaphore::new(permits));
        let gate = permits.clone();
        let handler = move |delivery: Delivery<String, u64>| {
            let call = (*delivery.get("n").unwrap(), delivery.count);
            note(call);
            gate.clone().acquire_owned().map(move |permit| {
                permit?.forget();
                if fails(call) { Err("out of tea".into()) } else { Ok(()) }
            })
        };
        Self {
            listener: consumer.listen(handler).on_error(report).await.unwrap(),
            started,
            problems,
            permits,
        }
    }

    async fn starts(&mut self, expected: &[(u64, u64)]) {
        for call in expected {
            assert_eq!(self.started.next().await, *call);
        }
    }

    /// The calls that have not been looked at.
    async fn stop(self) -> Vec<(u64, u64)> {
        let stopping = self.listener.stop();
        self.permits.add_permits(1);
        in_time("the stop", stopping).await;
        self.started.rest().await
    }
}

#[tokio::test]
async fn a_failed_entry_stays_pending_across_a_restart_and_the_others_are_handled() {
    for protocol in PROTOCOLS {
        let server = Server::builder().persistent().start();
        let group = group(&speaking(protocol, &server).await);
        add(&server, 1..=3);
        let mut worker = Observed::start(group.consumer().reclaim_after(NEVER), 99, |(n, _)| n == 2).await;
        worker.starts(&[(1, 1), (2, 1), (3, 1)]).await;
        worker.problems.says("failed on entry 2-0: out of tea").await;
        server.restart();
        add(&server, 4..=5);
        worker.starts(&[(4, 1), (5, 1)]).await;
        assert_eq!(worker.stop().await, []);
        assert_eq!(pending(&group).await, [2]);
    }
}

#[tokio::test]
async fn a_failed_entry_comes_again_up_to_the_limit() {
    let (server, grid) = direct().await;
    add(&server, 1..=2);
    let consumer = group(&grid).consumer().batch(1).reclaim_after(millis(100)).max_deliveries(3);
    let mut worker = Observed::start(consumer, 99, |(number, count)| number == 1 || count == 1).await;
    let mut calls = Vec::new();
    for _ in 0..5 {
        calls.push(worker.started.next().await);
    }
    calls.sort();
    assert_eq!(calls, [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]);
    // The sweep that finds this one has passed over the first.
    add(&server, [3]);
    worker.starts(&[(3, 1), (3, 2)]).await;
    assert_eq!(worker.stop().await, []);
    assert_eq!(pending(&group(&grid)).await, [1]);
}

#[tokio::test]
async fn bad_entries_and_panics_spoil_no_other_entry() {
    let (server, grid) = direct().await;
    server.cli(["XADD", "{a}numbers", "1", "n", "one"]);
    add(&server, [2, 13, 14]);
    let (report, mut problems) = Seen::new();
    let handler = async |delivery: Delivery<String, Touchy>| {
        assert!(delivery.id.millis != 2, "not that one");
        Ok(())
    };
    let consumer = grid.stream("{a}numbers").group("workers").consumer().reclaim_after(NEVER);
    let _listener = consumer.listen(handler).on_error(report).await.unwrap();
    for words in ["entry 1-0: cannot decode", "on entry 2-0: not that one", "on entry 13-0: unlucky"] {
        problems.says(words).await;
    }
    pending_becomes(&group(&grid), &[1, 2, 13]).await;
}

#[tokio::test]
async fn what_a_dead_consumer_left_is_taken_over() {
    for protocol in PROTOCOLS {
        let server = Server::start();
        let group = group(&speaking(protocol, &server).await);
        add(&server, 1..=6);
        group.create(StreamId::MIN).await.unwrap();
        group.read("dead").limit(6).await.unwrap();
        server.cli(["XDEL", "{a}numbers", "3"]);
        let mut heir = Observed::free(group.consumer().batch(2).reclaim_after(millis(100))).await;
        heir.starts(&[(1, 2), (2, 2), (4, 2), (5, 2), (6, 2)]).await;
        heir.problems.says("entry 3-0 was deleted").await;
        pending_becomes(&group, &[]).await;
    }
}

#[tokio::test]
async fn a_slow_consumer_that_blocks_its_thread_keeps_its_entries() {
    const RECLAIM_AFTER: std::time::Duration = secs(3);
    let (server, grid) = direct().await;
    let group = group(&grid);
    add(&server, 1..=2);
    let ((note, mut started), (release, released)) = (Seen::new(), std::sync::mpsc::channel::<()>());
    let stuck = move |delivery: Delivery<String, u64>| {
        note(delivery.id.millis);
        let _ = released.recv();
        async { Ok(()) }
    };
    let _slow = group.consumer().reclaim_after(RECLAIM_AFTER).listen(stuck).block().unwrap();
    assert_eq!(started.next().await, 1);
    let mut rival = Observed::free(group.consumer().reclaim_after(RECLAIM_AFTER)).await;

    // The sweep that finds this later, truly abandoned entry has passed over the others.
    let (stream, third) = (group.stream(), StreamId::new(3, 0));
    grid.transaction((stream.add([("n", &3)]).id(third), group.read("dead"))).await.unwrap();
    rival.starts(&[(3, 2)]).await;
    drop(release);
    assert_eq!(started.next().await, 2);
    pending_becomes(&group, &[]).await;
    assert_eq!(rival.stop().await, []);
}

#[tokio::test]
async fn an_entry_that_another_has_taken_is_neither_started_nor_taken_back() {
    let (server, proxy, grid) = proxied(|config| config).await;
    add(&server, 1..=3);
    let consumer = group(&grid).consumer().reclaim_after(millis(300)).max_deliveries(2);
    let mut worker = Observed::start(consumer, 0, |_| false).await;
    worker.starts(&[(1, 1)]).await;
    server.cli(["XCLAIM", "{a}numbers", "workers", "other", "0", "2-0"]);
    let renews_the_rest = |request: &String| request.ends_with(" 1-0 3-0");
    eventually("a renewal without it", || proxy.only("EVAL").requests().concat().iter().any(renews_the_rest));
    worker.permits.add_permits(9);
    worker.starts(&[(3, 1)]).await;
    assert_eq!(worker.stop().await, []);
    assert_eq!(group(&grid).pending_entries(.., 9).await.unwrap()[0].consumer, "other");
}

#[tokio::test]
async fn lost_replies_lose_no_entry_and_no_acknowledgement() {
    let (server, proxy, grid) = proxied(|config| config).await;
    add(&server, 1..=2);
    let faults = [proxy.once("XREADGROUP", Action::LoseReply), proxy.once("XACK", Action::CutJustBefore)];
    let mut worker = Observed::free(group(&grid).consumer().reclaim_after(NEVER)).await;
    worker.starts(&[(1, 2), (2, 2)]).await;
    assert!(matches!(worker.problems.next().await, Problem::Server(_)));
    pending_becomes(&group(&grid), &[]).await;
    assert!(faults.iter().all(|fault| fault.fired()));
    assert_eq!(worker.stop().await, []);
}

#[tokio::test]
async fn a_stop_finishes_one_entry_and_hands_the_rest_to_the_next_consumer() {
    let (server, grid) = direct().await;
    let group = group(&grid);
    add(&server, 1..=3);
    let mut first = Observed::start(group.consumer().name("first").reclaim_after(NEVER), 0, |_| false).await;
    first.starts(&[(1, 1)]).await;
    assert_eq!(first.stop().await, []);
    assert_eq!(pending(&group).await, [2, 3]);

    let mut second = Observed::free(group.consumer().reclaim_after(NEVER)).await;
    second.starts(&[(2, 1), (3, 1)]).await;
    assert_eq!(second.stop().await, []);
    add(&server, [4]);
    assert_eq!(pending(&group).await, [0_u64; 0]);
    let names: Vec<_> = group.consumers().await.unwrap().into_iter().map(|consumer| consumer.name).collect();
    assert_eq!(names, ["first"]);
}

#[tokio::test]
async fn a_named_consumer_resumes_its_own_entries_at_once() {
    let (server, grid) = direct().await;
    let group = group(&grid);
    add(&server, 1..=5);
    group.create(StreamId::MIN).await.unwrap();
    grid.pipeline((group.read("other").limit(1), group.read("me").limit(3))).await.unwrap();
    let mut worker = Observed::free(group.consumer().name("me").batch(2).reclaim_after(NEVER)).await;
    worker.starts(&[(2, 2), (3, 2), (4, 2), (5, 1)]).await;
    pending_becomes(&group, &[1]).await;
}

#[tokio::test]
async fn the_group_comes_back_after_an_empty_restart_and_a_shutdown_ends_the_listener() {
    let (server, grid) = direct().await;
    add(&server, [7]);
    let mut worker = Observed::free(group(&grid).consumer().start_after(ReadAfter::Last)).await;
    add(&server, [8]);
    worker.starts(&[(8, 1)]).await;
    server.restart_empty();
    add(&server, [1]);
    worker.starts(&[(1, 1)]).await;
    grid.shutdown(secs(5)).await;
    in_time("the listener's end", worker.listener.ended()).await;
}

#[test]
fn entries_are_handed_back_when_the_listener_s_runtime_ends() {
    let server = Server::start();
    let group = group(&Grid::connect(config(server.url())).block().unwrap());
    add(&server, [1]);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut stuck = runtime.block_on(Observed::start(group.consumer(), 0, |_| false));
    assert_eq!(runtime.block_on(stuck.started.next()).0, 1);
    drop(runtime);
    let mut heir = Observed::free(group.consumer().reclaim_after(secs(1))).block();
    assert_eq!(heir.started.next().block().0, 1);
}

#[tokio::test]
async fn a_consumer_that_cannot_start_says_why() {
    let (server, grid) = direct().await;
    let consumer = || group(&grid).consumer();
    let start = async |consumer: Consumer<_, _>| consumer.listen(async |_| Ok(())).await.unwrap_err();
    assert_says(&start(consumer().batch(0)).await, "batch must be between 1 and");
    assert_says(&start(consumer().reclaim_after(millis(1))).await, "reclaim_after must be");
    assert_says(&start(consumer().max_deliveries(0)).await, "max_deliveries must be");
    server.cli(["SET", "{a}numbers", "text"]);
    assert_eq!(start(consumer()).await.kind(), ErrorKind::WrongType);
}
