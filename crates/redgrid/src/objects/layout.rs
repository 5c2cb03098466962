//! An object's keys, and what applies to all of them at once.

use std::sync::Arc;
use std::time::Duration;

use redgrid_driver::commands::{Spec, table};
use redgrid_driver::pubsub::{Channel, ChannelKind};
use redgrid_driver::{Command, FromReply, Reader, Script};

use crate::codec::Codecs;
use crate::data::{Encode, Key, read_unless_negative, script};
use crate::grid::Name;
use crate::sync::core::tagged;
use crate::{Call, Error, ErrorKind, Grid, Result};

/// The most items that one script takes from its caller.
pub(super) const MAX_BATCH: usize = 10_000;

/// What goes before and after an object's name, to make that of a side key or a channel.
pub(super) type Affixes = (&'static str, &'static str);

/// The keys that a kind of object has.
pub(super) struct Shape {
    pub noun: &'static str,
    pub side_keys: &'static [Affixes],
    /// Whether each value in the main hash names a further key.
    pub has_value_keys: bool,
}

impl Shape {
    pub const fn new(noun: &'static str, side_keys: &'static [Affixes]) -> Self {
        Self { noun, side_keys, has_value_keys: false }
    }
}

/// The keys of one object. A name that is refused fails each operation, since making a handle cannot fail.
#[derive(Clone)]
pub(super) struct Layout {
    pub key: Key,
    side_keys: Arc<[Vec<u8>]>,
    shape: &'static Shape,
}

impl Layout {
    pub fn new(grid: &Grid, shape: &'static Shape, name: &[u8]) -> Self {
        let stored = checked_name(grid, shape, name);
        let name = stored.as_deref().unwrap_or_default();
        let side_keys = shape.side_keys.iter().map(|(prefix, suffix)| tagged(prefix, name, suffix)).collect();
        Self { key: Key::new(grid, stored), side_keys, shape }
    }

    /// The same keys outside any session, for work that no caller waits for.
    pub fn detached(&self) -> Self {
        Self { key: Key::new(&self.grid().verbatim(), self.key.stored().clone()), ..self.clone() }
    }

    #[inline]
    pub fn grid(&self) -> &Grid {
        self.key.grid()
    }

    pub fn noun(&self) -> &'static str {
        self.shape.noun
    }

    /// The stored name; empty if it was refused.
    pub fn name(&self) -> &[u8] {
        self.key.stored().as_deref().unwrap_or_default()
    }

    pub fn derived(&self, (prefix, suffix): Affixes) -> Vec<u8> {
        tagged(prefix, self.name(), suffix)
    }

    /// Another key in the object's slot.
    pub fn side_key(&self, affixes: Affixes) -> Key {
        Key::new(self.grid(), self.key.stored().clone().map(|_| self.derived(affixes).into()))
    }

    /// A channel that is sharded where Redisson's would be.
    pub fn channel(&self, affixes: Affixes) -> Channel {
        Channel::new(self.grid().client().wakeup_kind(), self.derived(affixes))
    }

    /// The command that publishes on such a channel.
    pub fn publish(&self) -> &'static Spec {
        match self.grid().client().wakeup_kind() {
            ChannelKind::Sharded => &table::SPUBLISH,
            _ => &table::PUBLISH,
        }
    }

    /// The start of a call with the main key and the side keys as KEYS.
    #[inline]
    pub fn script(&self, script: &Script) -> Command {
        self.push_keys(script.call(1 + self.side_keys.len()))
    }

    #[inline]
    pub fn run<T: FromReply>(&self, command: Command) -> Call<T> {
        self.key.plain(command)
    }

    pub fn push_keys(&self, command: Command) -> Command {
        command.arg(&self.key).arg(&*self.side_keys)
    }

    /// Runs the command `verb` on every key. The caller appends its argument.
    pub fn on_all_keys(&self, verb: &str) -> Command {
        self.script(script!("value_keys.lua", "all_keys.lua")).arg(self.value_key_prefix()).arg(verb)
    }

    pub fn time_to_live(&self) -> Call<Option<Duration>> {
        self.key.call(self.script(script!("time_to_live.lua")).read_only(), read_millis)
    }

    pub fn rename(&self, name: &[u8]) -> Call<()> {
        let new = Self::new(self.grid(), self.shape, name);
        let command = script!("value_keys.lua", "rename.lua").call(2 + 2 * self.side_keys.len());
        let command = new.push_keys(self.push_keys(command));
        self.run(command.arg(self.value_key_prefix()).arg(new.value_key_prefix()))
    }

    pub fn value_key_prefix(&self) -> Vec<u8> {
        if self.shape.has_value_keys { self.derived(("", ":")) } else { Vec::new() }
    }
}

fn checked_name(grid: &Grid, shape: &Shape, name: &[u8]) -> Result<Name> {
    let stored = grid.stored_name(name)?;
    let cause = if name.is_empty() {
        "its name is empty"
    } else if grid.client().is_cluster() && !keeps_its_slot(&stored) {
        "with the braces in its name, Redisson's layout would put its keys in different cluster slots"
    } else {
        return Ok(stored);
    };
    let name = String::from_utf8_lossy(&stored);
    Err(Error::new(ErrorKind::InvalidInput, format!("the {} {name:?} cannot be used: {cause}", shape.noun)))
}

/// Whether every name derived from this one is in its slot: it has a hash tag, or no braces.
fn keeps_its_slot(name: &[u8]) -> bool {
    match name.iter().position(|&byte| byte == b'{') {
        Some(open) => name[open..].iter().position(|&byte| byte == b'}').is_some_and(|close| close > 1),
        None => !name.contains(&b'}'),
    }
}

/// A number of milliseconds; `None` if it is negative.
pub(super) fn read_millis(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<Option<Duration>> {
    Ok(read_unless_negative(reply, codecs)?.map(Duration::from_millis))
}

/// Appends a batch, and refuses one that would hold the server for long.
pub(super) fn push_batch<I: IntoIterator>(
    command: Command,
    items: I,
    push: impl FnMut(Command, I::Item) -> Command,
) -> Command {
    let mut items = items.into_iter();
    let command = items.by_ref().take(MAX_BATCH).fold(command, push);
    match items.next() {
        Some(_) => command.refuse(format!("one call takes at most {MAX_BATCH} items")),
        None => command,
    }
}

/// Appends a size that must be at least 1 and fit Java's `int`.
pub(super) fn push_size(command: Command, what: &str, size: usize) -> Command {
    match i32::try_from(size) {
        Ok(1..) => command.arg(size),
        _ => command.refuse(format!("{what} must be between 1 and {}, not {size}", i32::MAX)),
    }
}

/// Makes a handle with a `layout` field, and the further fields named, `Clone` and `Debug`.
macro_rules! layout_handle {
    ($handle:ident $(<$($type:ident),+>)? { $($field:ident),* }) => {
        impl$(<$($type),+>)? Clone for $handle$(<$($type),+>)? {
            fn clone(&self) -> Self {
                Self { layout: self.layout.clone(), $($field: self.$field.clone()),* }
            }
        }

        impl$(<$($type),+>)? ::std::fmt::Debug for $handle$(<$($type),+>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.layout.key).finish()
            }
        }
    };
}
pub(super) use layout_handle;

/// As [`layout_handle`], with the operations on the object as a whole.
macro_rules! object {
    ($handle:ident $(<$($type:ident),+>)? { $($field:ident),* }) => {
        $crate::objects::layout::layout_handle!($handle $(<$($type),+>)? { $($field),* });

        /// The object as a whole. Each of these covers all its keys, in one step.
        impl$(<$($type),+>)? $handle$(<$($type),+>)? {
            /// Whether any of its keys exists.
            #[doc(alias = "isExists")]
            pub fn exists(&self) -> $crate::Call<bool> {
                let command = ::redgrid_driver::Command::new(&::redgrid_driver::commands::table::EXISTS);
                self.layout.run(self.layout.push_keys(command))
            }

            /// Deletes it, with its settings, and tells whether it existed.
            pub fn delete(&self) -> $crate::Call<bool> {
                self.layout.run(self.layout.on_all_keys("UNLINK"))
            }

            /// Makes it expire after `ttl`, and tells whether it exists.
            pub fn expire(&self, ttl: ::std::time::Duration) -> $crate::Call<bool> {
                let command = self.layout.on_all_keys("PEXPIRE");
                self.layout.run($crate::data::Encode::millis(command, "a time to live", ttl))
            }

            /// Makes it expire at a moment, and tells whether it exists. A past moment deletes it.
            #[doc(alias = "expireAt")]
            pub fn expire_at(&self, moment: ::std::time::SystemTime) -> $crate::Call<bool> {
                self.layout.run($crate::data::Encode::moment(self.layout.on_all_keys("PEXPIREAT"), moment))
            }

            /// Takes its expiry away, and tells whether it had one.
            #[doc(alias = "clearExpire")]
            pub fn persist(&self) -> $crate::Call<bool> {
                self.layout.run(self.layout.on_all_keys("PERSIST"))
            }

            /// The time until it expires; `None` if it never does, or does not exist.
            #[doc(alias = "remainTimeToLive")]
            pub fn time_to_live(&self) -> $crate::Call<Option<::std::time::Duration>> {
                self.layout.time_to_live()
            }

            /// Gives it another name in this view, replacing the object that has that name. It is an error if it
            /// does not exist. This handle keeps the old name.
            pub fn rename(&self, name: impl AsRef<[u8]>) -> $crate::Call<()> {
                self.layout.rename(name.as_ref())
            }
        }
    };
}
pub(super) use object;
