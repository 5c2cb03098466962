//! Turns the TLS keys into [`Tls`], reading the PEM files that they name.

use std::path::Path;

use super::key::Key;
use super::resolve::Reading;
use super::value::{Content, Value};
use super::{Tls, address, parse, text_file};
use crate::Result;

const PEM_START: &str = "-----BEGIN ";

pub(super) const CONVERT_STORE: &str = "a JKS or PKCS12 store cannot be read. Convert it to PEM: \
    `keytool -importkeystore -srckeystore store.jks -destkeystore store.p12 -deststoretype pkcs12`, then \
    `openssl pkcs12 -in store.p12 -nodes -out store.pem`. Name the result under ssl.ca, or ssl.certificate and \
    ssl.private-key, or pass it to Config::tls";

impl Reading {
    pub(super) fn read_tls(&mut self, folder: &Path) -> Result<()> {
        let switches = || self.values.iter().rev().filter(|value| value.key == Key::Tls);
        if let Some(Value { content: Content::Typed(set), origin, .. }) =
            switches().find(|value| matches!(value.content, Content::Typed(_)))
        {
            set(&mut self.resolved);
            self.origins.insert(Key::Tls, origin.clone());
            return Ok(());
        }
        let by_scheme = switches().find(|value| value.items().is_ok_and(<[_]>::is_empty));
        let mut parts = [Key::TlsCa, Key::TlsCertificate, Key::TlsIdentity, Key::TlsServerName].into_iter();
        let (enabled, reason) = match (by_scheme, self.get(Key::Tls), parts.find_map(|key| self.get(key))) {
            (Some(scheme), ..) => (true, scheme),
            (None, Some(switch), _) => (switch.parse(parse::flag)?, switch),
            (None, None, Some(part)) => (true, part),
            (None, None, None) => return Ok(()),
        };
        self.origins.insert(Key::Tls, reason.origin.clone());
        if enabled {
            self.resolved.driver.tls = Some(self.tls_from_keys(folder)?);
        }
        Ok(())
    }

    fn tls_from_keys(&mut self, folder: &Path) -> Result<Tls> {
        let mut tls = Tls::new();
        if let Some(ca) = self.take(Key::TlsCa) {
            tls = tls.ca_pem(pem(&ca, folder)?);
        }
        match (self.take(Key::TlsCertificate), self.take(Key::TlsIdentity)) {
            (Some(chain), key) => {
                // One file may hold both.
                let key = key.as_ref().unwrap_or(&chain);
                let key_pem = pem(key, folder)?;
                if key_pem.contains("ENCRYPTED PRIVATE KEY") || key_pem.contains("Proc-Type: 4,ENCRYPTED") {
                    let cause =
                        "the key is encrypted; decrypt it with `openssl pkey -in key.pem -out plain.pem`";
                    return Err(key.needs_code(cause));
                } else if !key_pem.contains("PRIVATE KEY-----") {
                    return Err(key.error("no private key is given for the client certificate"));
                }
                tls = tls.identity_pem(pem(&chain, folder)?, key_pem);
            }
            (None, Some(key)) => return Err(key.error("no certificate is given for this key")),
            (None, None) => {}
        }
        if let Some(name) = self.take(Key::TlsServerName) {
            tls = tls.server_name(name.parse(address::host)?);
        }
        if let Some(verify) = self.get(Key::TlsVerify)
            && !verify.parse(parse::verifies_name)?
        {
            let remedy = "ssl.ca names a CA of your own, and ssl.server-name the name to expect";
            self.warnings
                .push(verify.remark(format!("unused, since the server is always verified; {remedy}")));
        }
        Ok(tls)
    }
}

/// The PEM text that `value` holds or names.
fn pem(value: &Value, folder: &Path) -> Result<String> {
    let text = value.text()?.trim();
    if text.contains(PEM_START) {
        return Ok(text.to_owned());
    }
    let pem = text_file::read(&text_file::locate(text, folder))
        .map_err(|error| value.refuse(text, format!("names a file that cannot be read: {error}")))?;
    if pem.contains(PEM_START) { Ok(pem) } else { Err(value.needs_code(format!("not PEM; {CONVERT_STORE}"))) }
}
