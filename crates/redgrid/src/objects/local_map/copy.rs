//! The entries that a local cached map has in memory.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use lru::LruCache;

use crate::objects::hash::Hash;

/// A value as it is stored, or `None` for a key that has none.
pub(super) type Stored = Option<Arc<[u8]>>;

enum Slot {
    /// A read is under way. Whatever removes this cancels the read's fill.
    Reserved(Ticket),
    Filled {
        stored: Stored,
        until: Option<Instant>,
    },
}

pub(super) type Ticket = u64;

pub(super) enum Lookup {
    Hit(Stored),
    /// With a ticket, unless nothing may be kept now.
    Miss(Option<Ticket>),
}

pub(super) struct LocalCopy {
    slots: LruCache<Hash, Slot>,
    capacity: usize,
    last_ticket: Ticket,
    /// Whether every change is being heard of.
    is_listening: bool,
    /// The Java transactions that are committing, and when each is given up on.
    commits: HashMap<Vec<u8>, Instant>,
}

impl LocalCopy {
    pub fn new(capacity: usize) -> Self {
        // An unbounded one takes no memory before it is used.
        let slots = LruCache::unbounded();
        Self { slots, capacity, last_ticket: 0, is_listening: true, commits: HashMap::new() }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn look_up(&mut self, key: &Hash) -> Lookup {
        match self.slots.get(key) {
            Some(Slot::Filled { stored, until }) if until.is_none_or(|until| Instant::now() < until) => {
                Lookup::Hit(stored.clone())
            }
            Some(Slot::Reserved(ticket)) => Lookup::Miss(Some(*ticket)),
            _ => Lookup::Miss(self.reserve(key)),
        }
    }

    fn reserve(&mut self, key: &Hash) -> Option<Ticket> {
        self.commits.retain(|_, until| Instant::now() < *until);
        if !self.is_listening || !self.commits.is_empty() {
            return None;
        }
        self.last_ticket += 1;
        self.slots.put(*key, Slot::Reserved(self.last_ticket));
        if self.slots.len() > self.capacity {
            self.slots.pop_lru();
        }
        Some(self.last_ticket)
    }

    pub fn fill(&mut self, key: &Hash, ticket: Ticket, stored: Stored, until: Option<Instant>) {
        if let Some(slot) = self.slots.peek_mut(key)
            && matches!(slot, Slot::Reserved(held) if *held == ticket)
        {
            *slot = Slot::Filled { stored, until };
        }
    }

    /// Forgets these keys, or with `None` all.
    pub fn forget(&mut self, keys: Option<&[Hash]>) {
        match keys {
            Some(keys) => keys.iter().for_each(|key| drop(self.slots.pop(key))),
            None => self.slots.clear(),
        }
    }

    pub fn set_listening(&mut self, is_listening: bool) {
        self.is_listening = is_listening;
        self.forget(None);
    }

    /// Keeps nothing while a Java transaction commits: until `until`, or until this is called with `None`.
    pub fn set_commit(&mut self, id: &[u8], until: Option<Instant>) {
        self.commits.retain(|other, until| other != id && Instant::now() < *until);
        self.commits.extend(until.map(|until| (id.to_vec(), until)));
        self.forget(None);
    }
}
