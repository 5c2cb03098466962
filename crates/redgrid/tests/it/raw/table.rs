//! Holds the driver's table of commands against the server's own.

use std::collections::HashMap;

use redgrid::raw::{FromReply, Reader};
use redgrid_driver::commands::{Access, Keys, Spec, Version, Wait, table};

use super::*;
use crate::support::direct;

/// The commands that some server has and the table has not, and why. They run as writes on their first argument.
const NOT_IN_TABLE: &[(&str, &str)] = &[
    ("servers send them to each other", "RESTORE-ASKING XIDMPRECORD TRIMSLOTS"),
    ("for testing the server", "PFDEBUG PFSELFTEST"),
    ("traps for web browsers, in Redis 6", "POST HOST:"),
    ("in Redis 6 alone; LCS replaced it", "STRALGO"),
    ("in Valkey alone", "CLUSTERSCAN COMMANDLOG DELIFEQ"),
];

pub struct Described {
    pub name: String,
    flags: Vec<String>,
    /// The first key, the last and the step.
    keys: (i64, i64, i64),
    categories: Vec<String>,
    subcommands: Vec<Described>,
}

impl FromReply for Described {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        let has_subcommands = reply.array()? == 10;
        let (name, (), flags): (String, _, _) = (reply.read()?, reply.read()?, reply.read()?);
        let (keys, categories) = ((reply.read()?, reply.read()?, reply.read()?), reply.read()?);
        let subcommands =
            if has_subcommands { reply.skip().and(reply.skip()).and(reply.read())? } else { Vec::new() };
        Ok(Self { name: name.to_uppercase(), flags, keys, categories, subcommands })
    }
}

impl Described {
    fn is(&self, flag: &str) -> bool {
        self.flags.iter().chain(&self.categories).any(|found| found == flag)
    }
}

pub async fn of_server(grid: &Grid) -> Vec<Described> {
    grid.raw().call(cmd("COMMAND")).await.unwrap()
}

/// A line with keys named `k..` wherever the table expects them, for the server to find.
fn sample(spec: &Spec) -> Option<String> {
    let arguments = match (spec.name, spec.keys) {
        ("SORT", _) => "k1 BY store LIMIT 0 1 STORE k2",
        ("SORT_RO", _) => "k1 LIMIT 0 1",
        ("GEORADIUS", _) => "k1 0 0 1 km STORE k2",
        ("GEORADIUSBYMEMBER", _) => "k1 store 1 km STOREDIST k2",
        ("MIGRATE", _) => "host 1  0 5 REPLACE KEYS k1 k2",
        ("XREAD", _) => "COUNT 1 STREAMS k1 k2 0 0",
        ("XREADGROUP", _) => "GROUP g c STREAMS k1 k2 0 0",
        ("OBJECT", _) => "ENCODING k1",
        ("MEMORY", _) => "USAGE k1",
        ("XINFO", _) => "STREAM k1",
        ("XGROUP", _) => "DESTROY k1 g",
        (_, Keys::Counted(1, 1)) => "2 k1 k2 x",
        (_, Keys::Counted(1, 2)) => "2 k1 x k2 x NX",
        (_, Keys::Counted(2, 1)) => "0 2 k1 k2 x",
        (_, Keys::DestinationAndCounted) => "k1 2 k2 k3 x",
        _ => return None,
    };
    Some(format!("{} {arguments}", spec.name))
}

async fn check_keys(grid: &Grid, spec: &'static Spec, described: &Described) {
    if let Some(line) = sample(spec) {
        let words = Vec::from_iter(line.split(' '));
        let theirs: HashSet<Vec<u8>> =
            grid.raw().call(cmd("COMMAND").arg(("GETKEYS", &words))).await.unwrap();
        assert_eq!(theirs, cmd(words[0]).arg(&words[1..]).keys().map(<[u8]>::to_vec).collect(), "{line}");
        return;
    }
    let ours = match spec.keys {
        Keys::None => (0, 0, 0),
        Keys::At(at) => (at.into(), at.into(), 1),
        Keys::Range(first, last, step) => (first.into(), last.into(), step.into()),
        other => panic!("{} needs a sample for {other:?}", spec.name),
    };
    assert!(!described.is("movablekeys"), "{} needs a sample", spec.name);
    assert_eq!(ours, described.keys, "the keys of {}", spec.name);
}

fn check_flags(spec: &Spec, described: &Described, is_new: bool) {
    let name = spec.name;
    let forms = Vec::from_iter(described.subcommands.iter().filter(|form| !form.name.ends_with("|HELP")));
    let forms = if forms.is_empty() { vec![described] } else { forms };
    let reads = forms.iter().all(|form| form.is("readonly"));
    match spec.access {
        Access::Read => assert!(reads, "{name} is not read-only"),
        Access::Inspect => assert!(!forms.iter().any(|form| form.is("write") || form.is("admin")), "{name}"),
        // Redis 6 has one set of flags for all of MEMORY, which also purges.
        Access::Write => assert!(!reads || name == "MEMORY", "{name} is read-only"),
        Access::Session | Access::Reserved => {}
    }
    // The server's mark on these two came later than the commands.
    if is_new || spec.wait != Some(Wait::LastInMillis) {
        assert_eq!(spec.wait.is_some(), described.is("@blocking"), "whether {name} blocks");
    }
}

#[tokio::test]
async fn the_table_agrees_with_the_server() {
    let (server, grid) = direct().await;
    let (described, version) = (of_server(&grid).await, server.version());
    for command in &described {
        let excused = NOT_IN_TABLE.iter().any(|(_, names)| names.split(' ').any(|name| name == command.name));
        let spec = table::find(command.name.as_bytes());
        assert_ne!(spec.is_some(), excused, "{} must be in the table or have a reason", command.name);
        if let Some(spec) = spec {
            check_keys(&grid, spec, command).await;
            check_flags(spec, command, version.at_least(7, 4));
        }
    }
    if version.is_valkey() {
        return;
    }
    // Only a sentinel has SENTINEL, Redis 6 does not list QUIT, and vector sets are a module.
    for spec in table::ALL
        .iter()
        .filter(|spec| !matches!(spec.name, "SENTINEL" | "QUIT") && !spec.name.starts_with('V'))
    {
        let is_there = described.iter().any(|command| command.name == spec.name);
        assert_eq!(is_there, version.at_least(spec.since.0.into(), spec.since.1.into()), "{}", spec.name);
    }
    if version.at_least(7, 0) {
        let docs: HashMap<String, HashMap<String, Value>> =
            grid.raw().call(cmd("COMMAND").arg("DOCS")).await.unwrap();
        for (spec, doc) in docs.iter().filter_map(|(name, doc)| Some((table::find(name.as_bytes())?, doc))) {
            let Some(since) = doc.get("since").and_then(Value::as_str) else { continue };
            let mut numbers = since.split('.').map(|number| number.parse().unwrap());
            let since = Version(numbers.next().unwrap(), numbers.next().unwrap());
            assert_eq!(spec.since, since.max(Version::OLDEST), "{}", spec.name);
        }
    }
}
