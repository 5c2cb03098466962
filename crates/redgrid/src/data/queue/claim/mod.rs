//! At-least-once delivery. A claim moves its element into a hash beside the queue, under a deadline that the
//! locks' keeper renews.

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use redgrid_driver::commands::table;
use redgrid_driver::{Command, runtime};

use super::{Queue, Take};
use crate::codec::Data;
use crate::data::{Key, Object};
use crate::sync::core::{Adoption, Kind, Target, Tenure, adopt, lua, tagged};
use crate::{Call, CallFuture, Error, ErrorKind, Grid, Outcome, Result};

static CLAIM: Kind = Kind {
    renew: lua!("clock.lua", "renew.lua"),
    release: Some(|queue, owner| settling(queue, owner, Some("LPUSH"))),
    side_keys: |queue| [DEADLINES, ":claimed"].map(|suffix| tagged("", queue.name(), suffix)).into(),
    ..Kind::DEFAULT
};
const DEADLINES: &str = ":claims";

fn settling(queue: &Target, owner: &[u8], push: Option<&str>) -> Command {
    queue.call(lua!("settle.lua")).arg(owner).arg(push)
}

/// At-least-once delivery.
impl<T: Data> Queue<T> {
    /// Waits for an element, and holds the oldest until it is [acknowledged](Claim::ack).
    ///
    /// The hold is a lease of the client's `lock_lease`, renewed in the background. If this process dies, the
    /// first claim by anyone after the lease has run out returns the element to the queue. An element that does
    /// not decode gives an error and goes to the back.
    ///
    /// ```
    /// use redgrid::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> redgrid::Result<()> {
    /// # let server = redgrid_testkit::Server::start();
    /// # let grid = Grid::connect(server.url()).await?;
    /// let invoices = grid.queue::<u64>("invoices");
    /// invoices.push(&42).await?;
    ///
    /// let invoice = invoices.claim().await?;
    /// println!("sending invoice {}", *invoice);
    /// invoice.ack().await?;
    /// # Ok(()) }
    /// ```
    pub fn claim(&self) -> Take<Claim<T>> {
        self.claiming(None)
    }

    /// As [`claim`](Self::claim), with another lease: how long a dead holder keeps its element from others.
    pub fn claim_with_lease(&self, lease: Duration) -> Take<Claim<T>> {
        self.claiming(Some(lease))
    }

    /// How many elements are claimed, by any client. They do not count in the queue's length.
    pub fn claimed(&self) -> Call<usize> {
        let mut command = Command::new(&table::ZCARD);
        match self.key().stored() {
            Ok(name) => command.push(&tagged("", name, DEADLINES)),
            Err(error) => command.fail(error.clone()),
        }
        self.key().plain(command)
    }

    fn claiming(&self, lease: Option<Duration>) -> Take<Claim<T>> {
        let key = self.key().clone();
        Take::waiting_on(self.key(), true, move || try_claim(key.clone(), lease))
    }
}

async fn try_claim<T: Data>(key: Key, lease: Option<Duration>) -> Result<Option<Claim<T>>> {
    let (grid, queue) = (key.grid(), Target::stored(key.grid(), &CLAIM, key.stored().clone()?)?);
    let adoption = adopt(queue.clone(), lease)?;
    let command =
        queue.call(lua!("clock.lua", "claim.lua")).arg((adoption.owner(), adoption.lease().as_millis()));
    let mut attempt = Attempt { grid, open: Some((key.plain(command.repeatable()).into_future(), adoption)) };
    let (found, adoption) = attempt.finish().await;
    let bytes = match found {
        Ok(Some(bytes)) => bytes,
        Err(error) if matches!(error.outcome(), Outcome::Unknown | Outcome::Failed) => return Err(error),
        nothing => {
            adoption.refused();
            return nothing.map(|_| None);
        }
    };
    let tenure = adoption.granted();
    match key.codecs().value_codec().decode(&bytes) {
        Ok(value) => Ok(Some(Claim { value, tenure })),
        Err(error) => {
            // If this fails, the element still returns, to the front.
            let _ = settle(tenure, Some("RPUSH")).await;
            Err(error.during(format_args!("claiming from {key:?}")))
        }
    }
}

/// A claim on its way. If its caller leaves, the release waits for the reply, which it could otherwise overtake.
struct Attempt<'a> {
    grid: &'a Grid,
    open: Option<(CallFuture<Option<Vec<u8>>>, Adoption)>,
}

impl Attempt<'_> {
    async fn finish(&mut self) -> (Result<Option<Vec<u8>>>, Adoption) {
        const ONCE: &str = "an attempt is finished once";
        let found = (&mut self.open.as_mut().expect(ONCE).0).await;
        (found, self.open.take().expect(ONCE).1)
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        let Some((reply, adoption)) = self.open.take() else { return };
        let counted = self.grid.queues().count_return();
        runtime::background().spawn(async move {
            let _ = reply.await;
            drop((adoption, counted));
        });
    }
}

/// An element that is held until it is acknowledged, from [`Queue::claim`]. It dereferences to the element.
///
/// Dropping it returns the element to the front of the queue, and does not block.
#[must_use = "the element returns to its queue unless it is acknowledged"]
pub struct Claim<T> {
    value: T,
    tenure: Tenure,
}

impl<T> Claim<T> {
    /// Discards the element for good. It is [`LockLost`](ErrorKind::LockLost) if the claim had lapsed and the
    /// element had gone back.
    ///
    /// # Cancel safety
    /// If this is dropped or fails, the element is either discarded or back in the queue.
    #[doc(alias = "acknowledge")]
    pub fn ack(self) -> impl Future<Output = Result<()>> + Send + use<T> {
        settle(self.tenure, None)
    }

    /// Returns the element to the back of the queue, so that others get their turn first.
    #[doc(alias("nack", "reject"))]
    pub fn requeue(self) -> impl Future<Output = Result<()>> + Send + use<T> {
        settle(self.tenure, Some("RPUSH"))
    }

    /// Whether the claim can still be relied on. Once false, it stays false.
    pub fn is_held(&self) -> bool {
        self.tenure.watch.check().is_ok()
    }

    /// Completes when the claim ends. If its lease runs out, that is before another consumer can get the element.
    pub fn lost(&self) -> impl Future<Output = Error> + Send + use<T> {
        let watch = self.tenure.watch.clone();
        async move {
            watch.clone().ended().await;
            ended(watch.target())
        }
    }
}

async fn settle(tenure: Tenure, push: Option<&'static str>) -> Result<()> {
    // First, so that a renewal which finds nothing is not taken for a loss.
    tenure.watch.end_early();
    let queue = tenure.watch.target().clone();
    let reply = queue.client().send(settling(&queue, &tenure.watch.owner(), push)).await?;
    let (was_held, ()) = reply.read()?;
    tenure.forget();
    if was_held { Ok(()) } else { Err(ended(&queue)) }
}

fn ended(queue: &Target) -> Error {
    let cause = format!("the claim on an element of {queue:?} has ended, and another consumer may get it");
    Error::new(ErrorKind::LockLost, cause).with_outcome(Outcome::Refused)
}

impl<T> Deref for Claim<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> fmt::Debug for Claim<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claim")
            .field("queue", self.tenure.watch.target())
            .field("held", &self.is_held())
            .finish()
    }
}
