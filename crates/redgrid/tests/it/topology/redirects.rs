//! Slots on the move, and addresses that need translating.

use redgrid::config::PoolSettings;
use redgrid_testkit::Proxy;

use super::*;

/// Nothing but a redirect tells it of a change.
async fn uninformed(cluster: &Cluster) -> Grid {
    connect(&by_seed(cluster).scan_interval(NEVER)).await
}

fn refusals(server: &Server, code: &str) -> u64 {
    let count = server.info(&format!("errorstat_{code}"));
    count.map_or(0, |count| count.trim_start_matches("count=").parse().unwrap())
}

fn move_away<'a>(cluster: &'a Cluster, key: &str) -> &'a Server {
    let to = cluster.other_master(cluster.owner(key));
    cluster.move_slot(cluster.slot(key), to);
    to
}

#[tokio::test(flavor = "multi_thread")]
async fn in_one_cluster() {
    let cluster = Cluster::builder().node_timeout(PATIENCE).start();
    moved_is_followed_and_learnt(&cluster).await;
    ask_and_tryagain(&cluster).await;
    redirects_are_limited(&cluster).await;
    addresses_are_translated(&cluster).await;
    pooled_pipelines_do_not_wait_for_each_other(&cluster).await;
    wakeups_do_not_depend_on_how_the_seed_is_named(&cluster).await;
}

async fn moved_is_followed_and_learnt(cluster: &Cluster) {
    let (grid, on_timer) =
        (uninformed(cluster).await, connect(&by_seed(cluster).scan_interval(millis(50))).await);
    let from = cluster.owner("{m}");
    let client = driver(&by_seed(cluster).scan_interval(NEVER)).await;
    let sharded = Ear::on(&client, ChannelKind::Sharded, "{m}news").await;
    let to = move_away(cluster, "{m}");

    let pushes = (0..500)
        .map(|number| cmd("RPUSH").arg(if number % 2 == 0 { "{m}list" } else { "still" }).arg(number));
    let pushes: Vec<_> = pushes.map(|push| grid.raw().call::<usize>(push)).collect();
    assert!(grid.pipeline(pushes).await.unwrap().into_iter().eq((0..500).map(|number| number / 2 + 1)));
    let list: Vec<usize> = grid.raw().call(cmd("LRANGE").arg(["{m}list", "0", "-1"])).await.unwrap();
    assert!(list.into_iter().eq((0..500).step_by(2)));
    assert!(refusals(from, "MOVED") >= 250);

    for grid in [grid, on_timer] {
        eventually("the new owner is known", || grid.nodes().master_of("{m}").unwrap() == address(to));
    }
    match sharded {
        Ok(mut ear) => {
            assert_eq!(ear.next().await, Ear::GAP);
            to.cli(["SPUBLISH", "{m}news", "moved"]);
            assert_eq!(ear.next().await, "moved");
        }
        Err(error) => {
            assert!(!to.version().at_least(7, 0) && error.kind() == redgrid::ErrorKind::Unsupported)
        }
    }
}

async fn ask_and_tryagain(cluster: &Cluster) {
    let (grid, from) = (uninformed(cluster).await, cluster.owner("{s}"));
    let (gone, here, to) = (grid.counter("{s}gone"), grid.counter("{s}here"), cluster.other_master(from));
    grid.pipeline((gone.set(0), here.set(0))).await.unwrap();
    let moving = cluster.begin_move(cluster.slot("{s}"), to);
    moving.move_key("{s}gone");

    assert_eq!(gone.increment().await.unwrap(), 1);
    let mixed = (gone.increment(), here.increment(), gone.increment(), here.increment());
    assert_eq!(grid.pipeline(mixed).await.unwrap(), (2, 1, 3, 2));
    assert_eq!(grid.transaction((gone.increment(), gone.increment())).await.unwrap(), (4, 5));
    grid.lock("{s}lock").acquire().await.unwrap().release().await.unwrap();
    assert!(refusals(from, "ASK") >= 5);
    assert_eq!(grid.nodes().master_of("{s}").unwrap(), address(from));

    // It waits out the move, however many redirects that takes.
    let both =
        tokio::spawn(grid.raw().call::<Vec<i64>>(cmd("MGET").arg(["{s}gone", "{s}here"])).into_future());
    eventually("it has tried again and again", || refusals(from, "TRYAGAIN") + refusals(to, "TRYAGAIN") > 8);
    moving.finish();
    assert_eq!(both.await.unwrap().unwrap(), [5, 2]);
}

async fn redirects_are_limited(cluster: &Cluster) {
    let grid = connect(&by_seed(cluster).max_redirects(3)).await;
    let (owner, slot) = (cluster.owner("loop"), cluster.slot("loop").to_string());
    // The other node expects no such keys, and sends the client back.
    owner.cli(["CLUSTER", "SETSLOT", &slot, "MIGRATING", cluster.id(cluster.other_master(owner))]);
    let error = grid.counter("loop").increment().await.unwrap_err();
    assert_says(&error, "gave up after 3 redirects (max_redirects)");
    assert_eq!((error.outcome(), grid.stats().retries), (Outcome::Refused, 3));
    owner.cli(["CLUSTER", "SETSLOT", &slot, "STABLE"]);
}

async fn addresses_are_translated(cluster: &Cluster) {
    let gateways: Vec<_> = cluster.nodes().iter().map(Proxy::start).collect();
    let outside = gateways.iter().map(|gateway| Address::tcp("127.0.0.1", gateway.port()));
    let table: std::collections::HashMap<_, _> = cluster.nodes().iter().map(address).zip(outside).collect();
    let config = patient().cluster(texts([gateways[0].addr()])).scan_interval(NEVER);
    let grid = connect(&config.address_mapper(move |announced| table[announced].clone())).await;
    grid.counter("nat").add(2).await.unwrap();
    move_away(cluster, "nat");
    assert_eq!(grid.counter("nat").add(2).await.unwrap(), 4);
    let seen = gateways.iter().flat_map(|gateway| gateway.requests()).flatten();
    assert_eq!(seen.filter(|request| request == "INCRBY nat 2").count(), 3);
}

async fn pooled_pipelines_do_not_wait_for_each_other(cluster: &Cluster) {
    let pool = PoolSettings { size: 1, wait: None, ..PoolSettings::default() };
    let grid = connect(&by_seed(cluster).pool(pool).pool_every_call(true)).await;
    let keys = [0, 1].map(|node| cluster.key_on(&cluster.nodes()[node], "pooled"));
    let both = |first: usize| {
        grid.pipeline((
            grid.counter(&keys[first % 2]).increment(),
            grid.counter(&keys[1 - first % 2]).increment(),
        ))
    };
    futures_util::future::try_join_all((0..20).map(|first| both(first).into_future())).await.unwrap();
    assert_eq!(grid.counter(&keys[0]).get().await.unwrap(), 20);
}

async fn wakeups_do_not_depend_on_how_the_seed_is_named(cluster: &Cluster) {
    let seed = &cluster.nodes()[0];
    let expected = if seed.version().at_least(7, 0) { ChannelKind::Sharded } else { ChannelKind::Plain };
    let client = driver(&patient().cluster([format!("localhost:{}", seed.port())])).await;
    assert_eq!(client.wakeup_kind(), expected);
}
