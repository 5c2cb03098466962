//! The entry point: a connected client, and views of it.

mod events;
mod health;
mod nodes;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use events::Events;
pub use health::{Health, NodeHealth, ShutdownReport, Stats};
pub use nodes::Nodes;
use redgrid_driver::Client;
use redgrid_driver::settings::{MAX_DURATION, Mapper};

use crate::cache::Caches;
use crate::codec::{Codec, Codecs};
use crate::config::{IntoConfig, JavaCodec, ReadFrom, Resolved};
use crate::data::Queues;
use crate::objects::Chores;
use crate::sync::core::Locks;
use crate::{Error, ErrorKind, Result};

/// A client for one Redis deployment, and the source of every handle.
///
/// It is cheap to clone, and clones share their connections. One `Grid` serves any number of threads and
/// Tokio runtimes, and outlives them.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let url = server.url();
/// let grid = Grid::connect(url).await?;
/// grid.value::<String>("greeting").set("hello").ttl(secs(60)).await?;
/// assert_eq!(grid.counter("visits").increment().await?, 1);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[doc(alias("RedisTemplate", "RedissonClient", "RedisClient"))]
pub struct Grid(Arc<View>);

#[derive(Clone)]
struct View {
    client: Client,
    locks: Arc<Locks>,
    queues: Arc<Queues>,
    caches: Arc<Caches>,
    chores: Arc<Chores>,
    codecs: Codecs,
    prefix: Vec<u8>,
    name_mapper: Option<Mapper<str>>,
    read_from: ReadFrom,
}

impl Grid {
    /// Connects to a URL or by a [`Config`](crate::Config).
    ///
    /// It fails if the servers cannot be reached or refuse the credentials. Once it has succeeded,
    /// connections are reopened as needed.
    pub fn connect<C: IntoConfig>(config: C) -> impl Future<Output = Result<Self>> + Send + use<C> {
        let resolved = config.into_config().and_then(|config| config.resolve());
        async move {
            let Resolved {
                driver,
                read_from,
                lock_lease,
                java_watchdog_timeout,
                name_mapper,
                java_codec,
                cache,
            } = resolved?;
            let client = Client::connect(driver).await?;
            let locks = Locks::new(client.clone(), lock_lease, java_watchdog_timeout)?;
            let codecs = java_codec.as_ref().map(codec_of_java).unwrap_or_default().into();
            Ok(Self(Arc::new(View {
                client,
                locks,
                queues: Arc::default(),
                caches: Caches::new(cache),
                chores: Arc::default(),
                codecs,
                prefix: Vec::new(),
                name_mapper,
                read_from,
            })))
        }
    }

    /// A view that stores values with another [`Codec`], or keys, fields and values with [`Codecs`].
    pub fn with_codec(&self, codecs: impl Into<Codecs>) -> Self {
        self.view(|view| view.codecs = codecs.into())
    }

    /// A view whose handles put `prefix` before their names, after any prefix that this one has.
    /// Raw commands are not changed.
    pub fn with_prefix(&self, prefix: impl AsRef<[u8]>) -> Self {
        self.view(|view| view.prefix.extend_from_slice(prefix.as_ref()))
    }

    /// A view whose reads go where `policy` says. Writes and locks always use the master.
    pub fn read_from(&self, policy: ReadFrom) -> Self {
        self.view(|view| view.read_from = policy)
    }

    /// A view whose commands all run on one connection of its own, for `WATCH`, `SELECT` and the like.
    ///
    /// The first command borrows the connection from the pool, and in a cluster its key picks the node. The
    /// connection goes back when the view and its handles are dropped, or is closed if its state was changed.
    /// Nothing is retried in a session.
    ///
    /// An operation of a handle that was made elsewhere runs on the session as `session.pipeline(operation)`.
    #[doc(alias("SessionCallback", "RedisCallback"))]
    pub fn session(&self) -> Self {
        self.view(|view| view.client = view.client.exclusive())
    }

    /// Closes the client and all its views, within `grace`.
    ///
    /// Waiting acquires and takes fail at once. Commands keep working while any guard is held, so that its
    /// holder can finish. Then queued releases, the return of cancelled pops and commands under way are
    /// completed. A lock whose guard is still alive at the end is not released: it is no longer renewed, and
    /// runs out.
    pub fn shutdown(&self, grace: Duration) -> impl Future<Output = ShutdownReport> + Send + use<> {
        let grid = self.clone();
        async move {
            let deadline = Instant::now() + grace.min(MAX_DURATION);
            grid.queues().close();
            grid.chores().close();
            // A cancelled claim becomes a queued release, which the locks wait for.
            grid.queues().finish_returns(deadline).await;
            let locks_left = grid.locks().shutdown(deadline).await;
            let unreturned = grid.queues().finish_returns(deadline).await;
            ShutdownReport {
                locks_left,
                commands_abandoned: unreturned + grid.client().shutdown(deadline).await,
            }
        }
    }

    /// This view on the connection of `session`.
    pub(crate) fn in_session_of(&self, session: &Self) -> Self {
        self.view(|view| view.client = session.client().clone())
    }

    fn view(&self, change: impl FnOnce(&mut View)) -> Self {
        let mut view = View::clone(&self.0);
        change(&mut view);
        Self(Arc::new(view))
    }

    #[inline]
    pub(crate) fn client(&self) -> &Client {
        &self.0.client
    }

    pub(crate) fn locks(&self) -> &Arc<Locks> {
        &self.0.locks
    }

    pub(crate) fn caches(&self) -> &Caches {
        &self.0.caches
    }

    pub(crate) fn chores(&self) -> &Chores {
        &self.0.chores
    }

    /// A view outside any session that takes names as they are stored.
    pub(crate) fn verbatim(&self) -> Self {
        self.view(|view| {
            (view.client, view.prefix, view.name_mapper) = (view.client.shared(), Vec::new(), None);
            view.codecs = view.codecs.clone().key(Codec::default());
        })
    }

    pub(crate) fn queues(&self) -> &Arc<Queues> {
        &self.0.queues
    }

    #[inline]
    pub(crate) fn codecs(&self) -> &Codecs {
        &self.0.codecs
    }

    #[inline]
    pub(crate) fn read_policy(&self) -> ReadFrom {
        self.0.read_from
    }

    pub(crate) fn prefix(&self) -> &[u8] {
        &self.0.prefix
    }

    /// Whether both are views of one client.
    pub(crate) fn is_same_client(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.locks(), other.locks())
    }

    /// An object's name behind the prefix and through the name mapper, but not through the key codec.
    #[inline]
    pub(crate) fn full_name(&self, name: &[u8]) -> Result<Name> {
        let mut full = Name::from_slice(self.prefix());
        full.extend_from_slice(name);
        let Some(mapper) = &self.0.name_mapper else { return Ok(full) };
        let not_text = |_| Error::new(ErrorKind::InvalidInput, "the name mapper needs names that are UTF-8");
        Ok(mapper.apply(str::from_utf8(&full).map_err(not_text)?).into_bytes().into())
    }
}

/// A key's bytes, inline when short, so that making a handle allocates nothing.
pub(crate) type Name = smallvec::SmallVec<[u8; 40]>;

fn codec_of_java(java: &JavaCodec) -> Codec {
    Codec::for_java_class(&java.class, java.inner.as_deref().map(codec_of_java))
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("topology", &self.client().settings().topology)
            .field("prefix", &String::from_utf8_lossy(self.prefix()))
            .finish_non_exhaustive()
    }
}
