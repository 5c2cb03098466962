//! A contender's process. It connects, prints `ready`, and then answers each [`Job`] line on its standard
//! input with a [`Tally`] line. On an error it says why on standard error and exits.
//!
//! The Java and Go contenders take the same arguments and speak the same lines.

mod caller;
mod endpoint;
mod feed;
mod job;
mod step;
mod tally;

use std::process::ExitCode;

use anyhow::Result;

pub use caller::{AMPLE_RATE, Caller, HOT_COUNTER, HOT_LOCK, OBJECT, PERMITS, WRITE_EVERY};
pub use endpoint::{Endpoint, Topology};
pub use feed::Feed;
pub use job::{Job, Work};
pub use step::{Expect, FIELD, METRES, PLACES, SCORE, Step, check_about, check_at_least};
pub use tally::Tally;

/// A client library under test.
#[expect(async_fn_in_trait, reason = "both are awaited on the main thread, so neither needs to be Send")]
pub trait Client: Sized {
    /// Connects, with the settings that the library is measured with.
    async fn connect(endpoint: &Endpoint) -> Result<Self>;

    /// Does the job's work through [`repeat!`].
    async fn run(&self, job: &Job) -> Result<Tally>;

    /// Does [`Work::BlockingGet`] through [`Job::on_this_thread`], outside any runtime.
    fn run_blocking(&self, job: &Job) -> Result<Tally> {
        job.unsupported()
    }
}

/// Serves jobs until the harness closes the standard input.
pub fn serve<C: Client>(endpoint: &Endpoint) -> Result<()> {
    // The runtime that `#[tokio::main]` makes: one worker for each core that the process may use.
    let runtime = tokio::runtime::Runtime::new()?;
    let client = runtime.block_on(C::connect(endpoint))?;
    println!("ready");
    for line in std::io::stdin().lines() {
        let job: Job = line?.parse()?;
        let tally = match job.work {
            Work::BlockingGet => client.run_blocking(&job),
            _ => runtime.block_on(client.run(&job)),
        };
        println!("{}", tally?);
    }
    Ok(())
}

/// Prints an error with its causes, on one line.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

/// The timed loop: each of the job's callers, on a task of its own, repeats an operation until time is up.
///
/// The operation sees its own clone of the client and its [`Caller`] under the names given. An optional `let`
/// before it runs once for each caller. This is a macro because an async closure cannot promise to be `Send`.
#[macro_export]
macro_rules! repeat {
    ($job:expr, $client:ident, $me:ident, let $prepared:pat = $prepare:expr; $operation:expr) => {
        $job.on_tasks($client, |#[allow(unused_mut)] mut $client, mut $me| async move {
            let $prepared = $prepare;
            while $me.again() {
                $operation;
            }
            Ok($me)
        })
        .await
    };
    ($job:expr, $client:ident, $me:ident, $operation:expr) => {
        $crate::repeat!($job, $client, $me, let () = (); $operation)
    };
}
