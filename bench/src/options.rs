//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::cases::Case;
use crate::contender::Contender;
use crate::placement::Placement;

/// Times redgrid beside other Redis clients, on private servers.
#[derive(clap::Parser)]
#[command(name = "./x bench", bin_name = "./x bench")]
pub struct Options {
    /// Cases, whole or by one word of their names: `get-64`, `get`, `lock`. The default is all
    #[arg(value_name = "CASE")]
    pub cases: Vec<String>,
    /// Run only these contenders
    #[arg(long, value_delimiter = ',', value_name = "CONTENDER")]
    pub only: Vec<Contender>,
    /// Where clients and servers run
    #[arg(long, value_delimiter = ',', default_value = "pinned,shared")]
    pub placement: Vec<Placement>,
    /// Timed windows for each contender; the median is reported
    #[arg(long, default_value = "3")]
    pub rounds: std::num::NonZeroUsize,
    /// The length of a timed window
    #[arg(long = "seconds", default_value = "0.5", value_parser = window, value_name = "SECONDS")]
    pub window: Duration,
    /// Also write the results to this file as Markdown tables
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// List the cases and stop
    #[arg(long)]
    pub list: bool,
    /// Build the peers that the cases need and stop
    #[arg(long)]
    pub build_only: bool,
}

impl Options {
    pub fn selects(&self, name: &str) -> bool {
        self.cases.is_empty() || self.cases.iter().any(|wanted| matches(wanted, name))
    }

    pub fn includes(&self, contender: Contender) -> bool {
        self.only.is_empty() || self.only.contains(&contender)
    }

    pub fn contenders(&self, case: &Case) -> Vec<Contender> {
        let all = [Contender::Redgrid].iter().chain(case.peers);
        all.copied().filter(|&contender| self.includes(contender)).collect()
    }

    pub fn check_cases(&self, known: &[&str]) -> Result<()> {
        for wanted in &self.cases {
            let exists = known.iter().any(|name| matches(wanted, name));
            ensure!(exists, "there is no case {wanted:?}; the cases are {}", known.join(", "));
        }
        Ok(())
    }
}

fn matches(wanted: &str, name: &str) -> bool {
    name == wanted || name.split('-').any(|word| word == wanted)
}

fn window(seconds: &str) -> Result<Duration> {
    let seconds: f64 = seconds.parse()?;
    ensure!((0.01..=3600.0).contains(&seconds), "a window lasts from 0.01 to 3600 seconds");
    Ok(Duration::from_secs_f64(seconds))
}
