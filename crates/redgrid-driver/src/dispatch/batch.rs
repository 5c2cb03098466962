//! Sends commands in rounds until each has a result that is final.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::job::Job;
use super::round::Round;
use super::verdict::Next;
use crate::backoff::{Backoff, pause};
use crate::settings::MAX_DURATION;
use crate::{Client, Command, Outcome, Reply, Result};

const MAX_PAUSE: Duration = Duration::from_millis(100);

/// Runs commands, in order for each slot, and returns a result for each.
pub(crate) async fn run(client: &Client, commands: Vec<Command>) -> Vec<Result<Reply>> {
    let (now, pipelined) = (Instant::now(), commands.len() > 1);
    // A command's deadline allows for the waits of those before it.
    let mut waits = Duration::ZERO;
    let jobs = commands.into_iter().map(|command| {
        waits = (waits + command.wait().map_or(Duration::ZERO, |(_, wait)| wait)).min(MAX_DURATION);
        let deadline = now + waits + command.own_timeout().unwrap_or(client.context().settings.timeout);
        // Sending it again after NOSCRIPT would take it out of order.
        let source = if pipelined { command.with_source() } else { None };
        Job::new(client, source.unwrap_or(command), deadline)
    });
    let mut jobs: Vec<_> = jobs.collect();
    // Better that none runs than some, when one cannot even be sent.
    if let Some(Some(Err(fault))) = jobs.iter().map(|job| &job.result).find(|result| result.is_some()) {
        return jobs.iter().map(|_| Err(fault.clone())).collect();
    }
    attempt(client, &mut jobs).await;
    finish(client, jobs).await
}

/// Goes on with jobs that have had an attempt.
pub(super) async fn finish(client: &Client, mut jobs: Vec<Job>) -> Vec<Result<Reply>> {
    let context = client.context();
    let mut backoff = Backoff::up_to(MAX_PAUSE);
    while jobs.iter().any(Job::is_open) {
        keep_order(&mut jobs);
        let must_pause =
            jobs.iter().any(|job| matches!(job.next, Next::Retry) || (job.is_open() && job.redirects > 2));
        let delay = if must_pause { backoff.next_pause() } else { Duration::ZERO };
        let resumed = Instant::now() + delay;
        for job in jobs.iter_mut().filter(|job| job.is_open()) {
            job.prepare_retry(client, resumed);
        }
        let open = jobs.iter().filter(|job| job.is_open()).count();
        if open > 0 {
            context.counters.retries.add(open);
            pause(delay).await;
            attempt(client, &mut jobs).await;
        }
    }
    jobs.into_iter().map(Job::into_result).collect()
}

/// A command is not tried again once a later one for its slot has run, since they would swap places.
///
/// `ASK` is followed even so: it concerns keys that have left the node, so what ran there had other keys.
fn keep_order(jobs: &mut [Job]) {
    let (mut ran, mut wrote) = (HashSet::new(), HashSet::new());
    for job in jobs.iter_mut().rev() {
        if let (Next::Retry | Next::Redirect { asking: false, .. }, Some(command)) = (&job.next, &job.command)
            && (if command.is_read() { &wrote } else { &ran }).contains(&job.slot)
        {
            job.next = Next::Stop;
        }
        let command = match &job.result {
            Some(Ok(reply)) => Some(&reply.request.command),
            Some(Err(error)) if matches!(error.outcome(), Outcome::Unknown | Outcome::Failed) => {
                job.command.as_ref()
            }
            _ => None,
        };
        // A read that is tried again takes its place behind the others once more.
        match command {
            Some(command) if !command.is_read() => {
                ran.insert(job.slot);
                wrote.insert(job.slot);
            }
            Some(_) if !job.is_open() => ran.extend([job.slot]),
            _ => {}
        }
    }
}

/// Sends every open job once, and records what came of it.
async fn attempt(client: &Client, jobs: &mut [Job]) {
    let mut round = Round::new(client, jobs);
    let mut tickets = Vec::with_capacity(jobs.len());
    for job in round.in_borrowing_order(jobs) {
        match round.connection(job).await {
            Ok(connection) => tickets.push((job.send(&connection, round.falls_back(&connection)).await, job)),
            Err(error) => job.record_unsent(error),
        }
    }
    // Replies come in order, so waiting for the last one first spares a wake-up for each of the others.
    for (mut ticket, job) in tickets.into_iter().rev() {
        let frames = (&mut ticket).await;
        if let (Some(session), Ok(_)) = (client.session(), &frames) {
            session.note_answer();
        }
        job.record(ticket.0, frames);
    }
}
