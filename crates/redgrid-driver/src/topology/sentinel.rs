//! A master that sentinels name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use super::probe::{ask, gather, stragglers};
use super::{Confirmers, Directory, ShardView, Survey};
use crate::commands::table;
use crate::settings::Address;
use crate::{Command, Error, ErrorKind, Result};

/// What one sentinel believes.
struct Opinion {
    id: String,
    master: Address,
    epoch: u64,
    failing_over: bool,
    peers: Vec<Address>,
    replicas: Vec<Replica>,
}

struct Replica {
    address: Address,
    is_down: bool,
    is_promotable: bool,
    /// Whether the sentinel has ever seen it replicate.
    was_seen: bool,
}

pub(super) async fn discover(
    directory: &Directory,
    name: &str,
    seeds: &[Address],
    deadline: Instant,
) -> Result<Survey> {
    let (start, layout) = (Instant::now(), directory.layout());
    let known = layout.sentinels.iter().map(|node| node.address());
    let asked: BTreeSet<_> = seeds.iter().chain(known).cloned().collect();
    let mut opinions =
        gather(asked.iter().map(|sentinel| consult(directory, sentinel, name, deadline))).await?;
    let peers: BTreeSet<_> = opinions.iter().flat_map(|opinion| opinion.peers.clone()).collect();
    let newcomers = peers.difference(&asked).map(|sentinel| consult(directory, sentinel, name, deadline));
    opinions.extend(stragglers(newcomers.collect(), start).await);
    // One sentinel may be known under two names, and has one vote.
    let opinions: BTreeMap<_, _> =
        opinions.into_iter().map(|opinion| (opinion.id.clone(), opinion)).collect();
    let opinions: Vec<_> = opinions.into_values().collect();
    let sentinels: BTreeSet<_> = seeds.iter().cloned().chain(peers).collect();
    Ok(agree(&opinions, sentinels.into_iter().collect()))
}

fn agree(opinions: &[Opinion], sentinels: Vec<Address>) -> Survey {
    let newest =
        opinions.iter().max_by_key(|opinion| (opinion.epoch, opinion.failing_over)).expect("one answered");
    let majority = newest.peers.len().div_ceil(2) + 1;
    let listed = || opinions.iter().flat_map(|opinion| &opinion.replicas);
    let down_votes =
        |address: &Address| listed().filter(|replica| replica.is_down && replica.address == *address).count();
    let healthy: Vec<_> = listed()
        .filter(|replica| replica.address != newest.master && down_votes(&replica.address) < majority)
        .collect();
    let replicas: BTreeSet<_> = healthy.iter().map(|replica| replica.address.clone()).collect();
    // WAIT counts every replica alike, so only waiting for all of them covers the promotable ones.
    let confirmers = if healthy.iter().any(|replica| replica.is_promotable) {
        let was_seen =
            |address: &Address| listed().any(|replica| replica.was_seen && replica.address == *address);
        Confirmers::Healthy {
            unseen: replicas.iter().filter(|address| !was_seen(address)).cloned().collect(),
        }
    } else {
        Confirmers::Count(0)
    };
    let (master, replicas) = (newest.master.clone(), replicas.into_iter().collect());
    let shards = vec![ShardView { master, replicas, slots: Vec::new(), confirmers }];
    Survey { shards, sentinels, epoch: newest.epoch, conclusive: opinions.len() >= majority }
}

async fn consult(
    directory: &Directory,
    sentinel: &Address,
    name: &str,
    deadline: Instant,
) -> Result<Opinion> {
    type Fields = HashMap<String, String>;
    let node = directory.sentinel(sentinel);
    let about = |subject: &str| Command::new(&table::SENTINEL).arg(subject).arg(name);
    let answers = tokio::try_join!(
        biased;
        ask::<Fields>(&node, about("MASTER"), deadline),
        // During a failover only this names the new master.
        ask::<Option<(String, u16)>>(&node, about("GET-MASTER-ADDR-BY-NAME"), deadline),
        ask::<Vec<Fields>>(&node, about("REPLICAS"), deadline),
        ask::<Vec<Fields>>(&node, about("SENTINELS"), deadline),
        async { Ok(ask::<String>(&node, Command::new(&table::SENTINEL).arg("MYID"), deadline).await.ok()) },
    );
    let unknown =
        || Error::new(ErrorKind::Config, format!("the sentinel knows no master named {name:?}")).at(sentinel);
    let (state, master, replicas, peers, id) = answers.map_err(|error| match error.reason() {
        reason if reason.contains("No such master") => unknown(),
        reason if reason.contains("unknown command") => {
            Error::new(ErrorKind::Config, "it is not a sentinel").at(sentinel)
        }
        _ => error,
    })?;
    let (host, port) = master.ok_or_else(unknown)?;
    let reachable = |host: &str, port| directory.context.translate(Address::tcp(host, port));
    let address = |fields: &Fields| Some(reachable(fields.get("ip")?, fields.get("port")?.parse().ok()?));
    let flagged = |fields: &Fields, flag| {
        fields.get("flags").is_some_and(|flags| flags.split(',').any(|set| set == flag))
    };
    let replica = |fields: &Fields| {
        let is_promotable = fields.get("slave-priority").is_none_or(|priority| priority != "0");
        let was_seen = fields.get("master-port").is_none_or(|port| port != "0");
        Some(Replica {
            address: address(fields)?,
            is_down: flagged(fields, "s_down"),
            is_promotable,
            was_seen,
        })
    };
    Ok(Opinion {
        id: id.unwrap_or_else(|| sentinel.to_string()),
        master: reachable(&host, port),
        epoch: state.get("config-epoch").and_then(|epoch| epoch.parse().ok()).unwrap_or(0),
        failing_over: flagged(&state, "failover_in_progress"),
        peers: peers.iter().filter_map(address).collect(),
        replicas: replicas.iter().filter_map(replica).collect(),
    })
}
