//! Which node serves what, and keeping that knowledge current.
//!
//! Each kind of deployment only knows how to describe itself in a [`Survey`]. The [`Directory`] turns
//! that into the [`Layout`] that commands are routed by.

mod cluster;
mod confirmers;
mod directory;
mod fixed;
mod layout;
mod probe;
mod sentinel;
mod survey;
mod watcher;

pub(crate) use cluster::parse_address;
use confirmers::Confirmers;
pub(crate) use directory::Directory;
pub(crate) use layout::{Layout, Shard};
pub use layout::{NodeInfo, SLOTS, slot};
use survey::{ShardView, Survey};
pub(crate) use watcher::watch;
