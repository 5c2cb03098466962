//! Throw-away certificates for TLS tests.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fmt, fs, io};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

use crate::must;
use crate::sandbox::Sandbox;

/// A certificate authority of its own, with a server and a client certificate that it signed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Certificates {
    /// The authority's certificate, for clients to trust.
    pub ca: Pem,
    /// The server's certificate.
    pub server_cert: Pem,
    /// The server's private key.
    pub server_key: Pem,
    /// The client's certificate.
    pub client_cert: Pem,
    /// The client's private key.
    pub client_key: Pem,
}

impl Certificates {
    /// The set that servers use unless they are given another. It names `localhost` and `127.0.0.1`.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Certificates> =
            LazyLock::new(|| Certificates::generate(["localhost", "127.0.0.1"]));
        &SHARED
    }

    /// A new authority, and a server certificate for these DNS names and IP addresses.
    #[track_caller]
    pub fn generate(names: impl IntoIterator<Item: Into<String>>) -> Self {
        let texts = sign(names.into_iter().map(Into::into).collect());
        let texts =
            must(texts.map_err(|error| io::Error::other(format!("cannot make certificates: {error}"))));
        let sandbox = Arc::new(must(Sandbox::new()));
        let [ca, server_cert, server_key, client_cert, client_key] = texts.map(|(name, text)| {
            let path = sandbox.file(name);
            must(fs::write(&path, &text));
            Pem { text, path, _sandbox: Arc::clone(&sandbox) }
        });
        Self { ca, server_cert, server_key, client_cert, client_key }
    }
}

fn sign(server_names: Vec<String>) -> Result<[(&'static str, String); 5], rcgen::Error> {
    let subject = |role: &str, names| {
        let mut params = CertificateParams::new(names)?;
        params.distinguished_name.push(DnType::CommonName, format!("redgrid test {role}"));
        Ok::<_, rcgen::Error>((params, KeyPair::generate()?))
    };
    let (mut ca, ca_key) = subject(&format!("authority {:x}", fastrand::u64(..)), Vec::new())?;
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let (server, server_key) = subject("server", server_names)?;
    let (client, client_key) = subject("client", Vec::new())?;
    let issuer = Issuer::from_params(&ca, &ca_key);
    Ok([
        ("ca.crt", ca.self_signed(&ca_key)?.pem()),
        ("server.crt", server.signed_by(&server_key, &issuer)?.pem()),
        ("server.key", server_key.serialize_pem()),
        ("client.crt", client.signed_by(&client_key, &issuer)?.pem()),
        ("client.key", client_key.serialize_pem()),
    ])
}

/// A certificate or a PKCS #8 key in PEM form, as text and as a file that lasts as long as this value.
#[derive(Clone)]
pub struct Pem {
    text: String,
    path: PathBuf,
    _sandbox: Arc<Sandbox>,
}

impl Pem {
    /// The PEM text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file that holds the text.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl fmt::Debug for Pem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pem").field(&self.path).finish()
    }
}
