//! The settings, and the names that they go by.

macro_rules! keys {
    ($($key:ident = $name:literal $(| $alias:literal)*,)*) => {
        /// One setting, whichever way it was written.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Key {
            $($key,)*
            /// Steers loading, as `spring.profiles.active` does, and sets nothing.
            Other,
        }

        impl Key {
            pub const ALL: &[Key] = &[$(Key::$key,)*];

            /// Its own name, then the others that it has below a Spring prefix.
            pub fn names(self) -> &'static [&'static str] {
                match self { $(Key::$key => &[$name $(, $alias)*],)* Key::Other => &[""] }
            }
        }
    };
}

keys! {
    Url = "url",
    Address = "address",
    Host = "host",
    Port = "port",
    MasterName = "sentinel.master",
    Sentinels = "sentinel.nodes",
    ClusterNodes = "cluster.nodes",
    Master = "master-replica.master" | "writer",
    Replicas = "master-replica.replicas" | "reader",
    ReplicatedNodes = "replicated.nodes" | "masterreplica.nodes",
    Database = "database",
    Username = "username",
    Password = "password",
    CredentialsProvider = "credentials-provider",
    SentinelUsername = "sentinel.username",
    SentinelPassword = "sentinel.password",
    Tls = "ssl.enabled" | "ssl" | "tls.enabled" | "tls",
    TlsCa = "ssl.ca" | "tls.ca",
    TlsCertificate = "ssl.certificate" | "tls.certificate",
    TlsIdentity = "ssl.private-key" | "tls.private-key",
    TlsServerName = "ssl.server-name" | "tls.server-name",
    TlsVerify = "ssl.verify-hostname",
    ClientName = "client-name",
    Protocol = "protocol",
    Timeout = "timeout",
    ConnectTimeout = "connect-timeout",
    ReadFrom = "read-from" | "lettuce.read-from",
    ScanInterval = "scan-interval" | "lettuce.cluster.refresh.period",
    MaxRedirects = "cluster.max-redirects" | "max-redirects",
    AddressMap = "address-map",
    CommandMapper = "command-mapper",
    NameMapper = "name-mapper",
    PoolSize = "pool.size" | "pool.max-active",
    PoolMaxIdle = "pool.max-idle",
    PoolMinIdle = "pool.min-idle",
    PoolWait = "pool.wait" | "pool.max-wait",
    PoolHealthCheck = "pool.health-check" | "pool.time-between-eviction-runs",
    PoolEveryCall = "pool-every-call",
    LockLease = "lock-lease",
    JavaWatchdogTimeout = "java-watchdog-timeout",
    ConfirmWithReplicas = "confirm-with-replicas",
    ReplicaTimeout = "replica-timeout",
    ShardedWakeups = "sharded-wakeups",
    MaxQueuedCommands = "max-queued-commands",
    MaxQueuedBytes = "max-queued-bytes",
    MaxReplySize = "max-reply-size",
    CacheTtl = "cache.time-to-live",
    CacheKeyPrefix = "cache.key-prefix",
    CacheUseKeyPrefix = "cache.use-key-prefix",
    CacheNullValues = "cache.cache-null-values",
    JavaCodec = "codec",
}

/// An arrangement of servers. When keys name several, the first wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Sentinel,
    Cluster,
    MasterReplica,
    Replicated,
    Standalone,
}

impl Key {
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The keys that text can set.
    pub fn written() -> impl Iterator<Item = Key> + Clone {
        let not_text = [Key::CredentialsProvider, Key::CommandMapper, Key::NameMapper, Key::JavaCodec];
        Key::ALL.iter().copied().filter(move |key| !not_text.contains(key))
    }

    /// Every name under which text can set something.
    pub fn written_names() -> impl Iterator<Item = (&'static str, Key)> + Clone {
        Self::written().flat_map(|key| key.names().iter().map(move |&name| (name, key)))
    }

    /// The arrangement that setting this key selects.
    pub fn mode(self) -> Option<Mode> {
        match self {
            Key::MasterName | Key::Sentinels => Some(Mode::Sentinel),
            Key::ClusterNodes => Some(Mode::Cluster),
            Key::Master | Key::Replicas => Some(Mode::MasterReplica),
            Key::ReplicatedNodes => Some(Mode::Replicated),
            Key::Address | Key::Host | Key::Port => Some(Mode::Standalone),
            _ => None,
        }
    }

    pub fn is_node_list(self) -> bool {
        matches!(self, Key::Sentinels | Key::ClusterNodes | Key::Replicas | Key::ReplicatedNodes)
    }

    /// Whether Spring Boot has no key for it.
    pub fn is_own(self) -> bool {
        matches!(self, Key::Protocol | Key::AddressMap)
            || (Key::TlsCa..=Key::TlsServerName).contains(&self)
            || self >= Key::PoolEveryCall
    }

    pub fn is_secret(self) -> bool {
        matches!(self, Key::Url | Key::Password | Key::SentinelPassword | Key::TlsIdentity)
    }
}

/// A name without what Spring's relaxed binding ignores: case, `-` and `_`.
pub(super) fn relaxed(name: &str) -> String {
    relaxed_chars(name).collect()
}

pub(super) fn relaxed_chars(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, '-' | '_')).map(|c| c.to_ascii_lowercase())
}
