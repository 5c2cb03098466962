//! Picks one source's settings out of a section in Spring Boot's layout.

use super::section::Section;
use super::stack::Stack;
use super::{redisson, unknown};
use crate::Result;
use crate::config::key::Key;
use crate::config::tls::CONVERT_STORE;
use crate::config::value::{Content, Value};
use crate::config::{Origin, parse, url};

/// Ours, for settings that no Java program should see.
pub(super) const OWN_PREFIX: &str = "redgrid";

/// Within one document the later wins.
pub(super) const PREFIXES: [&str; 3] = ["spring.redis", "spring.data.redis", OWN_PREFIX];

const POOL_BLOCKS: [&str; 2] = ["lettuce", "jedis"];

/// Known keys that are no setting of ours.
const OTHER_KEYS: &[&str] = &[
    "client-type",
    "enable-multi",
    "pool.enabled",
    "ssl.bundle",
    "lettuce.shutdown-timeout",
    "lettuce.cluster.refresh.adaptive",
    "lettuce.cluster.refresh.dynamic-refresh-sources",
];

/// Sections that are read elsewhere, or concern only Java.
const OTHER_SECTIONS: &[&str] = &["multi", "sources", "redisson", "repositories", "listener"];

/// The values of one source. `own` is the part of `section` that only we read.
pub(super) fn read(section: &Section, own: Option<&Section>) -> Result<Vec<Value>> {
    if redisson::is_in(section) {
        return redisson::read(section);
    }
    report_unknown(section)?;
    match redisson::read_embedded(section)? {
        Some(embedded) => Ok([embedded, beside_redisson(section, own)?].concat()),
        None => settings(section),
    }
}

/// Redisson reads none of Boot's keys beside a document of its own, so only what Java never reads is left.
pub(super) fn beside_redisson(section: &Section, own: Option<&Section>) -> Result<Vec<Value>> {
    let own = own.map(settings).transpose()?.unwrap_or_default();
    let (kept, dropped): (Vec<_>, _) = settings(section)?.into_iter().partition(|value| value.key.is_own());
    for value in dropped.iter().filter(|value| matches!(value.origin, Origin::Environment(_))) {
        if own.iter().all(|own| own.origin != value.origin) {
            section.stack.warn(
                value.remark("unused beside Redisson's settings, as in Java; REDGRID_ variables apply"),
            );
        }
    }
    Ok([own, kept].concat())
}

/// What `spring.cache.redis.*` says. It lies outside every source's section, and is about the default source.
pub(super) fn cache_values(stack: &Stack) -> Result<Vec<Value>> {
    let section = stack.section("spring.cache.redis");
    let keys = Key::written().filter_map(|key| Some((key, key.name().strip_prefix("cache.")?)));
    let known: Vec<_> =
        keys.clone().map(|(_, name)| name).chain(["enable-statistics"]).map(String::from).collect();
    unknown::report(&section, &known, &[])?;
    Ok(keys.filter_map(|(key, name)| section.get(key, &[name])).collect())
}

pub(super) fn names_a_server(section: &Section) -> bool {
    let mut keys = Key::written_names().filter(|(_, key)| *key == Key::Url || key.mode().is_some());
    keys.any(|(name, key)| key != Key::Port && section.get(key, &[name]).is_some())
}

/// What the section's own keys say.
fn settings(section: &Section) -> Result<Vec<Value>> {
    let pool = pool_block(section)?;
    let mut values = Vec::new();
    for key in Key::written() {
        let in_block = pool.as_ref().filter(|_| key.name().starts_with("pool."));
        let candidates = [Some(section), in_block].into_iter().flatten();
        values.extend(
            candidates.filter_map(|section| section.get(key, key.names())).max_by_key(|value| value.rank),
        );
    }
    if let Some(whole) = section.get(Key::Url, &[""]) {
        if !url::is_url(whole.text()?) {
            return Err(whole.error(unknown::NEEDS_KEYS));
        }
        values.push(whole);
    }
    if let Some(bundle) = section.other("ssl.bundle") {
        let has_own = |key| values.iter().any(|value| value.key == key);
        let replaced = has_own(Key::TlsCa) || has_own(Key::TlsCertificate);
        if !replaced {
            values.extend(bundle_values(section, &bundle));
        }
    }
    Ok(values)
}

/// The `lettuce` or `jedis` section whose pool keys apply.
fn pool_block<'a>(section: &Section<'a>) -> Result<Option<Section<'a>>> {
    let mut blocks = POOL_BLOCKS;
    if let Some(client) = section.other("client-type") {
        let position = |text: &str| blocks.iter().position(|name| name.eq_ignore_ascii_case(text));
        let first = client.parse(|text| position(text).ok_or("is not lettuce or jedis"))?;
        blocks.swap(0, first);
    }
    let mut blocks = blocks.into_iter().map(|name| section.below(name));
    let Some(block) = blocks.find(|block| block.below("pool").first().is_some()) else { return Ok(None) };
    let enabled = block.other("pool.enabled").map_or(Ok(true), |enabled| enabled.parse(parse::flag))?;
    Ok(enabled.then_some(block))
}

fn bundle_values(section: &Section, bundle: &Value) -> Vec<Value> {
    let unusable =
        |error| vec![Value { key: Key::TlsCa, content: Content::Unusable(error), ..bundle.clone() }];
    let name = match bundle.text() {
        Ok(name) => name.trim(),
        Err(error) => return unusable(error),
    };
    let bundles = section.stack.section("spring.ssl.bundle");
    let pem = bundles.below("pem").below(name);
    let parts = [
        (Key::TlsCa, "truststore.certificate"),
        (Key::TlsCertificate, "keystore.certificate"),
        (Key::TlsIdentity, "keystore.private-key"),
    ];
    let values: Vec<_> = parts.into_iter().filter_map(|(key, name)| pem.get(key, &[name])).collect();
    if !values.is_empty() {
        values
    } else if bundles.below("jks").below(name).first().is_some() {
        unusable(bundle.needs_code(CONVERT_STORE))
    } else {
        unusable(bundle.needs_code(format!("no certificate is set under spring.ssl.bundle.pem.{name}")))
    }
}

fn report_unknown(section: &Section) -> Result<()> {
    let names = Key::written_names().map(|(name, _)| name).chain(OTHER_KEYS.iter().copied());
    let pool = names.clone().filter(|name| name.starts_with("pool."));
    let in_blocks = pool.flat_map(|name| POOL_BLOCKS.map(|block| format!("{block}.{name}")));
    let known: Vec<_> = names.map(String::from).chain(in_blocks).collect();
    // Tools and test runs have REDGRID_ variables of their own.
    let mut section = section.clone();
    section.found.retain(|found| !(found.entry.is_variable && found.entry.path[0] == OWN_PREFIX));
    unknown::report(&section, &known, OTHER_SECTIONS)
}
