//! The cache, on real servers.

mod basics;
mod everywhere;
mod loading;
#[cfg(feature = "macros")]
mod macros;
mod near;
mod outages;

use redgrid::cache::Cache;
use redgrid::{Event, Events, Result};
use redgrid_testkit::{eventually_async, in_time};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

type Texts = Cache<String, String>;

/// A load whose loader is running, and waits to be told its result.
struct SlowLoad {
    result: oneshot::Sender<Result<String>>,
    task: JoinHandle<Result<String>>,
}

impl SlowLoad {
    async fn start(cache: &Texts, key: &str) -> Self {
        let ((started, running), (result, told)) = (oneshot::channel(), oneshot::channel());
        let task = tokio::spawn(cache.get_or_load(key, || async move {
            started.send(()).unwrap();
            told.await.unwrap()
        }));
        in_time("the loader starts", running).await.unwrap();
        Self { result, task }
    }

    /// What its caller gets.
    async fn finish(self, value: &str) -> String {
        self.result.send(Ok(value.into())).unwrap();
        in_time("the load ends", self.task).await.unwrap().unwrap()
    }
}

fn load(cache: &Texts, key: &str, value: &str) -> impl Future<Output = Result<String>> + Send + use<> {
    let value = value.to_owned();
    cache.get_or_load(key, || async { Ok(value) })
}

async fn text(cache: &Texts, key: &str) -> Option<String> {
    cache.get(key).await.unwrap()
}

/// Reads until the key has this value and is served from memory.
async fn until_near(cache: &Texts, key: &str, value: &str) {
    eventually_async("the value comes from memory", async || {
        let before = cache.stats().near_hits;
        text(cache, key).await.as_deref() == Some(value) && cache.stats().near_hits > before
    })
    .await;
}

async fn until_misses(caches: &[&Texts], misses: u64) {
    let count = || caches.iter().map(|cache| cache.stats().misses).sum::<u64>();
    eventually_async("all callers have missed", async || count() >= misses).await;
}

async fn expect_event(events: &mut Events, wanted: impl Fn(&Event) -> bool) {
    in_time("the event comes", async { while !wanted(&events.next().await.unwrap()) {} }).await;
}
