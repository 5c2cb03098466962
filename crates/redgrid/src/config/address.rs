//! `host:port` and its relatives.

use std::collections::HashMap;
use std::net::Ipv6Addr;

use redgrid_driver::settings::Mapper;

use super::Address;
use super::parse::{self, Parsed};
use super::value::Value;
use crate::Result;

pub(super) const REDIS_PORT: u16 = 6379;
pub(super) const SENTINEL_PORT: u16 = 26379;

/// A host name or an IP address; an IPv6 address loses its brackets.
pub(super) fn host(text: &str) -> Parsed<String> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    if is_ipv6(bare) || is_name(text) {
        Ok(bare.to_owned())
    } else if text.contains("://") {
        Err("is a URL, which belongs under `url`")
    } else {
        Err("is not a host name or an IP address")
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

fn is_ipv6(text: &str) -> bool {
    let (ip, zone) = text.split_once('%').unwrap_or((text, "0"));
    ip.parse::<Ipv6Addr>().is_ok() && is_name(zone)
}

/// `host`, `host:port`, `[::1]:port` or the path of a Unix socket.
pub(super) fn node(text: &str, default_port: u16) -> Parsed<Address> {
    if text.starts_with('/') {
        return Ok(Address::Unix(text.into()));
    }
    let (host, port) = host_and_port(text)?;
    Ok(Address::tcp(host, port.unwrap_or(default_port)))
}

pub(super) fn host_and_port(text: &str) -> Parsed<(String, Option<u16>)> {
    if let Some((Ok(host), port)) = text.rsplit_once(':').map(|(name, port)| (host(name), port)) {
        return Ok((host, Some(parse::port(port).map_err(|_| "has a port that is not from 1 to 65535")?)));
    }
    Ok((host(text).map_err(|_| "is not an address such as host:6379 or [::1]:6379")?, None))
}

/// The items of a list, which may itself be written with commas.
pub(super) fn list_items(items: &[String]) -> impl Iterator<Item = &str> {
    items.iter().flat_map(|item| item.split(',')).map(str::trim).filter(|item| !item.is_empty())
}

/// Translates by items of the form `announced=reachable`. A side without a port is any port, kept as it is.
pub(super) fn mapper(value: &Value) -> Result<Mapper<Address>> {
    let pair = |item: &str| {
        let (from, to) = item.split_once('=').ok_or("is not of the form announced=reachable")?;
        Parsed::Ok((host_and_port(from.trim())?, host_and_port(to.trim())?))
    };
    let pairs =
        list_items(value.items()?).map(|item| pair(item).map_err(|problem| value.refuse(item, problem)));
    let map: HashMap<_, _> = pairs.collect::<Result<_>>()?;
    Ok(Mapper::new(move |address: &Address| {
        let Address::Tcp { host, port } = address else { return address.clone() };
        match map.get(&(host.clone(), Some(*port))).or_else(|| map.get(&(host.clone(), None))) {
            Some((new_host, new_port)) => Address::tcp(new_host, new_port.unwrap_or(*port)),
            None => address.clone(),
        }
    }))
}
