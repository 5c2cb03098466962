//! Deployments whose nodes are all named in the settings.

use std::collections::HashSet;
use std::time::Instant;

use super::probe::{Replication, gather};
use super::{Confirmers, Directory, ShardView, Survey};
use crate::settings::Address;
use crate::{Error, ErrorKind, Result};

/// A master that is given, with any replicas to read from.
pub(super) async fn given_master(
    directory: &Directory,
    master: &Address,
    replicas: &[Address],
    deadline: Instant,
) -> Result<Survey> {
    let node = directory.node(master);
    let own = Replication::of(&node, deadline).await?;
    if own.is_replica() && !directory.context.is_standalone() {
        // Its name may lead to the new master by now, which only new connections find.
        node.step_down();
        return Err(Error::new(ErrorKind::Connection, "it is a replica, not the master").at(master));
    }
    let confirmers = Confirmers::Count(if own.is_known() { own.online_replicas() } else { replicas.len() });
    let (master, replicas) = (master.clone(), replicas.to_vec());
    Ok(Survey::of(ShardView { master, replicas, slots: Vec::new(), confirmers }))
}

/// Whichever of the nodes is the master now.
pub(super) async fn find_master(
    directory: &Directory,
    nodes: &[Address],
    deadline: Instant,
) -> Result<Survey> {
    let answers = gather(nodes.iter().map(async |address| {
        let own = Replication::of(&directory.node(address), deadline).await?;
        let denied = "it allows neither INFO nor ROLE, so its role is unknown; name the master instead";
        own.is_known()
            .then_some((address, own))
            .ok_or_else(|| Error::new(ErrorKind::Config, denied).at(address))
    }))
    .await?;
    let (replicas, masters): (Vec<_>, Vec<_>) = answers.iter().partition(|(_, own)| own.is_replica());
    let layout = directory.layout();
    let present = layout.shards.first().map(|shard| shard.master.address());
    let (master, own) =
        directory.lineage.lock().choose(present, &masters, &replicas).ok_or_else(|| {
            Error::new(ErrorKind::Connection, "none of the nodes that answered is the master")
        })?;
    // A master that is merely slow to answer keeps its place.
    let conclusive = layout.shards.iter().all(|present| {
        let answered = answers.iter().any(|(address, _)| *address == present.master.address());
        answered || !present.master.endpoint.is_responsive()
    });
    let replicas = replicas.iter().filter(|(_, own)| own.is_in_sync());
    let shard = ShardView {
        master: (*master).clone(),
        replicas: replicas.map(|(address, _)| (*address).clone()).collect(),
        slots: Vec::new(),
        confirmers: Confirmers::Count(own.online_replicas()),
    };
    Ok(Survey { conclusive, ..Survey::of(shard) })
}

type Answer<'a> = (&'a Address, Replication);

/// What has been seen of the masters so far. An old one may call itself master still, or again after a restart.
#[derive(Default)]
pub(super) struct Lineage {
    /// The master in use, and the last thing that it said.
    last: Option<(Address, Replication)>,
    /// Old masters that have not been seen as replicas since.
    deposed: HashSet<Address>,
}

impl Lineage {
    fn choose<'a, 'b>(
        &mut self,
        present: Option<&Address>,
        masters: &[&'b Answer<'a>],
        replicas: &[&Answer<'_>],
    ) -> Option<&'b Answer<'a>> {
        if let Some((before, _)) = self.last.take_if(|(before, _)| present.is_some_and(|now| now != before)) {
            self.deposed.insert(before);
        }
        self.deposed
            .retain(|old| present != Some(old) && !replicas.iter().any(|(address, _)| *address == old));
        let stepped_down = replicas.iter().any(|(address, _)| Some(*address) == present);
        let was_promoted = |(address, own): &Answer<'_>| {
            let remembered = self.last.iter().filter(|(last, _)| last != *address).map(|(_, theirs)| theirs);
            masters.iter().map(|(_, theirs)| theirs).chain(remembered).any(|theirs| own.succeeds(theirs))
        };
        let eligible = masters
            .iter()
            .filter(|answer| stepped_down || was_promoted(answer) || !self.deposed.contains(answer.0));
        let chosen = eligible.max_by_key(|answer @ (address, own)| {
            (was_promoted(answer), Some(*address) == present, own.offset(), own.online_replicas())
        });
        if let Some((address, own)) = chosen.filter(|(address, _)| present.is_none_or(|now| now == *address))
        {
            self.last = Some(((*address).clone(), own.clone()));
        }
        chosen.copied()
    }
}
