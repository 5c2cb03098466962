//! Objects that are made of several keys or need upkeep. They have Redisson's layouts, so Java can share them.

mod bloom;
mod chores;
mod hash;
mod id_generator;
mod layout;
mod list_reads;
mod local_map;
mod map_cache;
mod multimap;
mod ordered;
mod queues;

pub use bloom::{BloomFilter, BloomSettings};
pub(crate) use chores::Chores;
pub use id_generator::IdGenerator;
pub use local_map::LocalCachedMap;
pub use map_cache::{EntryEvent, Eviction, InsertEntry, MapCache};
pub use multimap::Multimap;
pub use ordered::{OrderedSet, PriorityQueue};
pub use queues::{BoundedQueue, DelayedQueue, RingBuffer};
