//! Several named deployments in one program.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use crate::config::{DEFAULT_SOURCE, IntoConfig};
use crate::{Error, ErrorKind, Grid, Result, ShutdownReport};

tokio::task_local! {
    /// The scopes that the task is in, innermost last.
    static SCOPES: Vec<(Sources, Grid)>;
}

/// The named sources of one [`Config`](crate::Config), each a [`Grid`]. They start and shut down together.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let (main, other) = (redgrid_testkit::Server::start(), redgrid_testkit::Server::start());
/// let config = Config::from_url(&main.url())?.with_source("reports", Config::from_url(&other.url())?);
/// let sources = Sources::connect(config).await?;
///
/// sources.scope("reports", async { sources.current().counter("n").increment().await }).await?;
///
/// assert_eq!(sources.get("reports")?.counter("n").get().await?, 1);
/// assert_eq!(sources.current().counter("n").get().await?, 0);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Sources(Arc<BTreeMap<String, Grid>>);

impl Sources {
    /// Connects every source. If one fails, none stays open, and the error names it.
    pub fn connect<C: IntoConfig>(config: C) -> impl Future<Output = Result<Self>> + Send + use<C> {
        let config = config.into_config();
        async move {
            let config = config?;
            config.check()?;
            let connect = async |name: String| match Grid::connect(config.source(&name)?).await {
                Ok(grid) => Ok((name, grid)),
                Err(error) => Err(error.during(format_args!("connecting the source {name:?}"))),
            };
            let connected = join_all(config.source_names()?.into_iter().map(connect)).await;
            Ok(Self(Arc::new(connected.into_iter().collect::<Result<_>>()?)))
        }
    }

    /// The source with this name. A blank name is `default`.
    pub fn get(&self, name: &str) -> Result<Grid> {
        let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_SOURCE);
        self.0.get(name).cloned().ok_or_else(|| {
            let known = self.names().collect::<Vec<_>>().join(", ");
            Error::new(
                ErrorKind::Config,
                format!("there is no source named {name:?}; the sources are: {known}"),
            )
        })
    }

    /// The names, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Runs `body` with [`current`](Self::current) set to this source. Tasks that it spawns do not inherit that.
    ///
    /// With an unknown name, `body` does not run.
    pub fn scope<T, E, F>(&self, name: &str, body: F) -> impl Future<Output = Result<T, E>> + use<T, E, F>
    where
        F: Future<Output = Result<T, E>>,
        E: From<Error>,
    {
        let scope = self.get(name).map(|grid| (self.clone(), grid));
        async move {
            let mut scopes = SCOPES.try_with(Vec::clone).unwrap_or_default();
            scopes.push(scope?);
            SCOPES.scope(scopes, body).await
        }
    }

    /// The source of the innermost [`scope`](Self::scope), or `default` outside any.
    pub fn current(&self) -> Grid {
        let innermost = |scopes: &Vec<(Self, Grid)>| {
            scopes.iter().rfind(|(sources, _)| Arc::ptr_eq(&sources.0, &self.0)).map(|(_, grid)| grid.clone())
        };
        SCOPES.try_with(innermost).ok().flatten().unwrap_or_else(|| self.0[DEFAULT_SOURCE].clone())
    }

    /// Shuts every source down at once, as [`Grid::shutdown`] does, and adds up their reports.
    pub fn shutdown(&self, grace: Duration) -> impl Future<Output = ShutdownReport> + Send + use<> {
        let shutdowns = join_all(self.0.values().map(|grid| grid.shutdown(grace)));
        async move {
            let reports = shutdowns.await;
            ShutdownReport {
                locks_left: reports.iter().map(|report| report.locks_left).sum(),
                commands_abandoned: reports.iter().map(|report| report.commands_abandoned).sum(),
            }
        }
    }
}
