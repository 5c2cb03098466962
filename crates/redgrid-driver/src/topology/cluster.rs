//! Redis Cluster, from `CLUSTER NODES`.

use std::ops::RangeInclusive;
use std::time::Instant;

use super::probe::{ask, gather};
use super::{Confirmers, Directory, SLOTS, ShardView, Survey};
use crate::commands::table;
use crate::settings::Address;
use crate::{Command, Error, ErrorKind, Result};

/// How many known nodes are asked at once. One that is cut off from the rest has an old view.
const SAMPLE: usize = 3;

pub(super) async fn discover(directory: &Directory, seeds: &[Address], deadline: Instant) -> Result<Survey> {
    let layout = directory.layout();
    let responsive = layout.nodes().filter(|node| node.endpoint.is_responsive());
    let mut asked = fastrand::choose_multiple(responsive.map(|node| node.address()), SAMPLE);
    let sampled = asked.len();
    // The seeds' names may lead to new addresses. A silent one would only slow down a failover.
    if sampled < SAMPLE {
        asked.extend(seeds);
    } else if !directory.is_calm() {
        asked.extend(seeds.iter().filter(|seed| directory.node(seed).endpoint.is_responsive()));
    }
    asked.sort();
    asked.dedup();
    let views = gather(asked.into_iter().map(|address| consult(directory, address, deadline))).await?;
    let served = |shards: &[ShardView]| {
        shards.iter().flat_map(|shard| &shard.slots).map(|range| range.len()).sum::<usize>()
    };
    let conclusive = views.len() * 2 > sampled;
    let (epoch, shards) =
        views.into_iter().max_by_key(|(epoch, shards)| (*epoch, served(shards))).expect("one answered");
    Ok(Survey { shards, sentinels: Vec::new(), epoch, conclusive })
}

/// One node's view, and the highest epoch in it.
async fn consult(directory: &Directory, asked: &Address, deadline: Instant) -> Result<(u64, Vec<ShardView>)> {
    let answer =
        ask::<String>(&directory.node(asked), Command::new(&table::CLUSTER).arg("NODES"), deadline).await;
    let text = answer.map_err(|error| match error.reason().contains("cluster support disabled") {
        true => error.explained(ErrorKind::Config, "it is not a cluster node"),
        false => error,
    })?;
    let members: Vec<_> = text.lines().filter_map(|line| Member::parse(line, asked)).collect();
    // A certificate names the host, not its address.
    if directory.context.settings.tls.is_some() {
        let names = members.iter().filter_map(|member| Some((member.address.clone(), member.name.clone()?)));
        *directory.names.lock() = names.collect();
    }
    let reachable = |member: &Member<'_>| directory.locate(&member.address);
    let shard = |master: &Member<'_>| {
        let replicas =
            members.iter().filter(|member| member.master_id == master.id && !member.has_flag("fail"));
        let promotable = replicas.clone().any(|replica| !replica.has_flag("nofailover"));
        ShardView {
            master: reachable(master),
            replicas: replicas.map(reachable).collect(),
            slots: master.slots.clone(),
            confirmers: if promotable {
                Confirmers::Healthy { unseen: Vec::new() }
            } else {
                Confirmers::Count(0)
            },
        }
    };
    let masters = members.iter().filter(|member| member.has_flag("master") && !member.slots.is_empty());
    let epoch = masters.clone().map(|master| master.epoch).max();
    let epoch =
        epoch.ok_or_else(|| Error::new(ErrorKind::Connection, "the cluster serves no slots").at(asked))?;
    Ok((epoch, masters.map(shard).collect()))
}

/// One line of `CLUSTER NODES`.
struct Member<'a> {
    id: &'a str,
    address: Address,
    /// The same port at the host name that it announces.
    name: Option<Address>,
    flags: &'a str,
    master_id: &'a str,
    epoch: u64,
    slots: Vec<RangeInclusive<u16>>,
}

impl<'a> Member<'a> {
    fn parse(line: &'a str, asked: &Address) -> Option<Self> {
        let fields: Vec<_> = line.split(' ').collect();
        let &[id, place, flags, master_id, _, _, epoch, _, ref slots @ ..] = &fields[..] else { return None };
        let address = parse_address(place.split(['@', ',']).next()?, asked)?;
        let Address::Tcp { port, .. } = address else { return None };
        let name =
            place.split(',').nth(1).filter(|name| !name.is_empty()).map(|name| Address::tcp(name, port));
        // Slots on the move are in brackets, and do not parse.
        let range = |text: &&str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse().ok()?..=last.parse().ok().filter(|&last| last < SLOTS)?)
                .filter(|range| !range.is_empty())
        };
        let slots = slots.iter().filter_map(range).collect();
        let member = Self { id, address, name, flags, master_id, epoch: epoch.parse().ok()?, slots };
        (!member.has_flag("noaddr") && !member.has_flag("handshake")).then_some(member)
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.flags.split(',').any(|set| set == flag)
    }
}

/// An address as a cluster node writes it. With no host, it is on the host that `told` it.
pub(crate) fn parse_address(text: &str, told: &Address) -> Option<Address> {
    let (host, port) = text.rsplit_once(':')?;
    let host = match (host.trim_matches(['[', ']']), told) {
        ("" | "?", Address::Tcp { host, .. }) => host,
        (host, _) => host,
    };
    Some(Address::tcp(host, port.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_every_generation_parse() {
        let asked = Address::tcp("seed", 7000);
        let line = "a1 ::1:7001@17001,cache-1,tls-port=0 myself,master - 0 0 5 connected 0-99 200 [300->-b2]";
        let member = Member::parse(line, &asked).unwrap();
        assert_eq!((member.address, member.epoch), (Address::tcp("::1", 7001), 5));
        assert_eq!(member.slots, [0..=99, 200..=200]);
        assert_eq!(member.name, Some(Address::tcp("cache-1", 7001)));
        let alone = Member::parse("a1 :7000@17000 myself,master - 0 0 0 connected 0-16384", &asked).unwrap();
        assert_eq!((alone.address, alone.slots), (asked.clone(), vec![]));
        assert!(Member::parse("b2 :0@0 master,noaddr - 0 0 0 disconnected", &asked).is_none());
    }
}
