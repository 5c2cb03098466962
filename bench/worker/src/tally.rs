//! What one process did in one window.

use std::{fmt, str::FromStr, time::Duration};

use anyhow::{Result, bail};

use crate::Caller;

/// The line `OPERATIONS ELAPSED COMPILING [LATENCY...]`, with all times in nanoseconds.
#[derive(Debug)]
pub struct Tally {
    pub operations: u64,
    /// From the first caller's start to the last one's end.
    pub elapsed: Duration,
    /// Time that a JIT compiler took since the last tally: the process is warm once this is small.
    pub compiling: Duration,
    pub latencies: Vec<u64>,
}

impl Tally {
    pub(crate) fn of(callers: Vec<Caller>, elapsed: Duration) -> Self {
        Self {
            operations: callers.iter().map(|caller| caller.operations).sum(),
            elapsed,
            compiling: Duration::ZERO,
            latencies: callers.into_iter().flat_map(|caller| caller.latencies).collect(),
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.operations, self.elapsed.as_nanos(), self.compiling.as_nanos())?;
        self.latencies.iter().try_for_each(|latency| write!(f, " {latency}"))
    }
}

impl FromStr for Tally {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> Result<Self> {
        let numbers: Result<Vec<u64>, _> = line.split(' ').map(str::parse).collect();
        let Ok([operations, elapsed, compiling, latencies @ ..]) = numbers.as_deref() else {
            bail!("not a tally: {line:.200}");
        };
        Ok(Self {
            operations: *operations,
            elapsed: Duration::from_nanos(*elapsed),
            compiling: Duration::from_nanos(*compiling),
            latencies: latencies.to_vec(),
        })
    }
}
