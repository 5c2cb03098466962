//! Objects that are made of several keys or need upkeep. They have Redisson's layouts, so Java can share them.

mod chores;
mod layout;
mod map_cache;

pub(crate) use chores::Chores;
pub use map_cache::{EntryEvent, Eviction, InsertEntry, MapCache};
