//! What most programs need: `use redgrid::prelude::*;`.

pub use crate::codec::Codec;
pub use crate::config::{Config, ReadFrom};
pub use crate::data::Object as _;
pub use crate::messaging::TopicEvent;
pub use crate::raw::cmd;
pub use crate::sync::{MultiLock, Rate, RedLock};
pub use crate::time::{millis, mins, secs};
pub use crate::{Block as _, Grid, Operation, Outcome, Script, Sources};
