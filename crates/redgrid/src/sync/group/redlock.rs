use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::future::{join_all, try_join_all};
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use redgrid_driver::settings::check_duration;
use tokio::sync::OnceCell;

use super::{Group, Rounds};
use crate::config::IntoConfig;
use crate::raw::cmd;
use crate::sync::acquire::{Wanted, acquirable};
use crate::sync::core::{self, Tenure, Terms, is_transient, no_answer, until};
use crate::sync::{LockGuard, Plain};
use crate::{Config, Error, ErrorKind, Grid, Result};

/// Independent deployments, each of any topology, on which a lock is held by holding it on a majority.
///
/// It works while a minority is down, at the start too. Each part has the plain lock's layout and is renewed by
/// itself; the guard stands while a majority of the parts do. Waiters try again after random pauses.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let servers = [(); 3].map(|()| redgrid_testkit::Server::start());
/// # let urls = servers.each_ref().map(|server| server.url());
/// let redlock = RedLock::connect(urls).await?;
/// let guard = redlock.lock("leader").acquire().timeout(secs(5)).await?;
/// guard.release().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[doc(alias("RedissonRedLock", "getRedLock"))]
pub struct RedLock {
    members: Arc<Members>,
    member_timeout: Duration,
}

struct Members {
    list: Vec<Member>,
    /// What tells the connected members' servers apart.
    identities: Mutex<HashSet<String>>,
    /// When a member last failed to answer in its time.
    missed: Mutex<Option<Instant>>,
}

struct Member {
    deployment: Deployment,
    grid: OnceCell<Grid>,
}

/// One member of a [`RedLock`]: a URL, a [`Config`], or a [`Grid`] that is already connected.
#[derive(Clone, Debug)]
pub struct Deployment(Source);

#[derive(Clone, Debug)]
enum Source {
    Connected(Grid),
    Config(Box<Result<Config>>),
}

impl<C: IntoConfig> From<C> for Deployment {
    fn from(config: C) -> Self {
        Self(Source::Config(Box::new(config.into_config())))
    }
}

impl From<Grid> for Deployment {
    fn from(grid: Grid) -> Self {
        Self(Source::Connected(grid))
    }
}

impl RedLock {
    /// Connects to a majority at least. The others are tried again with each acquire.
    ///
    /// The same deployment given twice is an error, under whatever names or databases.
    pub fn connect<D: Into<Deployment>, I: IntoIterator<Item = D>>(
        deployments: I,
    ) -> impl Future<Output = Result<Self>> + Send + use<D, I> {
        let member = |deployment: D| Member { deployment: deployment.into(), grid: OnceCell::new() };
        let list: Vec<_> = deployments.into_iter().map(member).collect();
        let members = Arc::new(Members { list, identities: Mutex::default(), missed: Mutex::default() });
        async move {
            members.check_distinct()?;
            let redlock = Self { members, member_timeout: Duration::from_secs(1) };
            let connects =
                redlock.members.list.iter().map(async |member| redlock.members.grid(member).await.map(Some));
            let tally = redlock.tally(connects, None, redlock.member_timeout).await;
            // Being down may pass; a wrong password or a second name for a server will not.
            match tally.errors.iter().find(|error| !is_transient(error)) {
                Some(mistake) => Err(mistake.clone()),
                None if tally.yes.len() < redlock.majority() => Err(redlock.no_majority(tally.errors)),
                None => Ok(redlock.clone()),
            }
        }
    }

    /// How long a member gets to answer a try; 1 s by default. Once a majority has answered, the others get a
    /// twentieth of that.
    pub fn member_timeout(self, member_timeout: Duration) -> Self {
        Self { member_timeout, ..self }
    }

    /// A handle on the lock with this name.
    pub fn lock(&self, name: impl AsRef<[u8]>) -> RedLockHandle {
        RedLockHandle { redlock: self.clone(), name: name.as_ref().into() }
    }

    /// Shuts down the members that it connected itself, as [`Grid::shutdown`] does.
    pub fn shutdown(&self, grace: Duration) -> impl Future<Output = ()> + Send + use<> {
        let own = self.members.list.iter().filter(|member| matches!(member.deployment.0, Source::Config(_)));
        let shutdowns = join_all(own.filter_map(|member| member.grid.get()).map(|grid| grid.shutdown(grace)));
        async move { drop(shutdowns.await) }
    }

    fn majority(&self) -> usize {
        self.members.list.len() / 2 + 1
    }

    /// Asks all members at once. When a majority has answered, or cannot, the slow ones get only `grace` more.
    async fn tally<T>(
        &self,
        asks: impl Iterator<Item = impl Future<Output = Result<Option<T>>>>,
        mut deadline: Option<Instant>,
        grace: Duration,
    ) -> Tally<T> {
        let mut asks: FuturesUnordered<_> = asks.collect();
        let mut tally = Tally { yes: Vec::new(), no: 0, errors: Vec::new() };
        let minority = asks.len() - self.majority();
        let mut hurried = false;
        while let Some(Some(answer)) = until(deadline, asks.next()).await {
            match answer {
                Ok(Some(yes)) => tally.yes.push(yes),
                Ok(None) => tally.no += 1,
                Err(error) => tally.errors.push(error),
            }
            if tally.yes.len() + tally.no >= self.majority() || tally.no + tally.errors.len() > minority {
                // Rivals that each keep a part while they wait for a dead member would shut each other out for good.
                hurried = tally.yes.len() < self.majority() && tally.no > 0 && self.has_missed_lately();
                if hurried {
                    break;
                }
                deadline = deadline.into_iter().chain([Instant::now() + grace]).min();
            }
        }
        if !asks.is_empty() && !hurried {
            *self.members.missed.lock() = Some(Instant::now());
        }
        tally
    }

    fn has_missed_lately(&self) -> bool {
        self.members.missed.lock().is_some_and(|missed| missed.elapsed() < self.member_timeout)
    }

    fn no_majority(&self, errors: Vec<Error>) -> Error {
        let error = errors.into_iter().next().unwrap_or_else(no_answer);
        let (kind, count) = (error.kind(), self.members.list.len());
        let cause =
            format!("fewer than {} of its {count} deployments answered: {}", self.majority(), error.reason());
        error.explained(kind, cause).during("using a RedLock")
    }
}

struct Tally<T> {
    yes: Vec<T>,
    no: usize,
    errors: Vec<Error>,
}

impl Members {
    fn check_distinct(&self) -> Result<()> {
        let topology = |member: &Member| match &member.deployment.0 {
            Source::Connected(grid) => Ok(grid.client().settings().topology.clone()),
            Source::Config(config) => Ok((**config).clone()?.resolve()?.driver.topology),
        };
        let topologies = self.list.iter().map(topology).collect::<Result<Vec<_>>>()?;
        match topologies.iter().enumerate().find(|(index, topology)| topologies[..*index].contains(topology))
        {
            Some((_, twice)) => Err(given_twice(format_args!("{twice:?}"))),
            None if self.list.is_empty() => {
                Err(Error::new(ErrorKind::InvalidInput, "a RedLock needs at least one deployment"))
            }
            None => Ok(()),
        }
    }

    async fn grid<'a>(&self, member: &'a Member) -> Result<&'a Grid> {
        if let Some(grid) = member.grid.get() {
            return Ok(grid);
        }
        let connect = async {
            let grid = match &member.deployment.0 {
                Source::Connected(grid) => grid.clone(),
                Source::Config(config) => Grid::connect((**config).clone()?).await?,
            };
            let own = try_join_all(grid.nodes().masters().into_iter().map(|master| identity(&grid, master)))
                .await?;
            let mut known = self.identities.lock();
            if own.iter().any(|identity| known.contains(identity)) {
                return Err(given_twice(format_args!("{:?}", grid.client().settings().topology)));
            }
            known.extend(own);
            Ok(grid)
        };
        Box::pin(member.grid.get_or_try_init(|| connect)).await
    }
}

/// The server's run id, or its address where it will not say.
async fn identity(grid: &Grid, master: crate::config::Address) -> Result<String> {
    let info = match grid.nodes().call_on::<String>(&master, cmd("INFO").arg("server")).await {
        Err(error) if error.kind() == ErrorKind::Server => String::new(),
        info => info?,
    };
    Ok(info
        .lines()
        .find(|line| line.starts_with("run_id:"))
        .map_or_else(|| master.to_string(), str::to_owned))
}

fn given_twice(deployment: fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::InvalidInput, format!("a RedLock is given the same deployment twice: {deployment}"))
}

impl fmt::Debug for RedLock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members.list.iter().map(|member| member.grid.get())).finish()
    }
}

/// One lock of a [`RedLock`], from [`RedLock::lock`].
#[derive(Clone, Debug)]
pub struct RedLockHandle {
    redlock: RedLock,
    name: Arc<[u8]>,
}

impl RedLockHandle {
    fn wanted(&self) -> Result<Wanted> {
        check_duration("member_timeout", self.redlock.member_timeout)?;
        Ok(Wanted::Group(Group::Majority(self.clone())))
    }

    acquirable!(Plain);

    pub(super) async fn acquire_in_rounds<K>(
        &self,
        terms: &Terms,
        rounds: &mut Rounds,
    ) -> Result<LockGuard<K>> {
        loop {
            if let Some(guard) = self.round(terms).await? {
                return Ok(guard);
            }
            rounds.pause().await?;
        }
    }

    pub(super) async fn round<K>(&self, terms: &Terms) -> Result<Option<LockGuard<K>>> {
        let (redlock, limit) = (&self.redlock, self.redlock.member_timeout);
        let tries = redlock.members.list.iter().map(async |member| {
            core::try_acquire(redlock.members.grid(member).await?.lock(&self.name).target?, terms).await
        });
        let Tally { yes, no, errors } = redlock.tally(tries, Some(Instant::now() + limit), limit / 20).await;
        let answered = yes.len() + no;
        // An early part may have run out while the others were awaited.
        if yes.iter().filter(|tenure| tenure.watch.check().is_ok()).count() >= redlock.majority() {
            return Ok(Some(LockGuard::several(yes, redlock.majority())));
        }
        until(Some(Instant::now() + limit), join_all(yes.into_iter().map(Tenure::release))).await;
        match errors.iter().find(|error| error.kind() == ErrorKind::InvalidInput) {
            Some(mistake) => Err(mistake.clone()),
            None if answered < redlock.majority() => Err(redlock.no_majority(errors)),
            None => Ok(None),
        }
    }
}
