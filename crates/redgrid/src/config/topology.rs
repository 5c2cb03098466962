//! Decides which servers a source means.

use redgrid_driver::settings::Topology;

use super::address::{self, REDIS_PORT, SENTINEL_PORT};
use super::key::{Key, Mode};
use super::resolve::Reading;
use super::value::{Content, Dialect, Value};
use super::{Address, parse, url};
use crate::Result;

impl Reading {
    /// Replaces each URL by the settings that it stands for.
    pub(super) fn expand_urls(&mut self) -> Result<()> {
        let mut implied = Vec::new();
        for value in &mut self.values {
            if value.key == Key::Url {
                let url =
                    url::parse(value.text()?).map_err(|problem| value.error(format!("the URL {problem}")))?;
                implied.push(value.implying(url.nodes_key, url.nodes));
                implied.extend(url.tls.then(|| tls_required(value)));
                implied.extend(url.settings.into_iter().map(|(key, text)| Value {
                    name: format!("{} ({})", value.name, key.name()),
                    ..value.implying(key, vec![text])
                }));
            } else if value.key.is_node_list() || matches!(value.key, Key::Address | Key::Master) {
                value.content = match plain_nodes(value, &mut implied, &mut self.warnings) {
                    Ok(nodes) => Content::Text(nodes),
                    Err(error) => Content::Unusable(error),
                };
            }
        }
        for value in implied {
            let rival = self.values.iter().find(|other| other.key == value.key && other.rank == value.rank);
            match rival {
                Some(rival) if value.key != Key::Tls && rival.items()? != value.items()? => {
                    let (name, setting) = (&value.name, value.key.name());
                    let place = &value.origin;
                    return Err(
                        rival.error(format!("{name} ({place}) gives another {setting}; keep only one"))
                    );
                }
                Some(_) if value.key != Key::Tls => {}
                _ => self.values.push(value),
            }
        }
        Ok(())
    }

    pub(super) fn read_topology(&mut self) -> Result<()> {
        let placed = || self.values.iter().filter(|value| value.key.mode().is_some());
        let in_code = placed().filter(|value| value.is_from_code()).max_by_key(|value| value.rank);
        let Some(decisive) = in_code.or_else(|| placed().min_by_key(|value| value.key.mode())).cloned()
        else {
            self.warn_of_default_host();
            return Ok(());
        };
        if decisive.is_from_code() {
            self.values.retain(|value| value.key.mode().is_none() || value.is_from_code());
        }
        let is_overruled =
            |value: &&Value| value.key.mode() > decisive.key.mode() && value.rank > decisive.rank;
        if let Some(unused) = self.values.iter().find(is_overruled) {
            self.warnings
                .push(unused.remark(format!("unused, since {} is set ({})", decisive.name, decisive.origin)));
        }
        let missing = |key: Key| decisive.error(format!("{} is needed too", key.name()));
        let nodes = |reading: &mut Self, key| match reading.nodes(key)? {
            nodes if nodes.is_empty() && key == decisive.key => Err(decisive.error("the list is empty")),
            nodes if nodes.is_empty() => Err(missing(key)),
            nodes => Ok(nodes),
        };
        let mode = decisive.key.mode();
        self.resolved.driver.topology = match mode {
            Some(Mode::Sentinel) => {
                let name = self.take(Key::MasterName).ok_or_else(|| missing(Key::MasterName))?;
                Topology::Sentinel {
                    master_name: name.parse(master_name)?,
                    sentinels: nodes(self, Key::Sentinels)?,
                }
            }
            Some(Mode::Cluster) => Topology::Cluster(nodes(self, Key::ClusterNodes)?),
            Some(Mode::Replicated) => Topology::Replicated(nodes(self, Key::ReplicatedNodes)?),
            Some(Mode::MasterReplica) => {
                let master = self.take(Key::Master).ok_or_else(|| missing(Key::Master))?;
                let master = master.parse(|text| address::node(text, REDIS_PORT))?;
                Topology::MasterReplica { master, replicas: self.nodes(Key::Replicas)? }
            }
            Some(Mode::Standalone) | None => Topology::Standalone(self.single_server()?),
        };
        if decisive.dialect == Dialect::Spring && matches!(mode, Some(Mode::Cluster | Mode::Replicated)) {
            self.drop_spring_database();
        }
        Ok(())
    }

    /// Lists from code add up; otherwise the highest is the whole list.
    fn nodes(&mut self, key: Key) -> Result<Vec<Address>> {
        let Some(highest) = self.take(key) else { return Ok(Vec::new()) };
        let port = if key == Key::Sentinels { SENTINEL_PORT } else { REDIS_PORT };
        let mut lists: Vec<_> =
            self.values.iter().filter(|list| list.key == key && list.is_from_code()).collect();
        lists.sort_by_key(|list| list.rank);
        if lists.is_empty() {
            lists.push(&highest);
        }
        let mut nodes = Vec::new();
        for list in lists {
            for item in list.items()? {
                nodes.push(address::node(item, port).map_err(|problem| list.refuse(item, problem))?);
            }
        }
        Ok(nodes)
    }

    /// An address or URL replaces `host` and `port`, unless they come from a higher source.
    fn single_server(&mut self) -> Result<Address> {
        let whole = self.take(Key::Address);
        let mut address = match &whole {
            Some(whole) => whole.parse(|text| address::node(text, REDIS_PORT))?,
            None => Address::tcp("127.0.0.1", REDIS_PORT),
        };
        for key in [Key::Host, Key::Port] {
            let Some(part) = self.get(key).cloned() else { continue };
            let changed = with_part(&address, &part);
            match &whole {
                Some(whole) if whole.rank > part.rank => {}
                Some(whole) if whole.rank == part.rank => {
                    if changed.ok().as_ref() != Some(&address) {
                        self.warnings.push(part.remark(format!("unused, since {} is set", whole.name)));
                    }
                }
                _ => {
                    address = changed?;
                    self.origins.insert(key, part.origin);
                }
            }
        }
        if whole.is_none() && self.get(Key::Host).is_none() {
            self.warn_of_default_host();
        }
        Ok(address)
    }

    fn warn_of_default_host(&mut self) {
        if let Some(written) = self.values.iter().find(|value| !value.is_from_code()) {
            self.warnings.push(written.remark("no host is set beside it, so 127.0.0.1 is used"));
        }
    }

    /// Spring selects no database in these modes, so doing so would reach other keys than Java does.
    fn drop_spring_database(&mut self) {
        let Some(database) = self.get(Key::Database).filter(|value| value.dialect == Dialect::Spring) else {
            return;
        };
        if database.parse(parse::integer).ok() != Some(0) {
            self.warnings.push(database.remark("unused, since Spring uses database 0 with a list of nodes"));
        }
        self.values.retain(|value| value.key != Key::Database);
    }
}

fn with_part(address: &Address, part: &Value) -> Result<Address> {
    let (host, port) = match address {
        Address::Tcp { host, port } => (host.as_str(), *port),
        Address::Unix(_) if part.key == Key::Host => ("", REDIS_PORT),
        Address::Unix(_) => return Err(part.error("a Unix socket has no port")),
    };
    Ok(match part.key {
        Key::Host => Address::tcp(part.parse(address::host)?, port),
        _ => Address::tcp(host, part.parse(parse::port)?),
    })
}

fn master_name(text: &str) -> parse::Parsed<String> {
    if text.is_empty() || text.contains(char::is_whitespace) {
        return Err("is not a master name, which is one word");
    }
    Ok(text.to_owned())
}

/// Unlike `ssl.enabled`, a scheme that asks for TLS cannot be overruled.
fn tls_required(value: &Value) -> Value {
    value.implying(Key::Tls, Vec::new())
}

/// The nodes of `value` as plain addresses. What their URLs say besides goes to `implied`.
fn plain_nodes(value: &Value, implied: &mut Vec<Value>, warnings: &mut Vec<String>) -> Result<Vec<String>> {
    let items = value.items()?;
    let items: Vec<&str> = match value.key.is_node_list() {
        true => address::list_items(items).collect(),
        false => items.iter().map(|item| item.trim()).collect(),
    };
    let (mut nodes, mut tls) = (Vec::new(), None);
    for item in items {
        if !url::is_url(item) {
            nodes.push(item.to_owned());
            continue;
        }
        let url = url::parse(item).map_err(|problem| value.error(format!("the URL {problem}")))?;
        if url.nodes_key != Key::Address {
            return Err(value.error("takes the addresses of single servers; this URL belongs under `url`"));
        }
        match tls.replace(url.tls) {
            None if url.tls => implied.push(tls_required(value)),
            Some(earlier) if earlier != url.tls => {
                return Err(value.error("some nodes use TLS and some do not"));
            }
            _ => {}
        }
        nodes.extend(url.nodes);
        for (key, text) in url.settings {
            let key = match (key, value.key) {
                (Key::Database, _) if value.dialect == Dialect::Redisson => {
                    warnings.push(value.remark("its path is unused, as in Redisson; set `database` instead"));
                    continue;
                }
                (Key::Username, Key::Sentinels) => Key::SentinelUsername,
                (Key::Password, Key::Sentinels) => Key::SentinelPassword,
                _ => key,
            };
            implied.push(value.implying(key, vec![text]));
        }
    }
    Ok(nodes)
}
