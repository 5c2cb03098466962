use std::borrow::Borrow;
use std::marker::PhantomData;

use redgrid_driver::Command;
use redgrid_driver::commands::table;
use serde::Serialize;

use crate::codec::Data;
use crate::data::{Encode, Pop, Take, script};
use crate::objects::layout::{Affixes, Layout, Shape, object, push_batch, push_size};
use crate::objects::list_reads::list_reads;
use crate::{Call, Grid};

const CAPACITY: Affixes = ("redisson_rb:", "");
static SHAPE: Shape = Shape::new("ring buffer", &[CAPACITY]);

/// A queue that drops its oldest element to make room for a new one, from [`Grid::ring_buffer`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let latest = grid.ring_buffer::<u32>("latest");
/// latest.try_set_capacity(2).await?;
/// latest.extend(&[1, 2, 3]).await?;
/// assert_eq!(latest.get_all().await?, [2, 3]);
/// # Ok(()) }
/// ```
#[doc(alias("RRingBuffer", "getRingBuffer"))]
pub struct RingBuffer<T> {
    layout: Layout,
    types: PhantomData<fn() -> T>,
}

object!(RingBuffer<T> { types });
list_reads!(RingBuffer);

impl Grid {
    /// A handle on a ring buffer. Some client must give it a [capacity](RingBuffer::try_set_capacity).
    pub fn ring_buffer<T: Data>(&self, name: impl AsRef<[u8]>) -> RingBuffer<T> {
        RingBuffer { layout: Layout::new(self, &SHAPE, name.as_ref()), types: PhantomData }
    }
}

impl<T: Data> RingBuffer<T> {
    /// Sets the capacity unless there is one, and tells whether it did so.
    #[doc(alias = "trySetCapacity")]
    pub fn try_set_capacity(&self, capacity: usize) -> Call<bool> {
        self.layout.run(self.resizing(capacity).arg("NX"))
    }

    /// Sets the capacity, and drops the oldest elements that do not fit.
    #[doc(alias = "setCapacity")]
    pub fn set_capacity(&self, capacity: usize) -> Call<()> {
        self.layout.run(self.resizing(capacity).arg("KEEPTTL").repeatable())
    }

    /// The capacity, if one has been set.
    pub fn capacity(&self) -> Call<Option<usize>> {
        self.layout.run(self.layout.side_key(CAPACITY).command(&table::GET))
    }

    /// Adds an element, and tells whether an old one was dropped for it.
    #[doc(alias("add", "offer"))]
    pub fn push<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.extend([element]).decoded_by(|reply, _| reply.read())
    }

    /// Adds up to 10,000 elements, and returns how many were dropped.
    #[doc(alias = "addAll")]
    pub fn extend<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        elements: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        let (command, codecs) = (
            self.layout.script(script!("../../inherit.lua", "../capacity.lua", "push.lua")),
            self.layout.key.codecs(),
        );
        self.layout.run(push_batch(command, elements, |command, it| command.member::<T, Q>(codecs, it)))
    }

    /// Removes the oldest element, without waiting.
    #[doc(alias = "poll")]
    pub fn pop(&self) -> Pop<Option<T>> {
        self.list().pop_front()
    }

    /// Removes up to `limit` of the oldest elements, without waiting.
    pub fn pop_many(&self, limit: usize) -> Pop<Vec<T>> {
        self.list().pop_front_many(limit)
    }

    /// Waits for an element, and removes the oldest.
    pub fn take(&self) -> Take<T> {
        self.list().take_front()
    }

    /// Removes all elements. The capacity stays.
    pub fn clear(&self) -> Call<()> {
        self.layout.run(self.layout.key.command(&table::UNLINK))
    }

    fn resizing(&self, capacity: usize) -> Command {
        push_size(self.layout.script(script!("set_capacity.lua")), "a capacity", capacity)
    }
}
