//! One sale's keys. All that the demo reports is kept in them.

use std::time::Duration;

use redgrid::data::Counter;
use redgrid::prelude::*;
use redgrid::sync::Lock;
use redgrid::{Error, ErrorKind, Result};

/// So that even a demo that is killed leaves nothing for good.
const KEY_LIFE: Duration = Duration::from_secs(3600);

/// A number that the server keeps. The moments are microseconds by its clock, and 0 until they come.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Stock,
    Left,
    Sold,
    /// The id of the process that waits, holding the lock, to be killed.
    Victim,
    OpenedAt,
    StalledAt,
    KilledAt,
    RecoveredAt,
    ClosedAt,
}

use Entry::*;

const ENTRIES: [Entry; 9] = [Stock, Left, Sold, Victim, OpenedAt, StalledAt, KilledAt, RecoveredAt, ClosedAt];

pub struct Sale {
    pub id: String,
    grid: Grid,
}

impl Sale {
    pub fn new(grid: &Grid, id: String) -> Self {
        // A config file may send reads to replicas, which would oversell under any lock.
        Self { id, grid: grid.read_from(ReadFrom::Master) }
    }

    /// The hash tag keeps a sale in one slot of a cluster, as its transactions need.
    fn key(&self, name: &str) -> String {
        format!("redgrid-demo:{{{}}}:{name}", self.id)
    }

    fn key_of(&self, entry: Entry) -> String {
        self.key(&format!("{entry:?}"))
    }

    pub fn counter(&self, entry: Entry) -> Counter {
        self.grid.counter(self.key_of(entry))
    }

    pub fn lock(&self) -> Lock {
        self.grid.lock(self.key("Lock"))
    }

    pub async fn stock_up(&self, stock: i64) -> Result<()> {
        let set = |entry| {
            let number = if matches!(entry, Stock | Left) { stock } else { 0 };
            let command = cmd("SET").arg(self.key_of(entry)).arg(number).arg("EX").arg(KEY_LIFE.as_secs());
            self.grid.raw().execute(command)
        };
        self.grid.pipeline(Vec::from(ENTRIES.map(set))).await.map(drop)
    }

    /// Writes back one less than the buyer read. The sale is counted in the same transaction, so a buyer that
    /// dies has done both or neither.
    pub async fn sell_one_of(&self, left: i64) -> Result<()> {
        self.grid
            .transaction((self.counter(Left).set(left - 1), self.counter(Sold).increment()))
            .await
            .map(drop)
    }

    /// Records the present moment.
    pub async fn stamp(&self, entry: Entry) -> Result<()> {
        let nodes = self.grid.nodes();
        let time = nodes.call_on::<(i64, i64)>(&nodes.master_of(self.key_of(entry))?, cmd("TIME"));
        let (seconds, micros) = time.await?;
        self.counter(entry).set(seconds * 1_000_000 + micros).await
    }

    pub async fn figures(&self) -> Result<Figures> {
        let keys = Vec::from(ENTRIES.map(|entry| self.key_of(entry)));
        let numbers: Vec<Option<i64>> = self.grid.raw().call(cmd("MGET").arg(keys)).await?;
        let numbers = numbers.into_iter().collect::<Option<_>>();
        numbers.map(Figures).ok_or_else(|| Error::new(ErrorKind::Decode, "the demo's keys have vanished"))
    }

    pub async fn remove(&self) -> Result<()> {
        let mut keys = Vec::from(ENTRIES.map(|entry| self.key_of(entry)));
        keys.push(self.key("Lock"));
        // A killed shop's last write may arrive just after the first try.
        while self.grid.raw().call::<u64>(cmd("DEL").arg(keys.clone())).await? > 0 {}
        Ok(())
    }
}

/// Every entry, as the server had them at one instant.
pub struct Figures(Vec<i64>);

impl Figures {
    pub fn get(&self, entry: Entry) -> i64 {
        self.0[entry as usize]
    }

    pub fn oversold(&self) -> i64 {
        (self.get(Sold) - self.get(Stock)).max(0)
    }

    /// Leaves out the time for which the victim had the lock.
    pub fn sales_per_second(&self) -> f64 {
        self.get(Sold) as f64 / (self.seconds(OpenedAt, ClosedAt) - self.seconds(StalledAt, RecoveredAt))
    }

    /// From the kill until another buyer had the lock.
    pub fn seconds_to_recover(&self) -> Option<f64> {
        (self.get(RecoveredAt) != 0).then(|| self.seconds(KilledAt, RecoveredAt))
    }

    fn seconds(&self, from: Entry, to: Entry) -> f64 {
        (self.get(to) - self.get(from)) as f64 / 1e6
    }
}
