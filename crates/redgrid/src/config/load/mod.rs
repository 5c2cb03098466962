//! Reads files and environment variables as Spring Boot and Redisson do.
//!
//! Every format is flattened to [`Entry`] values. `files` stacks the documents that the profiles select, and
//! `spring` and `redisson` pick the settings out of the stack.

mod deserialize;
mod entry;
mod files;
mod placeholders;
mod profiles;
mod properties;
mod redisson;
mod section;
mod sources;
mod spring;
mod stack;
mod unknown;
mod yaml;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use entry::Entry;
use files::Files;
use sources::Layout;

use super::Config;
use crate::Result;

/// Says what to read, for when [`Config::from_file`] and [`Config::from_env`] are not enough.
///
/// ```
/// use redgrid::config::Config;
///
/// let config = Config::loader()
///     .prefix("app.cache")
///     .env([("APP_CACHE_HOST", "cache.internal"), ("APP_CACHE_TIMEOUT", "2s")])
///     .load()?;
/// assert_eq!(config.explain()?.get("timeout").unwrap().value, "2s");
/// # Ok::<(), redgrid::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Loader {
    files: Vec<PathBuf>,
    profiles: Vec<String>,
    layout: Layout,
    env: Option<Env>,
}

type Env = BTreeMap<String, String>;

impl Config {
    /// Reads a Spring Boot file (YAML or `.properties`) or a Redisson file, with the profile files beside it and
    /// the environment above it. A folder stands for the `application.*` files in it and in its `config` folder.
    ///
    /// A file that says nothing about Redis is an error.
    #[doc(alias = "fromYAML")]
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::loader().file(path).load()
    }

    /// Reads the variables `SPRING_DATA_REDIS_*`, `SPRING_REDIS_*` and `REDGRID_*`, and `REDIS_URL` if they name
    /// no server. Finding none is an error.
    pub fn from_env() -> Result<Self> {
        Self::loader().load()
    }

    /// Starts a [`Loader`], which can also choose profiles, a prefix and the environment.
    pub fn loader() -> Loader {
        Loader::default()
    }
}

impl Loader {
    /// Adds a file or folder, which beats those added before it.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.files.push(path.as_ref().into());
        self
    }

    /// Activates a profile, or several with commas between, in place of `spring.profiles.active`. The last wins.
    pub fn profile(mut self, name: impl AsRef<str>) -> Self {
        self.profiles.extend(super::address::list_items(&[name.as_ref().into()]).map(String::from));
        self
    }

    /// Reads the keys below `prefix`, such as `spring.redis2`, instead of those below the usual prefixes.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.layout.prefix = Some(prefix.into());
        self
    }

    /// Reads each child of `prefix` as a named source: `app.sources.reports.host` is the host of `reports`.
    ///
    /// The default source is the one that [`default_source`](Self::default_source) names, or else the child named
    /// `default`, or else the ordinary keys.
    pub fn sources_under(mut self, prefix: impl Into<String>) -> Self {
        self.layout.sources_under = Some(prefix.into());
        self
    }

    /// Makes the source of this name the default one too.
    pub fn default_source(mut self, name: impl Into<String>) -> Self {
        self.layout.default_source = Some(name.into());
        self
    }

    /// Uses these variables instead of the process's environment.
    pub fn env<K: Into<String>, V: Into<String>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        self.env.get_or_insert_default().extend(variables);
        self
    }

    /// Reads everything, and checks what can be checked before any builder call.
    pub fn load(self) -> Result<Config> {
        let env = self.env.unwrap_or_else(|| {
            let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
            std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect()
        });
        let mut stack = Files::new(&self.files, &env).load(&self.profiles)?;
        if self.files.is_empty()
            && let Some(url) = env.get("REDIS_URL")
            && !spring::names_a_server(&stack.sections(spring::PREFIXES))
        {
            stack.push([Entry {
                name: "REDIS_URL".into(),
                ..Entry::variable("REDIS_URL", url).at("redgrid.url")
            }]);
        }
        self.layout.read(&stack)
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { files, profiles, layout, env: _ } = self;
        let mut fields = f.debug_struct("Loader");
        fields
            .field("files", files)
            .field("profiles", profiles)
            .field("layout", layout)
            .finish_non_exhaustive()
    }
}
