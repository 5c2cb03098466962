use std::sync::mpsc;
use std::thread;

use redgrid::prelude::*;
use redgrid_testkit::{Server, eventually};
use tokio::runtime::{Builder, Runtime};

use crate::support::*;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn blocking() -> (Server, Grid) {
    let server = Server::start();
    let grid = Grid::connect(config(server.url())).block().unwrap();
    (server, grid)
}

#[test]
fn every_future_blocks_with_no_runtime() {
    let (_server, grid) = blocking();
    let (stock, lock) = (grid.map::<String, u64>("stock"), grid.lock("a"));
    stock.insert("tea", &3).block().unwrap();
    assert_eq!(grid.pipeline((stock.get("tea"), stock.len())).block().unwrap(), (Some(3), 1));
    assert_eq!(stock.iter().next().block().unwrap().unwrap(), ("tea".into(), 3));
    let guard = lock.acquire().block().unwrap();
    assert!(lock.acquire().timeout(millis(100)).block().is_err());
    guard.release().block().unwrap();
    assert_eq!(lock.run(async |_| stock.get("tea").block()).block().unwrap(), Some(3));
    assert!(grid.health().block().is_up());
    assert!(grid.shutdown(AMPLE).block().is_clean());
}

#[test]
fn blocked_threads_share_one_connection() {
    let (_server, grid) = blocking();
    thread::scope(|scope| {
        for _ in 0..16 {
            scope
                .spawn(|| (0..200).for_each(|_| assert!(grid.counter("n").increment().block().unwrap() > 0)));
        }
    });
    assert_eq!(grid.counter("n").get().block().unwrap(), 3200);
    assert_eq!(grid.stats().connects, 1);
}

#[test]
fn a_body_that_blocks_its_thread_holds_up_no_other_thread() {
    let (_server, grid) = blocking();
    let (entered, has_entered) = mpsc::channel();
    let (finish, may_finish) = mpsc::channel();
    let body = async move |_| {
        entered.send(()).unwrap();
        may_finish.recv().unwrap();
        redgrid::Ok(())
    };
    let holder = thread::spawn({
        let lock = grid.lock("a");
        move || lock.run(body).block()
    });
    has_entered.recv().unwrap();
    assert_eq!(grid.counter("n").increment().block().unwrap(), 1);
    finish.send(()).unwrap();
    holder.join().unwrap().unwrap();
}

#[test]
fn blocking_inside_a_task_neither_panics_nor_hangs() {
    let (_server, grid) = blocking();
    let work = move || {
        // Past the 128 polls of Tokio's budget.
        for _ in 0..200 {
            grid.lock("a").run(async |_| grid.counter("n").increment().await).block().unwrap();
        }
        grid.counter("n").get().block().unwrap()
    };
    let (in_task, in_worker, in_pool) = (work.clone(), work.clone(), work);
    assert_eq!(runtime().block_on(async { in_task() }), 200);
    let threaded = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    assert_eq!(threaded.block_on(threaded.spawn(async move { in_worker() })).unwrap(), 400);
    assert_eq!(threaded.block_on(threaded.spawn_blocking(in_pool)).unwrap(), 600);
}

#[test]
fn a_grid_outlives_the_runtimes_that_use_it() {
    let server = Server::start();
    let grid = runtime().block_on(connect(config(server.url())));
    let guard = runtime().block_on(grid.lock("a").acquire().into_future()).unwrap();
    let idle = runtime();
    assert_eq!(idle.block_on(grid.counter("n").increment().into_future()).unwrap(), 1);
    for count in 2..20 {
        assert_eq!(runtime().block_on(grid.counter("n").increment().into_future()).unwrap(), count);
    }
    runtime().block_on(guard.release()).unwrap();
    drop(idle);
    eventually("all but the background thread's connection to close", || grid.stats().connections <= 1);
}

#[test]
fn a_write_after_an_idle_spell_is_not_lost_to_a_closed_socket() {
    let server = Server::start();
    let (runtime, url) = (runtime(), server.url());
    let grid = runtime.block_on(connect(config(url)));
    server.restart();
    assert_eq!(runtime.block_on(grid.counter("n").increment().into_future()).unwrap(), 1);
}

#[test]
fn a_lock_is_renewed_while_the_applications_runtime_stands_still() {
    let server = Server::start();
    let runtime = runtime();
    let grid = runtime.block_on(connect(config(server.url()).lock_lease(secs(3))));
    let guard = runtime.block_on(grid.lock("a").acquire().into_future()).unwrap();
    eventually("four renewals", || server.calls("pexpire") > 4);
    assert!(guard.is_held());
    drop(guard);
    eventually("the release", || server.calls("hdel") == 1);
}
