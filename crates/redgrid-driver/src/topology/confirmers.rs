//! Which replicas must confirm a write.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::probe::{Replication, stragglers};
use super::{Directory, ShardView};
use crate::settings::Address;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Confirmers {
    /// This many, where nothing but the nodes themselves can be asked.
    Count(usize),
    /// Every healthy one that can be promoted, where the deployment promotes replicas by itself.
    ///
    /// The `unseen` are listed, but were never seen to replicate: sentinels list an old master so.
    Healthy { unseen: Vec<Address> },
}

/// The replicas that confirm, each with its master.
///
/// One that has never been in sync holds up no lock with its first sync. Once one counts, it does until the
/// majority drops it, whatever it says of itself: calling itself a master may mean that it was just promoted.
#[derive(Default)]
pub(super) struct Roll(Mutex<HashSet<(Address, Address)>>);

impl Roll {
    /// Turns each shard's healthy replicas into a count. Returns whether any is yet to be counted.
    pub async fn call(&self, directory: &Directory, shards: &mut [ShardView], limit: Duration) -> bool {
        let start = Instant::now();
        let pair = |master: &Address, replica: &Address| (master.clone(), replica.clone());
        let before = self.0.lock().clone();
        let mut newcomers = Vec::new();
        for ShardView { master, replicas, confirmers, .. } in &*shards {
            let Confirmers::Healthy { unseen } = confirmers else { continue };
            // To wait for a dead master's answer would delay the move to its successor.
            let is_dead =
                |replica| unseen.contains(replica) && !directory.node(replica).endpoint.is_responsive();
            let is_new = |replica: &&Address| !before.contains(&pair(master, replica));
            newcomers.extend(replicas.iter().filter(is_new).filter(|&replica| !is_dead(replica)).cloned());
        }
        let questions = newcomers.into_iter().map(async |replica| {
            Replication::of(&directory.node(&replica), start + limit).await.map(|own| (replica, own))
        });
        let answers: HashMap<_, _> = stragglers(questions.collect(), start).await.into_iter().collect();
        let (mut counted, mut pending) = (HashSet::new(), false);
        for ShardView { master, replicas, confirmers, .. } in shards {
            let Confirmers::Healthy { unseen } = confirmers else { continue };
            let listed = replicas.len();
            replicas.retain(|replica| match answers.get(replica) {
                Some(own) if own.is_replica() => !own.has_never_synced(),
                _ => before.contains(&pair(master, replica)) || !unseen.contains(replica),
            });
            pending |= replicas.len() < listed;
            counted.extend(replicas.iter().map(|replica| pair(master, replica)));
            *confirmers = Confirmers::Count(replicas.len());
        }
        *self.0.lock() = counted;
        pending
    }
}

impl ShardView {
    pub(super) fn confirmations(&self) -> usize {
        match self.confirmers {
            Confirmers::Count(count) => count,
            Confirmers::Healthy { .. } => self.replicas.len(),
        }
    }
}
