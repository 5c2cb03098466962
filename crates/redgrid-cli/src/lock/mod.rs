//! `redgrid lock`.

mod job;
mod run;
mod terminal;
mod watchdog;

use crate::failure::Result;
use crate::server::ServerOptions;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Run a command on one machine at a time, like flock
    ///
    /// The lock is renewed while the command runs, and the command is stopped if
    /// the lock is lost. The exit status is the command's, or 75 if the lock is
    /// busy, 76 if it was lost and 69 if no server answers.
    #[command(verbatim_doc_comment)]
    Run(run::Options),
}

pub async fn run(action: Action, server: &ServerOptions) -> Result {
    match action {
        Action::Run(options) => run::run(options, server).await,
    }
}
