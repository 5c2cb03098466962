//! Holds the declarations of methods against the tests and against the driver's table.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use redgrid_driver::commands::{Access, table};

use super::Site;

/// The commands in the table that have no method, and why. `Raw::call` still runs them.
const WITHOUT_METHOD: &[(&str, &str)] = &[
    (
        "deprecated; the method that replaces it has its name as an alias",
        "SUBSTR GETSET PSETEX SETEX SETNX HMSET RPOPLPUSH BRPOPLPUSH ZRANGEBYLEX ZRANGEBYSCORE ZREVRANGE
         ZREVRANGEBYLEX ZREVRANGEBYSCORE GEORADIUS GEORADIUS_RO GEORADIUSBYMEMBER GEORADIUSBYMEMBER_RO",
    ),
    ("Grid::transaction sends them", "MULTI EXEC DISCARD"),
    ("the read policy sends them", "READONLY READWRITE"),
    (
        "for operators and their tools",
        "MIGRATE XSETID XCFGSET COMMAND LOLWUT DEBUG FAILOVER LATENCY MODULE REPLICAOF SLAVEOF SHUTDOWN HOTKEYS
         SENTINEL",
    ),
    (
        "arrays are in Redis 8.8 alone",
        "ARCOUNT ARGET ARGETRANGE ARGREP ARINFO ARLASTITEMS ARLEN ARMGET ARNEXT AROP ARSCAN ARDEL ARDELRANGE
         ARINSERT ARMSET ARRING ARSEEK ARSET",
    ),
    (
        "vector sets are a module",
        "VCARD VDIM VEMB VGETATTR VINFO VLINKS VRANDMEMBER VSIM VISMEMBER VRANGE VADD VREM VSETATTR",
    ),
];

fn sources(folder: &str) -> String {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths =
        files.map(|file| file.unwrap().path()).filter(|path| path.is_file() && !path.ends_with("declare.rs"));
    paths.map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// Each declaration's name, and its command unless it is an option.
fn declarations() -> Vec<(String, Option<String>)> {
    let source = sources("src/raw").replace("Item = ", "");
    let declaration = |text: &str| {
        let name = text.split(['<', '(']).next()?;
        let (_, right) = text.split_once(" = ").filter(|(left, _)| !left.contains('{'))?;
        let command = right.split('(').next()?;
        Some((name.to_owned(), (!command.is_empty()).then(|| command.to_owned())))
    };
    source.split("\n    fn ").skip(1).filter_map(declaration).collect()
}

fn commands_with_methods() -> BTreeSet<String> {
    declarations().into_iter().filter_map(|(_, command)| command).collect()
}

#[test]
fn every_method_and_option_is_in_a_test() {
    let (tests, declarations) = (sources("tests/it/raw"), declarations());
    assert!(declarations.len() > 300, "only {} declarations were found", declarations.len());
    let is_tested = |(name, command): &&(String, Option<String>)| {
        let receivers: &[&str] = if command.is_some() { &["raw.", "raw()."] } else { &[")."] };
        receivers
            .iter()
            .any(|receiver| ["(", "::<"].iter().any(|end| tests.contains(&format!("{receiver}{name}{end}"))))
    };
    assert_eq!(
        Vec::from_iter(declarations.iter().filter(|declaration| !is_tested(declaration))),
        Vec::<&(String, Option<String>)>::new()
    );
}

#[test]
fn every_command_has_a_method_or_a_reason() {
    let usable = table::ALL.iter().filter(|spec| spec.access != Access::Reserved).map(|spec| spec.name);
    let methods = commands_with_methods();
    let without: BTreeSet<_> = usable.filter(|name| !methods.contains(*name)).collect();
    assert_eq!(without, WITHOUT_METHOD.iter().flat_map(|(_, names)| names.split_whitespace()).collect());
}

/// By the server's own count, so that a test behind a wrong version check is noticed.
pub fn assert_all_were_called(site: &Site<'_>) {
    let counts = site.server.command_counts();
    let called =
        BTreeSet::from_iter(counts.keys().map(|name| name.split('|').next().unwrap().to_uppercase()));
    let missed = commands_with_methods().into_iter().filter(|name| site.has(name) && !called.contains(name));
    // This is no cluster, and the testkit leaves INFO out of its counts.
    assert_eq!(Vec::from_iter(missed), ["CLUSTER", "INFO"]);
}
