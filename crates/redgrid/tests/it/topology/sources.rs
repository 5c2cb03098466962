use std::collections::BTreeSet;

use redgrid::ErrorKind;

use super::*;

const NAMES: [&str; 2] = ["default", "reports"];

/// Writes 20 keys, each named after the source that it is meant for, switching for each.
async fn switch_about(sources: Sources, worker: usize) -> redgrid::Result<()> {
    for step in 0..20 {
        let name = NAMES[(worker + step) % 2];
        let write = async {
            tokio::task::yield_now().await;
            sources.current().counter(format!("{name}:{worker}:{step}")).increment().await
        };
        sources.scope(name, write).await?;
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_threads_and_fifty_tasks_switch_at_once() {
    let servers = [Server::start(), Server::start()];
    let sources = Sources::connect(one(&servers[0]).with_source("reports", one(&servers[1]))).await.unwrap();
    let in_thread = |work| std::thread::spawn(move || redgrid::Block::block(work));
    let threads: Vec<_> = (0..50).map(|worker| in_thread(switch_about(sources.clone(), worker))).collect();
    let tasks: Vec<_> = (50..100).map(|worker| tokio::spawn(switch_about(sources.clone(), worker))).collect();
    for task in tasks {
        task.await.unwrap().unwrap();
    }
    threads.into_iter().for_each(|thread| thread.join().unwrap().unwrap());
    for (name, server) in NAMES.iter().zip(&servers) {
        let keys = server.cli(["KEYS", "*"]);
        let meant_for: BTreeSet<_> = keys.lines().filter_map(|key| key.split(':').next()).collect();
        assert_eq!((keys.lines().count(), meant_for), (1000, BTreeSet::from([*name])));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sources_of_any_topology_are_found_by_name_and_share_their_life() {
    let (main, group) = (Server::start(), redgrid_testkit::Replication::start(1));
    let config = one(&main).with_source("reports", patient().replicated(texts(group.addrs())));
    let sources = Sources::connect(config.clone()).await.unwrap();
    let master = |grid: Grid| grid.nodes().masters().remove(0);
    let (default, reports) = (address(&main), address(group.master()));
    assert_eq!(
        [" ", " reports"].map(|name| master(sources.get(name).unwrap())),
        [default.clone(), reports.clone()]
    );
    assert_says(&sources.get("report").unwrap_err(), "the sources are: default, reports");

    let nested = sources.scope("reports", async {
        let inner = sources.scope("", async { Ok::<_, redgrid::Error>(master(sources.current())) }).await?;
        let theirs = sources.clone();
        let spawned = tokio::spawn(async move { master(theirs.current()) }).await.unwrap();
        Ok::<_, redgrid::Error>([inner, spawned, master(sources.current())])
    });
    assert_eq!(nested.await.unwrap(), [default.clone(), default.clone(), reports]);
    assert_eq!(master(sources.current()), default);
    let unknown = sources.scope("report", sources.current().counter("n").increment().into_future()).await;
    assert_eq!((unknown.unwrap_err().kind(), main.cli(["DBSIZE"])), (ErrorKind::Config, "0".into()));

    assert!(sources.shutdown(PATIENCE).await.is_clean());
    for name in NAMES {
        assert_eq!(
            sources.get(name).unwrap().counter("n").get().await.unwrap_err().kind(),
            ErrorKind::Closed
        );
    }
    group.servers().iter().for_each(Server::kill);
    assert_says(&Sources::connect(config).await.unwrap_err(), "the source \"reports\"");
    eventually("no source stays open", || main.info("connected_clients").as_deref() == Some("1"));
}
