//! What the processes do. A workload knows nothing of the faults, and judges nothing.

pub mod locks;

use std::ops::Range;

use futures_util::future::LocalBoxFuture;
use redgrid::Grid;

use crate::crew::JavaWorker;
use crate::history::{Record, Time};
use crate::plan::Plan;
use crate::run::Run;
use crate::worker::Worker;

pub const ALL: [&dyn Workload; 1] = [&locks::Locks];

pub trait Workload: Sync {
    /// What must go on after each fault, as [`Record::activity`] names it.
    fn activities(&self, plan: &Plan) -> Vec<String>;

    /// In the runner, before any worker starts.
    fn prepare(&self, run: &Run<'_>);

    /// In each Rust process, until it is to rest.
    fn work<'a>(&self, worker: &'a Worker, grid: &'a Grid) -> LocalBoxFuture<'a, ()>;

    /// In the runner, until Java is to rest.
    fn work_in_java(&self, _worker: &JavaWorker) {}

    /// Whether this process, or any, had one piece of work in hand all that time.
    fn is_busy(&self, records: &[Record], who: Option<&str>, during: Range<Time>) -> bool;

    /// Records what the servers have, after each fault.
    fn audit(&self, run: &Run<'_>);

    /// Records what is left, once all processes rest.
    fn finish(&self, run: &Run<'_>);
}

pub fn is_busy(records: &[Record], who: Option<&str>, during: Range<Time>) -> bool {
    ALL.iter().any(|workload| workload.is_busy(records, who, during.clone()))
}
