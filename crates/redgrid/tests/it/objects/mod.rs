//! The objects that have Redisson's layouts.

mod map_cache;
