//! Deployments whose nodes are all named in the settings.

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
    // An old master may still call itself one for a while.
    let layout = directory.layout();
    let (master, own) = masters
        .iter()
        .max_by_key(|(address, own)| {
            let promoted = masters.iter().any(|(_, theirs)| own.succeeds(theirs));
            (promoted, own.online_replicas(), layout.is_master(address))
        })
        .ok_or_else(|| Error::new(ErrorKind::Connection, "none of the nodes that answered is a master"))?;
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
