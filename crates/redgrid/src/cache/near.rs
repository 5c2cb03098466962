//! The copy in memory. A hit takes no lock; all that changes the copy goes through one.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use redgrid_driver::Client;
use redgrid_driver::tracking::{Invalidate, Tracking};
use slab::Slab;

use crate::config::Address;
use crate::grid::Name;

pub(super) struct Near<V> {
    pub copy: Arc<Memory<V>>,
    pub tracking: Tracking,
}

pub(super) struct Memory<V> {
    entries: papaya::HashMap<Name, Kept<V>, foldhash::fast::RandomState>,
    book: Mutex<Book>,
    pub capacity: usize,
    clone: fn(&V) -> V,
    /// Whether all entries are fields of the tracked key, so that the server cannot say which has changed.
    is_one_key: bool,
}

struct Kept<V> {
    /// `None` is a cached "not found".
    value: Option<V>,
    expiry: Option<Instant>,
    /// Whether it was read since the hand last passed.
    used: AtomicBool,
    place: usize,
}

#[derive(Default)]
struct Book {
    /// The kept keys. When it is full, a hand goes round it to find one that has not been used.
    ring: Slab<Name>,
    hand: usize,
    /// The keys that are being read, each with a serial number and its count of readers.
    reserved: HashMap<Name, (u64, usize)>,
    serial: u64,
}

/// The right to keep what a read brings, unless the key is invalidated first.
pub(super) struct Reservation<'a, V> {
    near: &'a Near<V>,
    key: &'a Name,
    serial: u64,
}

impl<V: Send + Sync + 'static> Near<V> {
    pub fn new(
        client: &Client,
        prefix: &[u8],
        is_one_key: bool,
        capacity: usize,
        clone: fn(&V) -> V,
    ) -> Self {
        let (entries, book) = Default::default();
        let copy = Arc::new(Memory { entries, book, capacity, clone, is_one_key });
        Self { tracking: client.track(prefix.to_vec(), copy.clone()), copy }
    }

    pub fn reserve<'a>(&'a self, key: &'a Name) -> Reservation<'a, V> {
        let mut book = self.copy.book.lock();
        book.serial += 1;
        let fresh = (book.serial, 0);
        let (serial, readers) = book.reserved.entry(key.clone()).or_insert(fresh);
        *readers += 1;
        Reservation { near: self, key, serial: *serial }
    }
}

impl<V> Memory<V> {
    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<Option<V>> {
        let entries = self.entries.pin();
        let kept = entries.get(key).filter(|kept| kept.expiry.is_none_or(|at| Instant::now() < at))?;
        // Reading first leaves the line of a hot entry shared between cores.
        if !kept.used.load(Ordering::Relaxed) {
            kept.used.store(true, Ordering::Relaxed);
        }
        Some(kept.value.as_ref().map(self.clone))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn forget(&self, key: &[u8]) {
        let mut book = self.book.lock();
        book.reserved.remove(key);
        self.remove(&mut book, key);
    }

    fn remove(&self, book: &mut Book, key: &[u8]) {
        if let Some(kept) = self.entries.pin().remove(key) {
            book.ring.remove(kept.place);
        }
    }

    fn make_room(&self, book: &mut Book) {
        let entries = self.entries.pin();
        // Readers may mark entries as fast as the hand clears them.
        let mut reprieves = self.capacity;
        while book.ring.len() >= self.capacity {
            book.hand = (book.hand + 1) % self.capacity;
            let key = &book.ring[book.hand];
            if reprieves > 0 && entries.get(key).is_some_and(|kept| kept.used.swap(false, Ordering::Relaxed))
            {
                reprieves -= 1;
            } else {
                entries.remove(&book.ring.remove(book.hand));
            }
        }
    }
}

impl<V: Send + Sync> Invalidate for Memory<V> {
    fn key(&self, rest: &[u8]) {
        match self.is_one_key {
            false => self.forget(rest),
            true if rest.is_empty() => self.all(),
            true => {}
        }
    }

    fn all(&self) {
        let (mut book, entries) = (self.book.lock(), self.entries.pin());
        book.reserved.clear();
        for key in book.ring.drain() {
            entries.remove(&key);
        }
    }
}

impl<V> Reservation<'_, V> {
    pub fn fill(self, server: &Address, value: &Option<V>, expiry: Option<Instant>) {
        // Asked first: if tracking breaks after this, its flush takes the reservation or the entry.
        if !self.near.tracking.covers(server) {
            return;
        }
        let copy = &self.near.copy;
        let value = value.as_ref().map(copy.clone);
        let mut book = copy.book.lock();
        if book.reserved.get(self.key).is_some_and(|(serial, _)| *serial == self.serial) {
            copy.remove(&mut book, self.key);
            copy.make_room(&mut book);
            let place = book.ring.insert(self.key.clone());
            copy.entries.pin().insert(self.key.clone(), Kept { value, expiry, used: false.into(), place });
        }
    }
}

impl<V> Drop for Reservation<'_, V> {
    fn drop(&mut self) {
        let reserved = &mut self.near.copy.book.lock().reserved;
        match reserved.get_mut(self.key) {
            Some((serial, _)) if *serial != self.serial => {}
            Some((_, readers @ 2..)) => *readers -= 1,
            _ => drop(reserved.remove(self.key)),
        }
    }
}
