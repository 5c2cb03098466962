//! `redgrid lock run`: takes the lock, sees the command through, and releases the lock.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use redgrid::sync::{Hold, LockGuard};
use redgrid::{ErrorKind, Grid};
use rustix::process::Signal;

use super::job::{Change, Job};
use crate::failure::{Failure, Result, Status};
use crate::output;
use crate::server::ServerOptions;
use crate::signals::{ENDING, Signals};

/// The longest time between TERM and KILL.
const MAX_GRACE: Duration = Duration::from_secs(2);
/// How long a queued release may hold up the exit.
const SHUTDOWN: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    /// The lock's name, which is its key
    name: OsString,
    /// Give up after this long, such as 5s; 0 is one try [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    wait: Option<Duration>,
    /// How long the lock outlives a crash [default: 30s, or the file's]
    #[arg(long, value_name = "DURATION", value_parser = lease, allow_hyphen_values = true)]
    lease: Option<Duration>,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn duration(text: &str) -> std::result::Result<Duration, &'static str> {
    let duration =
        humantime::parse_duration(text).map_err(|_| "write a number and a unit, as in 500ms, 5s or 2m")?;
    if duration > Duration::from_secs(365 * 24 * 3600) { Err("the limit is a year") } else { Ok(duration) }
}

fn lease(text: &str) -> std::result::Result<Duration, &'static str> {
    Some(duration(text)?).filter(|lease| lease.as_millis() >= 100).ok_or("a lease must be at least 100ms")
}

pub async fn run(options: Options, server: &ServerOptions) -> Result {
    if options.name.is_empty() {
        return Err(Failure::new(Status::Usage, "the lock's name is empty"));
    }
    let mut config = server.config()?;
    if let Some(lease) = options.lease {
        config = config.lock_lease(lease);
    }
    let grid = Grid::connect(config).await?;
    let mut signals = Signals::catch(&ENDING)?;
    signals.add(&[Signal::USR1, Signal::USR2])?;

    let mut job = None;
    let result = async {
        let guard = tokio::select! {
            biased;
            signal = signals.next() => return Err(signal.into()),
            guard = acquire(&grid, &options) => guard?,
        };
        signals.add(&[Signal::CHILD, Signal::TSTP])?;
        let grace = MAX_GRACE.min(guard.valid_for() / 4);
        let ending = match Job::start(&options.command, grace) {
            Ok(started) => supervise(job.insert(started), &guard, &mut signals).await?,
            Err(failure) => Err(failure),
        };
        match guard.release().await {
            Err(loss) if loss.kind() == ErrorKind::LockLost => {
                return Err(Failure::from(loss).with_hint("the command had ended by the time this was seen"));
            }
            Err(error) => output::remark(format_args!("warning: the lock is left to run out: {error}")),
            Ok(()) => {}
        }
        ending
    }
    .await;
    grid.shutdown(SHUTDOWN).await;
    job.inspect(Job::repeat_interrupt);
    result
}

async fn acquire(grid: &Grid, options: &Options) -> Result<LockGuard> {
    let name = options.name.as_bytes();
    let lock = grid.lock(name);
    let busy = || Failure::new(Status::Busy, format!("the lock {} is busy", output::quoted(name)));
    match options.wait {
        None => Ok(lock.acquire().await?),
        Some(Duration::ZERO) => lock.try_acquire().await?.ok_or_else(busy),
        Some(wait) => Ok(lock.acquire().timeout(wait).await?),
    }
}

/// Returns the command's own result, or fails if it had to be stopped.
async fn supervise(job: &mut Job, hold: &Hold, signals: &mut Signals) -> Result<Result> {
    loop {
        tokio::select! {
            biased;
            loss = nearly_lost(hold, job.grace) => {
                job.stop().await;
                return Err(loss.with_hint("the command was stopped"));
            }
            signal = signals.next() => if signal != Signal::CHILD {
                job.pass_on(signal);
            },
            never = job.keep_terminal_with_command() => match never {},
        }
        match job.change()? {
            Some(Change::Ended) => return Ok(job.finish().await),
            // Nothing renews the lock while this process is suspended.
            Some(Change::Stopped(signal)) => job.follow_stop(signal, || hold.valid_for()),
            None => {}
        }
    }
}

/// Completes when the lock is lost, or when little more than `grace` is left of it, so that the command is gone
/// before the server can let a rival in.
async fn nearly_lost(hold: &Hold, grace: Duration) -> Failure {
    let running_out = async {
        while let Some(spare) = hold.valid_for().checked_sub(grace + grace / 4) {
            tokio::time::sleep(spare).await;
        }
    };
    tokio::select! {
        biased;
        loss = hold.lost() => loss.into(),
        () = running_out => Failure::new(Status::Lost, "the lock is lost: its lease could not be renewed in time"),
    }
}
