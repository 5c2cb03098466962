//! The integration tests, as one binary.

mod codec;
mod config;
mod core;
mod lock;
mod messaging;
mod support;
mod topology;
