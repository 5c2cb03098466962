//! The entries below a prefix, and the one that wins for each key.

use std::collections::BTreeMap;

use super::entry::{Entry, Form};
use super::placeholders::{self, Filled};
use super::stack::Stack;
use crate::Result;
use crate::config::address::list_items;
use crate::config::key::Key;
use crate::config::value::{Content, Dialect, Value};

#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub entry: &'a Entry,
    /// Its path below the prefix.
    pub rest: &'a [String],
    /// Decides between prefixes within one document.
    tie: usize,
}

impl Found<'_> {
    pub fn is_below(&self, prefix: &str) -> bool {
        self.entry.strip(self.rest, prefix).is_some()
    }

    /// Whether it is the key `name`, or an item of it.
    pub fn is(&self, name: &str) -> bool {
        self.entry.strip(self.rest, name).is_some_and(|rest| rest.is_empty() || index(rest).is_some())
    }

    /// The same entry, seen from `count` elements further down.
    pub fn after(&self, count: usize) -> Self {
        Self { rest: &self.rest[count..], ..*self }
    }

    fn priority(&self) -> (usize, usize) {
        (self.entry.rank, self.tie)
    }
}

#[derive(Clone)]
pub(super) struct Section<'a> {
    pub stack: &'a Stack,
    pub found: Vec<Found<'a>>,
    pub dialect: Dialect,
}

impl<'a> Section<'a> {
    pub fn of<'p>(
        stack: &'a Stack,
        entries: &'a [Entry],
        prefixes: impl IntoIterator<Item = &'p str>,
    ) -> Self {
        let mut found = Vec::new();
        for (tie, prefix) in prefixes.into_iter().enumerate() {
            // With no prefix, any variable such as HOST or USERNAME would be taken for a setting.
            let entries = entries.iter().filter(|entry| !(prefix.is_empty() && entry.is_variable));
            found.extend(
                entries
                    .filter_map(|entry| Some(Found { entry, rest: entry.strip(&entry.path, prefix)?, tie })),
            );
        }
        Self { stack, found, dialect: Dialect::Spring }
    }

    pub fn speaking(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    pub fn below(&self, prefix: &str) -> Self {
        let strip =
            |found: &Found<'a>| Some(Found { rest: found.entry.strip(found.rest, prefix)?, ..*found });
        Self { found: self.found.iter().filter_map(strip).collect(), ..*self }
    }

    /// Both sections; `other` wins a tie.
    pub fn and(mut self, other: &Self) -> Self {
        self.found.extend(other.found.iter().map(|found| Found { tie: usize::MAX, ..*found }));
        self
    }

    /// The first entry that is not blank.
    pub fn first(&self) -> Option<&'a Entry> {
        self.found.iter().map(|found| found.entry).find(|entry| !entry.is_blank())
    }

    /// The value that wins among `names`, for `key`. A blank one unsets what lower documents say.
    pub fn get(&self, key: Key, names: &[&str]) -> Option<Value> {
        names
            .iter()
            .rev()
            .filter_map(|name| self.winner(key, name))
            .max_by_key(|(at, _)| *at)
            .map(|(_, value)| value)
    }

    /// A value that steers loading.
    pub fn other(&self, name: &str) -> Option<Value> {
        self.get(Key::Other, &[name])
    }

    /// The items of a list that steers loading.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let Some(list) = self.other(name) else { return Ok(Vec::new()) };
        Ok(list_items(list.items()?).map(String::from).collect())
    }

    fn winner(&self, key: Key, name: &str) -> Option<((usize, usize), Value)> {
        let below = self.below(name);
        let candidates = below.found.iter().filter(|found| found.is(""));
        let top = candidates.clone().max_by_key(|found| found.priority())?;
        // The highest document that has a list supplies all of it.
        let peers = candidates.filter(|found| found.priority() == top.priority());
        let items: BTreeMap<_, _> = match top.rest {
            [] => [(0, top.entry)].into(),
            _ => peers.filter_map(|found| Some((index(found.rest)?, found.entry))).collect(),
        };
        let mut value = self.value(key, items.values().copied())?;
        if let Some((missing, (_, entry))) =
            (0..).zip(&items).find(|(expected, (index, _))| expected != *index)
        {
            value.content = Content::Unusable(entry.error(format!("the list has no item {missing}")));
        }
        Some((top.priority(), value))
    }

    /// The entries as one value with its placeholders filled, or `None` if it is blank.
    pub fn value(&self, key: Key, entries: impl IntoIterator<Item = &'a Entry>) -> Option<Value> {
        let mut entries = entries.into_iter().peekable();
        let first = *entries.peek()?;
        let mut origin = first.origin.clone();
        let texts = entries.map(|entry| {
            let filled = placeholders::fill(entry, self.stack, self.dialect, &mut origin)?;
            self.check_form(key, entry, &filled)?;
            Ok(filled.text)
        });
        let content = match texts.collect::<Result<Vec<String>>>() {
            Ok(texts) if texts.iter().all(|text| text.trim().is_empty()) => return None,
            Ok(texts) => Content::Text(texts),
            Err(error) => Content::Unusable(error),
        };
        let name = first.name.trim_end_matches("[0]").to_owned();
        Some(Value { key, name, content, origin, rank: first.rank, dialect: self.dialect, hidden: false })
    }

    /// Speaks up where the text may not be what its author meant, or what Java gets.
    fn check_form(&self, key: Key, entry: &Entry, Filled { text, form }: &Filled) -> Result<()> {
        const QUOTED: &str = "in a .properties file the quotes are part of the value";
        let is_name =
            matches!(key, Key::Username | Key::SentinelUsername | Key::MasterName | Key::ClientName);
        let is_free_text = is_name || matches!(key, Key::Password | Key::SentinelPassword);
        let is_octal =
            matches!(key, Key::Database | Key::Port) && text.starts_with('0') && !text.contains('x');
        let warning = match form {
            Form::Quoted if is_free_text => QUOTED,
            Form::Quoted => return Err(entry.error(QUOTED)),
            Form::Retyped
                if self.dialect != Dialect::Spring || !(is_free_text || is_octal || key == Key::Url) =>
            {
                return Ok(());
            }
            Form::Retyped if text.is_ascii() => {
                "used as written, but Boot reads another number or flag; put it in quotes"
            }
            Form::Retyped => "used as written, but Boot reads this file as ISO-8859-1; use \\u escapes",
            _ => return Ok(()),
        };
        self.stack.warn(entry.origin.remark(&entry.name, warning));
        Ok(())
    }
}

fn index(path: &[String]) -> Option<usize> {
    if let [index] = path { index.parse().ok() } else { None }
}
