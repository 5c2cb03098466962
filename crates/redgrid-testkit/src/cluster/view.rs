//! The cluster as one node sees it.

use std::ops::RangeInclusive;

use crate::Server;

/// One line of `CLUSTER NODES`, less what differs between nodes that agree.
#[derive(PartialEq)]
pub(super) struct Member {
    pub(super) id: String,
    /// The id of the master that it replicates.
    pub(super) follows: Option<String>,
    pub(super) slots: Vec<RangeInclusive<u16>>,
    pub(super) healthy: bool,
}

impl Member {
    /// The fields are id, address, flags, master, ping time, pong time, epoch, link state and slots.
    fn parse(line: &str) -> Option<Self> {
        let fields: Vec<_> = line.split(' ').collect();
        let ([id, _, flags, master, _, _, _, link], slots) = fields.split_first_chunk()?;
        let range = |text: &&str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse().ok()?..=last.parse().ok()?)
        };
        Some(Self {
            id: id.to_string(),
            follows: (*master != "-").then(|| master.to_string()),
            // Slots on the move are listed in brackets, which are no range.
            slots: slots.iter().filter_map(range).collect(),
            healthy: *link == "connected"
                && flags.split(',').all(|flag| !flag.starts_with("fail") && flag != "handshake"),
        })
    }

    pub(super) fn owns(&self, slot: u16) -> bool {
        self.slots.iter().any(|range| range.contains(&slot))
    }
}

/// The members in the order of their ids.
pub(super) fn view_from(node: &Server) -> Vec<Member> {
    let listing = node.try_cli(["CLUSTER", "NODES"]).unwrap_or_default();
    let mut members: Vec<_> = listing.lines().filter_map(Member::parse).collect();
    members.sort_by(|a, b| a.id.cmp(&b.id));
    members
}

pub(super) fn is_serving(node: &Server) -> bool {
    node.report(&["CLUSTER", "INFO"]).get("cluster_state").is_some_and(|state| state == "ok")
}
