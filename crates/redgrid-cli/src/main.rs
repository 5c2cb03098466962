//! The `redgrid` program. docs/cli.md is its manual.

mod cmd;
mod config;
mod demo;
mod failure;
mod lock;
mod output;
mod server;
mod signals;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::{Failure, Result, Status};
use server::ServerOptions;

/// Redis commands and distributed locks, on the servers that a URL or a Spring or Redisson file names
#[derive(Parser)]
#[command(name = "redgrid", version, after_help = Status::HELP)]
struct Program {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ServerOptions,
}

#[derive(Subcommand)]
enum Action {
    /// Run one Redis command and print its reply
    Cmd(cmd::Options),
    /// Work with locks
    #[command(subcommand)]
    Lock(lock::Action),
    /// Look at the settings
    #[command(subcommand)]
    Config(config::Action),
    /// Run a flash sale, without a lock and with one
    ///
    /// With no --url or --config it starts a private server, whatever REDIS_URL says.
    /// On any other server it touches only keys of its own, and removes them.
    #[command(verbatim_doc_comment)]
    Demo(demo::Options),
    #[command(name = demo::shop::SUBCOMMAND, hide = true)]
    DemoShop(demo::shop::Options),
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run() -> Result {
    let Program { action, server } = match Program::try_parse() {
        Ok(program) => program,
        Err(mistake) if mistake.use_stderr() => {
            mistake.to_string().lines().for_each(output::error_line);
            return Err(Failure::silent(Status::Usage as u8));
        }
        Err(help) => return output::print(help),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        match action {
            Action::Cmd(options) => cmd::run(options, &server).await,
            Action::Lock(action) => lock::run(action, &server).await,
            Action::Config(action) => config::run(action, &server),
            Action::Demo(options) => demo::run(options, server).await,
            Action::DemoShop(options) => demo::shop::run(options, &server).await,
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
