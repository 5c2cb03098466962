use std::fmt;
use std::sync::{Arc, LazyLock, Weak};

use redgrid_driver::commands::{Spec, table};
use redgrid_driver::pubsub::ChannelKind;
use redgrid_driver::{Client, Command, Script};

use super::Locks;
use super::line::Line;
use crate::grid::Name;
use crate::{Error, ErrorKind, Grid, Result};

/// A kind of lock: its scripts and little else.
///
/// Both scripts take a batch: a key for each lock, and an owner and a lease in milliseconds for each. They
/// reply with an integer for each, positive for success, and may safely run twice.
pub(crate) struct Kind {
    /// For a busy lock it replies with minus the milliseconds after which to try again, or 0.
    pub acquire: LazyLock<Script>,
    pub renew: LazyLock<Script>,
    /// Its replies are whether the owner had the lock, then how many waiters were woken.
    pub release: fn(&Target, owner: &[u8]) -> Command,
    /// Where releases are announced.
    pub channel: fn(name: &[u8]) -> Vec<u8>,
}

/// Redisson's name for an object's side key or channel, which is in the object's cluster slot.
pub(crate) fn tagged(prefix: &str, name: &[u8], suffix: &str) -> Vec<u8> {
    let (open, close): (&[u8], &[u8]) = if name.contains(&b'{') { (b"", b"") } else { (b"{", b"}") };
    [prefix.as_bytes(), open, name, close, suffix.as_bytes()].concat()
}

/// One lock of one client.
#[derive(Clone)]
pub(crate) struct Target {
    pub(super) locks: Arc<Locks>,
    pub(super) kind: &'static Kind,
    name: Name,
}

impl Target {
    pub fn new(grid: &Grid, kind: &'static Kind, name: &[u8]) -> Result<Self> {
        let target = Self { locks: grid.locks().clone(), kind, name: grid.full_name(name)? };
        let client = target.client();
        let cause = if name.is_empty() {
            "its name is empty"
        } else if client.is_cluster() && client.slot_of(&target.channel()) != client.slot_of(target.name()) {
            "a brace that is not part of a {hash tag} would put its keys and channel in different cluster slots"
        } else {
            return Ok(target);
        };
        Err(target.explain("using", Error::new(ErrorKind::InvalidInput, cause)))
    }

    /// Never a session's.
    pub fn client(&self) -> &Client {
        &self.locks.client
    }

    pub fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn channel(&self) -> Vec<u8> {
        (self.kind.channel)(&self.name)
    }

    pub(super) fn channel_kind(&self) -> ChannelKind {
        *self.locks.wakeup_kind.get_or_init(|| self.client().wakeup_kind())
    }

    /// The command that announces on the channel.
    pub fn publish(&self) -> &'static Spec {
        if self.channel_kind() == ChannelKind::Sharded { &table::SPUBLISH } else { &table::PUBLISH }
    }

    /// Names the lock in an error, as in "acquiring the lock".
    #[cold]
    pub fn explain(&self, verb: &str, error: Error) -> Error {
        error.during(format_args!("{verb} the lock {self:?}"))
    }

    /// Tells a holder in this process that it no longer has the lock.
    pub fn lose_local_hold(&self, reason: &'static str) {
        let line = self.locks.lines.lock().get(&self.line_key()).and_then(Weak::upgrade);
        if let Some(lease) = line.and_then(|line: Arc<Line>| line.holder()) {
            lease.lose(reason);
        }
    }

    pub(super) fn line_key(&self) -> (usize, Name) {
        (std::ptr::from_ref(self.kind).addr(), self.name.clone())
    }

    pub(super) fn display_name(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display_name().fmt(f)
    }
}
