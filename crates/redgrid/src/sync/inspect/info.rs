use std::fmt;
use std::time::Duration;

/// What the server had for one lock at one moment, from [`Grid::inspect_lock`](crate::Grid::inspect_lock).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LockInfo {
    /// Its name in the view that was asked.
    pub name: Vec<u8>,
    /// What its keys say that it is.
    pub kind: LockKind,
    /// Who has it, in the order of their ids.
    pub holders: Vec<Holder>,
    /// A fair lock's waiters, the next one first.
    pub queue: Vec<OwnerId>,
    /// Whether there are more than the 1,000 holders, permits or waiters that are named.
    pub is_partial: bool,
    /// How many clients listen for a release, each for any number of its own waiters. It is `None` if a server
    /// would not say. A fair lock's waiters are in [`queue`](Self::queue) instead.
    pub listeners: Option<u64>,
    /// The last fencing token that was given out.
    pub token: Option<u64>,
    /// A semaphore's free permits, or a latch's count.
    pub count: Option<i64>,
}

/// The layout that a lock's keys have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LockKind {
    /// A plain lock, a part of a `RedLock`, or a fair lock for which nobody waits.
    Plain,
    /// A fair lock that has a queue.
    Fair,
    /// A lock that has a token counter.
    Fenced,
    /// A read-write lock that readers have.
    Read,
    /// A read-write lock that a writer has.
    Write,
    /// A string with an expiry, whose value is taken to be its owner.
    String,
    /// An expirable semaphore of which permits are held.
    Permits,
    /// A number with no holder: a semaphore or a latch, or else a mere counter.
    Count,
}

impl LockKind {
    const ALL: [Self; 8] = [
        Self::Plain,
        Self::Fair,
        Self::Fenced,
        Self::Read,
        Self::Write,
        Self::String,
        Self::Permits,
        Self::Count,
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.to_string() == name)
    }
}

/// Its name in lower case.
impl fmt::Display for LockKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One holder of a lock.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holder {
    /// Its id at the server.
    pub owner: OwnerId,
    /// Its permits, or how often a Java holder has entered. A redgrid holder counts re-entries by itself.
    pub count: u64,
    /// How long the hold lasts if it is not renewed; `None` is for ever.
    pub time_left: Option<Duration>,
}

/// A holder's or a waiter's id at the server. Any client may have written it, so it may be any bytes.
///
/// redgrid's is `<random>@<host>/<pid>:<n>`, and Redisson's `<UUID>:<thread>`. A Java permit's is 32 hex digits.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnerId(pub(super) Vec<u8>);

impl OwnerId {
    /// The host name and process id of a redgrid owner.
    pub fn process(&self) -> Option<(&str, u32)> {
        let (random, place) = self.client()?.split_once('@')?;
        let (host, pid) = place.split_once('/')?;
        is_hex(random, 16).then_some((host, pid.parse().ok()?))
    }

    /// Whether redgrid or Redisson made it.
    pub(super) fn is_familiar(&self) -> bool {
        let is_uuid = |client: &str| client.len() == 36 && is_hex(&client.replace('-', ""), 32);
        self.process().is_some() || self.client().is_some_and(is_uuid)
    }

    fn client(&self) -> Option<&str> {
        let (client, number) = str::from_utf8(&self.0).ok()?.rsplit_once(':')?;
        number.parse::<i128>().is_ok().then_some(client)
    }
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl AsRef<[u8]> for OwnerId {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for OwnerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}
