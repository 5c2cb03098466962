use std::ops::Range;
use std::sync::Arc;

use redgrid_driver::Command;
use tokio::sync::Mutex;

use super::layout::{Layout, Shape, object, push_size};
use crate::data::script;
use crate::{Call, Grid, Result};

static SHAPE: Shape = Shape::new("id generator", &[("", ":allocation")]);

/// Numbers that no other client gets, from [`Grid::id_generator`].
///
/// A handle and its clones take ids from the server a block at a time, so keep one rather than make one for each
/// id. Ids rise within a handle but not across handles, and the rest of a block is lost with its handle.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let ids = grid.id_generator("order-ids");
/// ids.try_init(1000, 100).await?;
/// assert_eq!((ids.next_id().await?, ids.next_id().await?), (1000, 1001));
/// # Ok(()) }
/// ```
#[doc(alias("RIdGenerator", "getIdGenerator"))]
pub struct IdGenerator {
    layout: Layout,
    block: Arc<Mutex<Range<i64>>>,
}

object!(IdGenerator { block });

impl Grid {
    /// A handle on an id generator. Unless it is [initialised](IdGenerator::try_init), it starts at 1, with
    /// blocks of 5,000.
    pub fn id_generator(&self, name: impl AsRef<[u8]>) -> IdGenerator {
        IdGenerator { layout: Layout::new(self, &SHAPE, name.as_ref()), block: Arc::default() }
    }
}

impl IdGenerator {
    /// Sets the first id and the size of a block, unless the generator exists. Tells whether it did so.
    #[doc(alias = "tryInit")]
    pub fn try_init(&self, first: i64, block_size: usize) -> Call<bool> {
        self.layout.run(self.command(first, block_size).arg("init"))
    }

    /// The next id. With replicas, a block is used only once they have confirmed that it is taken.
    #[doc(alias = "nextId")]
    pub fn next_id(&self) -> impl Future<Output = Result<i64>> + Send + use<> {
        let generator = self.clone();
        async move {
            let mut block = generator.block.lock().await;
            if let Some(id) = block.next() {
                return Ok(id);
            }
            // Sent twice, it only skips a block.
            let command = generator.command(1, 5000).arg("take").confirmed().repeatable();
            let (first, size) = generator.layout.detached().run::<(i64, i64)>(command).await?;
            *block = first + 1..first + size;
            Ok(first)
        }
    }

    fn command(&self, first: i64, block_size: usize) -> Command {
        let command = self.layout.script(script!("inherit.lua", "id_generator.lua"));
        push_size(command.arg(first), "a block size", block_size)
    }
}
