//! What all kinds of lock share: waiting, renewal, loss and clean-up.
//!
//! A [`Target`] names a lock. Its local waiters stand in a [`Line`](line::Line), whose head sends a
//! [`Claim`](claim::Claim) to the server. A granted claim becomes a [`Lease`](lease::Lease), which the
//! keeper renews and whose holders each have a [`Tenure`].

mod adopt;
mod batch;
mod claim;
mod clock;
mod contender;
mod keeper;
mod kind;
mod lease;
mod line;
mod signal;
mod target;
mod tenure;
mod wait;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

pub(crate) use adopt::{Adoption, adopt, adopt_in_place_of};
pub(crate) use claim::is_transient;
pub(crate) use kind::{Kind, Lua, Waiting, lua, tagged};
pub(crate) use lease::Terms;
use parking_lot::Mutex;
use redgrid_driver::Client;
use redgrid_driver::pubsub::ChannelKind;
pub(crate) use target::Target;
pub(crate) use tenure::{Tenure, Watch};
pub(crate) use wait::{acquire, busy, deadline_after, no_answer, try_acquire, until};

use self::line::Line;

use crate::{Error, ErrorKind, Result};

/// One client's locks.
pub(crate) struct Locks {
    client: Client,
    lease: Duration,
    java_watchdog: Duration,
    /// What every owner id starts with.
    client_id: String,
    next_owner: AtomicU64,
    wakeup_kind: OnceLock<ChannelKind>,
    lines: Mutex<HashMap<target::LineKey, Weak<Line>>>,
    bids: batch::Bids,
    keeper: keeper::Keeper,
    waiting: AtomicUsize,
    cleaning: AtomicUsize,
    closing: AtomicBool,
}

impl Locks {
    pub fn new(client: Client, lease: Duration, java_watchdog: Duration) -> Result<Arc<Self>> {
        let checked = |what, lease| {
            lease::check_lease(what, lease)
                .map_err(|error| Error::new(ErrorKind::Config, error.reason().to_owned()))
        };
        let (lease, java_watchdog) =
            (checked("lock_lease", lease)?, checked("java_watchdog_timeout", java_watchdog)?);
        let (next_owner, wakeup_kind, lines, bids, keeper, waiting, cleaning, closing) = Default::default();
        let client_id = client_id();
        Ok(Arc::new(Self {
            client,
            lease,
            java_watchdog,
            client_id,
            next_owner,
            wakeup_kind,
            lines,
            bids,
            keeper,
            waiting,
            cleaning,
            closing,
        }))
    }

    pub fn held(&self) -> usize {
        self.keeper.leases().iter().filter(|lease| lease.is_valid()).count()
    }

    pub fn waiting(&self) -> usize {
        self.waiting.load(Ordering::SeqCst)
    }

    pub fn cleaning(&self) -> usize {
        self.cleaning.load(Ordering::SeqCst)
    }

    /// Turns waiters away, and waits for holders and queued releases. Returns how many are left.
    pub async fn shutdown(&self, deadline: Instant) -> usize {
        self.closing.store(true, Ordering::SeqCst);
        let lines: Vec<_> = self.lines.lock().values().filter_map(Weak::upgrade).collect();
        lines.into_iter().for_each(|line| line.signal.raise());
        // In this order, since work only moves from one count to the next.
        let left = || self.waiting() + self.bids.under_way() + self.held() + self.cleaning();
        while left() > 0 && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        left()
    }

    fn check_open(&self) -> Result<()> {
        match self.closing.load(Ordering::SeqCst) {
            true => Err(Error::closed()),
            false => Ok(()),
        }
    }
}

/// Where Redisson has a UUID. Others treat it as opaque, so it also says who the holder is, at no cost.
fn client_id() -> String {
    let host = gethostname::gethostname().to_string_lossy().replace([':', '{', '}', '/', '@'], "-");
    // std seeds this from the system's randomness.
    format!("{:016x}@{host}/{}", RandomState::new().hash_one(Instant::now()), std::process::id())
}
