//! Everything the driver needs to know, as plain data.

mod address;
mod credentials;
mod tls;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use address::Address;
pub use credentials::{Credentials, CredentialsProvider, Secret};
pub use tls::Tls;

use crate::{Error, ErrorKind, Result};

/// The longest timeout, lease or time to live: 100 years.
pub const MAX_DURATION: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Refuses a duration under a millisecond or over [`MAX_DURATION`], naming it as `what`.
pub fn check_duration(what: &str, duration: Duration) -> Result<Duration> {
    if (Duration::from_millis(1)..=MAX_DURATION).contains(&duration) {
        return Ok(duration);
    }
    let cause = format!("{what} must be between 1 ms and 100 years, not {duration:?}");
    Err(Error::new(ErrorKind::InvalidInput, cause))
}

/// How the servers are arranged, and where to start looking.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topology {
    /// One server.
    Standalone(Address),
    /// A master that sentinels name.
    Sentinel {
        /// The name under which the sentinels monitor the master.
        master_name: String,
        /// Some of the sentinels.
        sentinels: Vec<Address>,
    },
    /// Redis Cluster, found from any of these nodes.
    Cluster(Vec<Address>),
    /// A fixed master and fixed replicas. Host names are resolved anew on every reconnect, so this also
    /// serves clouds that give a writer name and a reader name.
    MasterReplica {
        /// Takes the writes.
        master: Address,
        /// Take reads, if the read policy allows.
        replicas: Vec<Address>,
    },
    /// Fixed nodes, of which any one may be the master.
    Replicated(Vec<Address>),
}

/// Which nodes serve reads. Writes and locks always use the master.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "ReadMode")]
pub enum ReadFrom {
    /// The master, so a read sees every earlier write.
    #[default]
    Master,
    /// A replica, or the master when none answers.
    PreferReplica,
    /// A replica, or an error when none answers.
    Replica,
    /// The master and its replicas in turn.
    Any,
}

/// The protocol version to speak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// RESP3, or RESP2 where the server has no other.
    #[default]
    Resp3,
    /// RESP2 always.
    Resp2,
}

/// Whether wake-ups in a cluster use `SPUBLISH`. It must match Redisson's `shardedSubscriptionMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShardedWakeups {
    /// Where the cluster has sharded channels (Redis 7, Valkey).
    #[default]
    Auto,
    /// In every cluster.
    On,
    /// Never.
    Off,
}

/// The connections that each node keeps for blocking commands, and as many again for sessions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolSettings {
    /// The most connections, lent and idle together.
    pub size: usize,
    /// The most idle connections; further ones are closed when they come back.
    pub max_idle: usize,
    /// Idle connections kept ready once the pool is in use.
    pub min_idle: usize,
    /// How long a caller waits for a connection; `None` is no limit.
    pub wait: Option<Duration>,
    /// A connection idle for this long must answer `PING` before it is lent.
    pub health_check: Duration,
}

impl Default for PoolSettings {
    fn default() -> Self {
        let (wait, health_check) = (Some(Duration::from_secs(10)), Duration::from_secs(30));
        Self { size: 64, max_idle: 64, min_idle: 0, wait, health_check }
    }
}

/// A function that maps one `T` to another, shareable and printable.
pub struct Mapper<T: ?Sized + ToOwned>(Arc<MapFn<T>>);

type MapFn<T> = dyn Fn(&T) -> <T as ToOwned>::Owned + Send + Sync;

impl<T: ?Sized + ToOwned> Mapper<T> {
    /// Wraps the function.
    pub fn new(map: impl Fn(&T) -> T::Owned + Send + Sync + 'static) -> Self {
        Self(Arc::new(map))
    }

    /// Calls the function.
    pub fn apply(&self, value: &T) -> T::Owned {
        (self.0)(value)
    }
}

impl<T: ?Sized + ToOwned> Clone for Mapper<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized + ToOwned> fmt::Debug for Mapper<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Mapper")
    }
}

/// The driver's settings.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where the servers are.
    pub topology: Topology,
    /// For the data nodes.
    pub credentials: Credentials,
    /// Replaces `credentials` with ones that rotate.
    pub credentials_provider: Option<CredentialsProvider>,
    /// For the sentinels; never inherited from `credentials`.
    pub sentinel_credentials: Credentials,
    /// The database to select.
    pub database: u32,
    /// The name that `CLIENT LIST` shows.
    pub client_name: Option<String>,
    /// The protocol version.
    pub protocol: Protocol,
    /// TLS for every connection, sentinels included.
    pub tls: Option<Tls>,
    /// The deadline of one command, retries included.
    pub timeout: Duration,
    /// The deadline for opening one connection, handshake included.
    pub connect_timeout: Duration,
    /// How often the topology is read again when nothing is wrong; `None` is the topology's own default.
    pub scan_interval: Option<Duration>,
    /// The most `MOVED` and `ASK` replies that one command follows.
    pub max_redirects: u32,
    /// Turns an address that a server announces into one that this process can reach.
    pub address_mapper: Option<Mapper<Address>>,
    /// Turns an upper-case command name into the one that the server knows it by.
    pub command_mapper: Option<Mapper<str>>,
    /// The pools of each node.
    pub pool: PoolSettings,
    /// Gives every call a pooled connection instead of the shared one.
    pub pool_every_call: bool,
    /// Whether a lock counts only once the replicas have it.
    pub confirm_with_replicas: bool,
    /// How long replicas get to confirm.
    pub replica_timeout: Duration,
    /// Whether wake-ups use sharded channels.
    pub sharded_wakeups: ShardedWakeups,
    /// The most commands that one connection holds, sent or not. Further callers wait.
    pub max_queued_commands: usize,
    /// The most bytes of commands that one connection holds. One larger command may pass alone.
    pub max_queued_bytes: usize,
    /// The largest reply; a larger one closes its connection.
    pub max_reply_size: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            topology: Topology::Standalone(Address::tcp("127.0.0.1", 6379)),
            credentials: Credentials::default(),
            credentials_provider: None,
            sentinel_credentials: Credentials::default(),
            database: 0,
            client_name: None,
            protocol: Protocol::default(),
            tls: None,
            timeout: Duration::from_secs(3),
            connect_timeout: Duration::from_secs(10),
            scan_interval: None,
            max_redirects: 5,
            address_mapper: None,
            command_mapper: None,
            pool: PoolSettings::default(),
            pool_every_call: false,
            confirm_with_replicas: true,
            replica_timeout: Duration::from_secs(1),
            sharded_wakeups: ShardedWakeups::default(),
            max_queued_commands: 65_536,
            max_queued_bytes: 64 << 20,
            max_reply_size: 1 << 30,
        }
    }
}

impl Settings {
    /// Refuses settings that cannot work.
    pub fn check(&self) -> Result<()> {
        let refuse = |cause: String| Err(Error::new(ErrorKind::Config, cause));
        let durations = [
            ("timeout", Some(self.timeout)),
            ("connect_timeout", Some(self.connect_timeout)),
            ("replica_timeout", Some(self.replica_timeout)),
            ("scan_interval", self.scan_interval),
            ("the credentials provider's interval", self.credentials_provider.as_ref().map(|it| it.interval)),
        ];
        for (name, duration) in durations {
            if let Some(Err(error)) = duration.map(|duration| check_duration(name, duration)) {
                return refuse(error.reason().to_owned());
            }
        }
        let counts = [
            ("the pool size", self.pool.size),
            ("max_queued_commands", self.max_queued_commands),
            ("max_queued_bytes", self.max_queued_bytes),
            ("max_reply_size", self.max_reply_size),
        ];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return refuse(format!("{name} must be at least 1"));
        }
        match &self.topology {
            Topology::Sentinel { master_name, .. } if master_name.is_empty() => {
                refuse("sentinels are given but no master name".into())
            }
            Topology::Sentinel { sentinels: nodes, .. }
            | Topology::Cluster(nodes)
            | Topology::Replicated(nodes)
                if nodes.is_empty() =>
            {
                refuse("the list of nodes is empty".into())
            }
            _ => Ok(()),
        }
    }
}
