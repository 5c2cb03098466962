use std::time::Duration;

use redgrid_driver::Command;

use crate::Call;
use crate::data::Encode;
use crate::operation::operation;

/// A write to a map cache, from [`MapCache::insert`](super::MapCache::insert).
#[derive(Debug)]
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct InsertEntry {
    call: Call<bool>,
    ttl: Option<Duration>,
    max_idle: Option<Duration>,
    when: &'static str,
}

impl InsertEntry {
    pub(super) fn new(call: Call<bool>) -> Self {
        Self { call, ttl: None, max_idle: None, when: "always" }
    }

    /// Makes the entry expire after this long.
    pub fn ttl(self, ttl: Duration) -> Self {
        Self { ttl: Some(ttl), ..self }
    }

    /// Makes the entry expire once it has not been read for this long.
    #[doc(alias = "maxIdleTime")]
    pub fn max_idle(self, time: Duration) -> Self {
        Self { max_idle: Some(time), ..self }
    }

    /// Writes only if the key has no live entry, and tells whether it did so.
    #[doc(alias("putIfAbsent", "fastPutIfAbsent"))]
    pub fn if_absent(self) -> Self {
        Self { when: "absent", ..self }
    }

    /// Writes only if the key has a live entry, and tells whether it did so.
    #[doc(alias("putIfExists", "fastReplace"))]
    pub fn if_present(self) -> Self {
        Self { when: "present", ..self }
    }
}

operation!([] InsertEntry => bool, |insert| insert.call.map_command(|command| {
    let command = push_limit(command, "a time to live", insert.ttl);
    push_limit(command, "an idle time", insert.max_idle).arg(insert.when)
}));

fn push_limit(command: Command, what: &str, limit: Option<Duration>) -> Command {
    match limit {
        Some(limit) => command.millis(what, limit),
        None => command.arg(0),
    }
}
