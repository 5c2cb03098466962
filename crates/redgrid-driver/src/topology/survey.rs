//! What the servers say of the topology, and whether to believe it.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::Confirmers;
use crate::settings::Address;

/// How long doubtful surveys must go on before they are believed, as they do after a deployment is rebuilt.
const PROBATION: Duration = Duration::from_secs(2);

/// One master and its replicas, as the servers describe them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ShardView {
    pub master: Address,
    /// The healthy ones.
    pub replicas: Vec<Address>,
    /// Empty outside a cluster.
    pub slots: Vec<RangeInclusive<u16>>,
    pub confirmers: Confirmers,
}

/// The result of asking once.
pub(super) struct Survey {
    pub shards: Vec<ShardView>,
    pub sentinels: Vec<Address>,
    /// Rises with each failover, where the deployment counts them.
    pub epoch: u64,
    /// Whether enough nodes answered in time that it is not just the view of one that is cut off.
    pub conclusive: bool,
}

impl Survey {
    /// A conclusive survey of a deployment with no epochs.
    pub fn of(shard: ShardView) -> Self {
        Self { shards: vec![shard], sentinels: Vec::new(), epoch: 0, conclusive: true }
    }
}

/// Keeps a node with an old view from leading the client back to an old master.
#[derive(Default)]
pub(super) struct Belief {
    epoch: Option<u64>,
    doubting_since: Option<Instant>,
}

impl Belief {
    pub fn accepts(&mut self, survey: &Survey, now: Instant) -> bool {
        let age = Some(survey.epoch).cmp(&self.epoch);
        let accepted = match (age, survey.conclusive) {
            (Ordering::Greater, _) | (Ordering::Equal, true) => {
                self.doubting_since = None;
                true
            }
            (Ordering::Less, false) => false,
            _ => now >= *self.doubting_since.get_or_insert(now) + PROBATION,
        };
        self.epoch = accepted.then_some(survey.epoch).or(self.epoch);
        accepted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_view_is_believed_only_from_a_majority_that_keeps_to_it() {
        let (mut belief, start) = (Belief::default(), Instant::now());
        let mut accepts = |second, epoch, conclusive| {
            let survey = Survey { shards: Vec::new(), sentinels: Vec::new(), epoch, conclusive };
            belief.accepts(&survey, start + Duration::from_secs(second))
        };
        assert!(accepts(0, 4, false), "any first view");
        assert!(accepts(0, 5, false), "news of a failover from one node");
        assert!(!accepts(1, 4, false) && !accepts(60, 4, false), "a node that is cut off");
        assert!(!accepts(61, 4, true) && accepts(62, 5, true), "a majority that lags for a moment");
        assert!(!accepts(63, 5, false) && accepts(65, 5, false), "the only node that is left");
        assert!(
            accepts(66, 5, true) && !accepts(67, 1, true) && accepts(69, 1, true),
            "a rebuilt deployment"
        );
    }
}
