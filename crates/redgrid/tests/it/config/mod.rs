//! Configs are read and explained; nothing here connects.

mod builder;
mod deserialize;
mod formats;
mod profiles;
mod redisson;
mod sources;
mod spring;
mod tls;
mod urls;

use redgrid::ErrorKind;
use redgrid::config::{Config, Loader};
use tempfile::TempDir;

/// A folder of config files.
struct Folder(TempDir);

impl Folder {
    fn with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        Self(folder)
    }

    fn loader(&self, name: &str) -> Loader {
        env(&[]).file(self.0.path().join(name))
    }
}

/// A loader that sees these variables and none of the process's.
fn env(variables: &[(&str, &str)]) -> Loader {
    Config::loader().env(variables.iter().copied())
}

fn load(name: &str, content: impl AsRef<[u8]>, variables: &[(&str, &str)]) -> redgrid::Result<Config> {
    Folder::with(&[(name, content)]).loader(name).env(variables.iter().copied()).load()
}

fn yaml(text: &str) -> redgrid::Result<Config> {
    load("application.yml", text, &[])
}

fn properties(text: &str) -> redgrid::Result<Config> {
    load("application.properties", text, &[])
}

/// A YAML file that has `host: h` on line 2 and these lines after it, below `spring.redis`.
fn with_host(lines: &str) -> redgrid::Result<Config> {
    yaml(&format!("spring.redis:\n  host: h\n  {}", lines.replace('\n', "\n  ")))
}

/// Asserts that the config loads without a warning, and has these settings.
#[track_caller]
fn assert_reads(config: redgrid::Result<Config>, expected: &[&str]) {
    drop(checked(config, expected));
}

/// The config, after [`assert_reads`]'s checks.
#[track_caller]
fn checked(config: redgrid::Result<Config>, expected: &[&str]) -> Config {
    let config = config.unwrap();
    assert_settings(&config, expected);
    assert_eq!(config.warnings(), [""; 0]);
    config
}

#[track_caller]
fn origin(config: &Config, name: &str) -> String {
    config.explain().unwrap().get(name).unwrap().origin.to_string()
}

/// Asserts what `explain` gives for each `name=value`. An empty value means that the setting is not in force.
#[track_caller]
fn assert_settings(config: &Config, expected: &[&str]) {
    let explanation = config.explain().unwrap();
    for pair in expected {
        let (name, value) = pair.split_once('=').unwrap();
        let found = explanation.get(name).map_or("", |setting| &setting.value);
        assert_eq!(found, value, "{name} in\n{explanation}");
    }
}

#[track_caller]
fn password(config: &Config) -> Option<String> {
    config.driver_settings().unwrap().credentials.password.map(|password| password.expose().to_owned())
}

/// Asserts a config error that has all of `parts` and not the password that these tests use.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: redgrid::Result<T>, parts: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config, "{error}");
    assert_mentions(&format!("{error:?}"), parts);
}

#[track_caller]
fn assert_warned(config: &Config, parts: &[&str]) {
    let warnings = config.warnings();
    assert_eq!(warnings.len(), 1, "{warnings:#?}");
    assert_mentions(&warnings[0], parts);
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
    assert!(!message.contains("hunter"), "a secret in: {message}");
}
