use std::fmt;
use std::time::Duration;

use futures_util::future::BoxFuture;
use redgrid_driver::{Command, Reader, Reply};
use tracing::Instrument;

use super::batch::Replies;
use crate::{Batch, Error, ErrorKind, Grid, Outcome, Result, watch};

/// A batch that is ready to send, from [`Grid::pipeline`] or [`Grid::transaction`].
///
/// Awaiting it gives all the replies or the first error, whose [outcome](Error::outcome) speaks for the whole
/// batch. [`each`](Self::each) gives every operation's own result.
#[must_use = "a batch does nothing until it is awaited or blocked on"]
pub struct Pipeline<B: Batch> {
    grid: Grid,
    commands: Vec<Command>,
    decoders: B::Decoders,
    atomic: bool,
    timeout: Option<Duration>,
}

impl Grid {
    /// Sends operations together, without waiting for a reply between them.
    ///
    /// They run in order (in a cluster, in order for each slot), but other clients' commands may come between.
    ///
    /// ```
    /// use redgrid::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> redgrid::Result<()> {
    /// # let server = redgrid_testkit::Server::start();
    /// # let grid = Grid::connect(server.url()).await?;
    /// let (name, visits) = (grid.value::<String>("name"), grid.counter("visits"));
    /// let (_, found, count) = grid.pipeline((name.set("Ada"), name.get(), visits.increment())).await?;
    /// assert_eq!((found.as_deref(), count), (Some("Ada"), 1));
    /// # Ok(()) }
    /// ```
    #[doc(alias("executePipelined", "RBatch"))]
    pub fn pipeline<B: Batch>(&self, batch: B) -> Pipeline<B> {
        let mut commands = Vec::new();
        let decoders = batch.take_apart(self, &mut commands);
        Pipeline { grid: self.clone(), commands, decoders, atomic: false, timeout: None }
    }

    /// Runs operations with nothing between them, inside `MULTI` and `EXEC`.
    ///
    /// Redis undoes nothing: if one fails, the others still run. In a cluster all keys must share a slot.
    /// [`watch`](Self::watch) makes a transaction depend on what was read before it.
    ///
    /// ```
    /// use redgrid::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> redgrid::Result<()> {
    /// # let server = redgrid_testkit::Server::start();
    /// # let grid = Grid::connect(server.url()).await?;
    /// let (from, to) = (grid.counter("{bank}:ada"), grid.counter("{bank}:bob"));
    /// assert_eq!(grid.transaction((from.add(-5), to.add(5))).await?, (-5, 5));
    /// # Ok(()) }
    /// ```
    #[doc(alias("MULTI", "EXEC"))]
    pub fn transaction<B: Batch>(&self, batch: B) -> Pipeline<B> {
        Pipeline { atomic: true, ..self.pipeline(batch) }
    }
}

impl<B: Batch> Pipeline<B> {
    /// Gives the whole batch a deadline, in place of the configured one and of its operations' own.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Gives a result for each operation. The outer error is for a transaction that failed as a whole.
    pub fn each(self) -> impl Future<Output = Result<B::Results>> + Send + use<B> {
        let running = self.run();
        async move { Ok(running.await?.0) }
    }

    /// All the replies, or the first error.
    pub(crate) fn all(self) -> impl Future<Output = Result<B::Replies>> + Send + use<B> {
        let running = self.run();
        async move {
            let (results, outcome) = running.await?;
            B::first_error(results).map_err(|error| error.with_outcome(outcome))
        }
    }

    /// The results, and the outcome of the whole if any of them is an error.
    fn run(self) -> impl Future<Output = Result<(B::Results, Outcome)>> + Send + use<B> {
        let Self { grid, mut commands, decoders, atomic, timeout } = self;
        let span = tracing::debug_span!(
            target: "redgrid", "batch", db.system.name = "redis", db.operation.batch.size = commands.len(),
            db.operation.name = if atomic { "MULTI" } else { "PIPELINE" }
        );
        let running = async move {
            if !atomic {
                let grid = watch::adopt(grid, &mut commands);
                if let Some(timeout) = timeout {
                    commands = commands.into_iter().map(|command| command.timeout(timeout)).collect();
                }
                let replies = grid.client().pipeline(commands).await;
                let outcome = outcome_of_all(&replies);
                return Ok((B::decode(decoders, &mut Replies::Pipeline(replies.into_iter())), outcome));
            }
            if watch::is_preparing(&grid) {
                let cause = "a transaction here would end the watch; return its operations from the body";
                return Err(Error::new(ErrorKind::InvalidInput, cause));
            }
            let timeout = timeout.or_else(|| commands.iter().filter_map(Command::own_timeout).max());
            let whole = timeout.into_iter().fold(grid.client().transaction(&commands), Command::timeout);
            let reply = grid.client().send(whole).await?;
            reply.decode(|reader| {
                reader.optional(Reader::array)?.ok_or_else(conflict)?;
                let mut replies = Replies::Transaction {
                    reply: &reply,
                    members: reader.clone(),
                    commands: commands.iter(),
                };
                Ok((B::decode(decoders, &mut replies), Outcome::Failed))
            })
        };
        running.instrument(span)
    }
}

impl<B: Batch + 'static> IntoFuture for Pipeline<B> {
    type Output = Result<B::Replies>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.all())
    }
}

/// A pipeline is safe to send again only if no part of it ran.
fn outcome_of_all(replies: &[Result<Reply>]) -> Outcome {
    let any = |wanted| {
        replies.iter().any(|reply| reply.as_ref().map_or_else(Error::outcome, |_| Outcome::Failed) == wanted)
    };
    [Outcome::Unknown, Outcome::Failed, Outcome::Refused]
        .into_iter()
        .find(|&outcome| any(outcome))
        .unwrap_or(Outcome::NotSent)
}

fn conflict() -> Error {
    Error::new(ErrorKind::Conflict, "a watched key changed").with_outcome(Outcome::Refused)
}

impl<B: Batch> fmt::Debug for Pipeline<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("commands", &self.commands).field("atomic", &self.atomic).finish()
    }
}
