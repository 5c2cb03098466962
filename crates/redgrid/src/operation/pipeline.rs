use std::fmt;

use futures_util::future::BoxFuture;
use redgrid_driver::{Command, Reader, Reply};
use tracing::Instrument;

use super::batch::Replies;
use crate::{Batch, Error, ErrorKind, Grid, Outcome, Result};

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
        Pipeline { grid: self.clone(), commands, decoders, atomic: false }
    }

    /// Runs operations with nothing between them, inside `MULTI` and `EXEC`.
    ///
    /// Redis undoes nothing: if one fails, the others still run. In a cluster all keys must share a slot.
    #[doc(alias("MULTI", "EXEC"))]
    pub fn transaction<B: Batch>(&self, batch: B) -> Pipeline<B> {
        Pipeline { atomic: true, ..self.pipeline(batch) }
    }
}

impl<B: Batch> Pipeline<B> {
    /// Gives a result for each operation. The outer error is for a transaction that failed as a whole.
    pub fn each(self) -> impl Future<Output = Result<B::Results>> + Send + use<B> {
        let running = self.run();
        async move { Ok(running.await?.0) }
    }

    /// The results, and the outcome of the whole if any of them is an error.
    fn run(self) -> impl Future<Output = Result<(B::Results, Outcome)>> + Send + use<B> {
        let Self { grid, commands, decoders, atomic } = self;
        let span = tracing::debug_span!(
            target: "redgrid", "batch", db.system.name = "redis", db.operation.batch.size = commands.len(),
            db.operation.name = if atomic { "MULTI" } else { "PIPELINE" }
        );
        let running = async move {
            let client = grid.client();
            if !atomic {
                let replies = client.pipeline(commands).await;
                let outcome = outcome_of_all(&replies);
                return Ok((B::decode(decoders, &mut Replies::Pipeline(replies.into_iter())), outcome));
            }
            let reply = client.send(client.transaction(&commands)).await?;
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
        let running = self.run();
        Box::pin(async move {
            let (results, outcome) = running.await?;
            B::first_error(results).map_err(|error| error.with_outcome(outcome))
        })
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
