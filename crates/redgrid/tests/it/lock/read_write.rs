use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering};

use futures_util::future::try_join_all;
use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid::sync::Owner;
use redgrid_testkit::{Server, eventually_async, in_time};

use super::*;

#[tokio::test]
async fn a_writer_gets_in_only_after_the_last_of_twenty_renewed_readers() {
    let server = Server::start();
    let grid = connect(config(server.url()).lock_lease(secs(3))).await;
    let mut readers = try_join_all((0..20).map(|_| grid.rw_lock("doc").read().into_future())).await.unwrap();
    assert_eq!(server.cli(["HLEN", "doc"]), "21");
    assert_eq!(server.cli(["KEYS", "{doc}:*:rwlock_timeout:1"]).lines().count(), 20);
    let writer = tokio::spawn(rival(&server).await.rw_lock("doc").write().into_future());
    readers.pop().unwrap().release().await.unwrap();

    eventually_async("three leases of renewals", async || server.calls("set") >= 20 + 19 * 10).await;
    let last = readers.pop().unwrap();
    try_join_all(readers.into_iter().map(|reader| reader.release())).await.unwrap();
    assert!(last.is_held() && !writer.is_finished());
    last.release().await.unwrap();
    in_time("the writer", writer).await.unwrap().unwrap().release().await.unwrap();
    until_nothing_is_left(&server, &grid).await;
}

#[tokio::test]
async fn readers_behind_a_writer_get_in_together_ahead_of_the_next_writer() {
    let (server, grid) = direct().await;
    let (doc, others) = (grid.rw_lock("doc"), rival(&server).await);
    let writing = doc.write().await.unwrap();
    let readers = tokio::spawn(try_join_all((0..3).map(|_| others.rw_lock("doc").read().into_future())));
    eventually_async("the readers to wait", async || others.stats().subscriptions == 1).await;
    writing.release().await.unwrap();
    let readers = in_time("all three", readers).await.unwrap().unwrap();
    assert!(readers.iter().all(|reader| reader.is_held()));
    assert!(doc.read_lock().is_locked().await.unwrap() && !doc.write_lock().is_locked().await.unwrap());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn neither_side_starves_and_a_writer_is_always_alone() {
    let server = Server::start();
    let (inside, stop) = (Arc::new(AtomicI32::new(0)), Arc::new(AtomicBool::new(false)));
    let turns: Arc<[AtomicU32; 2]> = Arc::default();
    let grids = [rival(&server).await, rival(&server).await];
    let work = |caller: usize| {
        let (grid, inside, stop, turns) =
            (grids[caller % 2].clone(), inside.clone(), stop.clone(), turns.clone());
        tokio::spawn(async move {
            let (doc, writes) = (grid.rw_lock("doc"), caller < 4);
            let section = async |weight| {
                let before = inside.fetch_add(weight, Ordering::SeqCst);
                assert!(if writes { before == 0 } else { before < 1000 }, "{before}");
                round_trip(&grid).await;
                inside.fetch_sub(weight, Ordering::SeqCst);
                redgrid::Ok(turns[usize::from(writes)].fetch_add(1, Ordering::SeqCst))
            };
            while !stop.load(Ordering::SeqCst) {
                if writes {
                    doc.write().run(|_| section(1000)).await
                } else {
                    doc.read().run(|_| section(1)).await
                }
                .unwrap();
            }
        })
    };
    let workers: Vec<_> = (0..20).map(work).collect();
    eventually_async("200 turns each", async || {
        turns.iter().all(|count| count.load(Ordering::SeqCst) >= 200)
    })
    .await;
    stop.store(true, Ordering::SeqCst);
    try_join_all(workers).await.unwrap();
}

#[tokio::test]
async fn a_waiting_writer_keeps_new_readers_out_until_it_gives_up() {
    let (server, grid) = direct().await;
    let (doc, owner) = (grid.rw_lock("doc"), Owner::new());
    let _reading = doc.read().owner(&owner).await.unwrap();
    let writer = tokio::spawn(doc.write().into_future());
    eventually_async("readers to be refused", async || doc.try_read().await.unwrap().is_none()).await;
    assert!(doc.try_read().owner(&owner).await.unwrap().is_some());

    writer.abort();
    eventually_async("its mark to go", async || {
        server.cli(["HEXISTS", "{doc}:redgrid_turns", "writer"]) == "0"
    })
    .await;
    assert!(doc.try_read().await.unwrap().is_some());
}

#[tokio::test]
async fn a_downgrade_lets_readers_in_and_no_writer() {
    let (server, grid) = direct().await;
    let (doc, others) = (grid.rw_lock("doc"), rival(&server).await.rw_lock("doc"));
    let writing = doc.write().await.unwrap();
    let (was_writing, reader) = (writing.hold(), tokio::spawn(others.read().into_future()));
    let reading = writing.downgrade().await.unwrap();
    in_time("the reader", reader).await.unwrap().unwrap().release().await.unwrap();
    assert!(reading.is_held() && !was_writing.is_held());
    assert!(others.try_write().await.unwrap().is_none());

    drop(reading);
    let writing = doc.try_write().await.unwrap().unwrap();
    assert_eq!(writing.reenter().downgrade().await.unwrap_err().kind(), ErrorKind::InvalidInput);
    assert!(writing.is_held());
    server.cli(["DEL", "doc"]);
    assert_eq!(writing.downgrade().await.unwrap_err().kind(), ErrorKind::LockLost);
    until_nothing_is_left(&server, &grid).await;
}

#[tokio::test]
async fn a_dead_reader_holds_a_writer_up_only_for_its_own_lease() {
    let server = Server::start();
    let grid = connect(long_lease(config(server.url())).java_watchdog_timeout(mins(10))).await;
    let long = grid.rw_lock("doc").read().await.unwrap();
    std::mem::forget(grid.rw_lock("doc").read().lease(secs(1)).await.unwrap());
    long.release().await.unwrap();
    assert!(in_time("the writer", grid.rw_lock("doc").write()).await.unwrap().is_held());
}

#[tokio::test]
async fn a_read_guard_trusts_no_more_than_javas_watchdog() {
    let (_server, grid) = direct().await;
    let reading = grid.rw_lock("doc").read().lease(mins(10)).await.unwrap();
    assert!(reading.is_held() && reading.valid_for() <= secs(30));
}
