use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The key that Spring makes for a `@Cacheable` method with no argument or with several.
///
/// As in Spring, an argument that holds the separator can make two calls share a key. A tuple has no such flaw,
/// so prefer it for a cache that Java does not use.
///
/// ```
/// use redgrid::cache::SimpleKey;
///
/// assert_eq!(SimpleKey::new(&[&"tea", &7]).as_str(), "SimpleKey [tea, 7]");
/// assert_eq!(SimpleKey::before_boot_3_2(&[&"tea", &7]).as_str(), "SimpleKey [tea,7]");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SimpleKey(String);

impl SimpleKey {
    /// The key for these arguments, from Spring Framework 6.1 and Boot 3.2 on. A lone argument is its own key.
    pub fn new(arguments: &[&dyn Display]) -> Self {
        Self::joined(arguments, ", ")
    }

    /// The key for these arguments in older versions, which put no space after a comma.
    pub fn before_boot_3_2(arguments: &[&dyn Display]) -> Self {
        Self::joined(arguments, ",")
    }

    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn joined(arguments: &[&dyn Display], separator: &str) -> Self {
        let text = arguments.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator);
        Self(if arguments.len() == 1 { text } else { format!("SimpleKey [{text}]") })
    }
}
