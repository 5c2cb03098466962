use redgrid_driver::{Command, Script};

use super::Target;

/// A kind of lock: its scripts and little else.
///
/// `acquire` and `renew` take a batch. For each entry they get the name and the side keys; then the owner, the
/// lease in milliseconds and the kind's own arguments; and last the number of entries. They reply with an
/// integer for each, positive for success.
pub(crate) struct Kind {
    /// For a busy lock it replies with minus the milliseconds after which to try again, or 0.
    pub acquire: Lua,
    pub renew: Lua,
    /// Its reply is whether the owner had the lock, then how many other waiters were woken.
    pub release: Option<Release>,
    pub side_keys: fn(&Target) -> Vec<Vec<u8>>,
    pub arguments: fn(&Target, Attempt, &mut Command),
    /// Where releases are announced.
    pub channel: Option<ChannelOf>,
    pub waiting: Waiting,
    /// Whether a refused try leaves the waiter's id at the server.
    pub records_waiters: bool,
    /// Without this, nothing can be sent twice, confirmed or renewed.
    pub records_holders: bool,
    /// Whether a Java client may cut the lease to its own watchdog timeout.
    pub java_cuts_lease: bool,
    /// The kind that shares the key, as reading does with writing.
    pub sibling: Option<&'static Kind>,
}

type Release = fn(&Target, owner: &[u8]) -> Command;
type ChannelOf = fn(name: &[u8]) -> Vec<u8>;

impl Kind {
    /// What a kind need not say.
    pub const DEFAULT: Self = Self {
        acquire: || unreachable!("this kind is not acquired by the core"),
        renew: || unreachable!("this kind is not renewed"),
        release: None,
        side_keys: |_| Vec::new(),
        arguments: |_, _, _| {},
        channel: None,
        waiting: Waiting::Exclusive { passes: false },
        records_waiters: false,
        records_holders: true,
        java_cuts_lease: false,
        sibling: None,
    };

    pub(super) fn id(&'static self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(super) fn is_exclusive(&self) -> bool {
        matches!(self.waiting, Waiting::Exclusive { .. } | Waiting::AtServer)
    }
}

/// How one process's waiters share the work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waiting {
    /// They stand in line. With `passes`, a holder may hand over to the next with no round trip.
    Exclusive { passes: bool },
    /// They stand in line once the server has turned one of them down, and the first few contend together.
    Counted,
    /// All try whenever there is news, since all may get in.
    Together,
    /// Each has its own place at the server, and its own channel: the kind's, a colon, and its id.
    AtServer,
}

pub(crate) type Lua = fn() -> &'static Script;

/// The script made of these files, in order: shared functions first.
macro_rules! lua {
    ($($file:literal),+) => {
        (|| {
            static SCRIPT: ::std::sync::LazyLock<::redgrid_driver::Script> =
                ::std::sync::LazyLock::new(|| ::redgrid_driver::Script::new(concat!($(include_str!($file)),+)));
            &*SCRIPT
        }) as $crate::sync::core::Lua
    };
}
pub(crate) use lua;

/// Redisson's name for an object's side key or channel, which is in the object's cluster slot.
pub(crate) fn tagged(prefix: &str, name: &[u8], suffix: &str) -> Vec<u8> {
    let (open, close): (&[u8], &[u8]) = if name.contains(&b'{') { (b"", b"") } else { (b"{", b"}") };
    [prefix.as_bytes(), open, name, close, suffix.as_bytes()].concat()
}

/// What a script may need to know about one try.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attempt {
    /// Whether the caller will try again if it is refused.
    pub waits: bool,
    /// Whether an earlier try left its id at the server.
    pub known_before: bool,
}
