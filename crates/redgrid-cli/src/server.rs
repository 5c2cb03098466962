//! The options that say which servers to use.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use redgrid::Config;

use crate::failure::{Failure, Result, Status};
use crate::output;

const URL_VARIABLE: &str = "REDIS_URL";

// No `Debug`, and no `env` attribute that --help could show: the URL may hold a password.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Server")]
pub struct ServerOptions {
    /// The server's URL [default: $REDIS_URL, or else redis://127.0.0.1:6379]
    #[arg(long, global = true)]
    url: Option<String>,
    /// A Spring Boot or Redisson file to use in place of a URL
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The file's active profiles, with commas between
    #[arg(long, global = true, value_name = "NAME")]
    profile: Option<String>,
    /// One of the file's named sources [default: default]
    #[arg(long, global = true, value_name = "NAME")]
    source: Option<String>,
}

impl ServerOptions {
    pub fn for_url(url: String) -> Self {
        Self { url: Some(url), ..Self::default() }
    }

    /// Whether the options name no server.
    pub fn are_absent(&self) -> Result<bool> {
        self.check()?;
        Ok(self.url.is_none() && self.config.is_none())
    }

    /// The chosen source. What is doubtful about it goes to standard error.
    pub fn config(&self) -> Result<Config> {
        let config = self.config_without_warnings()?;
        config.warnings().iter().for_each(|warning| output::remark(format_args!("warning: {warning}")));
        Ok(config)
    }

    pub fn config_without_warnings(&self) -> Result<Config> {
        Ok(self.all_sources()?.source(self.source.as_deref().unwrap_or_default())?)
    }

    pub fn all_sources(&self) -> Result<Config> {
        self.check()?;
        let config = match (&self.url, &self.config, env::var_os(URL_VARIABLE)) {
            (Some(url), ..) => Config::from_url(url),
            (_, Some(file), _) => {
                Config::loader().file(file).profile(self.profile.as_deref().unwrap_or_default()).load()
            }
            (.., Some(url)) if !url.is_empty() => {
                Config::loader().env([(URL_VARIABLE, url.to_string_lossy())]).load()
            }
            _ => Ok(Config::default()),
        };
        Ok(config?)
    }

    /// Makes another `redgrid` process choose the same servers. Other users can read its arguments, so the URL
    /// goes by the environment.
    pub fn pass_to(&self, command: &mut Command) {
        command.envs(self.url.iter().map(|url| (URL_VARIABLE, url)));
        if let Some(file) = &self.config {
            command.arg("--config").arg(std::path::Path::new(".").join(file));
        }
        command.args(self.profile.iter().map(|name| format!("--profile={name}")));
        command.args(self.source.iter().map(|name| format!("--source={name}")));
    }

    /// clap sees no conflict between options on either side of a subcommand.
    fn check(&self) -> Result {
        let mistake = match &self.config {
            // Merged, they would send the file's password to a server that the file does not name.
            Some(_) if self.url.is_some() => "give either --url or --config, not both",
            Some(file) if file.to_string_lossy().contains("://") => {
                "--config takes a file; a URL goes after --url"
            }
            None if self.profile.is_some() => "--profile needs --config",
            None if self.source.is_some() => "--source needs --config",
            _ => return Ok(()),
        };
        Err(Failure::new(Status::Usage, mistake))
    }
}
