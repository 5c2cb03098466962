//! Configs are read and explained; nothing here connects.

mod builder;
mod urls;

use redgrid::ErrorKind;
use redgrid::config::Config;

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
