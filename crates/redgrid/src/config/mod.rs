//! Where the servers are and how to use them.
//!
//! A [`Config`] comes from a URL, from code, from the files of Spring Boot or Redisson, from environment
//! variables, or from an application's own settings through serde.

mod address;
mod builder;
mod explain;
mod key;
mod load;
mod parse;
mod resolve;
mod sources;
pub(crate) mod text_file;
mod tls;
mod topology;
mod url;
mod value;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use explain::{Explanation, Origin, Setting};
pub use load::Loader;
use redgrid_driver::settings::Settings;
pub use redgrid_driver::settings::{
    Address, Credentials, CredentialsProvider, PoolSettings, Protocol, ReadFrom, Secret, ShardedWakeups, Tls,
};
pub(crate) use resolve::{CacheDefaults, Resolved};
pub use sources::DEFAULT_SOURCE;
use value::Value;

use crate::{Error, ErrorKind, Result};

/// Where the servers are and how to use them.
///
/// The default is 127.0.0.1:6379, with 3 s for a command and 10 s to connect. Code beats environment
/// variables, which beat files. Builder methods never fail: a bad value is reported on connecting, or by
/// [`check`](Self::check).
///
/// ```
/// use std::time::Duration;
/// use redgrid::config::Config;
///
/// let config = Config::from_url("redis://cache.internal/2")?.timeout(Duration::from_secs(1));
/// assert_eq!(config.explain()?.get("address").unwrap().value, "cache.internal:6379");
/// # Ok::<(), redgrid::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
#[doc(alias = "RedisProperties", alias = "RedisURI")]
pub struct Config {
    /// What was said about this source. Values of a higher rank win.
    values: Vec<Value>,
    /// What loading noticed.
    warnings: Vec<String>,
    /// Where `classpath:` points.
    folder: PathBuf,
    /// `None` for the default source.
    name: Option<String>,
    other_sources: BTreeMap<String, Config>,
    customizers: Vec<Arc<Customizer>>,
    decrypt: Option<Arc<Decrypt>>,
}

type Customizer = dyn Fn(Config) -> Config + Send + Sync;
type Decrypt = dyn Fn(&str) -> Result<String, String> + Send + Sync;

impl Config {
    /// Reads a URL.
    ///
    /// | Form | Servers |
    /// |---|---|
    /// | `redis://[[user:]password@]host[:port][/database]` | one; also `valkey://` |
    /// | `redis-sentinel://[[user:]password@]host[:port],...[/database]#master` | a master that sentinels name |
    /// | `redis-cluster://[[user:]password@]host[:port],...` | a cluster |
    /// | `unix:///path?database=2` | a Unix socket; also `redis+unix`, `redis+uds`, `redis-socket` |
    ///
    /// `rediss`, `valkeys`, `rediss-sentinel` and `rediss-cluster` use TLS. The query may hold settings, as in
    /// `?timeout=1s&clientName=shop`. An error never repeats any part of the URL.
    pub fn from_url(url: &str) -> Result<Self> {
        Self::default().url(url).checked_so_far()
    }

    /// Reports the first mistake in any source, without connecting.
    pub fn check(&self) -> Result<()> {
        self.source_names()?.iter().try_for_each(|name| self.source(name)?.read().map(drop))
    }

    /// What is doubtful but not wrong in any source, such as an unknown key. Connecting also logs these.
    pub fn warnings(&self) -> Vec<String> {
        let names = self.source_names().unwrap_or_default();
        let sources = names.iter().filter_map(|name| self.source(name).ok());
        sources.flat_map(|source| source.read().map_or(source.warnings, |reading| reading.warnings)).collect()
    }

    /// What the driver would be given for the default source.
    #[doc(hidden)]
    pub fn driver_settings(&self) -> Result<Settings> {
        Ok(self.resolve()?.driver)
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Only keys and origins: any text may hold a password, and printing must not run the user's hooks.
        let origins = self.values.iter().map(|value| (value.key.name(), value.origin.to_string()));
        f.debug_struct("Config")
            .field("set", &origins.collect::<BTreeMap<_, _>>())
            .field("other_sources", &self.other_sources)
            .finish_non_exhaustive()
    }
}

/// A [`Config`], or a URL that stands for one.
pub trait IntoConfig {
    /// The config, or why the URL is not one.
    fn into_config(self) -> Result<Config>;
}

impl IntoConfig for Config {
    fn into_config(self) -> Result<Config> {
        Ok(self)
    }
}

impl IntoConfig for &Config {
    fn into_config(self) -> Result<Config> {
        Ok(self.clone())
    }
}

impl IntoConfig for &str {
    fn into_config(self) -> Result<Config> {
        Config::from_url(self)
    }
}

impl IntoConfig for String {
    fn into_config(self) -> Result<Config> {
        Config::from_url(&self)
    }
}

impl IntoConfig for &String {
    fn into_config(self) -> Result<Config> {
        Config::from_url(self)
    }
}

/// The codec that a Redisson file means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct JavaCodec {
    /// The class with its package, such as `org.redisson.codec.Kryo5Codec`.
    pub class: String,
    /// The codec that a compressing one wraps, if the file names it.
    pub inner: Option<Box<JavaCodec>>,
}

fn config_error(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, cause.into())
}
