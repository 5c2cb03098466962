//! redgrid beside real Redisson and Spring Data Redis.

mod peer;
