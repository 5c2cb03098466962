use futures_util::future::join_all;
use redgrid::ErrorKind;
use redgrid::prelude::*;
use redgrid::sync::Lock;
use redgrid_testkit::{Server, eventually_async, in_time};

use super::*;

#[tokio::test]
async fn a_multi_lock_is_all_or_none_across_grids_and_kinds() {
    let ((here, grid), (there, other)) = (direct().await, direct().await);
    let both = MultiLock::new([grid.lock("a")]).and(&other.fenced_lock("a"));
    let blocker = rival(&there).await.lock("a").acquire().await.unwrap();
    assert!(both.try_acquire().await.unwrap().is_none());
    assert_eq!(both.acquire().timeout(secs(1)).await.unwrap_err().kind(), ErrorKind::LockBusy);
    assert_eq!(here.cli(["EXISTS", "a"]), "0");

    let (guard, ()) = tokio::try_join!(both.acquire().into_future(), blocker.release()).unwrap();
    assert_eq!([here.cli(["EXISTS", "a"]), there.cli(["EXISTS", "a"])], ["1", "1"]);
    other.fenced_lock("a").force_release().await.unwrap();
    in_time("the loss", guard.lost()).await;
    assert_eq!(guard.release().await.unwrap_err().kind(), ErrorKind::LockLost);
    assert_eq!(here.cli(["EXISTS", "a"]), "0");
}

#[tokio::test]
async fn overlapping_sets_in_opposite_orders_do_not_deadlock() {
    let server = Server::start();
    let work = async |names: [&str; 3]| {
        let grid = rival(&server).await;
        for _ in 0..30 {
            let count = grid.counter("n");
            let add = async |_| count.set(count.get().await? + 1).await;
            MultiLock::new(names.map(|name| grid.lock(name))).run(add).await.unwrap();
        }
    };
    in_time("all", join_all([["a", "b", "c"], ["c", "b", "a"], ["d", "c", "b"], ["b", "a", "d"]].map(work)))
        .await;
    assert_eq!(server.cli(["GET", "n"]), "120");
}

#[tokio::test]
async fn an_empty_or_repeating_group_is_refused() {
    let (server, grid) = direct().await;
    let (other, again) = (Server::start(), rival(&server).await);
    let alias = format!("redis://localhost:{}/1", server.port());
    let errors = [
        MultiLock::new(Vec::<Lock>::new()).acquire().await.unwrap_err(),
        MultiLock::new([grid.lock("a"), again.lock("a")]).acquire().await.unwrap_err(),
        RedLock::connect(Vec::<String>::new()).await.unwrap_err(),
        RedLock::connect([server.url(), other.url(), server.url()]).await.unwrap_err(),
        RedLock::connect([server.url(), alias]).await.unwrap_err(),
        RedLock::connect([grid, again]).await.unwrap_err(),
    ];
    errors.iter().for_each(|error| assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error:?}"));
    assert_eq!(server.cli(["DBSIZE"]), "0");
}

async fn redlock(servers: &[Server], lease: std::time::Duration) -> RedLock {
    let configs = servers.iter().map(|server| config(server.url()).lock_lease(lease).timeout(secs(2)));
    RedLock::connect(configs).await.unwrap().member_timeout(secs(20))
}

fn holders(servers: &[Server]) -> usize {
    servers.iter().filter(|server| server.is_up() && server.cli(["EXISTS", "a"]) == "1").count()
}

#[tokio::test]
async fn a_redlock_needs_a_majority_and_releases_everywhere() {
    let servers = [(); 3].map(|()| Server::start());
    let lock = redlock(&servers, mins(10)).await.lock("a");
    let first = rival(&servers[0]).await.lock("a").acquire().await.unwrap();
    lock.acquire().await.unwrap().release().await.unwrap();
    let second = rival(&servers[1]).await.lock("a").acquire().await.unwrap();
    assert_eq!(lock.acquire().timeout(millis(300)).await.unwrap_err().kind(), ErrorKind::LockBusy);
    eventually_async("its one part to go", async || holders(&servers) == 2).await;

    let (guard, ..) =
        tokio::try_join!(lock.acquire().into_future(), first.release(), second.release()).unwrap();
    guard.release().await.unwrap();
    eventually_async("all parts to go", async || holders(&servers) == 0).await;
}

#[tokio::test]
async fn a_redlock_works_with_a_minority_down_from_the_start() {
    let servers = [(); 3].map(|()| Server::start());
    servers[2].kill();
    let rivals = [redlock(&servers, mins(10)).await, redlock(&servers, mins(10)).await];
    let count = rival(&servers[0]).await.counter("n");
    let work = async |caller: usize| {
        for _ in 0..10 {
            rivals[caller % 2]
                .lock("a")
                .run(async |_| count.set(count.get().await? + 1).await)
                .await
                .unwrap();
        }
    };
    in_time("all", join_all((0..4).map(work))).await;
    assert_eq!(count.get().await.unwrap(), 40);

    servers[1].kill();
    assert_says(&rivals[0].lock("a").acquire().await.unwrap_err(), "fewer than 2 of its 3");
    assert_says(
        &RedLock::connect(servers.iter().map(Server::url)).await.unwrap_err(),
        "fewer than 2 of its 3",
    );
    servers[2].restart();
    assert!(in_time("the lock", rivals[0].lock("a").acquire()).await.unwrap().is_held());
}

#[tokio::test]
async fn a_split_vote_does_not_keep_its_part_while_a_silent_member_times_out() {
    let servers = [(); 3].map(|()| Server::start());
    let config = |server: &Server| config(server.url()).timeout(mins(10));
    let redlock = RedLock::connect(servers.iter().map(config)).await.unwrap().member_timeout(secs(100));
    let _rivals_part = rival(&servers[0]).await.lock("a").acquire().lease(mins(10)).await.unwrap();
    servers[2].freeze();
    // The second try knows that a member is missing.
    for _ in 0..2 {
        assert!(in_time("the try", redlock.lock("a").try_acquire()).await.unwrap().is_none());
        assert_eq!(servers[1].cli(["EXISTS", "a"]), "0");
    }
}

#[tokio::test]
async fn a_redlock_stands_while_a_majority_is_renewed() {
    let servers = [(); 3].map(|()| Server::start());
    let lock = redlock(&servers, secs(3)).await.lock("a");
    let guard = lock.acquire().await.unwrap();
    assert_eq!(holders(&servers), 3);
    servers[0].freeze();
    eventually_async("more than a lease of renewals", async || servers[1].calls("pexpire") > 5).await;
    assert!(guard.is_held() && guard.valid_for() < secs(3));
    servers[1].freeze();
    assert_eq!(in_time("the loss", guard.lost()).await.kind(), ErrorKind::LockLost);
    assert!(!guard.is_held());
}
