//! Picks the settings out of a Redisson document, of either generation.

use std::iter::successors;

use super::entry::{Document, Entry, Form};
use super::section::Section;
use super::{files, unknown, yaml};
use crate::Result;
use crate::config::key::Key;
use crate::config::value::{Content, Dialect, Value};
use crate::config::{Origin, config_error, parse, text_file};

const DEFAULT_CODEC: &str = "org.redisson.codec.Kryo5Codec";

/// Each block and the keys that say where its servers are. Of several blocks Redisson uses the first.
const BLOCKS: &[(&str, &[(Key, &str)])] = &[
    ("masterSlaveServersConfig", &[(Key::Master, "masterAddress"), (Key::Replicas, "slaveAddresses")]),
    ("singleServerConfig", &[(Key::Address, "address")]),
    ("sentinelServersConfig", &[(Key::Sentinels, "sentinelAddresses"), (Key::MasterName, "masterName")]),
    ("clusterServersConfig", &[(Key::ClusterNodes, "nodeAddresses")]),
    ("replicatedServersConfig", &[(Key::ReplicatedNodes, "nodeAddresses")]),
];

/// Settings have moved between the block and the top, so each is read from both.
const SETTINGS: &[(Key, &[&str])] = &[
    (Key::Database, &["database"]),
    (Key::Username, &["username"]),
    (Key::Password, &["password"]),
    (Key::SentinelUsername, &["sentinelUsername"]),
    (Key::SentinelPassword, &["sentinelPassword"]),
    (Key::TlsCa, &["sslTruststore"]),
    (Key::TlsCertificate, &["sslKeystore"]),
    (Key::TlsVerify, &["sslVerificationMode", "sslEnableEndpointIdentification"]),
    (Key::ClientName, &["clientName"]),
    (Key::Protocol, &["protocol"]),
    (Key::Timeout, &["timeout"]),
    (Key::ConnectTimeout, &["connectTimeout"]),
    (Key::ReadFrom, &["readMode"]),
    (Key::ScanInterval, &["scanInterval"]),
    (Key::PoolSize, &["connectionPoolSize", "masterConnectionPoolSize"]),
    (Key::LockLease, &["lockWatchdogTimeout"]),
    (Key::JavaWatchdogTimeout, &["lockWatchdogTimeout"]),
    (Key::ConfirmWithReplicas, &["checkLockSyncedSlaves"]),
    (Key::ReplicaTimeout, &["slavesSyncTimeout"]),
    (Key::ShardedWakeups, &["shardedSubscriptionMode"]),
];

/// Java classes that change which keys, commands or servers are used, and the method that stands in for each.
const CLASSES: &[(Key, &str, &str)] = &[
    (Key::NameMapper, "nameMapper", "name_mapper"),
    (Key::CommandMapper, "commandMapper", "command_mapper"),
    (Key::CredentialsProvider, "credentialsResolver", "credentials_provider"),
    (Key::AddressMap, "natMapper", "address_mapper"),
];

/// Keys that concern only the JVM or Redisson's own workings, current and retired.
const IGNORED: &str = include_str!("redisson_ignored_keys.txt");

pub(super) fn is_in(section: &Section) -> bool {
    section.found.iter().any(|found| BLOCKS.iter().any(|(block, _)| found.is_below(block)))
}

/// The document that a Spring section holds under `redisson.config`, or names under `redisson.file`.
pub(super) fn read_embedded(section: &Section) -> Result<Option<Vec<Value>>> {
    let (stack, inline) = (section.stack, section.below("redisson.config"));
    if is_in(&inline) {
        return read(&inline).map(Some);
    }
    let written =
        inline.found.iter().filter(|found| found.rest.is_empty()).max_by_key(|found| found.entry.rank);
    let (documents, entry) = match written
        .map(|found| found.entry)
        .filter(|entry| entry.text.trim().contains('\n'))
    {
        // Its placeholders are filled one by one, so that only those in use need values.
        Some(entry) => (parse_inline(section, entry, &entry.text)?, entry.clone()),
        None => {
            let Some(value) = inline.other("").or_else(|| section.other("redisson.file")) else {
                return Ok(None);
            };
            let text = value.text()?.trim();
            let entry = Entry::new(value.name.clone(), String::new(), Form::Text, value.origin.clone());
            // Old starters took a location under `config` too.
            let documents = match text.contains(['\n', '{']) {
                true => parse_inline(section, &entry, text)?,
                false => {
                    files::parse_file(&text_file::locate(text, &stack.folder), Some("yaml"), &stack.budget)
                        .map_err(|error| value.error(error))?
                }
            };
            (documents, Entry { rank: value.rank, ..entry })
        }
    };
    let entries: Vec<_> =
        documents.into_iter().flatten().map(|inner| Entry { rank: entry.rank, ..inner }).collect();
    let document = Section::of(stack, &entries, [""]);
    if !is_in(&document) {
        return Err(entry.error("the document has no block of servers, such as singleServerConfig"));
    }
    read(&document).map(Some)
}

fn parse_inline(section: &Section, entry: &Entry, text: &str) -> Result<Vec<Document>> {
    let origin = |inner_line| {
        let mut origin = entry.origin.clone();
        if let (Origin::File { line, .. }, Form::Block) = (&mut origin, entry.form) {
            *line += inner_line;
        }
        origin
    };
    yaml::parse(text, &origin, &section.stack.budget)
}

pub(super) fn read(top: &Section) -> Result<Vec<Value>> {
    let top = top.clone().speaking(Dialect::Redisson);
    let blocks = BLOCKS.iter().map(|(name, places)| (name, places, top.below(name)));
    let mut blocks = blocks.filter_map(|(name, places, block)| Some((name, places, block.first()?, block)));
    let Some((name, places, start, block)) = blocks.next() else { return Ok(Vec::new()) };
    for (_, _, unused, _) in blocks {
        top.stack.warn(unused.origin.remark(&unused.name, format!("unused, since Redisson prefers {name}")));
    }
    report_unknown(&top, &block, places)?;

    let mut values: Vec<_> = places.iter().filter_map(|&(key, name)| block.get(key, &[name])).collect();
    let Some(servers) = values.first().filter(|value| value.key == places[0].0).cloned() else {
        return Err(config_error(start.origin.remark(name, format!("{} is missing", places[0].1))));
    };
    // Only an address's scheme turns TLS on; naming a store does not.
    values.push(servers.implying(Key::Tls, vec!["false".into()]));

    let both = block.clone().and(&top);
    for &(key, names) in SETTINGS {
        // A blank at the top does not unset what the block says.
        values.extend(top.get(key, names).or_else(|| block.get(key, names)));
    }
    values.extend(CLASSES.iter().filter_map(|&(key, name, method)| class_value(&both, key, name, method)));
    values.extend(address_map(&both)?);
    values.push(codec(&top, &servers)?);
    Ok(values)
}

/// Ignoring a class would make Java and Rust use different keys or servers, so code must stand in for it.
fn class_value(section: &Section, key: Key, name: &str, method: &str) -> Option<Value> {
    let section = section.below(name);
    let class = section.get(key, &["class"]).or_else(|| section.get(key, &[""]))?;
    let (package, simple_name) = class.text().ok().and_then(|text| text.rsplit_once('.')).unwrap_or_default();
    let is_plain =
        simple_name.starts_with("Default") || matches!(simple_name, "HostNatMapper" | "HostPortNatMapper");
    if package.starts_with("org.redisson.") && is_plain {
        return None;
    }
    let error =
        class.needs_code(format!("a Java class cannot run here; give Config::{method} its equivalent"));
    Some(Value { content: Content::Unusable(error), ..class })
}

fn address_map(section: &Section) -> Result<Option<Value>> {
    let maps = ["natMap", "natMapper.hostsPortMap", "natMapper.hostsMap"].map(|name| section.below(name));
    let (mut first, mut pairs) = (None, Vec::new());
    for found in maps.iter().flat_map(|map| &map.found).filter(|found| !found.rest.is_empty()) {
        let Some(reachable) = section.value(Key::AddressMap, [found.entry]) else { continue };
        let announced = found.entry.written_end(found.rest.len()).collect::<Vec<_>>().join(".");
        // Flattening took the brackets of `[::1]:7000` for those of a list.
        pairs.push(format!("{}={}", announced.replace(".:", ":"), reachable.text()?));
        first.get_or_insert(reachable);
    }
    Ok(first.map(|first| Value { content: Content::Text(pairs), ..first }))
}

/// The codec's class, then that of the codec which it wraps, and so on.
fn codec(top: &Section, servers: &Value) -> Result<Value> {
    let inner = |codec: &Section<'_>| {
        ["innerCodec", "codec"].into_iter().find(|name| codec.below(name).first().is_some())
    };
    let codecs = successors(Some(top.below("codec")), |codec| inner(codec).map(|name| codec.below(name)));
    let class = |codec: Section| {
        let class = codec.get(Key::JavaCodec, &["class"]).or_else(|| codec.get(Key::JavaCodec, &[""]))?;
        Some((class, kryo_option(&codec)))
    };
    let classes: Vec<_> = codecs.take(8).map_while(class).collect();
    let Some((outermost, _)) = classes.first() else {
        return Ok(Value {
            origin: Origin::Default,
            ..servers.implying(Key::JavaCodec, vec![DEFAULT_CODEC.into()])
        });
    };
    let names = classes.iter().map(|(class, option)| Ok(format!("{}{option}", class.text()?.trim())));
    Ok(outermost.implying(Key::JavaCodec, names.collect::<Result<_>>()?))
}

/// These options change Kryo's bytes. With one after its name, the class is none that redgrid has a counterpart of.
fn kryo_option(codec: &Section) -> &'static str {
    let is_off = |flag: Value| flag.parse(parse::flag).is_ok_and(|on| !on);
    if !codec.other("useReferences").is_none_or(is_off) {
        " with useReferences"
    } else if codec.below("allowedClasses").first().is_some() {
        " with allowedClasses"
    } else {
        ""
    }
}

fn report_unknown(top: &Section, block: &Section, places: &[(Key, &str)]) -> Result<()> {
    let settings = SETTINGS.iter().flat_map(|(_, names)| names.iter().copied());
    let mut elsewhere: Vec<_> =
        IGNORED.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect();
    elsewhere.extend(CLASSES.iter().map(|(_, name, _)| name).chain(BLOCKS.iter().map(|(name, _)| name)));
    elsewhere.extend(["codec", "natMap", "spring", super::spring::OWN_PREFIX]);
    let names = settings.chain(places.iter().map(|(_, name)| *name)).chain(elsewhere.iter().copied());
    let known: Vec<_> = names.map(String::from).collect();
    [top, block].into_iter().try_for_each(|section| unknown::report(section, &known, &elsewhere))
}
