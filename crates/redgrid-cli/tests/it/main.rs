//! The real program, on real servers.

mod arguments;
mod cmd;
mod config;
mod demo;
mod inspect;
mod lock;
mod program;
mod terminal;
