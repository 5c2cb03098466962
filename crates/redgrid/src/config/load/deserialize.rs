//! A config inside an application's own settings.

use serde::{Deserialize, Deserializer, de};
use serde_json::Value as Json;

use super::entry::{Document, Entry, Form};
use super::sources::Layout;
use super::stack::Stack;
use crate::config::value::Dialect;
use crate::config::{Config, Origin};

/// Reads a URL, or a map with the keys that a Spring file has below its prefix. Named sources go under `sources`.
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Settings {
///     redis: redgrid::config::Config,
/// }
///
/// let json = r#"{"redis": {"url": "redis://cache.internal", "lock_lease": "10s"}}"#;
/// let settings: Settings = serde_json::from_str(json)?;
/// assert_eq!(settings.redis.explain()?.get("lock-lease").unwrap().value, "10s");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut document = Vec::new();
        match Json::deserialize(deserializer)? {
            url @ Json::String(_) => flatten("url".into(), url, &mut document),
            map @ Json::Object(_) => flatten(String::new(), map, &mut document),
            _ => return Err(de::Error::custom("expected a Redis URL or a map of settings")),
        }
        let mut stack = Stack::default();
        stack.description = "the application's settings".into();
        stack.push(document);
        Layout::default()
            .read_from(&stack.section("").speaking(Dialect::Own), None)
            .map_err(de::Error::custom)
    }
}

fn flatten(name: String, value: Json, document: &mut Document) {
    let (text, form) = match value {
        Json::Null => (String::new(), Form::Text),
        Json::String(text) => (text, Form::Text),
        // The format has already lost how it was written, and 1.50 is not the password 1.5.
        Json::Number(number) if number.is_f64() => {
            (String::new(), Form::Flawed("takes text or a whole number"))
        }
        Json::Bool(_) | Json::Number(_) => (value.to_string(), Form::Text),
        Json::Array(items) => {
            return (0..).zip(items).for_each(|(at, item)| flatten(format!("{name}[{at}]"), item, document));
        }
        Json::Object(map) => match std::time::Duration::deserialize(&map) {
            Ok(duration) => (format!("{}ns", duration.as_nanos()), Form::Text),
            Err(_) => {
                let dot = if name.is_empty() { "" } else { "." };
                return map
                    .into_iter()
                    .for_each(|(key, item)| flatten(format!("{name}{dot}{key}"), item, document));
            }
        },
    };
    document.push(Entry::new(name, text, form, Origin::Deserialized));
}
