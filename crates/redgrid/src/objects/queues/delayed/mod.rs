use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use redgrid_driver::Command;
use redgrid_driver::commands::table;
use redgrid_driver::pubsub::{Channel, ChannelKind};
use redgrid_driver::settings::MAX_DURATION;
use serde::Serialize;

use super::bell::Bell;
use crate::codec::Data;
use crate::data::{Encode, List, Origin, Pop, Take, positions, read_optional, read_values, scan, script};
use crate::objects::chores::Chore;
use crate::objects::layout::{Affixes, Layout, Shape, object, read_millis};
use crate::{Call, Grid, Items, Result};

const DUE_TIMES: Affixes = ("redisson_delay_queue_timeout:", "");
const CHANNEL: Affixes = ("redisson_delay_queue_channel:", "");
static SHAPE: Shape = Shape::new("delayed queue", &[DUE_TIMES, ("redisson_delay_queue:", "")]);

/// The call of a script on the entries.
macro_rules! on_entries {
    ($layout:expr, $file:literal) => {
        $layout.script(script!("../../../sync/common.lua", "../../inherit.lua", "entries.lua", $file))
    };
}

/// A queue whose elements arrive after a delay, from [`Grid::delayed_queue`].
///
/// An element waits at the server, so it outlives its producer. When it is due by the server's clock, any client
/// that has a handle moves it to the plain [queue](Grid::queue) of the same name. If the message that announces
/// it is lost, it is at most a second late.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let due = grid.delayed_queue::<String>("due");
/// due.push("reminder", millis(100)).await?;
/// assert_eq!(due.take().await?, "reminder");
/// # Ok(()) }
/// ```
#[doc(alias("RDelayedQueue", "getDelayedQueue"))]
pub struct DelayedQueue<T> {
    layout: Layout,
    moving: Option<Arc<Chore>>,
    types: PhantomData<fn() -> T>,
}

object!(DelayedQueue<T> { moving, types });

impl Grid {
    /// A handle on a delayed queue. What falls due is moved for as long as it or a clone lives.
    pub fn delayed_queue<T: Data>(&self, name: impl AsRef<[u8]>) -> DelayedQueue<T> {
        let layout = Layout::new(self, &SHAPE, name.as_ref());
        DelayedQueue { moving: Chore::of(&layout, keep_moving), layout, types: PhantomData }
    }
}

impl<T: Data> DelayedQueue<T> {
    /// Adds an element that is due after `delay`. Those that are due in the same millisecond come in any order.
    #[doc(alias = "offer")]
    #[inline]
    pub fn push<Q: Serialize + ?Sized>(&self, element: &Q, delay: Duration) -> Call<()>
    where
        T: Borrow<Q>,
    {
        let command =
            self.layout.script(script!("../../../sync/common.lua", "../../inherit.lua", "push.lua"));
        let command = push_delay(command, delay).arg(fastrand::u64(..).to_le_bytes());
        self.layout.run(command.member::<T, Q>(self.layout.key.codecs(), element))
    }

    /// Removes the element that has been due longest, without waiting.
    #[doc(alias = "poll")]
    #[inline]
    pub fn pop(&self) -> Pop<Option<T>> {
        self.layout.key.pop(Origin::Front, on_entries!(self.layout, "pop.lua"), read_optional)
    }

    /// Waits for an element to be due, and removes it.
    pub fn take(&self) -> Take<T> {
        let queue = self.clone();
        Take::from_list(&self.layout.key, move || queue.pop())
    }

    /// Removes the oldest waiting element that equals this one, and tells whether there was one. The server goes
    /// through all that wait for this.
    #[doc(alias = "remove")]
    pub fn cancel<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.layout
            .run(on_entries!(self.layout, "cancel.lua").member::<T, Q>(self.layout.key.codecs(), element))
    }

    /// How many elements have not been moved yet.
    #[doc(alias = "size")]
    pub fn waiting_len(&self) -> Call<usize> {
        self.layout.run(self.layout.side_key(DUE_TIMES).command(&table::ZCARD))
    }

    /// How many elements have been moved, and not taken yet.
    pub fn ready_len(&self) -> Call<usize> {
        List::<T>::on(self.layout.key.clone()).len()
    }

    /// The elements that have not been moved yet, the earliest due first, fetched a page at a time.
    #[doc(alias = "readAll")]
    pub fn waiting(&self) -> Items<Result<T>> {
        let layout = self.layout.clone();
        scan::by_index(move |indexes| {
            layout.key.call(on_entries!(layout, "page.lua").arg(positions(indexes)).read_only(), read_values)
        })
    }
}

fn push_delay(command: Command, delay: Duration) -> Command {
    match delay <= MAX_DURATION {
        true => command.arg(delay.as_nanos().div_ceil(1_000_000)),
        false => command.refuse(format!("a delay can be at most 100 years, not {delay:?}")),
    }
}

async fn keep_moving(layout: Layout) {
    let bell = Arc::<Bell>::default();
    let moving = async {
        let mut was_failing = false;
        loop {
            let moved = layout.key.call(on_entries!(layout, "transfer.lua"), read_millis).await;
            if let Err(error) = &moved
                && !was_failing
            {
                tracing::warn!(target: "redgrid", "could not move what is due to {:?}: {error}", layout.key);
            }
            was_failing = moved.is_err();
            match moved.ok().flatten() {
                Some(Duration::ZERO) => {}
                wait => bell.wait(wait.unwrap_or(Duration::MAX)).await,
            }
        }
    };
    // Redisson never shards this channel.
    bell.rings_during(layout.grid(), Channel::new(ChannelKind::Plain, layout.derived(CHANNEL)), moving).await
}
