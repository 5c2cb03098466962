//! The same user code on every topology, in the clear and with client certificates and passwords.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use redgrid::config::{Credentials, Protocol};
use redgrid_testkit::{Replication, ServerBuilder};

use super::*;

/// Uses most of the library, under a prefix of its own.
pub async fn user_code(config: Config, prefix: &str) {
    let (grid, rival) =
        (connect(&config).await.with_prefix(prefix), connect(&config).await.with_prefix(prefix));
    data(&grid).await;
    contend([&grid, &rival]).await;

    let (queue, raw) = (format!("{prefix}queue"), grid.raw());
    let pop = raw.call::<(String, String)>(cmd("BLPOP").arg(&queue).arg(0));
    let (popped, _) =
        tokio::try_join!(pop, rival.raw().execute(cmd("RPUSH").arg(&queue).arg("job"))).unwrap();
    assert_eq!(popped.1, "job");

    let session = grid.session();
    session.raw().execute(cmd("WATCH").arg(format!("{prefix}watched"))).await.unwrap();
    rival.counter("watched").increment().await.unwrap();
    let conflict = session.transaction(session.counter("watched").increment()).await.unwrap_err();
    assert_eq!(conflict.kind(), redgrid::ErrorKind::Conflict);
    drop(session);

    let client = driver(&config).await;
    let mut ear = Ear::on(&client, ChannelKind::Plain, prefix).await.unwrap();
    raw.execute(cmd("PUBLISH").arg(prefix).arg("news")).await.unwrap();
    assert_eq!(ear.next().await, "news");

    let from_a_thread = std::thread::spawn(move || {
        let guard = rival.lock("blocking").acquire().block()?;
        let count = rival.counter("blocking:count").add(3).block()?;
        guard.release().block().map(|()| count)
    });
    assert_eq!(from_a_thread.join().unwrap().unwrap(), 3);
    assert!(grid.health().await.is_up());
    assert!(grid.shutdown(PATIENCE).await.is_clean());
}

async fn data(grid: &Grid) {
    let name = grid.value::<String>("name");
    name.set("Ada").ttl(mins(5)).await.unwrap();
    assert_eq!(name.get().await.unwrap().as_deref(), Some("Ada"));

    let stock = grid.map::<String, u64>("stock");
    stock.insert("tea", &10).await.unwrap();
    assert_eq!(stock.iter().all::<Vec<_>>().await.unwrap(), [("tea".to_owned(), 10)]);

    let names: BTreeSet<_> = (0..30).map(|number| format!("n:{number}").into_bytes()).collect();
    let twice = names.iter().map(|name| (grid.counter(name).add(2), grid.counter(name).add(3)));
    assert_eq!(grid.pipeline(twice.collect::<Vec<_>>()).await.unwrap(), [(2, 5); 30]);
    assert_eq!(grid.keys("n:*").all::<BTreeSet<_>>().await.unwrap(), names);

    let transfer = (grid.counter("{bank}:a").add(-5), grid.counter("{bank}:b").add(5));
    assert_eq!(grid.transaction(transfer).await.unwrap(), (-5, 5));
}

/// A total that is read and then written stays right only under a lock that excludes.
async fn contend(grids: [&Grid; 2]) {
    let add_five = async |grid: &Grid| {
        for _ in 0..5 {
            let (guard, total) = (grid.lock("total:lock").acquire().await.unwrap(), grid.counter("total"));
            total.set(total.get().await.unwrap() + 1).await.unwrap();
            guard.release().await.unwrap();
        }
    };
    join_all([grids, grids].concat().into_iter().map(add_five)).await;
    assert_eq!(grids[0].counter("total").get().await.unwrap(), 20);
}

/// The servers' options and the client's settings, without and with security.
fn levels() -> Vec<(ServerBuilder, Config)> {
    let secure = Server::builder().password("root's").user("app", "p@ss word");
    let login = patient().username("app").password("p@ss word");
    #[cfg(feature = "tls")]
    let (secure, login) = (secure.mutual_tls(), login.tls(tls::with_identity()));
    vec![(Server::builder(), patient()), (secure, login)]
}

#[tokio::test(flavor = "multi_thread")]
async fn on_one_server_and_on_a_master_with_replicas() {
    for (options, config) in levels() {
        let group = Replication::start_with(1, options);
        let nodes = texts(group.addrs());
        let (master, replica) = (&nodes[0], &nodes[1]);
        user_code(config.clone().address(master).database(3), "one:").await;
        user_code(config.clone().address(master).protocol(Protocol::Resp2), "resp2:").await;
        user_code(config.clone().master_replica(master, [replica]), "static:").await;
        user_code(config.clone().replicated([replica, master]), "replicated:").await;
        let by_name = |server: &Server| format!("localhost:{}", server.port());
        user_code(config.writer_reader(by_name(group.master()), by_name(group.replicas()[0])), "names:")
            .await;
        assert_eq!(group.master().cli(["-n", "3", "GET", "one:total"]), "20");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn under_sentinels() {
    for (options, config) in levels() {
        let deployment =
            Sentinel::builder().servers(options).sentinel_password("watch").down_after(NEVER).start();
        let config = config.sentinel(deployment.name(), texts([deployment.addrs()[0]]));
        assert_says(&Grid::connect(config.clone()).await.unwrap_err(), "the sentinel needs a password");
        let config = config.sentinel_credentials(Credentials::password("watch"));
        let misnamed = config.clone().sentinel("other", texts(deployment.addrs()));
        assert_says(&Grid::connect(misnamed).await.unwrap_err(), "no master named \"other\"");
        user_code(config.clone().database(2), "a:").await;
        user_code(config.protocol(Protocol::Resp2), "b:").await;
        assert_eq!(deployment.master().cli(["-n", "2", "GET", "a:total"]), "20");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn in_a_cluster() {
    for (options, config) in levels() {
        let cluster = Cluster::builder().replicas(1).servers(options).node_timeout(PATIENCE).start();
        let config = config.cluster([format!("localhost:{}", cluster.nodes()[4].port())]);
        user_code(config.clone(), "a:").await;
        user_code(config.clone().protocol(Protocol::Resp2), "b:").await;
        user_code(config.pool_every_call(true), "c:").await;
        assert!(cluster.masters().iter().all(|master| master.cli(["DBSIZE"]) != "0"));
    }
}
