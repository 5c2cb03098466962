//! The settings as code gives them.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use redgrid_driver::settings::Mapper;

use super::key::Key;
use super::value::{CODE_RANK, Content, Dialect, Value};
use super::{
    Address, Config, Credentials, CredentialsProvider, Origin, PoolSettings, Protocol, ReadFrom, Resolved,
    Secret, ShardedWakeups, Tls,
};

/// Where the servers are.
///
/// An address is `host`, `host:port`, `[::1]:port`, the path of a Unix socket, or a URL. Calls that add addresses
/// accumulate. Servers named in code replace those of files and environment, and of several arrangements named
/// in code the last is used.
impl Config {
    /// Takes the servers, and whatever else it says, from a URL of a form that [`from_url`](Self::from_url) reads.
    pub fn url(mut self, url: impl Into<String>) -> Self {
        self.values.retain(|value| value.key != Key::Url);
        self.texts(Key::Url, [url.into()])
    }

    /// Uses one server.
    #[doc(alias = "useSingleServer")]
    pub fn address(self, address: impl AsRef<str>) -> Self {
        self.texts(Key::Address, [address])
    }

    /// Uses the master that these sentinels know as `master_name`. Their port is 26379 by default.
    #[doc(alias = "useSentinelServers")]
    pub fn sentinel(
        self,
        master_name: impl AsRef<str>,
        addresses: impl IntoIterator<Item: AsRef<str>>,
    ) -> Self {
        self.texts(Key::MasterName, [master_name]).texts(Key::Sentinels, addresses)
    }

    /// Uses the cluster that any of these nodes belongs to.
    #[doc(alias = "useClusterServers")]
    pub fn cluster(self, addresses: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.texts(Key::ClusterNodes, addresses)
    }

    /// Uses a fixed master and fixed replicas.
    #[doc(alias = "useMasterSlaveServers")]
    pub fn master_replica(
        self,
        master: impl AsRef<str>,
        replicas: impl IntoIterator<Item: AsRef<str>>,
    ) -> Self {
        self.texts(Key::Master, [master]).texts(Key::Replicas, replicas)
    }

    /// Uses a cloud's writer and reader names, which are looked up anew on every reconnect. The reader serves
    /// only the reads that [`read_from`](Self::read_from) gives to replicas.
    pub fn writer_reader(self, writer: impl AsRef<str>, reader: impl AsRef<str>) -> Self {
        self.master_replica(writer, [reader])
    }

    /// Uses fixed nodes, and asks them which one is the master.
    #[doc(alias = "useReplicatedServers")]
    pub fn replicated(self, addresses: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.texts(Key::ReplicatedNodes, addresses)
    }

    /// Sets which nodes serve reads: the master by default.
    #[doc(alias = "readMode")]
    pub fn read_from(self, policy: ReadFrom) -> Self {
        self.set(Key::ReadFrom, policy, |all| &mut all.read_from)
    }

    /// Sets how often the topology is read again when nothing is wrong.
    #[doc(alias = "scanInterval")]
    pub fn scan_interval(self, interval: Duration) -> Self {
        self.set(Key::ScanInterval, Some(interval), |all| &mut all.driver.scan_interval)
    }

    /// Sets how many redirects one command follows in a cluster: 5 by default.
    pub fn max_redirects(self, count: u32) -> Self {
        self.set(Key::MaxRedirects, count, |all| &mut all.driver.max_redirects)
    }

    /// Turns each address that a server announces into one that this process can reach.
    #[doc(alias = "natMapper")]
    pub fn address_mapper(self, map: impl Fn(&Address) -> Address + Send + Sync + 'static) -> Self {
        self.set(Key::AddressMap, Some(Mapper::new(map)), |all| &mut all.driver.address_mapper)
    }
}

/// How to connect.
impl Config {
    /// Sets the user for the data nodes. An empty name is the server's default user.
    pub fn username(self, username: impl Into<String>) -> Self {
        let username = Some(username.into()).filter(|name| !name.is_empty());
        self.set(Key::Username, username, |all| &mut all.driver.credentials.username)
    }

    /// Sets the password for the data nodes. An empty one is none.
    pub fn password(self, password: impl Into<Secret>) -> Self {
        let password = Some(password.into()).filter(|password| !password.expose().is_empty());
        self.set(Key::Password, password, |all| &mut all.driver.credentials.password)
    }

    /// Asks `provider` for the user and password, which may then rotate.
    #[doc(alias = "credentialsResolver")]
    pub fn credentials_provider(self, provider: CredentialsProvider) -> Self {
        self.set(Key::CredentialsProvider, Some(provider), |all| &mut all.driver.credentials_provider)
    }

    /// Sets the user and password for the sentinels.
    pub fn sentinel_credentials(self, credentials: Credentials) -> Self {
        self.set(Key::SentinelUsername, credentials.username, |all| {
            &mut all.driver.sentinel_credentials.username
        })
        .set(Key::SentinelPassword, credentials.password, |all| &mut all.driver.sentinel_credentials.password)
    }

    /// Sets the database: 0 by default.
    pub fn database(self, database: u32) -> Self {
        self.set(Key::Database, database, |all| &mut all.driver.database)
    }

    /// Sets the name that `CLIENT LIST` shows: ASCII without spaces.
    pub fn client_name(self, name: impl AsRef<str>) -> Self {
        self.texts(Key::ClientName, [name])
    }

    /// Sets the protocol version: RESP3 by default, where the server has it.
    pub fn protocol(self, protocol: Protocol) -> Self {
        self.set(Key::Protocol, protocol, |all| &mut all.driver.protocol)
    }

    /// Uses TLS on every connection, in place of any TLS settings from files.
    #[doc(alias = "ssl")]
    pub fn tls(self, tls: Tls) -> Self {
        self.set(Key::Tls, Some(tls), |all| &mut all.driver.tls)
    }

    /// Sets the deadline of one command, retries included: 3 s by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set(Key::Timeout, timeout, |all| &mut all.driver.timeout)
    }

    /// Sets the deadline for opening one connection: 10 s by default.
    pub fn connect_timeout(self, timeout: Duration) -> Self {
        self.set(Key::ConnectTimeout, timeout, |all| &mut all.driver.connect_timeout)
    }

    /// Turns each upper-case command name into the one that the server has renamed it to.
    #[doc(alias = "commandMapper")]
    pub fn command_mapper(self, map: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        self.set(Key::CommandMapper, Some(Mapper::new(map)), |all| &mut all.driver.command_mapper)
    }

    /// Sets up each node's pools, which serve blocking commands and sessions.
    pub fn pool(self, pool: PoolSettings) -> Self {
        self.set(Key::PoolSize, pool.size, |all| &mut all.driver.pool.size)
            .set(Key::PoolMaxIdle, pool.max_idle, |all| &mut all.driver.pool.max_idle)
            .set(Key::PoolMinIdle, pool.min_idle, |all| &mut all.driver.pool.min_idle)
            .set(Key::PoolWait, pool.wait, |all| &mut all.driver.pool.wait)
            .set(Key::PoolHealthCheck, pool.health_check, |all| &mut all.driver.pool.health_check)
    }

    /// Gives every call a pooled connection, as Jedis does, instead of the faster shared one.
    pub fn pool_every_call(self, enabled: bool) -> Self {
        self.set(Key::PoolEveryCall, enabled, |all| &mut all.driver.pool_every_call)
    }

    /// Sets how many commands one connection holds before callers wait: 65,536 by default.
    pub fn max_queued_commands(self, count: usize) -> Self {
        self.set(Key::MaxQueuedCommands, count, |all| &mut all.driver.max_queued_commands)
    }

    /// Sets how many bytes of commands one connection holds before callers wait: 64 MiB by default.
    pub fn max_queued_bytes(self, bytes: usize) -> Self {
        self.set(Key::MaxQueuedBytes, bytes, |all| &mut all.driver.max_queued_bytes)
    }

    /// Sets the size of the largest reply: 1 GiB by default.
    pub fn max_reply_size(self, bytes: usize) -> Self {
        self.set(Key::MaxReplySize, bytes, |all| &mut all.driver.max_reply_size)
    }
}

/// Locks and names.
impl Config {
    /// Sets how long a lock outlives a holder that has stopped renewing it: 30 s by default.
    #[doc(alias = "lockWatchdogTimeout")]
    pub fn lock_lease(self, lease: Duration) -> Self {
        self.set(Key::LockLease, lease, |all| &mut all.lock_lease)
    }

    /// Tells Java's `lockWatchdogTimeout`: 30 s by default. A Java reader cuts every read lease to it, so no read
    /// guard trusts a longer one.
    pub fn java_watchdog_timeout(self, timeout: Duration) -> Self {
        self.set(Key::JavaWatchdogTimeout, timeout, |all| &mut all.java_watchdog_timeout)
    }

    /// Sets whether a lock counts only once the replicas have it: on by default. With it off, a failover can give
    /// one lock to two holders.
    #[doc(alias = "checkLockSyncedSlaves")]
    pub fn confirm_with_replicas(self, enabled: bool) -> Self {
        self.set(Key::ConfirmWithReplicas, enabled, |all| &mut all.driver.confirm_with_replicas)
    }

    /// Sets how long replicas get to confirm: 1 s by default.
    #[doc(alias = "slavesSyncTimeout")]
    pub fn replica_timeout(self, timeout: Duration) -> Self {
        self.set(Key::ReplicaTimeout, timeout, |all| &mut all.driver.replica_timeout)
    }

    /// Sets whether waiters in a cluster are woken through sharded channels. It must match Java's setting.
    #[doc(alias = "shardedSubscriptionMode")]
    pub fn sharded_wakeups(self, mode: ShardedWakeups) -> Self {
        self.set(Key::ShardedWakeups, mode, |all| &mut all.driver.sharded_wakeups)
    }

    /// Turns each object's name into the name that it has on the server.
    #[doc(alias = "nameMapper")]
    pub fn name_mapper(self, map: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        self.set(Key::NameMapper, Some(Mapper::new(map)), |all| &mut all.name_mapper)
    }
}

/// Hooks, which unlike the methods above apply to every source.
impl Config {
    /// Opens values written as `ENC(text)` or `{cipher}text`; the hook gets the `text`. Its error is shown, so
    /// keep secrets out of it.
    #[doc(alias = "jasypt")]
    pub fn decrypt<E: Display>(
        mut self,
        hook: impl Fn(&str) -> Result<String, E> + Send + Sync + 'static,
    ) -> Self {
        self.decrypt = Some(Arc::new(move |text| hook(text).map_err(|error| error.to_string())));
        self
    }

    /// Has the last word on each source. Customizers run in the order given, whenever the config is used.
    ///
    /// ```
    /// # use redgrid::config::Config;
    /// let config = Config::default().customize(|source| {
    ///     let name = format!("shop-{}", source.source_name());
    ///     source.client_name(name)
    /// });
    /// assert_eq!(config.explain()?.get("client-name").unwrap().value, "shop-default");
    /// # Ok::<(), redgrid::Error>(())
    /// ```
    pub fn customize(mut self, customizer: impl Fn(Config) -> Config + Send + Sync + 'static) -> Self {
        self.customizers.push(Arc::new(customizer));
        self
    }

    fn set<T: Clone + Send + Sync + 'static>(
        self,
        key: Key,
        value: T,
        field: fn(&mut Resolved) -> &mut T,
    ) -> Self {
        self.with(key, Content::Typed(Arc::new(move |all| *field(all) = value.clone())))
    }

    fn texts(self, key: Key, items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.with(key, Content::Text(items.into_iter().map(|item| item.as_ref().to_owned()).collect()))
    }

    fn with(mut self, key: Key, content: Content) -> Self {
        let rank = self.values.last().map_or(CODE_RANK, |last| CODE_RANK.max(last.rank + 1));
        let (name, origin, dialect) = (key.name().to_owned(), Origin::Code, Dialect::Own);
        self.values.push(Value { key, name, content, origin, rank, dialect, hidden: false });
        self
    }
}
