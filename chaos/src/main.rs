//! Runs real processes on redgrid under faults, and checks the history. docs/locks.md says what is checked.
//!
//! [`workloads`] say what the processes do, [`faults`] what is done to them, and [`checks`] what must hold. The
//! checks see nothing but the [`history`].

mod checks;
mod crew;
mod deployment;
mod faults;
mod history;
mod plan;
mod run;
mod worker;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{io, thread};

use clap::Parser;

use plan::{Plan, Scenario};

/// How many of one run's violations are printed.
const MAX_SHOWN: usize = 10;

/// Runs Rust and Java processes on redgrid's locks under faults, and checks the history
#[derive(Parser)]
#[command(name = "./x chaos")]
struct Options {
    /// Decides the order of the faults, their victims and the hold times [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Starts new rounds, each with the next seed, for this long; 0 is one round
    #[arg(long, value_name = "M", default_value_t = 0)]
    minutes: u32,
    /// Runs only these [default: all but broken]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<Scenario>,
    /// Checks a history that a failed run has left, and runs nothing
    #[arg(long, value_name = "FILE", exclusive = true)]
    check: Option<PathBuf>,
    #[arg(long, hide = true, exclusive = true)]
    worker: Option<String>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let passed = match (&options.worker, &options.check) {
        (Some(assignment), _) => worker::serve(assignment),
        (_, Some(file)) => check(&file.display().to_string(), file),
        _ => rounds(&options),
    };
    ExitCode::from(u8::from(!passed.inspect_err(|error| eprintln!("chaos: {error}")).unwrap_or(false)))
}

fn rounds(options: &Options) -> io::Result<bool> {
    let scenarios = if options.only.is_empty() { &Scenario::SOUND } else { &options.only[..] };
    let (start, mut seed) = (Instant::now(), options.seed.unwrap_or_else(|| fastrand::u32(..1_000_000)));
    loop {
        println!("seed {seed}");
        let results: Vec<_> = thread::scope(|scope| {
            let runs: Vec<_> = scenarios
                .iter()
                .map(|&scenario| scope.spawn(move || run_and_check(scenario, seed)))
                .collect();
            runs.into_iter().map(|run| run.join().unwrap_or(Ok(false))).collect()
        });
        let passed = results.into_iter().try_fold(true, |all, passed| io::Result::Ok(all & passed?))?;
        if !passed || start.elapsed().as_secs() / 60 >= options.minutes.into() {
            return Ok(passed);
        }
        seed = seed.wrapping_add(1);
    }
}

fn run_and_check(scenario: Scenario, seed: u32) -> io::Result<bool> {
    let (file, path) = tempfile::Builder::new()
        .prefix(&format!("redgrid-chaos-{scenario}-{seed}-"))
        .suffix(".jsonl")
        .tempfile()?
        .into_parts();
    run::run(&Plan::new(scenario, seed), file);
    let passed = check(&scenario.to_string(), &path)?;
    if !passed {
        println!("{scenario}: the history is in {}", path.keep()?.display());
    }
    Ok(passed)
}

fn check(title: &str, file: &Path) -> io::Result<bool> {
    let records = history::read(file)?;
    let mut violations = checks::all(&records);
    violations.sort_by(|a, b| a.split(':').next().cmp(&b.split(':').next()));
    let verdict =
        if violations.is_empty() { "ok".into() } else { format!("{} VIOLATIONS", violations.len()) };
    // Many of one sort must not hide another.
    let sorts = violations.chunk_by(|a, b| a.split(':').next() == b.split(':').next());
    let shown: String =
        sorts.flat_map(|sort| sort.iter().take(MAX_SHOWN)).map(|text| format!("\n  {text}")).collect();
    println!("{title}: {verdict}; {}{shown}", checks::summary(&records));
    Ok(violations.is_empty())
}
