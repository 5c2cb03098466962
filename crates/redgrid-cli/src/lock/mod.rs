//! `redgrid lock`.

mod inspect;
mod job;
mod run;
mod terminal;
mod watchdog;

use std::ffi::OsString;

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
    /// List the locks that are held
    List {
        /// A glob pattern for their names; a narrow one spares a large server
        #[arg(default_value = "*")]
        pattern: OsString,
    },
    /// Show a lock's kind, holders, time left and waiters
    Show {
        /// The lock's name, which is its key
        name: OsString,
    },
    /// Take a lock from one owner, and wake the waiters
    ///
    /// An owner that is still running works on until its next renewal, so stop it
    /// first. The exit status is 1 if that owner does not have the lock.
    #[command(verbatim_doc_comment)]
    Break {
        /// The lock's name, which is its key
        name: OsString,
        /// The id of a holder, or of a fair lock's waiter, as `lock show` prints it
        #[arg(long, value_name = "ID")]
        owner: OsString,
    },
}

pub async fn run(action: Action, server: &ServerOptions) -> Result {
    match action {
        Action::Run(options) => run::run(options, server).await,
        Action::List { pattern } => inspect::list(&pattern, server).await,
        Action::Show { name } => inspect::show(&name, server).await,
        Action::Break { name, owner } => inspect::take_from(&name, &owner, server).await,
    }
}
