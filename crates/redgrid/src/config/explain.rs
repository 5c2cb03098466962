//! Each setting in force, and where it came from.

use std::fmt::{self, Display};
use std::iter::successors;
use std::path::PathBuf;
use std::time::Duration;

use redgrid_driver::settings::{MAX_DURATION, Topology};

use super::key::Key;
use super::resolve::Reading;
use super::{Address, Config, ReadFrom};
use crate::Result;

/// Where a setting came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Nothing set it.
    Default,
    /// A builder method, or a URL given in code.
    Code,
    /// The application's own settings, through serde.
    Deserialized,
    /// The environment variable of this name.
    Environment(String),
    /// A file.
    #[non_exhaustive]
    File {
        /// Its path.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// The environment variables that filled the value's placeholders.
        variables: Vec<String>,
    },
}

impl Origin {
    /// `text`, after this place and the key `name`.
    pub(super) fn remark(&self, name: &str, text: impl Display) -> String {
        printable(&match self {
            Self::Default | Self::Code | Self::Deserialized => format!("{name}: {text}"),
            Self::Environment(variable) if variable == name => format!("{self}: {text}"),
            _ => format!("{self}: {name}: {text}"),
        })
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::Code => f.write_str("code"),
            Self::Deserialized => f.write_str("application settings"),
            Self::Environment(name) => write!(f, "environment variable {name}"),
            Self::File { path, line, variables } if variables.is_empty() => {
                write!(f, "{}:{line}", path.display())
            }
            Self::File { path, line, variables } => {
                write!(f, "{}:{line} (with {})", path.display(), variables.join(", "))
            }
        }
    }
}

/// One setting in force.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// Its name, such as `connect-timeout`.
    pub name: &'static str,
    /// Its value; a secret is `***`.
    pub value: String,
    /// Where it came from.
    pub origin: Origin,
}

/// The settings of one source. It prints as a table, without the warnings.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The settings in force, the servers first.
    pub settings: Vec<Setting>,
    /// What is doubtful about them.
    pub warnings: Vec<String>,
}

impl Explanation {
    /// The setting of this name, if it is in force.
    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.name == name)
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.settings.iter().map(|setting| setting.name.len()).max().unwrap_or(0);
        // One long list of nodes should not push every origin off the screen.
        let lengths = self.settings.iter().map(|setting| setting.value.len());
        let values = lengths.filter(|&length| length <= 40).max().unwrap_or(0);
        self.settings.iter().try_for_each(|Setting { name, value, origin }| {
            writeln!(f, "{}", printable(&format!("{name:names$}  {value:values$}  {origin}")))
        })
    }
}

impl Config {
    /// Each setting in force for the default source and where it came from, without connecting.
    pub fn explain(&self) -> Result<Explanation> {
        let reading = self.read()?;
        let origin = |key| reading.origins.get(&key).cloned();
        let setting = |&key: &Key| {
            let origin = match key {
                Key::Address => origin(Key::Host).or(origin(Key::Address)).or(origin(Key::Port)),
                _ => origin(key),
            };
            Some(Setting {
                name: key.name(),
                value: reading.show(key)?,
                origin: origin.unwrap_or(Origin::Default),
            })
        };
        let settings = Key::ALL.iter().filter_map(setting).collect();
        Ok(Explanation { settings, warnings: reading.warnings })
    }
}

impl Reading {
    fn show(&self, key: Key) -> Option<String> {
        let (all, driver) = (&self.resolved, &self.resolved.driver);
        let list = |nodes: &[Address]| nodes.iter().map(Address::to_string).collect::<Vec<_>>().join(", ");
        let word = |choice: &dyn fmt::Debug| format!("{choice:?}").to_lowercase();
        let is_set = self.origins.contains_key(&key);
        Some(match (key, &driver.topology) {
            (Key::Address, Topology::Standalone(address)) => address.to_string(),
            (Key::Port, Topology::Standalone(Address::Tcp { port, .. })) if is_set => port.to_string(),
            (Key::MasterName, Topology::Sentinel { master_name, .. }) => master_name.clone(),
            (Key::Master, Topology::MasterReplica { master, .. }) => master.to_string(),
            (Key::Sentinels, Topology::Sentinel { sentinels: nodes, .. })
            | (Key::ClusterNodes, Topology::Cluster(nodes))
            | (Key::Replicas, Topology::MasterReplica { replicas: nodes, .. })
            | (Key::ReplicatedNodes, Topology::Replicated(nodes)) => list(nodes),
            (Key::SentinelUsername, Topology::Sentinel { .. }) => {
                driver.sentinel_credentials.username.clone()?
            }
            (Key::SentinelPassword, Topology::Sentinel { .. }) => {
                word(driver.sentinel_credentials.password.as_ref()?)
            }
            (Key::MaxRedirects, Topology::Cluster(_)) => driver.max_redirects.to_string(),
            (Key::ShardedWakeups, Topology::Cluster(_)) => word(&driver.sharded_wakeups),
            (Key::Database, _) => driver.database.to_string(),
            (Key::Username, _) => driver.credentials.username.clone()?,
            (Key::Password, _) => word(driver.credentials.password.as_ref()?),
            (Key::Tls, _) => driver.tls.is_some().to_string(),
            (Key::TlsServerName, _) if is_set => self.get(key)?.text().ok()?.trim().to_owned(),
            (Key::TlsIdentity, _) if is_set => "***".into(),
            (Key::TlsCa | Key::TlsCertificate | Key::AddressMap, _) if is_set => "set".into(),
            (Key::CredentialsProvider | Key::CommandMapper | Key::NameMapper, _) if is_set => "set".into(),
            (Key::ClientName, _) => driver.client_name.clone()?,
            (Key::Protocol, _) => word(&driver.protocol),
            (Key::Timeout, _) => duration(driver.timeout),
            (Key::ConnectTimeout, _) => duration(driver.connect_timeout),
            (Key::ReadFrom, _) if all.read_from == ReadFrom::PreferReplica => "prefer-replica".into(),
            (Key::ReadFrom, _) => word(&all.read_from),
            (Key::ScanInterval, _) => duration(driver.scan_interval?),
            (Key::PoolSize, _) => driver.pool.size.to_string(),
            (Key::PoolMaxIdle, _) => driver.pool.max_idle.to_string(),
            (Key::PoolMinIdle, _) => driver.pool.min_idle.to_string(),
            (Key::PoolWait, _) => duration(driver.pool.wait.unwrap_or(MAX_DURATION)),
            (Key::PoolHealthCheck, _) => duration(driver.pool.health_check),
            (Key::PoolEveryCall, _) => driver.pool_every_call.to_string(),
            (Key::LockLease, _) => duration(all.lock_lease),
            (Key::JavaWatchdogTimeout, _) => duration(all.java_watchdog_timeout),
            (Key::ConfirmWithReplicas, _) => driver.confirm_with_replicas.to_string(),
            (Key::ReplicaTimeout, _) => duration(driver.replica_timeout),
            (Key::MaxQueuedCommands, _) => driver.max_queued_commands.to_string(),
            (Key::MaxQueuedBytes, _) => size(driver.max_queued_bytes),
            (Key::MaxReplySize, _) => size(driver.max_reply_size),
            (Key::CacheTtl, _) if is_set => duration(all.cache.ttl.unwrap_or(MAX_DURATION)),
            (Key::CacheKeyPrefix, _) if is_set => all.cache.key_prefix.clone(),
            (Key::CacheUseKeyPrefix, _) if is_set => all.cache.use_key_prefix.to_string(),
            (Key::CacheNullValues, _) if is_set => all.cache.null_values.to_string(),
            (Key::JavaCodec, _) => {
                let codecs = successors(Some(all.java_codec.as_ref()?), |codec| codec.inner.as_deref());
                codecs.map(|codec| codec.class.as_str()).collect::<Vec<_>>().join(" around ")
            }
            _ => return None,
        })
    }
}

fn duration(duration: Duration) -> String {
    match duration {
        MAX_DURATION => "no limit".into(),
        _ if duration.subsec_nanos() == 0 => format!("{}s", duration.as_secs()),
        _ => format!("{}ms", duration.as_millis()),
    }
}

fn size(bytes: usize) -> String {
    let unit =
        [(30, "GB"), (20, "MB"), (10, "KB")].into_iter().find(|(shift, _)| bytes.trailing_zeros() >= *shift);
    unit.map_or(bytes.to_string(), |(shift, unit)| format!("{}{unit}", bytes >> shift))
}

/// Text from files ends up in logs and terminals.
pub(super) fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
