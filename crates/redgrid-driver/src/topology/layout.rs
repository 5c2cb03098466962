use std::ops::RangeInclusive;
use std::sync::Arc;

use crc::{CRC_16_XMODEM, Crc};

use crate::node::Node;
use crate::settings::{Address, ReadFrom};
use crate::{Error, ErrorKind, Result};

/// The number of slots in a cluster.
pub const SLOTS: u16 = 16384;

/// The cluster slot of a key: that of its `{hash tag}`, if it has one.
#[doc(alias = "KEYSLOT")]
pub fn slot(key: &[u8]) -> u16 {
    static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_XMODEM);
    let after_brace = key.iter().position(|&byte| byte == b'{').map(|open| &key[open + 1..]);
    let tag = after_brace.and_then(|rest| Some(&rest[..rest.iter().position(|&byte| byte == b'}')?]));
    CRC.checksum(tag.filter(|tag| !tag.is_empty()).unwrap_or(key)) % SLOTS
}

/// One node, as the client sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeInfo {
    /// Where this process reaches it.
    pub address: Address,
    /// Its master, if it is a replica.
    pub replica_of: Option<Address>,
    /// The slots of its shard. Empty outside a cluster.
    pub slots: Vec<RangeInclusive<u16>>,
}

impl NodeInfo {
    /// Whether it takes writes.
    pub fn is_master(&self) -> bool {
        self.replica_of.is_none()
    }
}

/// The nodes at one moment. It is replaced, never changed.
#[derive(Default)]
pub(crate) struct Layout {
    /// Outside a cluster there is one.
    pub shards: Vec<Shard>,
    pub sentinels: Vec<Arc<Node>>,
    /// Each slot's index in `shards`. Empty outside a cluster.
    owners: Vec<u16>,
}

pub(crate) struct Shard {
    pub master: Arc<Node>,
    pub replicas: Vec<Arc<Node>>,
    pub slots: Vec<RangeInclusive<u16>>,
}

impl Layout {
    pub fn new(shards: Vec<Shard>, sentinels: Vec<Arc<Node>>) -> Self {
        let mut owners = Vec::new();
        for (index, shard) in (0..).zip(&shards) {
            for range in &shard.slots {
                owners.resize(SLOTS.into(), u16::MAX);
                owners[usize::from(*range.start())..=usize::from(*range.end())].fill(index);
            }
        }
        Self { shards, sentinels, owners }
    }

    /// The shard of a slot. With no slot, any will do.
    #[inline]
    pub fn shard(&self, slot: Option<u16>) -> Result<&Shard> {
        let shard = match (&self.shards[..], slot) {
            ([only], None) => Some(only),
            (all, None) => all.iter().find(|shard| shard.master.endpoint.is_responsive()).or(all.first()),
            (all, Some(slot)) => {
                self.owners.get(usize::from(slot)).and_then(|&owner| all.get(usize::from(owner)))
            }
        };
        shard.ok_or_else(|| unserved(slot))
    }

    /// The data nodes.
    pub fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.shards.iter().flat_map(|shard| [&shard.master].into_iter().chain(&shard.replicas))
    }

    pub fn find(&self, address: &Address) -> Option<&Arc<Node>> {
        self.nodes().chain(&self.sentinels).find(|node| node.address() == address)
    }

    pub fn is_master(&self, address: &Address) -> bool {
        self.shards.iter().any(|shard| shard.master.address() == address)
    }

    pub fn describe(&self) -> Vec<NodeInfo> {
        let mut nodes = Vec::new();
        for Shard { master, replicas, slots } in &self.shards {
            let info = |node: &Node, replica_of| NodeInfo {
                address: node.address().clone(),
                replica_of,
                slots: slots.clone(),
            };
            nodes.push(info(master, None));
            nodes.extend(replicas.iter().map(|replica| info(replica, Some(master.address().clone()))));
        }
        nodes
    }
}

impl Shard {
    /// A replica to read from, or `None` for the master.
    pub fn replica_for(&self, policy: ReadFrom) -> Result<Option<&Arc<Node>>> {
        let mut responsive = self.replicas.iter().filter(|replica| replica.endpoint.is_responsive());
        let count = responsive.clone().count();
        let master_too = policy == ReadFrom::Any && self.master.endpoint.is_responsive();
        let chosen = responsive.nth(fastrand::usize(..(count + usize::from(master_too)).max(1)));
        match policy {
            ReadFrom::Master => Ok(None),
            ReadFrom::PreferReplica | ReadFrom::Any => Ok(chosen),
            ReadFrom::Replica => {
                chosen.or_else(|| fastrand::choice(&self.replicas)).map(Some).ok_or_else(|| {
                    let cause = "it has no healthy replica, and the read policy allows only replicas";
                    Error::new(ErrorKind::Connection, cause).at(self.master.address())
                })
            }
        }
    }
}

#[cold]
fn unserved(slot: Option<u16>) -> Error {
    let cause = slot.map_or("no master is known".into(), |slot| format!("no node serves slot {slot}"));
    Error::new(ErrorKind::Connection, cause)
}
