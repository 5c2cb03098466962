//! redgrid beside real Redisson and Spring Data Redis.

mod cache;
mod cluster;
mod codecs;
mod config;
mod handles;
mod locks;
mod objects;
mod peer;
mod support;
mod topics;
