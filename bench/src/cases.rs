//! What is timed, beside whom, and what redgrid is to reach.
//!
//! A case for another command takes a variant of [`Work`], an arm in `fixture.rs` and in each client that takes
//! part, and a line here.

use bench_worker::{Topology, Work};

use crate::contender::Contender::{self, *};
use crate::placement::Placement;
use crate::target::Target::{self, *};

const RUST: &[Contender] = &[RedisRs, Fred, Rustis];
const CLIENTS: &[Contender] = &[RedisRs, Fred, Rustis, Rueidis, Lettuce];
const LOCKS: &[Contender] = &[Rslock, RueidisLock, Redisson];
/// rslock's waiters sleep and try again, so it has no place at a contended lock.
const WAITING_LOCKS: &[Contender] = &[RueidisLock, Redisson];
const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Cases on one topology are next to each other, so that they share servers and warm processes.
pub fn all() -> Vec<Case> {
    let small = |name, work, callers| {
        Case::new(name, work, callers, CLIENTS)
            .target_in(Placement::Pinned, Rate(2.0, CLIENTS))
            .target_in(Placement::Shared, Rate(1.5, CLIENTS))
            .target_in(Placement::Shared, Cpu(0.5, CLIENTS))
    };
    let own_locks = |name, callers, times_rslock| {
        Case::new(name, Work::Lock, callers, LOCKS)
            .target(Rate(times_rslock, &[Rslock]))
            .target(Rate(8.0, &[Redisson]))
    };
    let hot_lock = |name| Case::new(name, Work::HotLock, 64, WAITING_LOCKS).target(Rate(4.0, &[Redisson]));
    let data = |name, work| {
        Case::new(name, work, 512, &[RedgridRaw, RedisRs, Fred, Rustis])
            .target_in(Placement::Pinned, RateUnlessServerBound(2.0, RUST))
            .target_in(Placement::Pinned, Rate(0.9, &[RedgridRaw]))
    };
    let receive = |name| {
        Case::new(name, Work::Receive, 1, RUST).target_in(Placement::Pinned, RateUnlessServerBound(2.0, RUST))
    };
    let family = |name, work| Case::new(name, work, 64, &[Redisson]).size(0).target(Rate(3.0, &[Redisson]));
    vec![
        small("get-64", Work::Get, 64),
        small("get-512", Work::Get, 512),
        small("set-64", Work::Set, 64),
        small("set-512", Work::Set, 512),
        Case::new("lone-async", Work::Get, 1, CLIENTS).target(Rate(0.95, CLIENTS)),
        Case::new("lone-block", Work::BlockingGet, 1, &[RedisRs]).target(Rate(0.9, &[RedisRs])),
        Case::new("list-100", Work::Range, 64, CLIENTS).elements(100).size(16).target(Rate(2.0, CLIENTS)),
        Case::new("large-get", Work::Get, 8, CLIENTS).size(MIB).target(Rate(1.0, CLIENTS)),
        Case::new("large-set", Work::Set, 8, CLIENTS).size(MIB).target(Rate(1.0, CLIENTS)),
        own_locks("lock-64", 64, 1.5),
        own_locks("lock-512", 512, 2.0),
        hot_lock("hot-1"),
        hot_lock("hot-4").processes(4).target(Share(0.5)),
        family("family-fair", Work::HotFairLock),
        family("family-read-write", Work::ReadWrite),
        family("family-semaphore", Work::Semaphore),
        family("family-expirable", Work::ExpirableSemaphore),
        family("family-limiter", Work::Limit),
        family("family-keyed", Work::KeyedLimit),
        Case::new("near-hit", Work::NearHit, 2, &[RedisRs, Rueidis, Redisson])
            .elements(100)
            .target(Rate(2.0, &[Rueidis]))
            .target(Rate(2.0, &[RedisRs])),
        family("objects-bloom", Work::BloomAdd),
        family("objects-map-cache", Work::MapCacheGet).size(64),
        family("objects-multimap", Work::MultimapPut).size(64),
        family("objects-delayed", Work::DelayedPush).size(64),
        data("data-get", Work::Get),
        data("data-get-16k", Work::Get).size(16 * KIB),
        data("data-set", Work::Set),
        data("data-set-16k", Work::Set).size(16 * KIB),
        data("data-counter", Work::Increment).size(0),
        data("data-hget", Work::MapGet),
        data("data-hget-16k", Work::MapGet).size(16 * KIB),
        data("data-hset", Work::MapSet),
        data("data-lindex", Work::ListGet),
        data("data-sismember", Work::SetContains),
        data("data-zscore", Work::Score),
        data("data-xadd", Work::StreamAdd),
        data("data-geodist", Work::Distance).size(0),
        data("data-pfadd", Work::CountDistinct),
        data("data-setbit", Work::SetBit).size(0),
        data("data-queue", Work::PushPop),
        data("data-queue-16k", Work::PushPop).size(16 * KIB),
        receive("topic-small"),
        receive("topic-4k").size(4 * KIB),
        Case::new("family-redlock", Work::Lock, 64, &[Rslock])
            .on(Topology::Independent)
            .target(Rate(1.5, &[Rslock])),
        Case::new("cluster-get", Work::Get, 512, RUST).on(Topology::Cluster).target(Rate(2.0, RUST)),
        Case::new("tls-get", Work::Get, 512, RUST).on(Topology::Tls).target(Rate(1.5, RUST)),
        Case::new("replica-lock", Work::Lock, 512, &[Redisson])
            .on(Topology::Replicated)
            .target(Rate(8.0, &[Redisson])),
    ]
}

pub struct Case {
    pub name: &'static str,
    pub work: Work,
    /// Over all processes.
    pub callers: usize,
    pub processes: usize,
    /// Bytes in a value or an element.
    pub size: usize,
    pub elements: usize,
    pub topology: Topology,
    pub peers: &'static [Contender],
    pub targets: Vec<(Placement, Target)>,
}

impl Case {
    fn new(name: &'static str, work: Work, callers: usize, peers: &'static [Contender]) -> Self {
        let (topology, targets) = (Topology::Single, Vec::new());
        Self { name, work, callers, processes: 1, size: 64, elements: 0, topology, peers, targets }
    }

    fn processes(self, processes: usize) -> Self {
        Self { processes, ..self }
    }

    fn size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    fn elements(self, elements: usize) -> Self {
        Self { elements, ..self }
    }

    fn on(self, topology: Topology) -> Self {
        Self { topology, ..self }
    }

    fn target(self, target: Target) -> Self {
        self.target_in(Placement::Pinned, target).target_in(Placement::Shared, target)
    }

    fn target_in(mut self, placement: Placement, target: Target) -> Self {
        self.targets.push((placement, target));
        self
    }

    pub fn has_target_in(&self, placement: Placement) -> bool {
        self.targets.iter().any(|(only_in, _)| *only_in == placement)
    }

    /// Such as `get, 64 callers, 64 B`.
    pub fn summary(&self) -> String {
        let plural = if self.callers == 1 { "" } else { "s" };
        let mut parts = vec![self.work.to_string(), format!("{} caller{plural}", self.callers)];
        if self.processes > 1 {
            parts.push(format!("{} processes", self.processes));
        }
        match (self.work, self.elements) {
            (Work::Lock | Work::HotLock, _) => {}
            _ if self.size == 0 => {}
            (_, 0) => parts.push(format!("{} B", self.size)),
            (_, elements) => parts.push(format!("{elements} x {} B", self.size)),
        }
        if self.topology != Topology::Single {
            parts.push(self.topology.to_string());
        }
        parts.join(", ")
    }
}
