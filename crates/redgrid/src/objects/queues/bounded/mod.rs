use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryFutureExt;
use redgrid_driver::Command;
use redgrid_driver::commands::table;
use redgrid_driver::settings::MAX_DURATION;
use serde::Serialize;
use tokio::sync::Mutex;

use super::bell::Bell;
use crate::codec::Data;
use crate::data::{Encode, Origin, Pop, Take, read_values, script};
use crate::objects::layout::{Affixes, Layout, MAX_BATCH, Shape, object, push_batch, push_size};
use crate::objects::list_reads::list_reads;
use crate::sync::core::{is_transient, tagged, until};
use crate::{Call, Grid, Outcome, Result};

const ROOM: Affixes = ("redisson_bqs:", "");
const CHANNEL: Affixes = ("redisson_sc:redisson_bqs:", "");
static SHAPE: Shape = Shape::new("bounded queue", &[ROOM]);

const ORIGIN: Origin = Origin::Own(|name, push| {
    let command = script!("../../inherit.lua", "put_back.lua").call(2);
    command.arg(name).arg(tagged(ROOM.0, name, ROOM.1)).arg(push.name)
});

/// A queue whose producers wait while it is full, from [`Grid::bounded_queue`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let work = grid.bounded_queue::<String>("work");
/// work.try_set_capacity(1).await?;
/// work.push("first").await?;
/// assert!(!work.push_within("second", millis(10)).await?);
/// assert_eq!(work.take().await?, "first");
/// # Ok(()) }
/// ```
#[doc(alias("RBoundedBlockingQueue", "getBoundedBlockingQueue"))]
pub struct BoundedQueue<T> {
    layout: Layout,
    /// Of the producers that wait with this handle and its clones, only the first asks the server.
    producers: Arc<Mutex<()>>,
    types: PhantomData<fn() -> T>,
}

object!(BoundedQueue<T> { producers, types });
list_reads!(BoundedQueue);

impl Grid {
    /// A handle on a bounded queue. Some client must give it a [capacity](BoundedQueue::try_set_capacity).
    pub fn bounded_queue<T: Data>(&self, name: impl AsRef<[u8]>) -> BoundedQueue<T> {
        let layout = Layout::new(self, &SHAPE, name.as_ref());
        BoundedQueue { layout, producers: Arc::default(), types: PhantomData }
    }
}

impl<T: Data> BoundedQueue<T> {
    /// Sets the capacity unless there is one, and tells whether it did so.
    #[doc(alias = "trySetCapacity")]
    pub fn try_set_capacity(&self, capacity: usize) -> Call<bool> {
        self.layout.run(push_size(self.freeing("init"), "a capacity", capacity))
    }

    /// How many more elements fit; 0 if it has no capacity.
    #[doc(alias = "remainingCapacity")]
    pub fn remaining_capacity(&self) -> Call<usize> {
        self.layout.key.call(self.layout.side_key(ROOM).command(&table::GET), |reply, _| {
            Ok(reply.read::<Option<i64>>()?.and_then(|room| room.try_into().ok()).unwrap_or(0))
        })
    }

    /// Adds an element if there is room now, and tells whether it did so.
    #[doc(alias = "offer")]
    pub fn try_push<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.try_extend([element])
    }

    /// Adds up to 10,000 elements if there is room for all of them now, and tells whether it did so.
    #[doc(alias = "addAll")]
    pub fn try_extend<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        elements: impl IntoIterator<Item = &'a Q>,
    ) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        let script = script!("../../inherit.lua", "../capacity.lua", "push.lua");
        let push = |command: Command, element| command.member::<T, Q>(self.layout.key.codecs(), element);
        self.layout.run(push_batch(self.layout.script(script), elements, push))
    }

    /// Waits for room, and adds an element.
    ///
    /// # Cancel safety
    /// If it is dropped, the element may or may not have been added. To give up and know, use
    /// [`push_within`](Self::push_within).
    #[doc(alias = "put")]
    pub fn push<Q: Serialize + ?Sized>(
        &self,
        element: &Q,
    ) -> impl Future<Output = Result<()>> + Send + use<T, Q>
    where
        T: Borrow<Q>,
    {
        self.push_within(element, MAX_DURATION).map_ok(drop)
    }

    /// Waits at most this long for room, and tells whether the element was added.
    pub fn push_within<Q: Serialize + ?Sized>(
        &self,
        element: &Q,
        timeout: Duration,
    ) -> impl Future<Output = Result<bool>> + Send + use<T, Q>
    where
        T: Borrow<Q>,
    {
        push_within(self.layout.clone(), self.producers.clone(), self.try_push(element).command, timeout)
    }

    /// Removes the oldest element, without waiting. If it has to go back, the queue is over its capacity for a
    /// while rather than lose it.
    #[doc(alias = "poll")]
    pub fn pop(&self) -> Pop<Option<T>> {
        let command = self.freeing("pop").arg(1);
        self.layout.key.pop(ORIGIN, command, |reply, codecs| Ok(read_values(reply, codecs)?.pop()))
    }

    /// Removes up to `limit` of the oldest elements, and at most 10,000, without waiting.
    #[doc(alias = "drainTo")]
    pub fn pop_many(&self, limit: usize) -> Pop<Vec<T>> {
        self.layout.key.pop(ORIGIN, self.freeing("pop").arg(limit.min(MAX_BATCH)), read_values)
    }

    /// Waits for an element, and removes the oldest.
    pub fn take(&self) -> Take<T> {
        let queue = self.clone();
        Take::from_list(&self.layout.key, move || queue.pop())
    }

    /// Removes the oldest element that equals this one, and tells whether there was one. The server goes
    /// through the list for this.
    pub fn remove<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.layout.run(self.freeing("remove").member::<T, Q>(self.layout.key.codecs(), element))
    }

    /// Removes all elements. The capacity stays.
    pub fn clear(&self) -> Call<()> {
        self.layout.run(self.freeing("clear"))
    }

    fn freeing(&self, action: &str) -> Command {
        let command = self.layout.script(script!("../../../sync/common.lua", "free.lua"));
        command.arg((self.layout.publish().name, action))
    }
}

async fn push_within(layout: Layout, line: Arc<Mutex<()>>, push: Command, timeout: Duration) -> Result<bool> {
    let deadline = Instant::now() + timeout.min(MAX_DURATION);
    let attempt = || layout.run::<bool>(push.clone());
    let is_first = line.try_lock().is_ok();
    if is_first && attempt().await? {
        return Ok(true);
    }
    let Some(_head) = until(Some(deadline), line.lock()).await else { return attempt().await };
    let bell = Arc::<Bell>::default();
    let waiting = async {
        loop {
            layout.grid().queues().check_open()?;
            match attempt().await {
                result if Instant::now() >= deadline => return result,
                Ok(false) => {}
                Err(error) if is_transient(&error) && error.outcome() != Outcome::Unknown => {}
                result => return result,
            }
            bell.wait(deadline.saturating_duration_since(Instant::now())).await;
        }
    };
    bell.rings_during(layout.grid(), layout.channel(CHANNEL), waiting).await
}
