use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::broadcast;

use crate::commands::{Access, Flag, Version, common_slot, table};
use crate::context::Context;
use crate::dispatch::{Session, run_pipeline};
use crate::pubsub::{Channel, ChannelKind, Hub, Listener, Message, Subscription};
use crate::settings::{Address, Settings, ShardedWakeups};
use crate::topology::{self, Directory, NodeInfo};
use crate::tracking::{Invalidate, Tracker, Tracking};
use crate::{Command, DriverStats, Error, ErrorKind, Event, Exchange, Outcome, Reply, Result, runtime};

/// A client for one deployment. Clones share its connections, which close when the last is dropped.
#[derive(Clone)]
pub struct Client {
    inner: Arc<Inner>,
    session: Option<Arc<Session>>,
}

struct Inner {
    directory: Arc<Directory>,
    /// Apart, so that a flood of users' messages never delays a lock's wake-up.
    listeners: Arc<Hub>,
    wakeups: Arc<Hub>,
    announcements: Arc<Hub>,
    tracker: Arc<Tracker>,
    watcher: tokio::task::AbortHandle,
}

impl Client {
    /// Learns the topology and checks that the servers accept the settings.
    pub async fn connect(settings: Settings) -> Result<Self> {
        settings.check()?;
        let limit = settings.connect_timeout;
        let directory = Directory::new(Context::new(settings)?);
        let context = directory.context.clone();
        let connecting = async {
            context.refresh_credentials(0).await?;
            // A little longer, so that the connection's own account of a timeout is the one reported.
            let learning = directory.clone();
            let learn = async move { learning.refresh(limit + limit / 10).await };
            if context.is_standalone() {
                return learn.await.map(|()| Self::start(directory));
            }
            runtime::background().spawn(learn).await.map_err(|_| Error::closed())??;
            let client = Self::start(directory);
            if !context.is_cluster() {
                let check = Command::new(&table::PING).with(Flag::Probe).timeout(limit);
                let only_ping_is_denied =
                    |error: &Error| (error.kind(), error.code()) == (ErrorKind::Server, Some("NOPERM"));
                client
                    .send(check)
                    .await
                    .err()
                    .filter(|error| !only_ping_is_denied(error))
                    .map_or(Ok(()), Err)?;
            }
            Ok(client)
        };
        connecting.await.map_err(|error| error.during("connecting").with_outcome(Outcome::NotSent))
    }

    fn start(directory: Arc<Directory>) -> Self {
        let hubs = [false, false, true].map(|on_sentinels| Hub::new(directory.clone(), on_sentinels));
        let tracker = Tracker::new(directory.clone());
        let watcher = runtime::background()
            .spawn(watch(directory.clone(), hubs.clone(), tracker.clone()))
            .abort_handle();
        let [listeners, wakeups, announcements] = hubs;
        Self {
            inner: Arc::new(Inner { directory, listeners, wakeups, announcements, tracker, watcher }),
            session: None,
        }
    }

    /// Runs one command, within its deadline and with the retries that are safe.
    pub async fn send(&self, command: Command) -> Result<Reply> {
        let mut exchange = Exchange::new(command);
        poll_fn(|cx| exchange.poll(self, cx)).await
    }

    /// Runs commands together, in order for each slot, and returns a result for each.
    pub async fn pipeline(&self, commands: Vec<Command>) -> Vec<Result<Reply>> {
        run_pipeline(self, commands).await
    }

    /// One command that runs these between `MULTI` and `EXEC`. Its reply is that of `EXEC`.
    pub fn transaction(&self, commands: &[Command]) -> Command {
        let mut whole = Command::new(&table::MULTI).with(Flag::Transaction);
        if self.is_cluster() {
            match common_slot(commands.iter().flat_map(Command::keys)) {
                Ok(slot) => whole = whole.with_slot(slot),
                Err(error) => whole.fail(error),
            }
        }
        for command in commands {
            if matches!(command.access(), Access::Session | Access::Reserved) {
                whole.fail(Error::new(ErrorKind::InvalidInput, format!("{command} cannot be part of it")));
            }
            if command.node().is_some() {
                let cause = format!("{command} names its own node, so it cannot be part of it");
                whole.fail(Error::new(ErrorKind::InvalidInput, cause));
            }
            if command.needs_version() > whole.needs_version() {
                whole = whole.since(command.needs_version());
            }
            whole = whole.followed_by(command.with_source().as_ref().unwrap_or(command));
        }
        whole.followed_by(&Command::new(&table::EXEC))
    }

    /// A client whose commands all run on one pooled connection, until its last clone is dropped.
    pub fn exclusive(&self) -> Self {
        Self { inner: self.inner.clone(), session: Some(Arc::default()) }
    }

    /// Whether both are in a session, and in the same one.
    pub fn shares_session(&self, other: &Self) -> bool {
        self.session.as_ref().zip(other.session.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }

    /// The client outside any session.
    pub fn shared(&self) -> Self {
        Self { inner: self.inner.clone(), session: None }
    }

    /// Subscribes for the application. Returns once the server has confirmed.
    pub async fn subscribe(&self, channel: Channel, listener: Arc<dyn Listener>) -> Result<Subscription> {
        self.inner.listeners.subscribe(channel, listener).await
    }

    /// Subscribes for the library's own wake-ups, on a connection that users' messages do not share.
    pub async fn subscribe_wakeups(
        &self,
        channel: Channel,
        listener: Arc<dyn Listener>,
    ) -> Result<Subscription> {
        self.inner.wakeups.subscribe(channel, listener).await
    }

    /// Has every master tell `copy` of changes to the keys that start with `prefix`.
    pub fn track(&self, prefix: Vec<u8>, copy: Arc<dyn Invalidate>) -> Tracking {
        self.inner.tracker.track(prefix, copy)
    }

    /// The kind of channel that Redisson would use for wake-ups here.
    pub fn wakeup_kind(&self) -> ChannelKind {
        let has_sharding = || *self.context().oldest_version.lock() >= Some(Version(7, 0));
        match self.settings().sharded_wakeups {
            ShardedWakeups::On if self.is_cluster() => ChannelKind::Sharded,
            ShardedWakeups::Auto if self.is_cluster() && has_sharding() => ChannelKind::Sharded,
            _ => ChannelKind::Plain,
        }
    }

    /// The masters, each followed by its healthy replicas.
    pub fn nodes(&self) -> Vec<NodeInfo> {
        self.directory().peek().describe()
    }

    /// The master that serves a key now.
    pub fn master_of(&self, key: &[u8]) -> Result<Address> {
        self.master_of_slot(self.slot_of(key))
    }

    /// The master that serves a slot now. Outside a cluster there are no slots.
    pub fn master_of_slot(&self, slot: Option<u16>) -> Result<Address> {
        Ok(self.directory().peek().shard(slot)?.master.address().clone())
    }

    /// A key's slot in a cluster. Keys for which this is equal may share a script.
    #[inline]
    pub fn slot_of(&self, key: &[u8]) -> Option<u16> {
        self.is_cluster().then(|| topology::slot(key))
    }

    /// Whether keys are spread over slots.
    #[inline]
    pub fn is_cluster(&self) -> bool {
        self.context().is_cluster()
    }

    /// Whether it has not been shut down.
    pub fn is_open(&self) -> bool {
        self.context().check_open().is_ok()
    }

    /// The settings that it was made with.
    pub fn settings(&self) -> &Settings {
        &self.context().settings
    }

    /// Receives the events from now on.
    pub fn events(&self) -> broadcast::Receiver<Event> {
        self.context().events.subscribe()
    }

    /// Logs an event and sends it to the receivers.
    pub fn emit(&self, event: Event) {
        self.context().emit(event);
    }

    /// The counts at this moment.
    pub fn stats(&self) -> DriverStats {
        let mut stats = self.context().counters.snapshot();
        stats.subscriptions = self.inner.listeners.count() + self.inner.wakeups.count();
        for node in self.directory().all_nodes() {
            stats.pending += node.connections().iter().map(|connection| connection.pending()).sum::<usize>();
            stats.pools.extend(node.blocking.stats(true).into_iter().chain(node.sessions.stats(false)));
        }
        stats.pools.sort_by(|a, b| a.server.cmp(&b.server));
        stats
    }

    /// Takes no more commands, waits until `deadline` for those under way, and closes every connection.
    /// Returns how many it gave up on.
    pub async fn shutdown(&self, deadline: Instant) -> usize {
        self.context().close();
        let under_way = || {
            let DriverStats { pending, pools, .. } = self.stats();
            pending + pools.iter().filter(|pool| !pool.blocking).map(|pool| pool.active).sum::<usize>()
        };
        while under_way() > 0 && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        let abandoned = under_way();
        self.inner.close();
        abandoned
    }

    #[inline]
    pub(crate) fn directory(&self) -> &Directory {
        &self.inner.directory
    }

    #[inline]
    pub(crate) fn context(&self) -> &Context {
        &self.inner.directory.context
    }

    #[inline]
    pub(crate) fn session(&self) -> Option<&Session> {
        self.session.as_deref()
    }
}

/// Keeps the layout current, and the subscriptions in step with it.
async fn watch(directory: Arc<Directory>, hubs: [Arc<Hub>; 3], tracker: Arc<Tracker>) {
    struct Announcements(Arc<Context>);
    impl Listener for Announcements {
        fn message(&self, _: Message<'_>) {
            self.0.doubt_topology();
        }
        fn resumed(&self) {
            self.0.doubt_topology();
        }
    }
    let listen = |name| {
        hubs[2]
            .join(Channel::new(ChannelKind::Plain, name), Arc::new(Announcements(directory.context.clone())))
    };
    // The leader names the new master from `+promoted-slave` on, but says `+switch-master` only when it is done.
    let _subscriptions = ["+promoted-slave", "+switch-master", "+sdown", "-sdown"].map(listen);
    let mut changes = directory.changes.subscribe();
    let follow = async {
        while changes.changed().await.is_ok() {
            hubs.iter().for_each(Hub::follow_layout);
            tracker.follow_layout();
        }
    };
    tokio::join!(follow, topology::watch(directory.clone()));
}

impl Inner {
    fn close(&self) {
        self.directory.context.close();
        self.watcher.abort();
        self.tracker.follow_layout();
        [&self.listeners, &self.wakeups, &self.announcements].into_iter().for_each(|hub| hub.close());
        self.directory.all_nodes().iter().for_each(|node| node.retire_connections());
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.close();
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.settings().topology).finish()
    }
}
