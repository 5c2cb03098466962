//! Which node serves what, and keeping that knowledge current.
//!
//! Each kind of deployment only knows how to describe itself as [`ShardView`]s. The [`Directory`] turns
//! those into the [`Layout`] that commands are routed by.

mod cluster;
mod directory;
mod fixed;
mod layout;
mod probe;
mod sentinel;
mod watcher;

use std::ops::RangeInclusive;

pub(crate) use cluster::parse_address;
pub(crate) use directory::Directory;
pub(crate) use layout::{Layout, Shard};
pub use layout::{NodeInfo, SLOTS, slot};
pub(crate) use watcher::watch;

use crate::settings::Address;

/// One master and its replicas, as the servers describe them.
#[derive(Clone, Debug, PartialEq)]
struct ShardView {
    master: Address,
    /// The healthy ones.
    replicas: Vec<Address>,
    /// Empty outside a cluster.
    slots: Vec<RangeInclusive<u16>>,
    confirmers: Confirmers,
}

/// Which replicas must confirm a write.
#[derive(Clone, Debug, PartialEq)]
enum Confirmers {
    /// This many, where nothing but the nodes themselves can be asked.
    Count(usize),
    /// Every healthy one that has ever been in sync, where the deployment promotes replicas by itself.
    /// Unless the view is `settled`, a replica that calls itself a master may just have been promoted.
    Healthy { settled: bool },
}
