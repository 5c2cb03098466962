//! The connection on which one master sends its invalidations.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};

use super::Tracker;
use crate::backoff::{Backoff, pause};
use crate::commands::table;
use crate::connection::{Endpoint, Lane, Link, auth_command, broken, open};
use crate::{Command, Error, ErrorKind, Event, Reader, Result, Token};

/// The time from one heartbeat's answer to the next heartbeat.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// The longest wait for its answer, however long the command timeout is.
const MAX_SILENCE: Duration = Duration::from_secs(3);

pub(super) async fn run(
    tracker: Arc<Tracker>,
    endpoint: Arc<Endpoint>,
    prefixes: Vec<Vec<u8>>,
    generation: u64,
) {
    let (context, server) = (&endpoint.context, &endpoint.address);
    let mut backoff = Backoff::up_to(HEARTBEAT);
    loop {
        pause(backoff.next_pause()).await;
        let started = async {
            let mut link = open(endpoint.clone(), Lane::Subscriber).await?;
            let starting = timeout(context.settings.connect_timeout, start(&mut link, &prefixes));
            starting.await.map_err(|_| broken("the server did not confirm its tracking"))??;
            Ok(link)
        };
        let mut link = match started.await {
            Ok(link) => link,
            Err(error) => {
                tracker.report(server, generation, Err(error));
                continue;
            }
        };
        tracker.report(server, generation, Ok(()));
        let Err(error) = listen(&tracker, &endpoint, &mut link, &mut backoff).await;
        tracker.report(server, generation, Err(error.clone()));
        context.doubt_topology();
        context.emit(Event::Disconnected { server: server.clone(), error });
    }
}

async fn start(link: &mut Link, prefixes: &[Vec<u8>]) -> Result<()> {
    let starting = async {
        let mut command = Command::new(&table::CLIENT).arg(("TRACKING", "ON", "BCAST"));
        for prefix in prefixes {
            command = command.arg(("PREFIX", prefix));
        }
        if link.speaks_resp3 {
            return link.exchange(&command).await;
        }
        // RESP2 has no pushes, so the connection has its invalidations published to itself.
        let id: u64 = link.exchange(&Command::new(&table::CLIENT).arg("ID")).await?;
        link.exchange::<()>(&command.arg(("REDIRECT", id))).await?;
        link.exchange::<()>(&Command::new(&table::SUBSCRIBE).arg("__redis__:invalidate")).await
    };
    starting.await.map_err(|error: Error| match error.code() {
        Some("ERR" | "NOPERM") => {
            let cause = format!("a near cache needs CLIENT TRACKING, which is refused: {}", error.reason());
            error.explained(ErrorKind::Unsupported, cause)
        }
        _ => error,
    })
}

/// Only a heartbeat's answer counts as life, so a feed that falls far behind is given up like a silent one.
async fn listen(
    tracker: &Tracker,
    endpoint: &Endpoint,
    link: &mut Link,
    backoff: &mut Backoff,
) -> Result<Infallible> {
    let patience = endpoint.context.settings.timeout.min(MAX_SILENCE);
    let (mut alarm, mut awaiting) = (Instant::now() + HEARTBEAT, false);
    loop {
        let frame = tokio::select! {
            biased;
            () = sleep_until(alarm) => None,
            frame = link.next_frame() => Some(frame?),
        };
        match frame {
            None if awaiting => return Err(broken(format_args!("tracking was silent for {patience:?}"))),
            None => {
                (alarm, awaiting) = (Instant::now() + patience, true);
                let heartbeat = heartbeat(endpoint, link)?;
                link.send(&heartbeat).await?;
            }
            Some(frame) => match invalidation(&frame)? {
                Some(mut keys) => tracker.invalidate(keys.optional(|keys| keys.list(Reader::bytes))?),
                None if frame.starts_with(b">") => {}
                None => {
                    (alarm, awaiting) = (Instant::now() + HEARTBEAT, false);
                    backoff.reset();
                }
            },
        }
    }
}

/// `PING`, or `AUTH` once the credentials have changed.
fn heartbeat(endpoint: &Endpoint, link: &mut Link) -> Result<Command> {
    let (credentials, rotations) = endpoint.context.credentials();
    let rotated = std::mem::replace(&mut link.rotations, rotations) != rotations;
    match auth_command(&credentials).filter(|_| rotated) {
        Some(_) if !link.speaks_resp3 => Err(broken("under RESP2 new credentials need a new connection")),
        auth => Ok(auth.unwrap_or_else(|| Command::new(&table::PING))),
    }
}

/// The rest of the frame, if it is an invalidation: an array of keys, or nil for all.
fn invalidation(frame: &[u8]) -> Result<Option<Reader<'_>>> {
    let mut reader = Reader::new(frame);
    let Token::Array(2..) = reader.token()? else { return Ok(None) };
    match reader.bytes()? {
        b"invalidate" => Ok(Some(reader)),
        b"message" => reader.skip().map(|_| Some(reader)),
        _ => Ok(None),
    }
}
