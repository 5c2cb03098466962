//! The objects that have Redisson's layouts.

mod bloom;
mod everywhere;
mod local_map;
mod map_cache;
mod multimaps;
mod ordered;
mod queues;
