use std::fmt;
use std::sync::{Arc, Weak};

use redgrid_driver::commands::{Spec, table};
use redgrid_driver::pubsub::ChannelKind;
use redgrid_driver::{Client, Command};

use super::line::Line;
use super::{Kind, Locks, Lua};
use crate::grid::Name;
use crate::{Error, ErrorKind, Grid, Result};

/// One lock of one client.
#[derive(Clone)]
pub(crate) struct Target {
    pub(super) locks: Arc<Locks>,
    pub(super) kind: &'static Kind,
    name: Name,
    /// How many permits are wanted, for the kinds that count.
    pub permits: u32,
}

impl Target {
    pub fn new(grid: &Grid, kind: &'static Kind, name: &[u8]) -> Result<Self> {
        let target = Self::stored(grid, kind, grid.full_name(name)?)?;
        if name.is_empty() {
            return Err(target.explain("using", Error::new(ErrorKind::InvalidInput, "its name is empty")));
        }
        Ok(target)
    }

    /// For a name that is already as Redis stores it.
    pub fn stored(grid: &Grid, kind: &'static Kind, name: Name) -> Result<Self> {
        let target = Self { locks: grid.locks().clone(), kind, name, permits: 1 };
        let client = target.client();
        let strays = |other: Vec<u8>| client.slot_of(&other) != client.slot_of(target.name());
        let channel = || kind.channel.map(|channel| channel(target.name()));
        if client.is_cluster() && target.side_keys().into_iter().chain(channel()).any(strays) {
            let cause = "with the braces in its name, Redisson's layout would put its keys in different cluster slots";
            return Err(target.explain("using", Error::new(ErrorKind::InvalidInput, cause)));
        }
        Ok(target)
    }

    /// A key that the library has named itself, so that no prefix or mapper applies.
    pub fn at_key(grid: &Grid, kind: &'static Kind, key: &[u8]) -> Self {
        Self { locks: grid.locks().clone(), kind, name: key.into(), permits: 1 }
    }

    /// The same name as another kind, whose keys are the same.
    pub fn as_kind(&self, kind: &'static Kind) -> Self {
        Self { kind, ..self.clone() }
    }

    /// Never a session's.
    pub fn client(&self) -> &Client {
        &self.locks.client
    }

    pub fn client_id(&self) -> &str {
        &self.locks.client_id
    }

    pub fn belongs_to(&self, grid: &Grid) -> bool {
        Arc::ptr_eq(&self.locks, grid.locks())
    }

    pub fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn side_keys(&self) -> Vec<Vec<u8>> {
        (self.kind.side_keys)(self)
    }

    pub fn channel(&self) -> Vec<u8> {
        self.kind.channel.map(|channel| channel(&self.name)).unwrap_or_default()
    }

    pub fn channel_kind(&self) -> ChannelKind {
        *self.locks.wakeup_kind.get_or_init(|| self.client().wakeup_kind())
    }

    /// The command that announces on the channel.
    pub fn publish(&self) -> &'static Spec {
        if self.channel_kind() == ChannelKind::Sharded { &table::SPUBLISH } else { &table::PUBLISH }
    }

    /// Two script arguments: the command that announces, and the channel.
    pub fn announcer(&self) -> (&'static str, Vec<u8>) {
        (self.publish().name, self.channel())
    }

    /// The start of a call with the name and the side keys as KEYS.
    pub fn call(&self, script: Lua) -> Command {
        let side_keys = self.side_keys();
        script().call(1 + side_keys.len()).arg(self.name()).arg(side_keys)
    }

    /// Names the object in an error, as in "acquiring "name"".
    #[cold]
    pub fn explain(&self, verb: &str, error: Error) -> Error {
        let noun = if self.kind.records_holders { "the lock " } else { "" };
        error.during(format_args!("{verb} {noun}{self:?}"))
    }

    /// Tells the holders in this process that they no longer have the lock.
    pub fn lose_local_holds(&self, reason: &'static str) {
        let same = |other: &Self| other.kind.id() == self.kind.id() && other.name == self.name;
        self.locks
            .keeper
            .leases()
            .iter()
            .filter(|lease| same(lease.target()))
            .for_each(|lease| lease.lose(reason));
    }

    pub(super) fn sibling_line(&self) -> Option<Arc<Line>> {
        let key = self.as_kind(self.kind.sibling?).line_key();
        self.locks.lines.lock().get(&key).and_then(Weak::upgrade)
    }

    pub(super) fn line_key(&self) -> LineKey {
        (self.kind.id(), self.name.clone(), self.permits)
    }

    pub(super) fn display_name(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }
}

pub(super) type LineKey = (usize, Name, u32);

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display_name().fmt(f)
    }
}
