//! Deployments whose nodes are all named in the settings.

use std::time::Instant;

use super::probe::{Replication, ask, gather};
use super::{Confirmers, Directory, ShardView};
use crate::commands::table;
use crate::settings::Address;
use crate::{Command, Error, ErrorKind, Result, Value};

/// A master that is given, with any replicas to read from.
pub(super) async fn given_master(
    directory: &Directory,
    master: &Address,
    replicas: &[Address],
    deadline: Instant,
) -> Result<ShardView> {
    let replication = Replication::of(&directory.node(master), deadline).await?;
    let confirmers = Confirmers::Count(replication.online_replicas());
    Ok(ShardView { master: master.clone(), replicas: replicas.to_vec(), slots: Vec::new(), confirmers })
}

/// Whichever of the nodes is the master now.
pub(super) async fn find_master(
    directory: &Directory,
    nodes: &[Address],
    deadline: Instant,
) -> Result<ShardView> {
    let answers = gather(nodes.iter().map(async |address| {
        let node = directory.node(address);
        let replication = Replication::of(&node, deadline).await?;
        let is_master = match replication.is_known() {
            true => replication.is_master(),
            false => {
                let role: Vec<Value> = ask(&node, Command::new(&table::ROLE), deadline).await?;
                role.first().and_then(Value::as_str) == Some("master")
            }
        };
        Ok((address, is_master, replication))
    }))
    .await?;
    let (masters, replicas): (Vec<_>, Vec<_>) = answers.iter().partition(|(_, is_master, _)| *is_master);
    // An old master may still call itself one for a while.
    let layout = directory.layout();
    let (master, _, replication) = masters
        .iter()
        .max_by_key(|(address, _, own)| {
            let promoted = masters.iter().any(|(other, _, theirs)| other != address && own.succeeds(theirs));
            (promoted, own.online_replicas(), layout.is_master(address))
        })
        .ok_or_else(|| Error::new(ErrorKind::Connection, "none of the nodes that answered is a master"))?;
    let replicas = replicas.iter().filter(|(_, _, own)| own.is_in_sync() || !own.is_known());
    Ok(ShardView {
        master: (*master).clone(),
        replicas: replicas.map(|(address, ..)| (*address).clone()).collect(),
        slots: Vec::new(),
        confirmers: Confirmers::Count(replication.online_replicas()),
    })
}
