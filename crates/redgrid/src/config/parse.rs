//! Numbers, durations and choices, as Spring Boot spells them. Each error completes a sentence about the text.

use std::time::Duration;

use redgrid_driver::settings::MAX_DURATION;

use super::key::relaxed;
use super::{Protocol, ReadFrom, ShardedWakeups};

pub(super) type Parsed<T> = Result<T, &'static str>;

const SECOND: u128 = 1_000_000_000;
const MINUTE: u128 = 60 * SECOND;
const HOUR: u128 = 60 * MINUTE;
const DAY: u128 = 24 * HOUR;

pub(super) fn integer(text: &str) -> Parsed<i64> {
    let digits = text.replace('_', "");
    let number = match ["0x", "0X", "#"].iter().find_map(|mark| digits.strip_prefix(mark)) {
        Some(hex) => i64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    number.map_err(|_| "is not a whole number")
}

pub(super) fn count<T: TryFrom<i64>>(text: &str) -> Parsed<T> {
    let number = integer(text)?;
    T::try_from(number).map_err(|_| if number < 0 { "must not be negative" } else { "is too large" })
}

pub(super) fn positive(text: &str) -> Parsed<usize> {
    count(text).and_then(|count| if count == 0 { Err("must be at least 1") } else { Ok(count) })
}

pub(super) fn port(text: &str) -> Parsed<u16> {
    count(text).ok().filter(|&port| port != 0).ok_or("is not a port from 1 to 65535")
}

/// Bytes, with an optional unit of which each is 1024 times the last.
pub(super) fn size(text: &str) -> Parsed<usize> {
    let (number, unit) = split_unit(text);
    let shift = choice(unit, &[("|b", 0), ("kb|kib", 10), ("mb|mib", 20), ("gb|gib", 30)]);
    let factor = 1 << shift.ok_or("is not a size such as 65536, 512KB or 64MB")?;
    positive(number)?.checked_mul(factor).ok_or("is too large")
}

/// A duration, or `None` for a negative one.
pub(super) fn duration(text: &str) -> Parsed<Option<Duration>> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).to_ascii_lowercase();
    let nanos = match unsigned.strip_prefix('p') {
        Some(iso) => iso_nanos(iso),
        None => unit_nanos(&unsigned),
    };
    let nanos = nanos.ok_or("is not a duration such as 5000 (milliseconds), 300ms, 10s or PT2S")?;
    if text.starts_with('-') && nanos > 0 {
        return Ok(None);
    }
    let duration = u64::try_from(nanos).map(Duration::from_nanos).ok().filter(|d| *d <= MAX_DURATION);
    duration.map(Some).ok_or("is over 100 years")
}

fn unit_nanos(text: &str) -> Option<u128> {
    let (number, unit) = split_unit(text);
    let units =
        [("ns", 1), ("us", 1000), ("|ms", 1_000_000), ("s", SECOND), ("m", MINUTE), ("h", HOUR), ("d", DAY)];
    Some(number.replace('_', "").parse::<u128>().ok()?.saturating_mul(choice(unit, &units)?))
}

/// What follows the `P` of an ISO-8601 duration, in lower case.
fn iso_nanos(text: &str) -> Option<u128> {
    let (date, time) = text.split_once('t').unwrap_or((text, ""));
    let mut total = None;
    for (mut rest, units) in [(date, &[('d', DAY)][..]), (time, &[('h', HOUR), ('m', MINUTE), ('s', SECOND)])]
    {
        for &(mark, unit) in units {
            let Some((number, after)) = rest.split_once(mark) else { continue };
            let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
            let billionths: u128 = format!("{fraction:0<9}").parse().ok().filter(|_| fraction.len() <= 9)?;
            let nanos = u128::from(whole.parse::<u64>().ok()?) * unit + billionths * unit / SECOND;
            (total, rest) = (Some(total.unwrap_or(0) + nanos), after);
        }
        if !rest.is_empty() {
            return None;
        }
    }
    total
}

fn split_unit(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len())
}

/// The choice that has `text` among its `|`-separated names.
fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Option<T> {
    let text = relaxed(text);
    choices.iter().find(|(names, _)| names.split('|').any(|name| name == text)).map(|&(_, choice)| choice)
}

pub(super) fn flag(text: &str) -> Parsed<bool> {
    choice(text, &[("true|on|yes|1", true), ("false|off|no|0", false)]).ok_or("is not true or false")
}

/// Whether Java would check the server's name: a flag, or a mode of Lettuce or Redisson.
pub(super) fn verifies_name(text: &str) -> Parsed<bool> {
    choice(text, &[("full|strict", true), ("none|ca|caonly", false)]).map_or_else(|| flag(text), Ok)
}

pub(super) fn protocol(text: &str) -> Parsed<Protocol> {
    choice(text, &[("resp2|2", Protocol::Resp2), ("resp3|3", Protocol::Resp3)]).ok_or("is not resp2 or resp3")
}

pub(super) fn sharded_wakeups(text: &str) -> Parsed<ShardedWakeups> {
    match flag(text) {
        Ok(true) => Ok(ShardedWakeups::On),
        Ok(false) => Ok(ShardedWakeups::Off),
        Err(_) => choice(text, &[("auto", ShardedWakeups::Auto)]).ok_or("is not auto, on or off"),
    }
}

/// Our names and Lettuce's. `None` is a policy of Lettuce's that picks nodes by address.
pub(super) fn read_from(text: &str) -> Parsed<Option<ReadFrom>> {
    let policies = [
        ("master|upstream|masterpreferred|upstreampreferred", Some(ReadFrom::Master)),
        ("preferreplica|replicapreferred|slavepreferred", Some(ReadFrom::PreferReplica)),
        ("replica|slave|anyreplica", Some(ReadFrom::Replica)),
        ("any|nearest|lowestlatency", Some(ReadFrom::Any)),
        ("subnet|regex", None),
    ];
    let name = text.split(':').next().unwrap_or_default();
    choice(name, &policies).ok_or("is not master, prefer-replica, replica or any")
}

/// Redisson's names. It falls back to the master when no replica answers.
pub(super) fn read_mode(text: &str) -> Parsed<Option<ReadFrom>> {
    let modes =
        [("master", ReadFrom::Master), ("slave", ReadFrom::PreferReplica), ("masterslave", ReadFrom::Any)];
    if relaxed(text).starts_with("azaffinity") {
        return Ok(None);
    }
    choice(text, &modes).map(Some).ok_or("is not MASTER, SLAVE or MASTER_SLAVE")
}
