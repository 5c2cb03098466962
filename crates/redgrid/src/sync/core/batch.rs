//! One script for all the acquires, or all the renewals, that are due together.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use redgrid_driver::{Command, Reader, runtime};
use tokio::runtime::Id;
use tokio::sync::oneshot;

use super::Locks;
use super::claim::{Claim, OwnerId, is_transient};
use super::kind::{Attempt, Kind, Lua};
use super::target::Target;
use crate::{Error, ErrorKind, Outcome, Result};

/// Keeps one script short for the server, and lets it start on a batch while the next is being made.
const MAX_BATCH: usize = 128;

/// Sorts entries into batches that one script can take: of one kind, in one slot, and not too many.
pub(super) fn batches<T>(entries: Vec<T>, target: impl Fn(&T) -> &Target) -> Vec<Vec<T>> {
    let mut open = HashMap::<_, usize>::new();
    let mut batches: Vec<Vec<T>> = Vec::new();
    let mut current = None;
    for entry in entries {
        let target = target(&entry);
        let group = (target.kind.id(), target.client().slot_of(target.name()));
        let known = current
            .filter(|(last, _)| *last == group)
            .map(|(_, at)| at)
            .or_else(|| open.get(&group).copied());
        let at = known.filter(|&at| batches[at].len() < MAX_BATCH).unwrap_or_else(|| {
            open.insert(group, batches.len());
            batches.push(Vec::new());
            batches.len() - 1
        });
        current = Some((group, at));
        batches[at].push(entry);
    }
    batches
}

/// One entry of a batch.
pub(super) struct Entry<'a> {
    pub owner: &'a OwnerId,
    pub lease: Duration,
    pub attempt: Attempt,
}

/// Runs one of a kind's scripts on a batch, and gives each entry its result.
pub(super) async fn run(
    entries: &[Entry<'_>],
    script: fn(&Kind) -> Lua,
    options: impl Fn(Command) -> Command,
) -> Vec<Result<i64>> {
    let target = entries[0].owner.target();
    let send = async |entries: &[Entry<'_>]| {
        let reply = target.client().send(options(command(entries, script(target.kind)))).await?;
        let result = |reply_part: &mut Reader<'_>| {
            Ok(reply_part.read::<i64>().map_err(|error| error.at(reply.server())))
        };
        reply.decode(|all| {
            all.array_of(entries.len()).and_then(|()| entries.iter().map(|_| result(all)).collect())
        })
    };
    let whole: Result<Vec<_>> = send(entries).await;
    match whole {
        Ok(results) => results,
        // One key of the wrong type, or one that is denied, must not fail the others.
        Err(error) if entries.len() > 1 && error.code().is_some() && !is_transient(&error) => {
            let alone = join_all(entries.chunks(1).map(send)).await.into_iter();
            // The batch may have got as far as any of them.
            alone
                .map(|result| result.map_err(|error| error.with_outcome(Outcome::Failed))?.remove(0))
                .collect()
        }
        Err(error) => entries.iter().map(|_| Err(error.clone())).collect(),
    }
}

fn command(entries: &[Entry<'_>], script: Lua) -> Command {
    let first = entries[0].owner.target();
    let mut command = script().call(entries.len() * (1 + first.side_keys().len()));
    for target in entries.iter().map(|entry| entry.owner.target()) {
        command.push(target.name());
        target.side_keys().iter().for_each(|key| command.push(key));
    }
    for Entry { owner, lease, attempt } in entries {
        owner.with_text(|parts| command.push_joined(parts));
        command.push(itoa::Buffer::new().format(lease.as_millis() as u64).as_bytes());
        (first.kind.arguments)(owner.target(), *attempt, &mut command);
    }
    let command = command.arg(entries.len());
    if first.kind.records_holders { command.repeatable().confirmed() } else { command }
}

/// Acquires that are on their way to the server.
#[derive(Default)]
pub(super) struct Bids {
    /// For each runtime, those that its next batch will take.
    gathering: Mutex<Vec<(Id, Vec<Bid>)>>,
    under_way: AtomicUsize,
}

/// The claim travels with its attempt, so that it is released after the reply if its caller has gone.
struct Bid {
    claim: Claim,
    waits: bool,
    answer: oneshot::Sender<(Claim, Result<i64>)>,
}

impl Bids {
    pub fn under_way(&self) -> usize {
        self.under_way.load(Ordering::SeqCst)
    }
}

/// Tries once for the lock, and returns the claim with the script's reply.
pub(super) async fn bid(claim: Claim, waits: bool) -> Result<(Claim, i64)> {
    /// The attempt's own runtime may never run again, so a caller that goes also undoes from the background.
    struct Abandoned(Option<OwnerId>);
    impl Drop for Abandoned {
        fn drop(&mut self) {
            if let Some(owner) = self.0.take() {
                owner.release_later(Duration::ZERO);
            }
        }
    }
    let mut abandoned = Abandoned(claim.owner.target().kind.records_holders.then(|| claim.owner.clone()));
    let (answer, answered) = oneshot::channel();
    enqueue(Bid { claim, waits, answer });
    let stopped =
        |_| Error::new(ErrorKind::Connection, "its runtime has stopped").with_outcome(Outcome::Unknown);
    let (claim, reply) = answered.await.map_err(stopped)?;
    abandoned.0 = None;
    Ok((claim, reply?))
}

fn enqueue(bid: Bid) {
    let (locks, runtime) = (bid.claim.owner.target().locks.clone(), runtime::current_id());
    let mut gathering = locks.bids.gathering.lock();
    if let Some((_, bids)) = gathering.iter_mut().find(|(id, _)| *id == runtime) {
        return bids.push(bid);
    }
    gathering.push((runtime, vec![bid]));
    drop(gathering);
    locks.bids.under_way.fetch_add(1, Ordering::SeqCst);
    runtime::current().spawn(Sender { locks, runtime, gathering: true }.send());
}

/// The task that sends one runtime's next batch.
struct Sender {
    locks: Arc<Locks>,
    runtime: Id,
    gathering: bool,
}

impl Sender {
    async fn send(mut self) {
        // A lone caller has nobody to wait for.
        if self.locks.waiting() > 1 {
            runtime::let_others_run().await;
        }
        let mut bids = self.take();
        bids.retain(|bid| !bid.answer.is_closed());
        join_all(batches(bids, |bid| bid.claim.owner.target()).into_iter().map(settle)).await;
    }

    fn take(&mut self) -> Vec<Bid> {
        let mut gathering = self.locks.bids.gathering.lock();
        let at = gathering.iter().position(|(id, _)| *id == self.runtime).filter(|_| self.gathering);
        self.gathering = false;
        at.map(|at| gathering.swap_remove(at).1).unwrap_or_default()
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        drop(self.take());
        self.locks.bids.under_way.fetch_sub(1, Ordering::SeqCst);
    }
}

async fn settle(mut bids: Vec<Bid>) {
    let kind = bids[0].claim.owner.target().kind;
    // If this task is dropped in mid-flight, each claim undoes itself.
    let arm = |bid: &mut Bid| std::mem::replace(&mut bid.claim.at_server, kind.records_holders);
    let known_before: Vec<_> = bids.iter_mut().map(arm).collect();
    let entries: Vec<_> = bids
        .iter()
        .zip(&known_before)
        .map(|(&Bid { ref claim, waits, .. }, &known_before)| Entry {
            owner: &claim.owner,
            lease: claim.lease,
            attempt: Attempt { waits, known_before },
        })
        .collect();
    let replies = run(&entries, |kind| kind.acquire, |command| command).await;
    for ((Bid { mut claim, waits, answer }, reply), known_before) in
        bids.into_iter().zip(replies).zip(known_before)
    {
        claim.at_server = match &reply {
            Ok(reply) => *reply > 0 || (waits && kind.records_waiters),
            Err(error) => {
                known_before
                    || (kind.records_holders && matches!(error.outcome(), Outcome::Unknown | Outcome::Failed))
            }
        };
        let _ = answer.send((claim, reply));
    }
}
