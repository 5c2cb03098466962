use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::{Token, runtime};

use super::lease::lost;
use super::line::Line;
use super::target::Target;
use crate::{Error, ErrorKind, Outcome, Result};

/// A release is tried for as long as the lease lasts, but no longer than this.
const MAX_CLEAN_UP: Duration = Duration::from_secs(3600);

/// An owner id that the server may know. Dropping it queues its release, so no path can leak a hold.
pub(super) struct Claim {
    pub owner: OwnerId,
    pub lease: Duration,
    /// Whether the server may have the id.
    pub at_server: bool,
    /// Whether the line has been told to wait for its release.
    releasing: bool,
}

/// One acquisition's identity at the server. It is never used for another.
#[derive(Clone)]
pub(super) struct OwnerId {
    pub line: Arc<Line>,
    number: u64,
}

impl OwnerId {
    pub fn target(&self) -> &Target {
        &self.line.target
    }

    /// Lends the id in Redisson's form, `client:thread`, as parts to join.
    pub fn with_text<R>(&self, action: impl FnOnce(&[&[u8]]) -> R) -> R {
        action(&[
            self.target().locks.client_id.as_bytes(),
            b":",
            itoa::Buffer::new().format(self.number).as_bytes(),
        ])
    }

    pub fn text(&self) -> Vec<u8> {
        self.with_text(|parts| parts.concat())
    }

    /// Releases in the background, trying for as long as `patience` allows.
    pub fn release_later(self, patience: Duration) {
        self.line.begin_release();
        self.finish_release_later(patience);
    }

    fn finish_release_later(self, patience: Duration) {
        runtime::background().spawn(async move {
            let (deadline, mut backoff) =
                (Instant::now() + patience, Backoff::up_to(Duration::from_millis(250)));
            let mut result = self.send_release().await;
            // Local waiters have waited for one attempt. Beyond that, the server is their trouble too.
            self.line.end_release();
            while result.as_ref().is_err_and(is_transient) && Instant::now() < deadline {
                pause(backoff.next_pause()).await;
                result = self.send_release().await;
            }
            self.target().locks.cleaning.fetch_sub(1, Ordering::SeqCst);
        });
    }

    /// Whether the server still had the id.
    async fn send_release(&self) -> Result<bool> {
        let (target, heard) = (self.target(), self.line.signal.messages());
        let Some(release) = target.kind.release else { return Ok(true) };
        let command = || release(target, &self.text());
        let reply = match target.client().send(command()).await {
            Err(error) if error.outcome() == Outcome::Unknown && !target.kind.records_holders => {
                return Ok(true);
            }
            // Finding nothing now may mean that the first one worked.
            Err(error) if error.outcome() == Outcome::Unknown && error.kind() == ErrorKind::Connection => {
                return target.client().send(command().repeatable()).await.map(|_| true);
            }
            reply => reply?,
        };
        let (was_held, listeners) = reply.decode(|reply| {
            // A script's two results are in an array; two commands' are not.
            if matches!(reply.peek()?, Token::Array(_)) {
                reply.array()?;
            }
            // The announcement may be denied, which does not undo the release.
            Ok((reply.read()?, reply.read().unwrap_or(0)))
        })?;
        if was_held {
            self.line.give_way(heard, listeners);
        }
        Ok(was_held)
    }
}

/// Whether waiting may mend it.
pub(crate) fn is_transient(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout | ErrorKind::Unconfirmed)
        || error.is_passing()
        || matches!(
            error.code(),
            Some("CLUSTERDOWN" | "LOADING" | "READONLY" | "MASTERDOWN" | "TRYAGAIN" | "BUSY")
        )
}

impl Claim {
    pub fn new(line: &Arc<Line>, lease: Duration) -> Self {
        let number = line.target.locks.next_owner.fetch_add(1, Ordering::Relaxed) + 1;
        Self { owner: OwnerId { line: line.clone(), number }, lease, at_server: false, releasing: false }
    }

    /// From here until the server has answered, local waiters hold their tries back.
    pub fn begin_release(&mut self) {
        if !std::mem::replace(&mut self.releasing, true) {
            self.owner.line.begin_release();
        }
    }

    pub fn forget(mut self) {
        self.at_server = false;
    }

    /// Releases on the caller's own connection.
    pub async fn release(mut self) -> Result<()> {
        self.begin_release();
        let result = self.owner.send_release().await;
        self.at_server = result.as_ref().is_err_and(is_transient);
        let target = self.owner.target();
        match result {
            Ok(true) => Ok(()),
            Err(error) if error.kind() != ErrorKind::WrongType => Err(target.explain("releasing", error)),
            _ => Err(lost(target, super::lease::GONE)),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.at_server {
            self.begin_release();
            self.owner.clone().finish_release_later(self.lease.min(MAX_CLEAN_UP));
        } else if self.releasing {
            self.owner.line.end_release();
            self.owner.target().locks.cleaning.fetch_sub(1, Ordering::SeqCst);
        }
    }
}
