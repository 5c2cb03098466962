//! Keys in a Redis section that set nothing.

use super::section::{Found, Section};
use crate::Result;
use crate::config::config_error;
use crate::config::key::relaxed;

/// More than anyone reads, and finding the nearest key is slow.
const MAX_REPORTS: usize = 20;

/// Warns of each key that is neither `known` nor below one of `elsewhere`.
pub(super) fn report(section: &Section, known: &[String], elsewhere: &[&str]) -> Result<()> {
    let is_unknown = |found: &&Found| {
        !elsewhere.iter().any(|name| found.is_below(name)) && !known.iter().any(|name| found.is(name))
    };
    for found in
        section.found.iter().filter(|found| !found.rest.is_empty()).filter(is_unknown).take(MAX_REPORTS)
    {
        let entry = found.entry;
        let written = found.rest.join(".");
        // YAML reads `password: {text}` as a key below `password`, so that key must not be shown.
        if let Some(secret) = known.iter().find(|name| name.ends_with("assword") && found.is_below(name))
            && !entry.is_variable
        {
            let cause = "takes one value; if it starts with {, [ or !, put it in quotes";
            return Err(config_error(entry.origin.remark(secret, cause)));
        }
        // With a wrong separator the value is part of the key.
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"._-[]".contains(c);
        let name = entry.name.split_inclusive(is_odd).next().unwrap_or_default();
        let is_parent = known.iter().any(|known| relaxed(known).starts_with(&format!("{written}.")));
        if is_parent && !entry.is_blank() {
            return Err(entry.error(NEEDS_KEYS));
        } else if !is_parent && (name.ends_with(is_odd) || !entry.is_blank()) {
            let nearest = nearest(&written, known);
            section.stack.warn(entry.origin.remark(name, format!("unknown key; the nearest is {nearest}")));
        }
    }
    Ok(())
}

pub(super) const NEEDS_KEYS: &str =
    "takes keys below it, not a value; in YAML a colon needs a space after it";

fn nearest<'a>(written: &str, known: &'a [String]) -> &'a str {
    // What the pool library calls it, which is nearer in spelling to `max-wait`.
    let written: String = written.replace("maxtotal", "maxactive").chars().take(100).collect();
    let likeness = |name: &String| strsim::jaro_winkler(&written, &relaxed(name));
    known
        .iter()
        .rev()
        .max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
        .map_or("", String::as_str)
}
