use redgrid_testkit::eventually_async;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn writes_subscriptions_pops_and_locks_leave_an_old_master_that_is_alive() {
    let deployment = Sentinel::builder().servers(Server::builder().proxied()).down_after(NEVER).start();
    for announced in [true, false] {
        let mut config = by_sentinels(&deployment).client_name("app");
        if announced {
            config = config.scan_interval(NEVER);
        } else {
            deployment.sentinels().iter().for_each(|it| it.proxy().only("+switch-master").stall_all());
        }
        let (old, grid, client) = (deployment.master(), connect(&config).await, driver(&config).await);
        let mut events = grid.events();
        let mut ear = Ear::on(&client, ChannelKind::Plain, "news").await.unwrap();
        let popping = blocked_pop(&grid, "queue", old);
        let guard = grid.lock("held").acquire().await.unwrap();

        let new = deployment.fail_over();

        expect_new_master(&mut events, old, new).await;
        grid.value::<u16>("port").set(&new.port()).await.unwrap();
        assert_eq!(new.cli(["GET", "port"]), new.port().to_string());
        assert_eq!(ear.next().await, Ear::GAP);
        new.cli(["PUBLISH", "news", "moved"]);
        assert_eq!(ear.next().await, "moved");
        new.cli(["RPUSH", "queue", "job"]);
        assert_eq!(in_time("the pop moves", popping).await.unwrap().unwrap().1, "job");
        guard.release().await.unwrap();

        // The sentinels list the old master as a healthy replica, long before it is one.
        old.freeze();
        let listed = |sentinel: &Server| sentinel.cli(["SENTINEL", "REPLICAS", deployment.name()]);
        let name = old.addr().to_string();
        eventually("the old master is listed", || {
            deployment.sentinels().iter().all(|it| listed(it).contains(&name))
        });
        connect(&config).await.lock("fresh").acquire().await.unwrap().release().await.unwrap();
        if announced {
            deployment.settle();
            eventually("the old master counts as a replica", || grid.nodes().list().len() == 2);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn dead_replicas_and_a_dead_sentinel_delay_nothing() {
    let deployment = Sentinel::builder().replicas(3).servers(Server::builder().proxied()).start();
    let config = by_sentinels(&deployment).client_name("app");
    let running = connect(&config).await;
    let mut events = running.events();
    let [killed, frozen, alive] = deployment.replicas()[..] else { panic!("three replicas") };
    killed.kill();
    frozen.freeze();
    let dropped = |event: &Event| matches!(event, Event::FewerReplicas { remaining: 1, .. });
    expect_event(&mut events, "the majority drops both", dropped).await;
    running.lock("a").acquire().await.unwrap().release().await.unwrap();
    for sentinel in deployment.sentinels() {
        let listing = || sentinel.cli(["SENTINEL", "REPLICAS", deployment.name()]);
        eventually("every sentinel knows", || listing().matches("s_down").count() == 2);
    }
    deployment.sentinels()[0].freeze();

    // With deadlines like these, waiting for any of the three would hang the test.
    let config = config.timeout(NEVER).connect_timeout(NEVER).replica_timeout(NEVER);
    let grid = in_time("connecting", connect(&config)).await.read_from(ReadFrom::Replica);
    eventually_async("the live replica is known", async || grid.nodes().list().len() == 2).await;
    in_time("the lock", grid.lock("b").acquire()).await.unwrap().release().await.unwrap();
    for _ in 0..20 {
        in_time("a read", grid.counter("n").get()).await.unwrap();
    }
    assert_eq!(alive.calls("get"), 20);
}
