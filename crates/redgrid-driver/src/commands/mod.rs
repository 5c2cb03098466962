//! Commands: what the driver knows about each, and how one is put together.

mod args;
mod command;
mod inspect;
mod script;
pub(crate) mod spares;
mod spec;
pub mod table;

pub use args::ToArgs;
pub(crate) use command::Flag;
pub use command::{Command, cmd};
pub(crate) use inspect::common_slot;
pub use script::Script;
pub use spec::{Access, Keys, Spec, Version, Wait};
