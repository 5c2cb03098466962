//! From a miss to a value, with one loader for each key across tasks and processes.

use std::time::Duration;

use redgrid_driver::Command;
use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::commands::table;

use super::flight::{Landing, Seat};
use super::lease;
use super::read::{Found, Typed};
use super::shared::Count;
use crate::codec::Data;
use crate::data::Encode;
use crate::grid::Name;
use crate::sync::core::{Target, Tenure, adopt};
use crate::{Error, ErrorKind, Result};

/// The longest pause between two looks at a key that another process is loading.
const MAX_PAUSE: Duration = Duration::from_millis(50);

/// What a loader gives: the cache's value type, or an `Option` of it if there may be nothing to find.
#[diagnostic::on_unimplemented(
    message = "a loader for this cache must give `{V}` or `Option<{V}>`, not `{Self}`"
)]
pub trait Loaded<V>: Sized {
    #[doc(hidden)]
    fn into_option(self) -> Option<V>;

    #[doc(hidden)]
    fn from_option(value: Option<V>) -> Result<Self>;
}

impl<V> Loaded<V> for V {
    fn into_option(self) -> Option<V> {
        Some(self)
    }

    #[inline]
    fn from_option(value: Option<V>) -> Result<Self> {
        let cause = "the cache says \"not found\", which takes a loader that returns an Option";
        value.ok_or_else(|| Error::new(ErrorKind::Decode, cause))
    }
}

impl<V> Loaded<V> for Option<V> {
    fn into_option(self) -> Self {
        self
    }

    #[inline]
    fn from_option(value: Self) -> Result<Self> {
        Ok(value)
    }
}

enum Turn<'a, V> {
    Served(Option<V>),
    /// With no lease, Redis is unavailable.
    Load(Seat<'a>, Option<Tenure>),
}

impl<V: Data + Sync> Typed<V> {
    pub async fn load<T: Loaded<V>, E: From<Error>, F: Future<Output = Result<T, E>>>(
        &self,
        key: &Name,
        loader: impl FnOnce() -> F,
    ) -> Result<Option<V>, E> {
        let (seat, lease) = match self.await_turn(key).await? {
            Turn::Served(value) => return Ok(value),
            Turn::Load(seat, lease) => (seat, lease),
        };
        let (shared, limit) = (&self.store.shared, self.store.options.loads_while_down);
        let loading = async {
            shared.count(Count::Load);
            loader().await.map(T::into_option)
        };
        let value =
            if lease.is_some() { loading.await? } else { shared.outage.admit(limit, loading).await? };
        let bytes = value.as_ref().map(|value| self.store.encode::<V, V>(value)).transpose()?;
        let stored = match lease {
            Some(lease) => self.keep(key, bytes.as_deref(), lease).await,
            None => Ok(Kept::No),
        };
        let kept = stored.or_else(|error| self.store.bear(key, error).map(|()| Kept::No))?;
        seat.land(if let Kept::No = kept {
            Landing::Unstored(bytes.map(Into::into))
        } else {
            Landing::ReadAgain
        });
        Ok(if let Kept::Overtaken(Some(newer)) = kept { newer } else { value })
    }

    async fn await_turn<'a>(&'a self, key: &'a Name) -> Result<Turn<'a, V>> {
        let shared = &self.store.shared;
        if let Some(value) = self.unless_down(key, self.fetch(key)).await?.flatten() {
            shared.count(Count::ServerHit);
            return Ok(Turn::Served(value));
        }
        shared.count(Count::Miss);
        let seat = loop {
            let found = match shared.flights.board(key).await {
                Ok(seat) => break seat,
                Err(Landing::ReadAgain) => self.unless_down(key, self.fetch(key)).await?.flatten(),
                Err(Landing::Unstored(None)) => Some(None),
                Err(Landing::Unstored(Some(bytes))) => Some(self.store.decode(&bytes)?),
            };
            if let Some(value) = found {
                return Ok(Turn::Served(value));
            }
        };
        Ok(match self.unless_down(key, self.contend(key)).await? {
            Some(Err(value)) => {
                seat.land(Landing::ReadAgain);
                Turn::Served(value)
            }
            lease => Turn::Load(seat, lease.and_then(Result::ok)),
        })
    }

    /// `None` if Redis is unavailable.
    async fn unless_down<T>(&self, key: &[u8], step: impl Future<Output = Result<T>>) -> Result<Option<T>> {
        if self.store.is_down(key) {
            return Ok(None);
        }
        step.await.map(Some).or_else(|error| self.store.bear(key, error).map(|()| None))
    }

    /// Gets the lease, or the entry that another process has written meanwhile.
    async fn contend(&self, key: &[u8]) -> Result<Result<Tenure, Option<V>>> {
        let name = lease::name(&self.store.layout, key);
        let target = Target::at_key(&self.store.grid, &lease::LOAD, &name);
        let mut backoff = Backoff::up_to(MAX_PAUSE);
        loop {
            pause(backoff.next_pause()).await;
            let claim = adopt(target.clone(), Some(self.store.options.load_lease))?;
            let take = Command::new(&table::SET).arg((&name, claim.owner())).arg(("NX", "PX"));
            // The read comes second, so that it sees what the lease's last owner stored.
            let replies = self.store.run(vec![take.millis("a lease", claim.lease()), self.read(key)]).await?;
            let lease = match replies[0].read::<Option<()>>()? {
                Some(()) => Some(claim.granted()),
                None => {
                    claim.refused();
                    None
                }
            };
            match (self.found_in(&replies[1])?, lease) {
                (Some(value), _) => return Ok(Err(value)),
                (None, Some(lease)) => return Ok(Ok(lease)),
                (None, None) => {}
            }
        }
    }

    /// Stores a load's result, unless someone has written or evicted the entry since the load began.
    async fn keep(&self, key: &Name, value: Option<&[u8]>, lease: Tenure) -> Result<Kept<V>> {
        let (store, owner) = (&self.store, lease.watch.owner());
        let (target, bytes) = (lease.watch.target(), value.or(store.null.as_deref()));
        let ttl = store.options.next_ttl(value.is_some());
        let command = match bytes {
            Some(bytes) => store.layout.add(key, bytes, ttl, target.name(), &owner),
            None => lease::release(target, &owner),
        };
        let succeeded = store.client.send(command).await?.read::<i64>()? == 1;
        lease.forget();
        if succeeded && bytes.is_some() {
            return Ok(Kept::Yes);
        }
        Ok(match self.fetch(key).await? {
            None if succeeded => Kept::No,
            found => Kept::Overtaken(found),
        })
    }
}

/// Whether Redis has a load's result.
enum Kept<V> {
    Yes,
    No,
    /// A put or an evict came first, and left this.
    Overtaken(Found<V>),
}
