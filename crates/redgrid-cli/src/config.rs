//! `redgrid config`.

use crate::failure::Result;
use crate::output;
use crate::server::ServerOptions;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show each setting in force and where it came from, without connecting
    Explain,
}

pub fn run(Action::Explain: Action, server: &ServerOptions) -> Result {
    let config = server.config()?;
    let (table, sources) = (config.explain()?.to_string(), server.all_sources()?.source_names()?);
    // The only settings that this program makes in code are those of --url.
    output::print(table.replace("  code\n", "  --url\n"))?;
    if sources.len() > 1 {
        let note = format!("This is the source {}, of: {}", config.source_name(), sources.join(", "));
        output::print(format_args!("\n{}\n", output::printable(&note)))?;
    }
    Ok(())
}
