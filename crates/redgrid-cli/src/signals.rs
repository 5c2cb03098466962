//! Catching signals, so that there is time to clean up.

use std::future::poll_fn;
use std::task::Poll;
use std::{fs, io};

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

/// The signals that ask a process to end.
pub const ENDING: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];

pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub fn catch(signals: &[Signal]) -> io::Result<Self> {
        let mut caught = Self(Vec::new());
        caught.add(signals)?;
        Ok(caught)
    }

    pub fn add(&mut self, signals: &[Signal]) -> io::Result<()> {
        for &signal in signals.iter().filter(|&&signal| signal != Signal::HUP || !is_under_nohup()) {
            self.0.push((signal, unix::signal(SignalKind::from_raw(signal.as_raw()))?));
        }
        Ok(())
    }

    pub async fn next(&mut self) -> Signal {
        poll_fn(|context| {
            let mut streams = self.0.iter_mut();
            let arrived =
                streams.find_map(|(signal, stream)| stream.poll_recv(context).is_ready().then_some(*signal));
            arrived.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// Catching SIGHUP would undo `nohup`, for child processes too. Only Linux tells this without `unsafe`.
fn is_under_nohup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 << (Signal::HUP.as_raw() - 1) != 0)
}
