use std::fmt::Display;
use std::sync::Arc;

use socket2::SockRef;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{self, ClientConfig, RootCertStore};

use super::transport::Transport;
use crate::settings::Tls;
use crate::{Error, ErrorKind, Result};

/// Wraps TCP streams in TLS.
pub(super) struct Encryptor {
    connector: TlsConnector,
    server_name: Option<String>,
}

impl Encryptor {
    pub fn new(tls: &Tls) -> Result<Self> {
        // ring builds in seconds. A process that wants post-quantum key exchange installs its own default.
        #[allow(deprecated)]
        let ring = || Arc::new(rustls::crypto::ring::default_provider());
        let provider = rustls::crypto::CryptoProvider::get_default().cloned().unwrap_or_else(ring);
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(unusable)?.with_root_certificates(roots(tls.ca.as_deref())?);
        let config = match &tls.identity {
            None => builder.with_no_client_auth(),
            Some((chain, key)) => {
                // The parser's own message may quote the key.
                let key = PrivateKeyDer::from_pem_slice(key.expose().as_bytes())
                    .map_err(|_| unusable("the client key is not an unencrypted private key in PEM form"))?;
                builder
                    .with_client_auth_cert(certificates("client certificate", chain)?, key)
                    .map_err(unusable)?
            }
        };
        Ok(Self { connector: Arc::new(config).into(), server_name: tls.server_name.clone() })
    }

    pub async fn wrap(&self, stream: TcpStream, host: &str) -> Result<Box<dyn Transport>> {
        let name = ServerName::try_from(self.server_name.as_deref().unwrap_or(host).to_owned());
        match self.connector.connect(name.map_err(unusable)?, stream).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) => {
                let rejected = error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>());
                let kind = if rejected { ErrorKind::Config } else { ErrorKind::Connection };
                Err(Error::new(kind, format!("the TLS handshake failed: {error}")))
            }
        }
    }
}

fn roots(ca: Option<&str>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match ca {
        Some(pem) => certificates("CA", pem)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    if roots.is_empty() { Err(unusable("there is no root certificate to trust")) } else { Ok(roots) }
}

fn certificates(what: &str, pem: &str) -> Result<Vec<CertificateDer<'static>>> {
    let parsed: Option<Vec<_>> = CertificateDer::pem_slice_iter(pem.as_bytes()).map(Result::ok).collect();
    parsed.filter(|all| !all.is_empty()).ok_or_else(|| unusable(format!("the {what} is not in PEM form")))
}

fn unusable(cause: impl Display) -> Error {
    Error::new(ErrorKind::Config, format!("the TLS settings cannot be used: {cause}"))
}

impl Transport for TlsStream<TcpStream> {
    fn socket(&self) -> SockRef<'_> {
        self.get_ref().0.socket()
    }
}
