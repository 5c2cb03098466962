//! The integration tests, as one binary.

mod codec;
mod config;
