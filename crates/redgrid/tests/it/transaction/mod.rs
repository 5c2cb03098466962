//! Pipelines, transactions and sessions.

mod watch;

use redgrid::prelude::*;
use redgrid::{Call, Carry, Error, ErrorKind};
use redgrid_testkit::{Action, Cluster, Server};

use crate::support::{AMPLE, assert_says, config, connect, direct, proxied};

fn verdict(error: &Error) -> (ErrorKind, Outcome) {
    (error.kind(), error.outcome())
}

#[tokio::test]
async fn replies_have_the_shape_of_their_batch() {
    let (server, grid) = direct().await;
    let (name, count) = (grid.value::<String>("name"), grid.counter("count"));
    let batch =
        || (name.set("Ada"), (name.get(), Carry('c')), vec![count.add(1), count.add(-1)], Some(count.get()));
    let expected = ((), (Some("Ada".to_owned()), 'c'), vec![1, 0], Some(0));
    assert_eq!(grid.pipeline(batch()).await.unwrap(), expected);
    assert_eq!(server.calls("EXEC"), 0);
    assert_eq!(tokio::spawn(grid.transaction(batch()).into_future()).await.unwrap().unwrap(), expected);
    assert_eq!(server.calls("EXEC"), 1);
}

#[tokio::test]
async fn empty_batches_succeed() {
    let (_server, grid) = direct().await;
    for grid in [grid.session(), grid] {
        assert!(grid.pipeline(Vec::<Call<i64>>::new()).await.unwrap().is_empty());
        assert!(grid.transaction(Vec::<Call<i64>>::new()).each().await.unwrap().is_empty());
        assert_eq!(grid.transaction(None::<Call<i64>>).await.unwrap(), None);
    }
}

#[tokio::test]
async fn one_failure_leaves_the_others_their_results() {
    let (_server, grid) = direct().await;
    let raw = grid.raw();
    raw.set("text", "tea").await.unwrap();
    let batch = || (raw.incr("n"), raw.lpush("text", 1), raw.get::<i64>("text"), raw.decr("n"));
    for results in [grid.pipeline(batch()).each().await, grid.transaction(batch()).each().await] {
        let (before, wrong_type, undecodable, after) = results.unwrap();
        assert_eq!((before.unwrap(), after.unwrap()), (1, 0));
        assert_eq!(wrong_type.as_ref().unwrap_err().kind(), ErrorKind::WrongType);
        assert_says(&wrong_type.unwrap_err(), "LPUSH text");
        assert_eq!(undecodable.unwrap_err().kind(), ErrorKind::Decode);
    }
    for whole in [grid.pipeline(batch()).await, grid.transaction(batch()).await] {
        assert_eq!(verdict(&whole.unwrap_err()), (ErrorKind::WrongType, Outcome::Failed));
    }
}

#[tokio::test]
async fn a_transaction_that_cannot_be_queued_runs_nothing() {
    let (server, grid) = direct().await;
    let (raw, other) = (grid.raw(), connect(config(server.url())).await);
    let cases = [
        (raw.execute(cmd("GET")), Outcome::Refused, "wrong number of arguments"),
        (raw.execute(cmd("NOSUCH")), Outcome::Refused, "unknown command"),
        (raw.select(1), Outcome::NotSent, "SELECT cannot be part of it"),
        (raw.ping().on_node(&grid.nodes().masters()[0]), Outcome::NotSent, "names its own node"),
        (raw.set("k", [1, 2]).into_call(), Outcome::NotSent, "exactly one value"),
        (other.raw().ping(), Outcome::NotSent, "another Grid"),
    ];
    for (bad, outcome, words) in cases {
        let error = grid.transaction((raw.incr("n"), bad, raw.incr("n"))).each().await.unwrap_err();
        assert_eq!(error.outcome(), outcome, "{error}");
        assert_says(&error, words);
    }
    let error = grid.pipeline((raw.incr("n"), other.raw().incr("n"))).await.unwrap_err();
    assert_eq!(verdict(&error), (ErrorKind::InvalidInput, Outcome::NotSent));
    assert_eq!(raw.exists("n").await.unwrap(), 0);
}

#[tokio::test]
async fn commands_that_ran_without_their_multi_are_not_called_refused() {
    let server = Server::builder().restricted_user("clerk", "secret", "~* +@all -multi").start();
    let grid = connect(config(format!("redis://clerk:secret@{}", server.addr()))).await;
    let error = grid.transaction(grid.raw().incr("n")).await.unwrap_err();
    assert_eq!((error.code(), error.outcome()), (Some("NOPERM"), Outcome::Failed));
    assert_eq!(grid.raw().get("n").await.unwrap(), Some(1));
}

#[tokio::test]
async fn a_transaction_whose_reply_is_lost_runs_once() {
    let (server, proxy, grid) = proxied(|config| config).await;
    let count = grid.counter("n");
    proxy.once("EXEC", Action::LoseReply);
    let error = grid.transaction((count.increment(), count.increment())).await.unwrap_err();
    assert_eq!(verdict(&error), (ErrorKind::Connection, Outcome::Unknown));
    assert_eq!((count.get().await.unwrap(), server.calls("EXEC")), (2, 1));
}

#[tokio::test]
async fn a_batch_can_have_its_own_deadline() {
    let (_server, proxy, grid) = proxied(|config| config.timeout(mins(60))).await;
    let (raw, short) = (grid.raw(), millis(20));
    proxy.hold_replies();
    let results = [
        grid.pipeline(raw.ping()).timeout(short).await,
        grid.transaction(raw.ping()).timeout(short).await,
        grid.transaction(raw.ping().timeout(short)).await,
    ];
    assert_eq!(results.map(|result| result.unwrap_err().kind()), [ErrorKind::Timeout; 3]);
}

#[tokio::test]
async fn a_session_runs_handles_and_raw_commands_on_one_connection() {
    let (server, grid) = direct().await;
    let (outside, session) = (grid.counter("n"), grid.session());
    session.raw().select(3).await.unwrap();
    assert_eq!(session.counter("n").increment().await.unwrap(), 1);
    assert_eq!(session.pipeline(outside.increment()).await.unwrap(), 2);
    assert_eq!(outside.get().await.unwrap(), 0);
    assert_eq!(server.cli(["-n", "3", "GET", "n"]), "2");

    session.raw().watch("n").await.unwrap();
    server.cli(["-n", "3", "SET", "n", "7"]);
    let error = session.transaction(outside.increment()).await.unwrap_err();
    assert_eq!(verdict(&error), (ErrorKind::Conflict, Outcome::Refused));
    drop(session);
    assert_eq!(grid.session().counter("n").get().await.unwrap(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn on_a_cluster() {
    let cluster = Cluster::start();
    let seeds = cluster.addrs().into_iter().map(|address| address.to_string());
    let grid = connect(Config::default().cluster(seeds).timeout(AMPLE)).await;
    let script = Script::new("return redis.call('INCR', KEYS[1])");
    for master in cluster.masters() {
        let key = cluster.key_on(master, "n");
        let (count, tagged) = (grid.counter(&key), grid.counter(format!("{{{key}}}:more")));
        let add = || grid.eval::<i64>(&script).key_of(&count);
        assert_eq!(grid.transaction((add(), tagged.increment())).await.unwrap(), (1, 1));
        grid.raw().script_flush().await.unwrap();
        assert_eq!(add().await.unwrap(), 2);
        assert_eq!(watch::increment(&grid, &count).await.unwrap(), 3);
    }
    assert_eq!(grid.transaction(None::<Call<i64>>).await.unwrap(), None);

    let (here, there) = (cluster.owner("here"), cluster.other_master(cluster.owner("here")));
    let (near, far) = (grid.counter("here"), grid.counter(cluster.key_on(there, "far")));
    let errors = [
        grid.transaction((near.increment(), far.increment())).await.unwrap_err(),
        grid.eval::<i64>(&script).key_of(&near).key_of(&far).await.unwrap_err(),
        grid.watch([near.key(), far.key()]).run(|_| async { Ok(near.increment()) }).await.unwrap_err(),
        grid.watch([near.key()]).run(|_| async { Ok(far.increment()) }).await.unwrap_err(),
    ];
    for error in errors {
        assert_eq!(verdict(&error), (ErrorKind::InvalidInput, Outcome::NotSent));
        assert_says(&error, "{hash tag}");
    }
    assert_eq!(grid.pipeline((near.increment(), far.increment())).await.unwrap(), (1, 1));

    // The slot moves away between the read and the commit.
    let mut moves = Some(there);
    let moving = grid.watch([near.key()]).run(|_| {
        moves.take().into_iter().for_each(|to| cluster.move_slot(cluster.slot("here"), to));
        async { redgrid::Ok(near.set(near.get().await? + far.get().await?)) }
    });
    moving.await.unwrap();
    assert_eq!(there.cli(["GET", "here"]), "2");

    cluster.move_slot(cluster.slot("here"), here);
    assert_eq!(grid.transaction((near.increment(), near.increment())).await.unwrap(), (3, 4));
}
