//! Several Redis deployments in one config.

use super::{Config, config_error};
use crate::Result;

/// The name of the source that a config's own settings describe.
pub const DEFAULT_SOURCE: &str = "default";

/// Named sources.
impl Config {
    /// Adds a source, or replaces the one of that name. It shares only this config's hooks.
    ///
    /// ```
    /// # use redgrid::config::Config;
    /// let config = Config::from_url("redis://main")?.with_source("reports", Config::from_url("redis://olap")?);
    /// assert_eq!(config.source_names()?, ["default", "reports"]);
    /// # Ok::<(), redgrid::Error>(())
    /// ```
    pub fn with_source(mut self, name: impl AsRef<str>, mut source: Config) -> Self {
        source.other_sources.clear();
        match name.as_ref().trim() {
            "" | DEFAULT_SOURCE => {
                Self { other_sources: self.other_sources.clone(), ..self.lend_hooks(source) }
            }
            name => {
                self.other_sources.insert(name.to_owned(), source);
                self
            }
        }
    }

    /// `default`, then the other sources in alphabetical order.
    pub fn source_names(&self) -> Result<Vec<String>> {
        Ok([DEFAULT_SOURCE.to_owned()].into_iter().chain(self.other_sources.keys().cloned()).collect())
    }

    /// One source as a config of its own. A blank name is the default source.
    pub fn source(&self, name: &str) -> Result<Config> {
        let name = name.trim();
        if name.is_empty() || name == DEFAULT_SOURCE {
            return Ok(Self { other_sources: Default::default(), ..self.clone() });
        }
        let Some(source) = self.other_sources.get(name) else {
            let known = self.source_names()?.join(", ");
            return Err(config_error(format!("no source is named {name:?}; the sources are: {known}")));
        };
        Ok(Self { name: Some(name.to_owned()), ..self.lend_hooks(source.clone()) })
    }

    /// The name under which [`source`](Self::source) gave this config, or `default`.
    pub fn source_name(&self) -> &str {
        self.name.as_deref().unwrap_or(DEFAULT_SOURCE)
    }

    fn lend_hooks(&self, mut source: Config) -> Config {
        source.customizers.extend(self.customizers.iter().cloned());
        source.decrypt = source.decrypt.or_else(|| self.decrypt.clone());
        source
    }
}
