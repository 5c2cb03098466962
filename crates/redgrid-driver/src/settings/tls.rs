use std::fmt;

use super::Secret;

/// TLS settings. By default the system's roots are trusted. The server's name is always verified.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tls {
    pub(crate) ca: Option<String>,
    pub(crate) identity: Option<(String, Secret)>,
    pub(crate) server_name: Option<String>,
}

impl Tls {
    /// Trusts the system's roots.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts these PEM certificates instead of the system's roots.
    pub fn ca_pem(mut self, certificates: impl Into<String>) -> Self {
        self.ca = Some(certificates.into());
        self
    }

    /// Presents this PEM certificate chain and private key to the server.
    pub fn identity_pem(mut self, chain: impl Into<String>, key: impl Into<Secret>) -> Self {
        self.identity = Some((chain.into(), key.into()));
        self
    }

    /// Verifies every node against this name, for nodes that announce addresses their certificate lacks.
    pub fn server_name(mut self, name: impl Into<String>) -> Self {
        self.server_name = Some(name.into());
        self
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls")
            .field("own_ca", &self.ca.is_some())
            .field("client_certificate", &self.identity.is_some())
            .field("server_name", &self.server_name)
            .finish()
    }
}
