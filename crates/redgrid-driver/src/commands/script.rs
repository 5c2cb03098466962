use std::fmt;
use std::sync::Arc;

use super::{Command, table};

/// A Lua script. It is called by its hash, and sent whole when the server does not have it.
#[derive(Clone)]
pub struct Script(Arc<Source>);

struct Source {
    text: String,
    sha1: String,
}

impl Script {
    /// A script with this source.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        let sha1 = sha1_smol::Sha1::from(&text).digest().to_string();
        Self(Arc::new(Source { text, sha1 }))
    }

    /// The source.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The SHA-1 of the source, in hex.
    pub fn sha1(&self) -> &str {
        &self.0.sha1
    }

    /// The start of a call. Append `keys` keys, then the arguments.
    pub fn call(&self, keys: usize) -> Command {
        Command::new(&table::EVALSHA).arg(self.sha1()).arg(keys).with_script(self.clone())
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Script").field(&self.sha1()).finish()
    }
}
