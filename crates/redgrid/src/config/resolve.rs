//! Works out the settings in force from everything that was said about one source.

use std::collections::BTreeMap;
use std::time::Duration;

use redgrid_driver::settings::{MAX_DURATION, Mapper, Settings, Topology, check_duration};

use super::key::Key;
use super::parse::{self, Parsed};
use super::value::{Content, Dialect, NEEDS_CODE, Value};
use super::{Config, Decrypt, JavaCodec, Origin, ReadFrom, address, config_error};
use crate::{Error, Result};

/// What "no limit" means for a pool: more connections than one address has ports.
const UNLIMITED_POOL: usize = 65_536;

/// The settings of one source.
#[derive(Clone, Debug)]
pub(crate) struct Resolved {
    pub driver: Settings,
    pub read_from: ReadFrom,
    pub lock_lease: Duration,
    pub java_watchdog_timeout: Duration,
    pub name_mapper: Option<Mapper<str>>,
    pub java_codec: Option<JavaCodec>,
    pub cache: CacheDefaults,
}

/// What `spring.cache.redis.*` says about every cache.
#[derive(Clone, Debug)]
pub(crate) struct CacheDefaults {
    pub ttl: Option<Duration>,
    pub key_prefix: String,
    pub use_key_prefix: bool,
    pub null_values: bool,
}

impl Default for Resolved {
    fn default() -> Self {
        let (driver, read_from) = Default::default();
        let lease = Duration::from_secs(30);
        Self {
            driver,
            read_from,
            lock_lease: lease,
            java_watchdog_timeout: lease,
            name_mapper: None,
            java_codec: None,
            cache: CacheDefaults {
                ttl: None,
                key_prefix: String::new(),
                use_key_prefix: true,
                null_values: true,
            },
        }
    }
}

/// One pass over a source's values, and what it found.
#[derive(Default)]
pub(super) struct Reading {
    pub values: Vec<Value>,
    pub resolved: Resolved,
    /// Of the values that were used.
    pub origins: BTreeMap<Key, Origin>,
    pub warnings: Vec<String>,
}

impl Config {
    /// The settings of the default source. Logs its warnings.
    pub(crate) fn resolve(&self) -> Result<Resolved> {
        let reading = self.read()?;
        for warning in &reading.warnings {
            tracing::warn!("{warning}");
        }
        Ok(reading.resolved)
    }

    pub(super) fn read(&self) -> Result<Reading> {
        Reading::of(self.customized()).map_err(|error| match &self.name {
            Some(name) => config_error(error.reason()).during(format_args!("source {name:?}")),
            None => config_error(error.reason()),
        })
    }

    /// Refuses what is wrong already, and lets pass what a builder call can still put right.
    pub(super) fn checked_so_far(self) -> Result<Self> {
        match Reading::of(self.clone()) {
            Err(error) if error.kind() != NEEDS_CODE => Err(error),
            _ => Ok(self),
        }
    }

    fn customized(&self) -> Self {
        let mut config = self.clone();
        while !config.customizers.is_empty() {
            let customizers = std::mem::take(&mut config.customizers);
            config = customizers.iter().fold(config, |config, customize| customize(config));
        }
        config
    }
}

impl Reading {
    fn of(config: Config) -> Result<Self> {
        let values = config.values.into_iter().map(|value| decrypted(value, config.decrypt.as_deref()));
        let mut reading = Self { values: values.collect(), warnings: config.warnings, ..Self::default() };
        reading.expand_urls()?;
        reading.read_topology()?;
        let results: Vec<_> = Key::ALL.iter().map(|&key| reading.read_setting(key)).collect();
        let errors = results.into_iter().chain([reading.read_tls(&config.folder)]).filter_map(Result::err);
        if let Some(error) = errors.min_by_key(|error| error.kind() == NEEDS_CODE) {
            return Err(error);
        }
        reading.lend_password_to_sentinels();
        reading.resolved.driver.check()?;
        check_duration("lock_lease", reading.resolved.lock_lease)?;
        Ok(reading)
    }

    /// The value of `key` that wins.
    pub fn get(&self, key: Key) -> Option<&Value> {
        self.values.iter().filter(|value| value.key == key).max_by_key(|value| value.rank)
    }

    /// The value of `key` that wins, noted as in force.
    pub fn take(&mut self, key: Key) -> Option<Value> {
        let value = self.get(key)?.clone();
        self.origins.insert(key, value.origin.clone());
        Some(value)
    }

    fn read_setting(&mut self, key: Key) -> Result<()> {
        if key.mode().is_some() || key == Key::Url || (Key::Tls..=Key::TlsVerify).contains(&key) {
            return Ok(());
        }
        // To Java a zero turns a time limit off or keeps its default. It never means "at once".
        let is_zero = |value: &Value| matches!(value.parse(parse::duration), Ok(Some(Duration::ZERO)));
        let is_limit = matches!(key, Key::Timeout | Key::ConnectTimeout | Key::ScanInterval | Key::PoolWait);
        if is_limit && self.get(key).is_some_and(is_zero) {
            return Ok(());
        }
        match self.take(key) {
            Some(Value { content: Content::Typed(set), .. }) => set(&mut self.resolved),
            Some(value) => self.read_text(&value)?,
            None => {}
        }
        Ok(())
    }

    fn read_text(&mut self, value: &Value) -> Result<()> {
        let Resolved { driver, read_from, lock_lease, java_watchdog_timeout, java_codec, cache, .. } =
            &mut self.resolved;
        let name = || value.text().map(|text| Some(text.trim().to_owned()));
        match value.key {
            Key::Database => driver.database = value.parse(parse::count)?,
            Key::Username => driver.credentials.username = name()?,
            Key::Password => driver.credentials.password = Some(value.text()?.into()),
            Key::SentinelUsername => driver.sentinel_credentials.username = name()?,
            Key::SentinelPassword => driver.sentinel_credentials.password = Some(value.text()?.into()),
            Key::ClientName => driver.client_name = Some(value.parse(client_name)?),
            Key::Protocol => driver.protocol = value.parse(parse::protocol)?,
            Key::Timeout => driver.timeout = value.parse(time_limit)?,
            Key::ConnectTimeout => driver.connect_timeout = value.parse(time_limit)?,
            Key::ScanInterval => driver.scan_interval = Some(value.parse(time_limit)?),
            Key::MaxRedirects => driver.max_redirects = value.parse(parse::count)?,
            Key::AddressMap => driver.address_mapper = Some(address::mapper(value)?),
            Key::PoolSize => driver.pool.size = value.parse(|text| pool_limit(text, parse::positive))?,
            Key::PoolMaxIdle => driver.pool.max_idle = value.parse(|text| pool_limit(text, parse::count))?,
            Key::PoolMinIdle => driver.pool.min_idle = value.parse(parse::count)?,
            Key::PoolWait => driver.pool.wait = value.parse(parse::duration)?,
            Key::PoolHealthCheck => {
                driver.pool.health_check = value.parse(parse::duration)?.unwrap_or(driver.pool.health_check);
            }
            Key::PoolEveryCall => driver.pool_every_call = value.parse(parse::flag)?,
            Key::LockLease => *lock_lease = value.parse(period)?,
            Key::JavaWatchdogTimeout => *java_watchdog_timeout = value.parse(period)?,
            Key::ConfirmWithReplicas => driver.confirm_with_replicas = value.parse(parse::flag)?,
            Key::ReplicaTimeout => driver.replica_timeout = value.parse(period)?,
            Key::ShardedWakeups => driver.sharded_wakeups = value.parse(parse::sharded_wakeups)?,
            Key::MaxQueuedCommands => driver.max_queued_commands = value.parse(parse::positive)?,
            Key::MaxQueuedBytes => driver.max_queued_bytes = value.parse(parse::size)?,
            Key::MaxReplySize => driver.max_reply_size = value.parse(parse::size)?,
            Key::CacheTtl => {
                let never = value.parse(parse::duration)?.is_none_or(|ttl| ttl.is_zero());
                cache.ttl = (!never).then(|| value.parse(period)).transpose()?;
            }
            Key::CacheKeyPrefix => cache.key_prefix = value.text()?.to_owned(),
            Key::CacheUseKeyPrefix => cache.use_key_prefix = value.parse(parse::flag)?,
            Key::CacheNullValues => cache.null_values = value.parse(parse::flag)?,
            Key::ReadFrom => {
                let parse =
                    if value.dialect == Dialect::Redisson { parse::read_mode } else { parse::read_from };
                match value.parse(parse)? {
                    Some(policy) => *read_from = policy,
                    None => self.warnings.push(value.remark("no such policy here; reads go to the master")),
                }
            }
            Key::JavaCodec => {
                let wrap = |inner: Option<JavaCodec>, class: &String| {
                    Some(JavaCodec { class: class.clone(), inner: inner.map(Box::new) })
                };
                *java_codec = value.items()?.iter().rev().fold(None, wrap);
            }
            // A file can only say that Java has one of these, which is an error that code must answer.
            _ => drop(value.items()?),
        }
        Ok(())
    }

    /// Redisson gives `password` to sentinels that ask for one. A sentinel that asks for none accepts any
    /// password for its default user.
    fn lend_password_to_sentinels(&mut self) {
        let is_redisson = self.get(Key::Sentinels).is_some_and(|nodes| nodes.dialect == Dialect::Redisson);
        let Settings { topology, credentials, sentinel_credentials, .. } = &mut self.resolved.driver;
        if is_redisson
            && matches!(topology, Topology::Sentinel { .. })
            && sentinel_credentials.password.is_none()
            && let Some(origin) = self.origins.get(&Key::Password).cloned()
        {
            sentinel_credentials.password.clone_from(&credentials.password);
            self.origins.insert(Key::SentinelPassword, origin);
        }
    }
}

fn period(text: &str) -> Parsed<Duration> {
    let duration = parse::duration(text)?.filter(|duration| *duration >= Duration::from_millis(1));
    duration.ok_or("must be at least 1 ms")
}

fn time_limit(text: &str) -> Parsed<Duration> {
    if parse::duration(text)?.is_none() { Ok(MAX_DURATION) } else { period(text) }
}

fn pool_limit(text: &str, parse: fn(&str) -> Parsed<usize>) -> Parsed<usize> {
    if parse::integer(text)? < 0 { Ok(UNLIMITED_POOL) } else { parse(text) }
}

fn client_name(text: &str) -> Parsed<String> {
    let is_allowed = text.bytes().all(|byte| byte.is_ascii_graphic());
    is_allowed.then(|| text.to_owned()).ok_or("is not a client name, which is ASCII without spaces")
}

/// Opens Jasypt's `ENC(...)` and Spring Cloud's `{cipher}...`.
fn decrypted(mut value: Value, decrypt: Option<&Decrypt>) -> Value {
    fn cipher_text(text: &str) -> Option<&str> {
        let jasypt = text.trim().strip_prefix("ENC(").and_then(|rest| rest.strip_suffix(')'));
        jasypt.or_else(|| text.trim().strip_prefix("{cipher}"))
    }
    let Content::Text(items) = &value.content else { return value };
    if value.is_from_code() || !items.iter().any(|item| cipher_text(item).is_some()) {
        return value;
    }
    let open = |item: &String| match (cipher_text(item), decrypt) {
        (None, _) => Ok(item.clone()),
        (Some(_), None) => Err(value.needs_code("the value is encrypted; set a hook with Config::decrypt")),
        (Some(text), Some(decrypt)) => {
            decrypt(text).map_err(|why| value.error(format!("cannot decrypt: {why}")))
        }
    };
    value.content =
        items.iter().map(open).collect::<Result<_, Error>>().map_or_else(Content::Unusable, Content::Text);
    value.hidden = true;
    value
}
