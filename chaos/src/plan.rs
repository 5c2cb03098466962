//! What one run is to do.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::faults::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Scenario {
    /// One server
    Standalone,
    /// A master and a replica, promoted by hand
    Replicated,
    /// A master, a replica and three sentinels
    Sentinel,
    /// Three masters, each with a replica
    Cluster,
    /// A RedLock on three independent servers
    Redlock,
    /// One server that restarts empty, where only the tokens are checked
    Empty,
    /// Locks that are broken on purpose, so that the checks fail
    Broken,
}

impl Scenario {
    pub const SOUND: [Self; 6] =
        [Self::Standalone, Self::Replicated, Self::Sentinel, Self::Cluster, Self::Redlock, Self::Empty];

    /// Java starts a missing token counter at 1, so it is kept from a server that loses its data.
    pub fn has_java(self) -> bool {
        matches!(self, Self::Standalone | Self::Replicated | Self::Sentinel | Self::Cluster)
    }

    pub fn keeps_data(self) -> bool {
        self != Self::Empty
    }

    fn faults(self) -> Vec<Fault> {
        use Fault::*;
        let own: &[Fault] = match self {
            Self::Broken => return vec![FreezeHolder],
            Self::Empty => return vec![RestartEmpty, RestartEmpty, RestartEmpty, KillHolder, FreezeHolder],
            Self::Redlock => &[KillServer],
            Self::Standalone => &[FreezeJava, KillJava],
            // With nothing to ask but the master, a partition is outside the guarantee.
            Self::Replicated => &[FreezeJava, FailOver, KillMaster],
            Self::Sentinel => &[FreezeJava, FailOver, KillMaster, IsolateMaster],
            Self::Cluster => &[FreezeJava, FailOver, KillMaster, IsolateMaster, MoveSlot],
        };
        [&[KillHolder, FreezeHolder, CutLinks, StallLinks, FreezeServer, Restart], own].concat()
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub scenario: Scenario,
    pub seed: u32,
    /// In the order in which they strike.
    pub faults: Vec<Fault>,
}

impl Plan {
    pub fn new(scenario: Scenario, seed: u32) -> Self {
        let mut plan = Self { scenario, seed, faults: scenario.faults() };
        plan.dice("faults").shuffle(&mut plan.faults);
        plan
    }

    /// Random numbers that follow from the seed, and differ for each purpose.
    pub fn dice(&self, purpose: &str) -> fastrand::Rng {
        let start = u64::from(self.seed) << 8 | self.scenario as u64;
        fastrand::Rng::with_seed(
            purpose.bytes().fold(start, |seed, byte| seed.wrapping_mul(257) ^ u64::from(byte)),
        )
    }
}
