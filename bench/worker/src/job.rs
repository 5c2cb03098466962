//! One timed window of one kind of work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, str::FromStr, thread};

use anyhow::{Result, bail};

use crate::{Caller, Tally};

/// What each caller does, over and over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Work {
    /// GET its own key.
    Get,
    /// The same, through the library's blocking API.
    BlockingGet,
    /// SET its own key.
    Set,
    /// LRANGE the whole of its own list.
    Range,
    /// Take and release the lock named by its own key.
    Lock,
    /// Take the one lock that all share, add 1 to a counter by GET and SET, and release.
    HotLock,
    /// The same with a fair lock.
    HotFairLock,
    /// Share one read-write lock: mostly GET under it, and one time in [`WRITE_EVERY`](crate::WRITE_EVERY) add 1.
    ReadWrite,
    /// Take and give back one of [`PERMITS`](crate::PERMITS).
    Semaphore,
    ExpirableSemaphore,
    /// Take a permit from the one limiter that all share, which never runs out.
    Limit,
    /// The same from a limiter of its own.
    KeyedLimit,
    /// Read its elements in turn from a copy in memory, under [`Caller::element_keys`] in the cache `near`.
    NearHit,
    /// Add a new element to the one Bloom filter that all share.
    BloomAdd,
    /// Read its own entry, which has a TTL, from the one map cache.
    MapCacheGet,
    /// Add a value to its own key of the one list multimap.
    MultimapPut,
    /// Add an element to the one delayed queue, due in an hour.
    DelayedPush,
    /// Take the next message from its own channel.
    Receive,
    // Each of these is on its own key; `Step::all` has their commands.
    Increment,
    MapGet,
    MapSet,
    ListGet,
    SetContains,
    Score,
    StreamAdd,
    Distance,
    CountDistinct,
    SetBit,
    PushPop,
}

/// The line `WORK FIRST_CALLER CALLERS SIZE ELEMENTS MILLISECONDS SAMPLE_EVERY`.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub work: Work,
    /// Callers are numbered across processes, so that no two share a key.
    pub first_caller: usize,
    pub callers: usize,
    /// Bytes in a value or an element.
    pub size: usize,
    /// Elements in a collection.
    pub elements: usize,
    pub window: Duration,
    /// One operation in this many is timed.
    pub sample_every: usize,
}

impl Job {
    /// Spawns a task for each caller, with its own clone of `client`, and waits for all of them.
    ///
    /// `body` loops while [`Caller::again`] is true, and then hands the caller back.
    pub async fn on_tasks<C: Clone, F>(&self, client: &C, body: impl Fn(C, Caller) -> F) -> Result<Tally>
    where
        F: Future<Output = Result<Caller>> + Send + 'static,
    {
        let (callers, start) = self.start();
        let tasks: Vec<_> = callers.into_iter().map(|me| tokio::spawn(body(client.clone(), me))).collect();
        let mut finished = Vec::with_capacity(tasks.len());
        for task in tasks {
            finished.push(task.await??);
        }
        Ok(Tally::of(finished, start.elapsed()))
    }

    /// Runs the job's only caller on the calling thread.
    pub fn on_this_thread(&self, body: impl FnOnce(Caller) -> Result<Caller>) -> Result<Tally> {
        let (callers, start) = self.start();
        let Ok([me]) = <[Caller; 1]>::try_from(callers) else { bail!("{} takes one caller", self.work) };
        Ok(Tally::of(vec![body(me)?], start.elapsed()))
    }

    /// The answer of a client that does not take part in this work.
    pub fn unsupported(&self) -> Result<Tally> {
        bail!("this contender has no `{}` work", self.work)
    }

    /// The callers' keys and values, for filling the server and for checking it afterwards.
    pub fn callers(&self) -> Vec<Caller> {
        self.callers_until(&Arc::default())
    }

    fn callers_until(&self, stop: &Arc<AtomicBool>) -> Vec<Caller> {
        (self.first_caller..)
            .take(self.callers)
            .map(|number| Caller::new(self, number, stop.clone()))
            .collect()
    }

    /// A thread ends the window, since a busy runtime would fire a timer late.
    fn start(&self) -> (Vec<Caller>, Instant) {
        let stop = Arc::default();
        let callers = self.callers_until(&stop);
        let window = self.window;
        thread::spawn(move || {
            thread::sleep(window);
            stop.store(true, Ordering::Relaxed);
        });
        (callers, Instant::now())
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { work, first_caller, callers, size, elements, window, sample_every } = self;
        write!(f, "{work} {first_caller} {callers} {size} {elements} {} {sample_every}", window.as_millis())
    }
}

impl FromStr for Job {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> Result<Self> {
        let words: Vec<_> = line.split(' ').collect();
        let [work, first_caller, callers, size, elements, millis, sample_every] = words[..] else {
            bail!("not a job: {line:?}");
        };
        Ok(Self {
            work: work.parse()?,
            first_caller: first_caller.parse()?,
            callers: callers.parse()?,
            size: size.parse()?,
            elements: elements.parse()?,
            window: Duration::from_millis(millis.parse()?),
            sample_every: sample_every.parse()?,
        })
    }
}
