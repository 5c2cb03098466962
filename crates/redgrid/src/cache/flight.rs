//! The callers in this process that have missed one key. They take turns until one has settled it.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use crate::grid::Name;

#[derive(Default)]
pub(super) struct Flights(Mutex<HashMap<Name, Flight>>);

type Flight = Arc<tokio::sync::Mutex<Option<Landing>>>;

/// What the caller that settled a flight leaves for the others.
#[derive(Clone)]
pub(super) enum Landing {
    /// Redis has the answer. Each reads it there, and so sees any write that came before its own call.
    ReadAgain,
    /// A result that Redis could not be given; `None` is "not found".
    Unstored(Option<Arc<[u8]>>),
}

/// A caller's place in a flight. Dropped at the head, it makes the next caller the head.
pub(super) struct Seat<'a> {
    flights: &'a Flights,
    key: &'a Name,
    flight: Option<Flight>,
    head: Option<OwnedMutexGuard<Option<Landing>>>,
}

impl Flights {
    /// Waits to be the head, or for another to have settled it.
    pub async fn board<'a>(&'a self, key: &'a Name) -> Result<Seat<'a>, Landing> {
        let flight = self.0.lock().entry(key.clone()).or_default().clone();
        let mut seat = Seat { flights: self, key, flight: Some(flight.clone()), head: None };
        let landing = seat.head.insert(flight.lock_owned().await).as_ref().cloned();
        landing.map_or(Ok(seat), Err)
    }
}

impl Seat<'_> {
    pub fn land(mut self, landing: Landing) {
        self.flights.0.lock().remove(self.key);
        **self.head.as_mut().expect("only the head is given its seat") = Some(landing);
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.head = None;
        let mut flights = self.flights.0.lock();
        // Under the lock, so that of two who leave together one sees that it is the last.
        self.flight = None;
        if flights.get(self.key).is_some_and(|flight| Arc::strong_count(flight) == 1) {
            flights.remove(self.key);
        }
    }
}
