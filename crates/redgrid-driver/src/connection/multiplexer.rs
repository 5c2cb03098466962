//! A connection's task: it opens the socket, writes in batches, hands out replies and watches deadlines.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::time::Sleep;

use super::backlog::Backlog;
use super::confirm::Confirmer;
use super::transport::broken;
use super::{Connection, Lane, Link, auth_command, open};
use crate::backoff::{Backoff, pause};
use crate::commands::{Flag, spares};
use crate::{Error, ErrorKind, Event, Outcome, Result};

/// A server that owes a reply and says nothing for this long is suspected. It is also how long a retired
/// connection waits for its last replies.
const SILENCE: Duration = Duration::from_millis(250);
/// After this long with nothing in flight, the runtime may have slept through the socket's closing.
const IDLE: Duration = Duration::from_millis(1);
/// Deadlines are swept no more often than this, since a sweep visits every request.
const SWEEP_GAP: Duration = Duration::from_millis(2);
/// The replies that are owed go out in this many waves. With fewer, client and server take turns to sleep; with
/// more, the system calls cost more than the overlap gains.
const WAVES: usize = 4;
const MIN_WAVE: usize = 8;
/// Large replies are decoded while they are still in the processor's cache.
const WAVE_BYTES: usize = 256 << 10;

pub(super) fn run(connection: Arc<Connection>) -> impl Future<Output = ()> {
    // Made here, so that a runtime which drops the task unpolled still answers its callers.
    let backlog = Backlog::new(connection);
    async move {
        let now = Instant::now();
        let timer = Box::pin(tokio::time::sleep(Duration::ZERO));
        let confirmer = (backlog.connection.lane == Lane::Confirmed).then(Confirmer::default);
        let multiplexer = Multiplexer {
            backlog,
            confirmer,
            timer,
            alarm: None,
            last_heard: now,
            obstacle: None,
            retired_at: None,
            backoff: Backoff::up_to(SILENCE),
            crowded: false,
            yielded: false,
        };
        multiplexer.run().await;
    }
}

struct Multiplexer {
    backlog: Backlog,
    confirmer: Option<Confirmer>,
    /// The one timer, and when it is set for.
    timer: Pin<Box<Sleep>>,
    alarm: Option<Instant>,
    /// When the server last made progress, or began to owe a reply.
    last_heard: Instant,
    /// Why the last attempt to connect failed.
    obstacle: Option<Error>,
    retired_at: Option<Instant>,
    backoff: Backoff,
    /// Whether more than one caller has been seen at a time.
    crowded: bool,
    /// Whether this turn follows a wait for the other runnable tasks.
    yielded: bool,
}

impl Multiplexer {
    async fn run(mut self) {
        let connection = self.backlog.connection.clone();
        let endpoint = &connection.endpoint;
        while let Some(mut link) = self.connect().await {
            let ended =
                poll_fn(|cx| self.turn(&mut link, cx).unwrap_or_else(|error| Poll::Ready(Err(error))));
            let Err(error) = ended.await else { return };
            self.backlog.fail_in_flight(&error);
            if let Some(confirmer) = &mut self.confirmer {
                confirmer.settle(&mut self.backlog, Err(error.clone().with_outcome(Outcome::Unknown)));
            }
            endpoint.context.doubt_topology();
            endpoint.context.emit(Event::Disconnected { server: endpoint.address.clone(), error });
            if connection.lane == Lane::Pooled {
                return;
            }
        }
    }

    /// Opens a socket once there is something to send. `None` if the connection is retired first.
    async fn connect(&mut self) -> Option<Link> {
        let connection = self.backlog.connection.clone();
        loop {
            self.offline(|this, _| if this.backlog.is_empty() { Poll::Pending } else { Poll::Ready(()) })
                .await?;
            let delay = self.backoff.next_pause();
            let mut opening = pin!(async {
                pause(delay).await;
                Box::pin(open(connection.endpoint.clone(), connection.lane)).await
            });
            match self.offline(|_, cx| opening.as_mut().poll(cx)).await? {
                Ok(link) => {
                    self.obstacle = None;
                    self.last_heard = Instant::now();
                    return Some(link);
                }
                Err(error) => {
                    // Waiting mends an unreachable server, but not a wrong password; and a read has other nodes.
                    let hopeless = !matches!(error.kind(), ErrorKind::Connection | ErrorKind::Server)
                        || matches!(connection.lane, Lane::Replica | Lane::Pooled);
                    self.backlog.fail_unsent(&error, |request| hopeless || request.command.has(Flag::Probe));
                    self.obstacle = Some(error);
                }
            }
        }
    }

    /// Waits for `event` with no socket, taking requests in and expiring them meanwhile.
    async fn offline<T>(&mut self, mut event: impl FnMut(&Self, &mut Context<'_>) -> Poll<T>) -> Option<T> {
        let since = Instant::now();
        poll_fn(|cx| {
            if self.rang() && !self.backlog.is_empty() && since.elapsed() >= SILENCE {
                self.backlog.connection.endpoint.suspect();
            }
            if self.backlog.collect(Some(cx.waker())) {
                return Poll::Ready(None);
            }
            self.set_alarm(Instant::now(), cx);
            event(self, cx).map(Some)
        })
        .await
    }

    /// One pass over an open socket. Ready when the connection is retired and has nothing left to wait for.
    fn turn(&mut self, link: &mut Link, cx: &mut Context<'_>) -> Result<Poll<Result<()>>> {
        let now = Instant::now();
        if self.backlog.collect(Some(cx.waker())) {
            self.retired_at.get_or_insert(now);
        }
        // Tokio runs a just-woken task next, so writing now would mean one system call for each command.
        let yielded = std::mem::take(&mut self.yielded);
        self.crowded |= self.backlog.unsent.len() + self.backlog.in_flight.len() > 1;
        if self.crowded && !yielded && !self.backlog.unsent.is_empty() {
            return Ok(self.let_callers_run(cx));
        }
        self.write(link, now, cx)?;
        let (delivered, more) = self.read(link, now, cx)?;
        if self.rang() {
            self.check_progress(link, now)?;
        }
        self.set_alarm(now, cx);
        let awaits_replies =
            || !self.backlog.in_flight.is_empty() && self.backlog.connection.endpoint.is_responsive();
        if self.retired_at.is_some_and(|since| !awaits_replies() || now >= since + SILENCE) {
            return Ok(Poll::Ready(Ok(())));
        }
        if delivered > 0 {
            self.crowded = delivered > 1 || !self.backlog.is_empty();
        }
        if more || (delivered > 0 && self.crowded) {
            return Ok(self.let_callers_run(cx));
        }
        if self.backlog.has_finished_any() {
            let unsent = self.backlog.unsent.len();
            if self.backlog.collect(Some(cx.waker())) || self.backlog.unsent.len() > unsent {
                cx.waker().wake_by_ref();
            }
        }
        Ok(Poll::Pending)
    }

    fn let_callers_run<T>(&mut self, cx: &Context<'_>) -> Poll<T> {
        self.yielded = true;
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    fn write(&mut self, link: &mut Link, now: Instant, cx: &mut Context<'_>) -> Result<()> {
        self.follow_credentials(link, now);
        if self.backlog.is_empty() {
            return Ok(());
        }
        if self.backlog.in_flight.is_empty() {
            if now > self.last_heard + IDLE && link.transport.has_news() {
                return Err(broken("the server closed it"));
            }
            self.last_heard = now;
        }
        let limit =
            self.confirmer.as_mut().map_or(usize::MAX, |confirmer| confirmer.admit(&mut self.backlog, now));
        // Other writes prove nothing: the system takes them whether or not the server is there.
        let awaited = self.backlog.is_writing_oldest();
        if self.backlog.write(&mut *link.transport, limit, now, cx)? && awaited {
            self.last_heard = now;
        }
        Ok(())
    }

    fn follow_credentials(&mut self, link: &mut Link, now: Instant) {
        let Connection { endpoint, lane, .. } = &*self.backlog.connection;
        // A pooled connection may be inside MULTI; its pool replaces it instead.
        if link.rotations == endpoint.context.rotations() || endpoint.is_sentinel || *lane == Lane::Pooled {
            return;
        }
        let (credentials, rotations) = endpoint.context.credentials();
        link.rotations = rotations;
        if let Some(auth) = auth_command(&credentials) {
            self.backlog.insert_own(0, auth, now + endpoint.context.settings.timeout);
        }
    }

    /// Hands out replies. Returns how many, and whether it stopped before the socket was dry.
    ///
    /// It hands out one wave, so that the server works on that wave's next commands while the next wave's
    /// callers run.
    fn read(&mut self, link: &mut Link, now: Instant, cx: &mut Context<'_>) -> Result<(usize, bool)> {
        let wave = self.backlog.in_flight.len().div_ceil(WAVES).max(MIN_WAVE);
        let (mut delivered, mut bytes) = (0, 0);
        while delivered < wave && bytes < WAVE_BYTES {
            let is_push = link.inbox.unread().first() == Some(&b'>');
            let oldest = self.backlog.in_flight.front().filter(|_| !is_push);
            if oldest.is_none() && !is_push && !link.inbox.unread().is_empty() {
                return Err(Error::new(
                    ErrorKind::Protocol,
                    "the server sent a reply that nothing asked for",
                ));
            }
            let Some(frames) = link.inbox.take(oldest.map_or(1, |request| request.command.frames()))? else {
                if link.inbox.poll_fill(&mut *link.transport, cx)?.is_pending() {
                    return Ok((delivered, false));
                }
                self.last_heard = now;
                self.backlog.connection.endpoint.heard_from();
                continue;
            };
            let Some(request) = (!is_push).then(|| self.backlog.in_flight.pop_front()).flatten() else {
                continue;
            };
            if link.inbox.took_error() && (is_demotion(&frames) || request.command.spec().name == "AUTH") {
                // A new connection resolves the name again, checks the role and authenticates afresh.
                self.backlog.connection.retire();
            }
            bytes += frames.len();
            match &mut self.confirmer {
                Some(confirmer) => confirmer.receive(&mut self.backlog, request, frames),
                None => self.backlog.finish(&request, Ok(frames)),
            }
            self.backoff.reset();
            delivered += 1;
        }
        Ok((delivered, true))
    }

    /// Suspects a silent server, and gives up on the socket if that lasts.
    fn check_progress(&mut self, link: &mut Link, now: Instant) -> Result<()> {
        let endpoint = &self.backlog.connection.endpoint;
        let silence = now.saturating_duration_since(self.last_heard);
        let Some(oldest) = self.backlog.in_flight.front() else {
            if silence >= SILENCE / 2 {
                link.inbox.shrink();
                spares::free();
            }
            return Ok(());
        };
        if silence >= SILENCE && oldest.command.wait().is_none() {
            endpoint.suspect();
        }
        let patient = !oldest.command.has(Flag::Impatient) && silence < endpoint.context.settings.timeout * 2;
        if now < oldest.deadline || patient {
            return Ok(());
        }
        Err(broken(format_args!("the server has said nothing for {silence:.1?}")))
    }

    /// Whether the alarm went off. If so, expired requests are failed.
    fn rang(&mut self) -> bool {
        if self.alarm.is_none() || !self.timer.is_elapsed() {
            return false;
        }
        self.alarm = None;
        let now = Instant::now();
        if self.backlog.earliest_deadline.is_some_and(|deadline| deadline <= now) {
            self.backlog.expire(now, self.obstacle.as_ref());
            let held = self.confirmer.as_mut().and_then(|confirmer| confirmer.expire(now));
            self.backlog.earliest_deadline = held.into_iter().chain(self.backlog.earliest_deadline).min();
        }
        true
    }

    /// Under steady load this touches the timer a few times a second, not once for each command.
    fn set_alarm(&mut self, now: Instant, cx: &mut Context<'_>) {
        if self.backlog.is_empty() {
            return;
        }
        let deadline = self.backlog.earliest_deadline.map(|deadline| deadline.max(now + SWEEP_GAP));
        let wanted = deadline.map_or(now + SILENCE, |deadline| deadline.min(now + SILENCE));
        if self.alarm.is_none_or(|alarm| wanted < alarm) {
            self.alarm = Some(wanted);
            self.timer.as_mut().reset(wanted.into());
            if pin!(tokio::task::coop::unconstrained(self.timer.as_mut())).poll(cx).is_ready() {
                cx.waker().wake_by_ref();
            }
        }
    }
}

/// Whether the server has refused a write, or ended a wait and is closing, because it is now a replica.
fn is_demotion(frames: &[u8]) -> bool {
    let refusal = b"READONLY You can't write";
    frames.starts_with(b"-UNBLOCKED force unblock")
        || frames.windows(refusal.len()).take(512).any(|window| window == refusal)
}
