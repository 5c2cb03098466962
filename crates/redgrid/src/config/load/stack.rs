//! The documents in force, lowest first, with the environment on top.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use super::entry::{Budget, Entry, path_of};
use super::section::Section;
use super::{Env, yaml};
use crate::Result;
use crate::config::Origin;
use crate::config::value::CODE_RANK;

const ENVIRONMENT_RANK: usize = CODE_RANK / 2;
const JSON_VARIABLE: &str = "SPRING_APPLICATION_JSON";

#[derive(Default)]
pub(super) struct Stack {
    entries: Vec<Entry>,
    /// The highest entry for each path, for placeholders.
    by_path: HashMap<Vec<String>, usize>,
    documents: usize,
    variables: HashMap<String, usize>,
    /// Pays for placeholders and embedded documents.
    pub budget: Budget,
    /// Where `classpath:` points.
    pub folder: PathBuf,
    /// What was read, to complete "no Redis settings found in".
    pub description: String,
    warnings: RefCell<Vec<String>>,
}

impl Stack {
    pub fn over(env: &Env) -> Result<Self> {
        let mut stack = Self::default();
        for (name, text) in env {
            stack.variables.insert(name.clone(), stack.entries.len());
            stack.entries.push(Entry { rank: ENVIRONMENT_RANK, ..Entry::variable(name, text) });
        }
        if let Some(json) = env.get(JSON_VARIABLE) {
            let documents = yaml::parse(json, &|_| Origin::Environment(JSON_VARIABLE.into()), &stack.budget)?;
            stack.add(documents.into_iter().flatten(), ENVIRONMENT_RANK + 1);
        }
        Ok(stack)
    }

    /// Puts a document above the others, and below the environment.
    pub fn push(&mut self, document: impl IntoIterator<Item = Entry>) {
        self.documents += 1;
        self.add(document, self.documents);
    }

    fn add(&mut self, document: impl IntoIterator<Item = Entry>, rank: usize) {
        for entry in document {
            let highest = self.by_path.entry(entry.path.clone()).or_insert(self.entries.len());
            if self.entries.get(*highest).is_some_and(|other| other.rank <= rank) {
                *highest = self.entries.len();
            }
            self.entries.push(Entry { rank, ..entry });
        }
    }

    /// Everything below `prefix`.
    pub fn section(&self, prefix: &str) -> Section<'_> {
        self.sections([prefix])
    }

    /// Everything below any of the prefixes. Within a document, the later prefix wins.
    pub fn sections<'p>(&self, prefixes: impl IntoIterator<Item = &'p str>) -> Section<'_> {
        Section::of(self, &self.entries, prefixes)
    }

    /// What `${name}` stands for.
    pub fn lookup(&self, name: &str) -> Option<&Entry> {
        let upper = name.to_uppercase().replace('.', "_");
        let spellings = [name, &upper.replace('-', "_"), &upper.replace('-', "")];
        let variable = spellings.iter().find_map(|name| self.variables.get(*name));
        // Only a name in Spring's own style is relaxed: `${REDISHOST}` does not find `redis-host`.
        let is_relaxed = !name.contains(|c: char| c.is_ascii_uppercase() || c == '_');
        let written =
            self.by_path.get(&path_of(name)).filter(|&&at| is_relaxed || self.entries[at].name == name);
        variable.into_iter().chain(written).map(|&at| &self.entries[at]).max_by_key(|entry| entry.rank)
    }

    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < 100 && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// The warnings since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }
}
