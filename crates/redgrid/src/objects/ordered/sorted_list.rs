//! A list that its clients keep in order.
//!
//! Only a client can compare elements, so it searches for the two between which a new one belongs, and a script
//! inserts it if they are still neighbours. Redisson's lock is taken only after a conflict, or when it is held.

use std::cmp::Ordering;
use std::time::Duration;

use redgrid_driver::commands::table;
use redgrid_driver::{ToArgs, runtime};
use tokio::sync::oneshot;

use crate::codec::Data;
use crate::data::script;
use crate::objects::layout::{Affixes, Layout};
use crate::{Error, ErrorKind, Result};

const LOCK: Affixes = ("redisson_sortedset_lock:", "");
/// It outlasts the lease of a Java client that died with the lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);
/// With the lock, only a change that was already under way can conflict.
const LOCKED_ATTEMPTS: usize = 8;

type Element = Vec<u8>;

pub(super) struct SortedList<T> {
    pub layout: Layout,
    pub compare: fn(&T, &T) -> Ordering,
    /// Whether the order is the type's own, so that a Java comparator cannot be the same.
    pub is_natural: bool,
}

pub(super) enum Change {
    Insert { element: Element, unique: bool },
    Remove(Element),
    PopFront,
    PopBack,
}

/// The elements on either side of a place, with their indexes. Equal elements are before it.
#[derive(Default)]
struct Gap {
    before: Option<(i64, Element)>,
    after: Option<(i64, Element)>,
    follows_its_equal: bool,
}

/// The type's own order, except that strings compare by UTF-16 code units, as Java's do.
pub(super) fn natural<T: Ord + 'static>(a: &T, b: &T) -> Ordering {
    match (castaway::cast!(a, &String), castaway::cast!(b, &String)) {
        (Ok(a), Ok(b)) => a.encode_utf16().cmp(b.encode_utf16()),
        _ => a.cmp(b),
    }
}

impl<T: Data> SortedList<T> {
    /// Returns the element that was inserted or removed, if any.
    pub async fn apply(&self, change: &Change) -> Result<Option<Element>> {
        if let Some(done) = self.attempt(change, false).await? {
            return Ok(done);
        }
        let lock = self.layout.grid().verbatim().lock(self.layout.derived(LOCK));
        let guard = lock.acquire().timeout(LOCK_TIMEOUT).await?;
        for _ in 0..LOCKED_ATTEMPTS {
            if let Some(done) = self.attempt(change, guard.is_held()).await? {
                return Ok(done);
            }
        }
        let cause =
            format!("{:?} is not in this client's order, or is changed without its lock", self.layout.key);
        Err(Error::new(ErrorKind::Conflict, cause))
    }

    /// Removes an element from one end. If its caller has gone by then, the element goes back to its place.
    pub async fn pop(mut self, end: Change, unique: bool) -> Result<Option<T>> {
        self.layout = self.layout.detached();
        let counted = self.layout.grid().queues().count_return();
        let (deliver, delivered) = oneshot::channel();
        let (acknowledge, acknowledged) = oneshot::channel::<()>();
        let codec = self.layout.key.codecs().value_codec().clone();
        runtime::background().spawn(async move {
            let popped = self.apply(&end).await;
            let _ = deliver.send(popped.clone());
            if let Ok(Some(element)) = popped
                && acknowledged.await.is_err()
                && let Err(error) = self.put_back(element, &end, unique).await
            {
                tracing::warn!(target: "redgrid", "what a pop took and nobody received may be lost: {error}");
            }
            drop(counted);
        });
        let popped =
            delivered.await.map_err(|_| Error::new(ErrorKind::Decode, "a comparison panicked"))??;
        let element = popped.map(|element| codec.decode(&element)).transpose()?;
        let _ = acknowledge.send(());
        Ok(element)
    }

    async fn put_back(&self, element: Element, end: &Change, unique: bool) -> Result<()> {
        if self.decode(&element).is_ok() {
            return self.apply(&Change::Insert { element, unique }).await.map(drop);
        }
        let push = if matches!(end, Change::PopFront) { &table::LPUSH } else { &table::RPUSH };
        self.layout.run(self.layout.key.command(push).arg(element)).await
    }

    /// `None` after a conflict.
    async fn attempt(&self, change: &Change, has_lock: bool) -> Result<Option<Option<Element>>> {
        let command = script!("change.lua").call(2).arg(&self.layout.key).arg(self.layout.derived(LOCK));
        let mut command = command.arg(has_lock);
        match change {
            Change::PopFront => "front".write_args(&mut command),
            Change::PopBack => "back".write_args(&mut command),
            Change::Remove(element) => ("remove", element).write_args(&mut command),
            Change::Insert { element, unique } => {
                let Gap { before, after, follows_its_equal } = self.search(element).await?;
                if *unique && follows_its_equal {
                    return Ok(Some(None));
                }
                let neighbours = match (&before, &after) {
                    (None, None) => "none",
                    (Some(_), None) => "before",
                    (None, Some(_)) => "after",
                    (Some(_), Some(_)) => "both",
                };
                let sides = [before, after].map(|side| side.map(|(_, element)| element));
                (("insert", element), neighbours, sides).write_args(&mut command);
            }
        }
        Ok(self.layout.run::<Option<Vec<Element>>>(command).await?.map(|mut done| done.pop()))
    }

    /// Narrows the gap until its sides are neighbours. A change meanwhile can make it wrong, never endless.
    async fn search(&self, element: &[u8]) -> Result<Gap> {
        let mut gap = Gap::default();
        loop {
            let first = gap.before.as_ref().map_or(0, |(index, _)| index + 1);
            let last = gap.after.as_ref().map_or(-1, |(index, _)| index - 1);
            if gap.after.is_some() && first > last {
                return Ok(gap);
            }
            let order = if self.is_natural { "natural" } else { "custom" };
            let probe = self.layout.script(script!("probe.lua")).arg((first, last, order)).read_only();
            let (length, probes): (i64, Vec<_>) = self.layout.run(probe).on_master().await?;
            let found_none = probes.is_empty();
            self.narrow(&mut gap, element, probes)?;
            if found_none || gap.after.is_none() && gap.before.as_ref().is_some_and(|it| it.0 + 1 == length) {
                return Ok(gap);
            }
        }
    }

    fn narrow(&self, gap: &mut Gap, element: &[u8], probes: Vec<(i64, Element)>) -> Result<()> {
        let element = self.decode(element)?;
        for probe in probes {
            let order = (self.compare)(&self.decode(&probe.1)?, &element);
            if order.is_gt() {
                gap.after = Some(probe);
                break;
            }
            (gap.before, gap.follows_its_equal) = (Some(probe), order.is_eq());
        }
        Ok(())
    }

    fn decode(&self, element: &[u8]) -> Result<T> {
        self.layout.key.codecs().value_codec().decode(element)
    }
}
