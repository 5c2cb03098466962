//! What all kinds share, checked on each.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::{join_all, try_join_all};
use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid::sync::{Lock, Owner};
use redgrid_testkit::{Action, Cluster, Sentinel, Server, eventually_async, in_time};

use super::*;

/// Runs `$check(make)` for each kind that one holder has at a time.
macro_rules! on_exclusive_kinds {
    ($check:ident $(, $argument:expr)*) => {
        tokio::join!(
            $check(|grid, name| grid.lock(format!("{name}plain")) $(, $argument)*),
            $check(|grid, name| grid.fair_lock(format!("{name}fair")) $(, $argument)*),
            $check(|grid, name| grid.fenced_lock(format!("{name}fenced")) $(, $argument)*),
            $check(|grid, name| grid.string_lock(format!("{name}string")) $(, $argument)*),
            $check(|grid, name| grid.rw_lock(format!("{name}write")).write_lock().clone() $(, $argument)*),
        )
    };
}

type Make<K> = fn(&Grid, &str) -> Lock<K>;

async fn excludes<K: 'static>(make: Make<K>, grids: &[Grid; 2], name: &str) {
    let inside = Arc::new(AtomicBool::new(false));
    let work = async |caller: usize| {
        for _ in 0..10 {
            let guard = make(&grids[caller % 2], name).acquire().await.unwrap();
            assert!(!inside.swap(true, Ordering::SeqCst));
            assert!(make(&grids[1 - caller % 2], name).is_locked().await.unwrap());
            inside.store(false, Ordering::SeqCst);
            guard.release().await.unwrap();
        }
    };
    in_time("every caller", join_all((0..6).map(work))).await;

    let (lock, other, owner) = (make(&grids[0], name), make(&grids[1], name), Owner::new());
    let guard = lock.acquire().owner(&owner).await.unwrap();
    lock.acquire().owner(&owner).await.unwrap().release().await.unwrap();
    assert!(other.try_acquire().await.unwrap().is_none());
    assert!(other.force_release().await.unwrap());
    assert_eq!(guard.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    assert!(!lock.is_locked().await.unwrap());
}

async fn the_family_works(config: Config) {
    let config = long_lease(config.timeout(AMPLE)).replica_timeout(AMPLE);
    let grids = [connect(config.clone()).await, connect(config).await];
    // The second has a hyphen that is U+2010.
    for name in ["", "{tag\u{2010}1}"] {
        on_exclusive_kinds!(excludes, &grids, name);
        let [here, there] = &grids;
        here.rw_lock(format!("{name}rw"))
            .write()
            .await
            .unwrap()
            .downgrade()
            .await
            .unwrap()
            .release()
            .await
            .unwrap();

        let leased = here.expirable_semaphore(format!("{name}leased"));
        leased.try_set_permits(1).await.unwrap();
        let (held, waiting) =
            (leased.acquire(1).await.unwrap(), there.expirable_semaphore(format!("{name}leased")).acquire(1));
        tokio::try_join!(waiting.into_future(), held.release()).unwrap().0.release().await.unwrap();

        let (slots, limiter) = (format!("{name}slots"), here.rate_limiter(format!("{name}limiter")));
        tokio::try_join!(
            there.semaphore(&slots).acquire(2).into_future(),
            here.semaphore(&slots).release(2).into_future()
        )
        .unwrap();
        limiter.set_rate(Rate::per_hour(1)).await.unwrap();
        assert_eq!(
            (limiter.try_acquire(1).await.unwrap(), limiter.try_acquire(1).await.unwrap()),
            (true, false)
        );
        assert!(
            here.keyed_limiter::<u64>(format!("{name}keyed"), Rate::per_hour(1))
                .check(&7)
                .await
                .unwrap()
                .allowed
        );
    }
    grids[0].latch("latch").try_set_count(1).await.unwrap();
    tokio::try_join!(
        grids[1].latch("latch").wait().into_future(),
        grids[0].latch("latch").count_down().into_future()
    )
    .unwrap();
}

#[tokio::test]
async fn on_one_server_under_resp2() {
    let server = Server::start();
    the_family_works(config(server.url()).protocol(redgrid::config::Protocol::Resp2)).await;
}

#[tokio::test]
async fn under_sentinel() {
    let sentinel = Sentinel::builder().down_after(mins(60)).start();
    the_family_works(
        Config::default().sentinel(sentinel.name(), sentinel.addrs().iter().map(ToString::to_string)),
    )
    .await;
}

#[tokio::test]
async fn on_a_cluster_where_stray_braces_are_refused_up_front() {
    let cluster = Cluster::builder().node_timeout(mins(1)).start();
    let config = Config::default().cluster(cluster.addrs().iter().map(ToString::to_string));
    the_family_works(config.clone()).await;

    let grid = connect(config).await;
    let errors = [
        grid.lock("a{b").acquire().await.unwrap_err(),
        grid.fair_lock("a}b").is_locked().await.unwrap_err(),
        grid.rate_limiter("{}a").rate().await.unwrap_err(),
        grid.latch("{a}b").wait().await.unwrap_err(),
    ];
    for error in errors {
        assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::NotSent));
        assert_says(&error, "different cluster slots");
    }
    let guard = grid.fenced_lock("a").acquire().await.unwrap();
    assert_eq!(guard.fence(grid.counter("{a}:n").increment()).await.unwrap(), 1);
    assert_says(&guard.fence(grid.counter("b").increment()).await.unwrap_err(), "hash tag");
}

#[tokio::test]
async fn each_is_renewed_and_hears_of_its_loss() {
    async fn check<K: 'static>(make: Make<K>) {
        let (server, proxy, grid) = proxied(|config| config.lock_lease(secs(3))).await;
        let guard = make(&grid, "").acquire().await.unwrap();
        let rivals = make(&rival(&server).await, "");
        assert_eq!(rivals.acquire().timeout(secs(4)).await.unwrap_err().kind(), ErrorKind::LockBusy);
        assert!(guard.is_held());
        proxy.stall_all();
        let next = in_time("the rival", rivals.acquire()).await.unwrap();
        assert!(!guard.is_held() && next.is_held());
    }
    on_exclusive_kinds!(check);
}

#[tokio::test]
async fn each_survives_lost_replies_and_cancelled_waiters() {
    async fn check<K: 'static>(make: Make<K>) {
        let (server, proxy, grid) = proxied(long_lease).await;
        let (lock, others) = (make(&grid, ""), rival(&server).await);
        lock.acquire().await.unwrap().release().await.unwrap();
        let lost = proxy.once("EVALSHA", Action::LoseReply);
        let guard = lock.acquire().await.unwrap();
        assert!(lost.fired());

        let waits = (0..5).map(|_| make(&others, "").acquire().into_future());
        tokio::time::timeout(millis(200), try_join_all(waits)).await.unwrap_err();
        guard.release().await.unwrap();
        let only_tokens_remain = || server.cli(["KEYS", "*"]).lines().all(|key| key.contains("token"));
        eventually_async("nothing to be left", async || {
            only_tokens_remain() && others.stats().subscriptions == 0
        })
        .await;
    }
    on_exclusive_kinds!(check);
}

#[tokio::test]
async fn a_name_in_use_by_something_else_is_an_error_and_nothing_changes() {
    let (server, grid) = direct().await;
    server.cli(["RPUSH", "list", "x"]);
    server.cli(["HSET", "map", "a", "1"]);
    server.cli(["SET", "text", "words"]);
    let (_plain, _read) =
        (grid.lock("plain").acquire().await.unwrap(), grid.rw_lock("read").read().await.unwrap());
    let before = server.cli(["DEBUG", "DIGEST"]);

    let mut errors = vec![
        grid.lock("read").acquire().await.unwrap_err(),
        grid.rw_lock("plain").read().await.unwrap_err(),
        grid.rw_lock("plain").write().await.unwrap_err(),
        grid.string_lock("map").acquire().await.unwrap_err(),
    ];
    for name in ["list", "map", "text"] {
        errors.extend([
            grid.lock(name).acquire().await.unwrap_err(),
            grid.fair_lock(name).acquire().await.unwrap_err(),
            grid.fenced_lock(name).acquire().await.unwrap_err(),
            grid.rw_lock(name).write().await.unwrap_err(),
            grid.semaphore(name).acquire(1).await.unwrap_err(),
            grid.semaphore(name).release(1).await.unwrap_err(),
            grid.expirable_semaphore(name).acquire(1).await.unwrap_err(),
            grid.latch(name).wait().await.unwrap_err(),
            grid.latch(name).count_down().await.unwrap_err(),
            grid.rate_limiter(name).try_acquire(1).await.unwrap_err(),
            grid.rate_limiter(name).set_rate(Rate::per_second(1)).await.unwrap_err(),
        ]);
    }
    errors.iter().for_each(|error| assert_eq!(error.kind(), ErrorKind::WrongType, "{error:?}"));
    eventually_async("any undoing", async || grid.stats().lock_releases_queued == 0).await;
    assert_eq!(server.cli(["DEBUG", "DIGEST"]), before);
}

#[tokio::test]
async fn a_string_lock_shares_with_a_service_that_wrote_its_own() {
    let (server, grid) = direct().await;
    server.cli(["SET", "job", "theirs", "NX", "PX", "600000"]);
    let waiter = tokio::spawn(grid.string_lock("job").acquire().into_future());
    eventually_async("a refused try", async || server.calls("get") > 0).await;
    server.cli(["DEL", "job"]);
    let guard = in_time("the waiter", waiter).await.unwrap().unwrap();
    assert_eq!(server.cli(["SET", "job", "theirs", "NX"]), "");

    server.cli(["SET", "job", "theirs"]);
    assert_eq!(guard.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    assert_eq!(server.cli(["GET", "job"]), "theirs");
}
