//! Takes a URL apart into the settings that it stands for.
//!
//! In a malformed URL the password may be anywhere, so no error here repeats any of it.

use percent_encoding::percent_decode_str;

use super::address;
use super::key::{Key, relaxed};
use super::parse::{self, Parsed};

pub(super) struct Url {
    /// [`Key::Address`], [`Key::Sentinels`] or [`Key::ClusterNodes`].
    pub nodes_key: Key,
    pub nodes: Vec<String>,
    pub tls: bool,
    /// The other settings; a later one replaces an earlier one.
    pub settings: Vec<(Key, String)>,
}

pub(super) fn is_url(text: &str) -> bool {
    text.contains(":/")
}

pub(super) fn parse(text: &str) -> Parsed<Url> {
    let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
    let (nodes_key, tls) = match scheme.to_ascii_lowercase().as_str() {
        "redis" | "valkey" => (Key::Address, false),
        "rediss" | "valkeys" | "redis+ssl" => (Key::Address, true),
        "redis-sentinel" | "valkey-sentinel" => (Key::Sentinels, false),
        "rediss-sentinel" | "valkeys-sentinel" => (Key::Sentinels, true),
        "redis-cluster" | "valkey-cluster" => (Key::ClusterNodes, false),
        "rediss-cluster" | "valkeys-cluster" => (Key::ClusterNodes, true),
        "unix" | "redis+unix" | "valkey+unix" | "redis+uds" | "valkey+uds" | "redis-socket"
        | "redis+socket" => {
            return socket(rest.strip_prefix("//").unwrap_or(rest));
        }
        _ => {
            return Err("must start with redis://, rediss://, valkey://, valkeys://, unix://, \
                        redis-sentinel:// or redis-cluster://");
        }
    };
    let rest = rest.strip_prefix("//").ok_or("needs // after its scheme")?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    if tail.contains('@') {
        return Err("has an @ after a /, ? or #; in a password write these as %40, %2F, %3F and %23");
    }
    let (userinfo, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (tail, fragment) = tail.split_once('#').unwrap_or((tail, ""));
    let (path, query) = tail.split_once('?').unwrap_or((tail, ""));

    let nodes: Vec<String> = hosts.split(',').map(decode).collect::<Parsed<_>>()?;
    if hosts.is_empty() || hosts.starts_with(':') {
        return Err("names no host");
    } else if nodes_key == Key::Address && nodes.len() > 1 {
        return Err("names several hosts, which needs redis-cluster:// or redis-sentinel://");
    }
    nodes.iter().try_for_each(|node| address::host_and_port(node).map(drop))?;

    let mut url = Url { nodes_key, nodes, tls, settings: Vec::new() };
    url.read_userinfo(userinfo)?;
    let database = path.trim_matches('/');
    if !database.is_empty() && parse::count::<u32>(database).is_err() {
        return Err("has a path that is not a database number");
    }
    url.set(Key::Database, database)?;
    if nodes_key == Key::Sentinels {
        url.set(Key::MasterName, fragment)?;
    }
    url.read_query(query)?;
    Ok(url)
}

fn socket(rest: &str) -> Parsed<Url> {
    let (userinfo, rest) = match rest.find("@/") {
        Some(at) if !rest.starts_with('/') => (&rest[..at], &rest[at + 1..]),
        _ => ("", rest),
    };
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    if !path.starts_with('/') || path.len() == 1 {
        return Err("needs the socket's full path, as in unix:///run/redis.sock");
    }
    let mut url =
        Url { nodes_key: Key::Address, nodes: vec![decode(path)?], tls: false, settings: Vec::new() };
    url.read_userinfo(userinfo)?;
    url.read_query(query)?;
    Ok(url)
}

impl Url {
    fn set(&mut self, key: Key, encoded: &str) -> Parsed<()> {
        if !encoded.is_empty() {
            self.settings.retain(|(other, _)| *other != key);
            self.settings.push((key, decode(encoded)?));
        }
        Ok(())
    }

    fn read_userinfo(&mut self, userinfo: &str) -> Parsed<()> {
        let (username, password) = userinfo.split_once(':').unwrap_or(("", userinfo));
        self.set(Key::Username, username)?;
        self.set(Key::Password, password)
    }

    fn read_query(&mut self, query: &str) -> Parsed<()> {
        let plain = |name: &str| relaxed(name).replace('.', "");
        for pair in query.split(['&', ';']).filter(|pair| !pair.is_empty()) {
            let (name, text) = pair.split_once('=').ok_or("has a query item that is not key=value")?;
            let key = match plain(name).as_str() {
                "libraryname" | "libraryversion" => continue,
                "db" => Key::Database,
                "user" => Key::Username,
                "pass" => Key::Password,
                "verifypeer" => Key::TlsVerify,
                "sentinelmasterid" if self.nodes_key == Key::Sentinels => Key::MasterName,
                // Not a warning: a misspelt `ssl` would send the password in the clear.
                name => Key::written_names()
                    .find(|&(known, key)| plain(known) == name && key != Key::Url && key.mode().is_none())
                    .map(|(_, key)| key)
                    .ok_or("has a query key that is no setting, as timeout, database and clientName are")?,
            };
            self.set(key, text)?;
        }
        Ok(())
    }
}

fn decode(text: &str) -> Parsed<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(String::from).map_err(|_| "has a % escape that is not UTF-8; write a % itself as %25")
}
