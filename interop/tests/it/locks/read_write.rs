//! Readers of both languages together.

use redgrid::prelude::*;
use redgrid_interop::{Generation, Target};
use redgrid_testkit::{Server, eventually, eventually_async};

use super::{asleep, script_calls};
use crate::support::*;

on_both_generations!(
    the_last_reader_of_either_side_frees_the_lock,
    a_downgrade_lets_the_other_side_read_and_not_write,
    rusts_renewal_leaves_javas_longer_lease_alone,
    a_read_guard_outlasts_javas_renewal_to_a_shorter_lease,
);

const DOC: &str =
    "{#doc = #redisson.getReadWriteLock('doc'), #read = #doc.readLock(), #write = #doc.writeLock()}";

async fn the_last_reader_of_either_side_frees_the_lock(generation: Generation) {
    let (_server, Sides { java, grid }) = start(generation).await;
    java.run(DOC);
    let doc = grid.rw_lock("doc");

    let reading = doc.read().await.unwrap();
    assert_java(&java, "#read.isLocked() and #read.tryLock() and #read.tryLock()");
    java.run("{#read.unlock(), #read.unlock()}");
    assert_java(&java, "!#write.tryLock() and #read.tryLock() and #read.tryLock()");
    reading.release().await.unwrap();
    java.run("#read.unlock()");
    assert!(doc.try_write().await.unwrap().is_none());
    java.run("#read.unlock()");
    assert!(doc.try_write().await.unwrap().is_some());
}

async fn a_downgrade_lets_the_other_side_read_and_not_write(generation: Generation) {
    let (server, Sides { java, grid }) = start(generation).await;
    java.run(DOC);
    let doc = grid.rw_lock("doc");

    java.run("{#write.lock(), #read.lock()}");
    assert!(doc.read_lock().is_locked().await.unwrap());
    assert!(doc.try_read().await.unwrap().is_none());
    java.run("#write.unlock()");
    assert!(doc.try_write().await.unwrap().is_none());
    doc.try_read().await.unwrap().unwrap().release().await.unwrap();
    java.run("#read.unlock()");

    let writing = doc.write().await.unwrap();
    let threads = [java.thread(), java.thread()];
    let mut readers = Vec::new();
    for thread in &threads {
        readers.push(asleep(&server, || thread.start("#read.lock()")).await);
    }
    let reading = writing.downgrade().await.unwrap();
    readers.into_iter().for_each(|reader| reader.wait());
    threads.iter().for_each(|thread| thread.run("#read.unlock()"));
    assert_java(&java, "!#write.tryLock()");
    reading.release().await.unwrap();
    assert_java(&java, "#write.tryLock()");
}

async fn rusts_renewal_leaves_javas_longer_lease_alone(generation: Generation) {
    let (server, Sides { java, .. }) = start(generation).await;
    java.run(DOC);
    java.run("#read.lock()");
    let hasty = Grid::connect(Config::from_url(&server.url()).unwrap().lock_lease(secs(2))).await.unwrap();
    eventually_async("Rust has renewed a read hold", async || {
        let Ok(reading) = hasty.rw_lock("doc").read().await else { return false };
        let before = script_calls(&server);
        eventually("a renewal or a loss", || script_calls(&server) > before + 1 || !reading.is_held());
        assert_java(&java, "#read.remainTimeToLive() > 300000");
        reading.release().await.is_ok()
    })
    .await;
    assert_java(&java, "#read.remainTimeToLive() > 300000 and #read.isHeldByCurrentThread()");
    assert!(hasty.rw_lock("doc").try_write().await.unwrap().is_none());
}

async fn a_read_guard_outlasts_javas_renewal_to_a_shorter_lease(generation: Generation) {
    let server = Server::start();
    let yaml = Target::from(&server).setting("lockWatchdogTimeout: 2000").redisson_yaml();
    let Sides { java, .. } = Sides::from_file(redgrid_interop::Jvm::shared(generation), &yaml).await;
    java.run(DOC);
    let patient = Grid::connect(config(&yaml).lock_lease(mins(10))).await.unwrap();

    // A loaded machine may cost the guard its lease. It must then know.
    eventually_async("a guard outlasts Java's lease", async || {
        let Ok(reading) = patient.rw_lock("doc").read().await else { return false };
        java.run("{#other = redisson(#yaml), #other.getReadWriteLock('doc').readLock().lock()}");
        java.run("repeatWhile('#read.remainTimeToLive() > 2000', 'T(Thread).sleep(5L)')");
        java.run("#other.shutdown(0, 1, 'SECONDS')");
        let wrote: bool = java.get("#write.tryLock(3, 600, 'SECONDS')");
        let held = reading.is_held();
        assert!(!(wrote && held), "Java writes while Rust reads");
        java.run("#write.forceUnlock()");
        held
    })
    .await;
}
