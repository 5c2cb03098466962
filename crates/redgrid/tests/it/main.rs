//! The integration tests, as one binary.

mod cache;
mod codec;
mod config;
mod core;
mod data;
mod lock;
mod messaging;
mod objects;
mod raw;
mod script;
mod support;
mod topology;
mod transaction;
