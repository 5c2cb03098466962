//! Decides which sections of the stack are sources.

use std::collections::BTreeMap;

use super::redisson;
use super::section::{Found, Section};
use super::spring::{self, OWN_PREFIX, PREFIXES};
use super::stack::Stack;
use crate::Result;
use crate::config::key::{Key, relaxed};
use crate::config::value::Value;
use crate::config::{Config, DEFAULT_SOURCE, config_error, parse, url};

const MAX_SOURCES: usize = 256;

/// Where the caller says that the settings are.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    pub prefix: Option<String>,
    pub sources_under: Option<String>,
    pub default_source: Option<String>,
}

impl Layout {
    pub fn read(&self, stack: &Stack) -> Result<Config> {
        let (main, own) = match &self.prefix {
            Some(prefix) => (stack.section(prefix), None),
            None => (stack.sections(PREFIXES), Some(stack.section(OWN_PREFIX))),
        };
        self.read_from(&main, own.as_ref())
    }

    /// `own` is the part of `main` that only we read.
    pub fn read_from(&self, main: &Section, own: Option<&Section>) -> Result<Config> {
        let stack = main.stack;
        let mut warnings = stack.take_warnings();
        let multi = main.other("enable-multi").filter(|_| self.sources_under.is_none());
        let is_multi = multi.as_ref().map_or(Ok(false), |multi| multi.parse(parse::flag))?;
        let parent = match &self.sources_under {
            Some(prefix) => stack.section(prefix).speaking(main.dialect),
            None if is_multi => main.below("multi"),
            None => main.below("sources"),
        };
        let names = child_names(&parent)?;
        let known = || format!("the sources are: {}", names.values().cloned().collect::<Vec<_>>().join(", "));
        let default = relaxed(self.default_source.as_deref().unwrap_or(DEFAULT_SOURCE));

        let values = match (names.get(&default), multi.filter(|_| is_multi), &self.default_source) {
            (Some(name), _, _) => {
                let section = parent.below(name);
                let own = own.map(without_sources);
                spring::read(&own.as_ref().map_or(section.clone(), |own| section.and(own)), own.as_ref())?
            }
            (None, _, Some(name)) => {
                return Err(config_error(format!("no source is named {name:?}; {}", known())));
            }
            (None, Some(multi), _) => {
                return Err(
                    multi.error(format!("a source named `default` is needed under `multi`; {}", known()))
                );
            }
            (None, None, None) => ordinary_values(main, own)?,
        };
        warnings.extend(stack.take_warnings());
        if values.is_empty() && !names.is_empty() && !names.contains_key(&default) {
            let remedy = "name one `default`, or choose one with Loader::default_source";
            return Err(config_error(format!("there is no default source; {remedy}; {}", known())));
        } else if let Some(prefix) = self.sources_under.as_ref().filter(|_| names.is_empty()) {
            return Err(nothing_found(stack, &format!(" under {prefix}"), warnings));
        } else if values.is_empty() {
            let unused = main.below("multi").first().filter(|_| !is_multi);
            warnings
                .extend(unused.map(|entry| entry.origin.remark(&entry.name, "unused without enable-multi")));
            let place = self.prefix.as_ref().map(|prefix| format!(" under {prefix}"));
            return Err(nothing_found(stack, &place.unwrap_or_default(), warnings));
        }

        let values = [spring::cache_values(stack)?, values].concat();
        warnings.extend(stack.take_warnings());
        let mut config = source(stack, values, warnings)?;
        for (_, name) in names.iter().filter(|(relaxed, _)| *relaxed != DEFAULT_SOURCE) {
            let values = spring::read(&parent.below(name), None)?;
            if values.is_empty() {
                return Err(nothing_found(
                    stack,
                    &format!(" for the source {name:?}"),
                    stack.take_warnings(),
                ));
            }
            config = config.with_source(name, source(stack, values, stack.take_warnings())?);
        }
        Ok(config)
    }
}

/// The source that the ordinary keys describe, or a whole Redisson file.
fn ordinary_values(main: &Section, own: Option<&Section>) -> Result<Vec<Value>> {
    let root = main.stack.section("");
    if own.is_some() && redisson::is_in(&root) {
        return Ok([redisson::read(&root)?, spring::beside_redisson(main, own)?].concat());
    }
    spring::read(main, own)
}

fn source(stack: &Stack, values: Vec<Value>, warnings: Vec<String>) -> Result<Config> {
    Config { values, warnings, folder: stack.folder.clone(), ..Config::default() }.checked_so_far()
}

fn nothing_found(stack: &Stack, place: &str, warnings: Vec<String>) -> crate::Error {
    let message = format!("no Redis settings found{place} in {}", stack.description);
    config_error([vec![message], warnings].concat().join("; "))
}

fn without_sources<'a>(section: &Section<'a>) -> Section<'a> {
    let mut section = section.clone();
    section.found.retain(|found| !found.is_below("multi") && !found.is_below("sources"));
    section
}

/// Each child's name as a file writes it, by its relaxed form.
fn child_names(parent: &Section) -> Result<BTreeMap<String, String>> {
    let mut names = BTreeMap::new();
    let (variables, written): (Vec<&Found>, _) =
        parent.found.iter().partition(|found| found.entry.is_variable);
    for found in written.into_iter().chain(variables).filter(|found| !found.entry.is_blank()) {
        let is_url = url::is_url(&found.entry.text) || found.entry.text.starts_with("${");
        let name = if !found.entry.is_variable {
            found
                .entry
                .written_end(found.rest.len())
                .next()
                .filter(|_| found.rest.len() > 1 || is_url)
                .map(String::from)
        } else {
            variable_source(found, &names)
        };
        if let Some(name) = name {
            names.entry(relaxed(&name)).or_insert(name);
        }
        if names.len() > MAX_SOURCES {
            return Err(found.entry.error(format!("over the limit of {MAX_SOURCES} sources")));
        }
    }
    Ok(names)
}

/// In `..._EU_WEST_CLUSTER_NODES` the name ends where a known key starts.
fn variable_source(found: &Found, known: &BTreeMap<String, String>) -> Option<String> {
    let starts_key = |at: &usize| Key::written_names().any(|(name, _)| found.after(*at).is(name));
    let is_client = |at: &usize| ["lettuce", "jedis"].iter().any(|name| found.after(*at).is_below(name));
    let names = (1..found.rest.len())
        .filter(|at| starts_key(at) || is_client(at))
        .map(|at| found.rest[..at].join("-"));
    names.min_by_key(|name| !known.contains_key(&relaxed(name)))
}
