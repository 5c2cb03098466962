//! What happened in a run, on one clock: a file with a line of JSON for each record.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use crate::faults::Fault;
use crate::plan::Plan;
use crate::workloads::locks::LockEvent;

/// Microseconds of the machine's monotonic clock, which all its processes share.
pub type Time = u64;

pub fn now() -> Time {
    micros(clock_gettime(ClockId::Monotonic).try_into().expect("the clock is not negative"))
}

pub const fn micros(duration: Duration) -> Time {
    duration.as_micros() as Time
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub at: Time,
    /// The process that it is about. No two have the same name.
    pub who: String,
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The first record, with the activities that must go on after the faults.
    Planned {
        plan: Plan,
        activities: Vec<String>,
    },
    /// It began at `from`, had taken effect at `struck`, and is mended now.
    Fault {
        fault: Fault,
        victim: Option<String>,
        from: Time,
        struck: Time,
        may_fail_over: bool,
    },
    /// A worker's view of the deployment has changed.
    Sees {
        masters: Vec<String>,
        replicas: usize,
    },
    /// A worker has ended its work, and stays alive.
    Rests,
    /// A worker crashed, or the runner could not go on.
    Failed(String),
    /// The last record of a whole run.
    Finished,
    Lock(LockEvent),
}

impl Record {
    /// The activity that this shows to be working, such as `java fair`.
    pub fn activity(&self) -> Option<String> {
        match &self.event {
            Event::Lock(event) => Some(format!("{} {}", self.language(), event.acquired(self.at)?)),
            _ => None,
        }
    }

    pub fn language(&self) -> &str {
        self.who.split('-').next().unwrap_or_default()
    }

    pub fn line(&self) -> String {
        serde_json::to_string(self).expect("a record has only text keys") + "\n"
    }
}

/// The history of a run that is under way. Each process's records are in its own order.
#[derive(Clone)]
pub struct History(Arc<Mutex<(File, Vec<Record>)>>);

impl History {
    pub fn new(file: File) -> Self {
        Self(Arc::new(Mutex::new((file, Vec::new()))))
    }

    pub fn add(&self, record: Record) {
        let (file, records) = &mut *self.0.lock();
        file.write_all(record.line().as_bytes()).expect("the history can be written");
        records.push(record);
    }

    pub fn note(&self, who: &str, event: Event) {
        self.add(Record { at: now(), who: who.into(), event });
    }

    pub fn look<T>(&self, at: impl FnOnce(&[Record]) -> T) -> T {
        at(&self.0.lock().1)
    }
}

pub fn read(path: &Path) -> io::Result<Vec<Record>> {
    let records = || -> io::Result<_> {
        fs::read_to_string(path)?.lines().map(|line| Ok(serde_json::from_str::<Record>(line)?)).collect()
    };
    records()
        .map_err(|error: io::Error| io::Error::other(format!("cannot read the history {path:?}: {error}")))
}
