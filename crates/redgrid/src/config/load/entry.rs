//! One key and its text, whatever format it came in.

use std::cell::Cell;
use std::fmt::Display;

use crate::config::key::{relaxed, relaxed_chars};
use crate::config::{Origin, config_error};
use crate::{Error, Result};

/// What the format knows about a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Text,
    /// Java would turn it into a number or flag that prints differently.
    Retyped,
    /// Its quotes are part of it, which its author may not know.
    Quoted,
    /// It starts on the line below its key and keeps its line breaks.
    Block,
    /// It cannot be used, for this reason.
    Flawed(&'static str),
}

#[derive(Clone)]
pub(super) struct Entry {
    /// The whole key as written.
    pub name: String,
    /// The relaxed elements of the key. A list index is one of them.
    pub path: Vec<String>,
    pub text: String,
    pub form: Form,
    pub origin: Origin,
    /// The place of its document in the stack.
    pub rank: usize,
    /// In a variable's name, `_` stands for both a dot and a dash.
    pub is_variable: bool,
}

pub(super) type Document = Vec<Entry>;

impl Entry {
    pub fn new(name: String, text: String, form: Form, origin: Origin) -> Self {
        let is_garbled = text.contains(char::REPLACEMENT_CHARACTER) && form != Form::Block;
        let form =
            if is_garbled { Form::Flawed("the value is not valid text; write it in UTF-8") } else { form };
        Self { path: path_of(&name), name, text, form, origin, rank: 0, is_variable: false }
    }

    pub fn variable(name: &str, text: &str) -> Self {
        let entry = Self::new(name.into(), text.into(), Form::Text, Origin::Environment(name.into()));
        Self { is_variable: true, ..entry.at(&name.replace('_', ".")) }
    }

    /// The same entry, to be found under another key.
    pub fn at(self, name: &str) -> Self {
        Self { path: path_of(name), ..self }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty() && !matches!(self.form, Form::Flawed(_))
    }

    /// What is left of `path`, which is an end of this entry's own, after the dotted `prefix`.
    pub fn strip<'p>(&self, mut path: &'p [String], prefix: &str) -> Option<&'p [String]> {
        for element in elements(prefix) {
            let mut wanted = relaxed_chars(element).peekable();
            loop {
                let (first, rest) = path.split_first()?;
                first.chars().try_for_each(|c| wanted.next_if_eq(&c).map(drop))?;
                path = rest;
                match wanted.peek() {
                    None => break,
                    Some(_) if self.is_variable => {}
                    Some(_) => return None,
                }
            }
        }
        Some(path)
    }

    /// The last `count` elements of the key, as written.
    pub fn written_end(&self, count: usize) -> impl Iterator<Item = &str> {
        elements(&self.name).skip(self.path.len() - count)
    }

    pub fn error(&self, cause: impl Display) -> Error {
        config_error(self.origin.remark(&self.name, cause))
    }
}

/// Whether it looks like a space, or like nothing, but is text to a parser. Pasting from the web brings these.
pub(super) fn is_false_space(c: char) -> bool {
    !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

fn elements(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '[', ']']).filter(|element| !element.is_empty())
}

pub(super) fn path_of(name: &str) -> Vec<String> {
    elements(name).map(relaxed).collect()
}

/// Bounds work that aliases, imports or placeholders could multiply. Its unit is roughly a byte of memory.
pub(super) struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(Self::MIB << 20))
    }
}

impl Budget {
    const MIB: usize = 64;
    const PER_ITEM: usize = 256;

    /// Pays for one item that holds this much text.
    pub fn spend(&self, bytes: usize) -> Result<(), String> {
        let left = self.0.get().checked_sub(bytes + Self::PER_ITEM);
        self.0.set(left.unwrap_or(0));
        left.map(drop)
            .ok_or_else(|| format!("the config expands to more than the limit of {} MiB", Self::MIB))
    }

    pub fn spend_on_entry(&self, name: &str, text: &str) -> Result<(), String> {
        self.spend(2 * name.len() + size_of::<String>() * elements(name).count() + text.len())
    }
}
