//! `redgrid cmd`.

mod reply;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;

use redgrid::config::Address;
use redgrid::raw::{Value, cmd};
use redgrid::{ErrorKind, Grid};

use crate::failure::{Failure, Result, Status};
use crate::output;
use crate::server::ServerOptions;

/// The commands whose string replies are reports, laid out in lines for people to read.
const REPORTS: [&str; 6] = ["CLIENT", "CLUSTER", "INFO", "LATENCY", "LOLWUT", "MEMORY"];

#[derive(clap::Args)]
pub struct Options {
    /// Run it on this node, rather than where its keys are
    #[arg(long, value_name = "HOST:PORT")]
    node: Option<String>,
    /// The command and its arguments; all that follows the command goes to the server as it is
    #[arg(required = true, trailing_var_arg = true, value_name = "ARG")]
    words: Vec<OsString>,
}

pub async fn run(Options { node, words }: Options, server: &ServerOptions) -> Result {
    let name = words[0].to_string_lossy().to_uppercase();
    if name.is_empty() {
        return Err(Failure::new(Status::Usage, "the command's name is empty"));
    } else if name.contains(":/") {
        return Err(Failure::new(Status::Usage, "a URL is not a command; it goes after --url"));
    }
    let mut command = cmd(words[0].as_bytes());
    words[1..].iter().for_each(|word| command.push(word.as_bytes()));

    let grid = Grid::connect(server.config()?).await?;
    if let Some(node) = node {
        command = command.on_node(find_node(&grid, &node)?);
    }
    let reply = grid.raw().call::<Value>(command).await.map_err(|error| explain(&name, error))?;

    output::write(|out| match &reply {
        _ if !io::stdout().is_terminal() => reply::write_raw(out, &reply),
        Value::Bytes(text) if REPORTS.contains(&&*name) => reply::write_report(out, text),
        _ => reply::write_tree(out, &reply, 0),
    })
}

fn find_node(grid: &Grid, wanted: &str) -> Result<Address> {
    let nodes: Vec<_> = grid.nodes().list().into_iter().map(|node| node.address).collect();
    let names: Vec<_> = nodes.iter().map(Address::to_string).collect();
    match names.iter().position(|name| name == wanted) {
        Some(found) => Ok(nodes[found].clone()),
        None => Err(Failure::new(Status::Usage, format!("--node must be one of: {}", names.join(", ")))),
    }
}

/// The library's advice on a command that it will not send is meant for programmers.
fn explain(name: &str, error: redgrid::Error) -> Failure {
    let advice = match name {
        _ if error.kind() != ErrorKind::InvalidInput => return error.into(),
        "SELECT" => "put the database in the URL, as in redis://host/2",
        "AUTH" | "HELLO" => "put the credentials in the URL, as in redis://user:password@host",
        "SCAN" => "a cursor belongs to one node; choose it with --node",
        "MULTI" | "EXEC" | "DISCARD" | "WATCH" | "UNWATCH" => {
            "a transaction takes several commands; use EVAL"
        }
        "MONITOR" | "SUBSCRIBE" | "PSUBSCRIBE" | "SSUBSCRIBE" => {
            "cmd prints one reply, and cannot follow a feed"
        }
        _ => return error.into(),
    };
    Failure::new(Status::Usage, format!("{name}: {advice}"))
}
