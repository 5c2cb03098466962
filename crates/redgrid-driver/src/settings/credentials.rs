use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::{Error, ErrorKind, Result};

/// Text that never prints.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// A user and password.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credentials {
    /// `None` is the server's default user.
    pub username: Option<String>,
    /// With neither a user nor a password, nothing is sent.
    pub password: Option<Secret>,
}

impl Credentials {
    /// A named user.
    pub fn new(username: impl Into<String>, password: impl Into<Secret>) -> Self {
        Self { username: Some(username.into()), password: Some(password.into()) }
    }

    /// The default user.
    pub fn password(password: impl Into<Secret>) -> Self {
        Self { username: None, password: Some(password.into()) }
    }
}

/// A source of credentials that rotate.
///
/// It is asked on connecting, on a timer, and when a server refuses its last answer. When its answer changes,
/// open connections authenticate again.
#[derive(Clone)]
pub struct CredentialsProvider {
    fetch: Arc<dyn Fn() -> BoxFuture<'static, Result<Credentials>> + Send + Sync>,
    pub(crate) interval: Duration,
}

impl CredentialsProvider {
    /// Asks `fetch`, by default once a minute.
    pub fn new<F, E>(fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Credentials, E>> + Send + 'static,
        E: fmt::Display,
    {
        let failed =
            |error: E| Error::new(ErrorKind::Auth, format!("the credentials provider failed: {error}"));
        let fetch = Arc::new(move || {
            let fetching = fetch();
            Box::pin(async move { fetching.await.map_err(failed) }) as BoxFuture<'static, _>
        });
        Self { fetch, interval: Duration::from_secs(60) }
    }

    /// Sets how often to ask.
    pub fn every(mut self, interval: Duration) -> Self {
        self.interval = interval;
        self
    }

    pub(crate) async fn fetch(&self) -> Result<Credentials> {
        (self.fetch)().await
    }
}

impl fmt::Debug for CredentialsProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CredentialsProvider").field("interval", &self.interval).finish_non_exhaustive()
    }
}
