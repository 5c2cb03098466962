//! redgrid beside real Redisson and Spring Data Redis.

mod cache;
mod peer;
