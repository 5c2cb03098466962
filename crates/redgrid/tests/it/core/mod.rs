//! The driver and the basic API on one server.

mod api;
mod bad_input;
mod connecting;
mod faults;
mod runtimes;
