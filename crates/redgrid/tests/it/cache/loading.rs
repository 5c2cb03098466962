use futures_util::future::try_join_all;
use redgrid::prelude::*;
use redgrid::{Error, ErrorKind};
use redgrid_testkit::{Proxy, eventually_async, in_time};

use super::{SlowLoad, Texts, load, text, until_misses};
use crate::support::{config, connect, direct};

#[tokio::test]
async fn a_thousand_callers_in_four_clients_cause_one_load() {
    let (server, _grid) = direct().await;
    let mut caches: Vec<Texts> = Vec::new();
    for _ in 0..4 {
        caches.push(connect(config(server.url())).await.cache("c"));
    }
    let (open, gate) = tokio::sync::watch::channel(false);
    let calls = (0..1000).map(|caller| {
        let mut gate = gate.clone();
        tokio::spawn(caches[caller % 4].get_or_load("k", move || async move {
            gate.wait_for(|open| *open).await.unwrap();
            redgrid::Ok(caller.to_string())
        }))
    });
    let calls: Vec<_> = calls.collect();
    until_misses(&caches.iter().collect::<Vec<_>>(), 1000).await;
    open.send(true).unwrap();
    let values = in_time("all are served", try_join_all(calls)).await.unwrap();
    let stored = server.cli(["GET", "c::k"]);
    assert!(values.into_iter().all(|value| value.unwrap() == stored));
    assert_eq!(caches.iter().map(|cache| cache.stats().loads).sum::<u64>(), 1);
}

#[tokio::test]
async fn other_keys_do_not_wait_and_a_loader_that_fails_or_is_cancelled_hands_over() {
    let (server, grid) = direct().await;
    let other = connect(config(server.url())).await;
    for (name, waiters_grid) in
        [("fails here", &grid), ("fails", &other), ("cancelled here", &grid), ("cancelled", &other)]
    {
        // Only a release can end this lease in time.
        let cache: Texts = grid.cache(name).load_lease(mins(60));
        let waiters: Texts = waiters_grid.cache(name);
        let slow = SlowLoad::start(&cache, "a").await;
        let before = waiters.stats();
        let calls: Vec<_> = (0..50).map(|_| tokio::spawn(load(&waiters, "a", "second"))).collect();
        until_misses(&[&waiters], before.misses + 50).await;
        assert_eq!(in_time("another key loads", load(&waiters, "b", "b")).await.unwrap(), "b");
        assert!(calls.iter().all(|call| !call.is_finished()));
        if name.starts_with("fails") {
            slow.result.send(Err(Error::new(ErrorKind::Timeout, "the database is slow"))).unwrap();
            assert_eq!(slow.task.await.unwrap().unwrap_err().reason(), "the database is slow");
        } else {
            slow.task.abort();
        }
        let values = in_time("a waiter takes over", try_join_all(calls)).await.unwrap();
        assert!(values.into_iter().all(|value| value.unwrap() == "second"));
        assert_eq!(waiters.stats().loads - before.loads, 2, "{name}");
    }
}

#[tokio::test]
async fn a_lease_is_renewed_while_its_loader_lives_and_lapses_when_it_is_gone() {
    let (server, grid) = direct().await;
    let proxy = Proxy::start(&server);
    let doomed: Texts = connect(config(proxy.url())).await.cache("c").load_lease(secs(3));
    let slow = SlowLoad::start(&doomed, "k").await;
    let waiter = tokio::spawn(load(&grid.cache("c"), "k", "heir"));
    eventually_async("the lease is renewed", async || server.calls("PEXPIRE") > 0).await;
    assert!(!waiter.is_finished());
    proxy.stall_all();
    assert_eq!(in_time("the waiter takes over", waiter).await.unwrap().unwrap(), "heir");
    proxy.heal();
    assert_eq!(slow.finish("late").await, "heir");
}

#[tokio::test]
async fn a_write_during_a_load_wins() {
    let (server, grid) = direct().await;
    let other = connect(config(server.url())).await;
    let layouts: [fn(Texts) -> Texts; _] =
        [|it| it, |it| it.near(10), |it| it.redisson_layout(), |it| it.redisson_layout().ttl(mins(60))];
    for (number, layout) in layouts.into_iter().enumerate() {
        let [cache, writer] = [&grid, &other].map(|grid| layout(grid.cache(format!("c{number}"))));

        let slow = SlowLoad::start(&cache, "put").await;
        writer.put("put", "new").await.unwrap();
        assert_eq!(slow.finish("old").await, "new");
        assert_eq!(text(&cache, "put").await.unwrap(), "new");

        for key in ["evict", "clear"] {
            let slow = SlowLoad::start(&cache, key).await;
            if key == "evict" { writer.evict(key).await } else { writer.clear().await }.unwrap();
            let misses = cache.stats().misses;
            let later = tokio::spawn(load(&cache, key, "new"));
            until_misses(&[&cache], misses + 1).await;
            assert_eq!(slow.finish("old").await, "old");
            assert_eq!(later.await.unwrap().unwrap(), "new");
            assert_eq!(text(&writer, key).await.unwrap(), "new");
        }
    }
    let slow = SlowLoad::start(&grid.cache("c"), "k").await;
    server.cli(["SET", "c::k", "by hand"]);
    assert_eq!(slow.finish("old").await, "by hand");
    assert_eq!(server.cli(["GET", "c::k"]), "by hand");
}

#[tokio::test]
async fn waiters_share_a_not_found_that_is_not_cached() {
    let (_server, grid) = direct().await;
    let cache: Texts = grid.cache("c").cache_not_found(false);
    let call = || {
        cache.get_or_load("k", || async {
            until_misses(&[&cache], 20).await;
            redgrid::Ok(None)
        })
    };
    assert_eq!(try_join_all((0..20).map(|_| call())).await.unwrap(), vec![None; 20]);
    assert_eq!(cache.stats().loads, 1);
}
