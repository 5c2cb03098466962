//! One thing that was said about one setting, with where it was said.

use std::fmt::Display;
use std::sync::Arc;

use super::key::Key;
use super::{Origin, Resolved};
use crate::{Error, ErrorKind, Result};

/// Values from code rank from here up, in the order of the calls; documents rank below.
pub(super) const CODE_RANK: usize = usize::MAX / 2;

/// Marks an error that a later builder call can still put right, so loading lets it pass.
pub(super) const NEEDS_CODE: ErrorKind = ErrorKind::Unsupported;

/// Whose rules a value follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Own,
    Spring,
    Redisson,
}

#[derive(Clone)]
pub(super) enum Content {
    /// One text, or the items of a list.
    Text(Vec<String>),
    /// What a builder method does.
    Typed(Arc<dyn Fn(&mut Resolved) + Send + Sync>),
    /// An error only if the value is used.
    Unusable(Error),
}

#[derive(Clone)]
pub(super) struct Value {
    pub key: Key,
    /// The key as its author wrote it.
    pub name: String,
    pub content: Content,
    pub origin: Origin,
    /// Equal for the values of one document.
    pub rank: usize,
    pub dialect: Dialect,
    /// Keeps the text out of errors, whatever the key.
    pub hidden: bool,
}

impl Value {
    /// A value that this one implies, as a URL does its password.
    pub fn implying(&self, key: Key, items: Vec<String>) -> Self {
        let (name, origin) = (self.name.clone(), self.origin.clone());
        Self { key, name, origin, content: Content::Text(items), hidden: true, ..*self }
    }

    pub fn is_from_code(&self) -> bool {
        self.rank >= CODE_RANK
    }

    pub fn items(&self) -> Result<&[String]> {
        match &self.content {
            Content::Text(items) => Ok(items),
            Content::Typed(_) => Ok(&[]),
            Content::Unusable(error) => Err(error.clone()),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match self.items()? {
            [text] => Ok(text),
            _ => Err(self.error("takes one value, not a list")),
        }
    }

    /// Reads the trimmed text with `parse`, whose error completes a sentence about it.
    pub fn parse<T, E: Display>(&self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T> {
        let text = self.text()?;
        parse(text.trim()).map_err(|problem| self.refuse(text, problem))
    }

    /// An error about `text`, which it quotes unless a password may be in it.
    pub fn refuse(&self, text: &str, problem: impl Display) -> Error {
        let risky = text.contains('@') || text.contains("://") || text.to_lowercase().contains("password");
        if self.hidden || self.key.is_secret() || risky || text.len() > 200 {
            self.error(format_args!("the value {problem}"))
        } else {
            self.error(format_args!("{text:?} {problem}"))
        }
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::new(ErrorKind::Config, self.remark(cause))
    }

    /// An error that a builder call can still put right.
    pub fn needs_code(&self, cause: impl Display) -> Error {
        Error::new(NEEDS_CODE, self.remark(cause))
    }

    /// `text`, after the place and the key.
    pub fn remark(&self, text: impl Display) -> String {
        self.origin.remark(&self.name, text)
    }
}
