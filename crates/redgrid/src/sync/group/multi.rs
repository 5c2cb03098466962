use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;

use super::{Group, Rounds};
use crate::sync::acquire::{Wanted, acquirable};
use crate::sync::core::{self, Target, Tenure, Terms};
use crate::sync::{Lock, LockGuard, Plain};
use crate::{Error, ErrorKind, Result};

/// Several locks that are taken all together or not at all. They may be of any kinds, on different `Grid`s.
///
/// It never waits for one member while it has another, so overlapping sets cannot deadlock, whatever their order.
/// The guard is lost as soon as any member is.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let both = MultiLock::new([grid.lock("account:1"), grid.lock("account:2")]);
/// let guard = both.acquire().timeout(secs(5)).await?;
/// assert!(grid.lock("account:2").is_locked().await?);
/// guard.release().await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("RedissonMultiLock", "getMultiLock"))]
pub struct MultiLock {
    members: Result<Arc<[Target]>>,
}

impl MultiLock {
    /// These locks as one. None at all, or one twice, is an error on acquiring.
    pub fn new<K>(members: impl IntoIterator<Item = Lock<K>>) -> Self {
        Self { members: members.into_iter().map(|lock| lock.target).collect() }
    }

    /// The same with one more member, which may be of another kind.
    pub fn and<K>(self, member: &Lock<K>) -> Self {
        Self {
            members: self
                .members
                .and_then(|members| members.iter().cloned().map(Ok).chain([member.target.clone()]).collect()),
        }
    }

    fn wanted(&self) -> Result<Wanted> {
        let members = self.members.clone()?;
        let mut seen = HashSet::new();
        let place = |member: &Target| {
            (member.client().master_of(member.name()).ok(), member.client().settings().database)
        };
        let cause = match members.iter().find(|member| !seen.insert((place(member), member.name()))) {
            Some(twice) => format!("a MultiLock has the lock {twice:?} twice"),
            None if members.is_empty() => "a MultiLock needs at least one lock".to_owned(),
            None => return Ok(Wanted::Group(Group::All(members.clone()))),
        };
        Err(Error::new(ErrorKind::InvalidInput, cause))
    }

    acquirable!(Plain);
}

pub(super) async fn acquire<K>(
    members: &[Target],
    terms: &Terms,
    rounds: &mut Rounds,
) -> Result<LockGuard<K>> {
    let mut awaited = None;
    loop {
        let busy = match round(members, terms, awaited).await? {
            Ok(guard) => return Ok(guard),
            Err(busy) => busy,
        };
        rounds.pause().await?;
        awaited = Some((busy, core::acquire(members[busy].clone(), terms, rounds.time_left()).await?));
    }
}

/// Tries every member but the one that is `held` already. If one is busy, it releases the rest and says which.
pub(super) async fn round<K>(
    members: &[Target],
    terms: &Terms,
    held: Option<(usize, Tenure)>,
) -> Result<Result<LockGuard<K>, usize>> {
    let others =
        members.iter().enumerate().filter(|(index, _)| held.as_ref().is_none_or(|(own, _)| own != index));
    let tries =
        join_all(others.map(async |(index, member)| (index, core::try_acquire(member.clone(), terms).await)))
            .await;
    let mut tenures: Vec<_> = held.map(|(_, tenure)| tenure).into_iter().collect();
    let (mut busy, mut failure) = (None, None);
    for (index, tried) in tries {
        match tried {
            Ok(Some(tenure)) => tenures.push(tenure),
            Ok(None) => busy = busy.or(Some(index)),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    if tenures.len() == members.len() {
        return Ok(Ok(LockGuard::several(tenures, members.len())));
    }
    // What cannot be released now is released in the background.
    join_all(tenures.into_iter().map(Tenure::release)).await;
    failure.map_or(Ok(Err(busy.unwrap_or_default())), Err)
}
