//! Times redgrid beside other Redis clients. docs/benchmarks.md describes the method.

mod arena;
mod cases;
mod contender;
mod deployment;
mod figures;
mod fixture;
mod options;
mod placement;
mod probes;
mod process;
mod redgrid_client;
mod redgrid_data;
mod redgrid_objects;
mod redgrid_sync;
mod report;
mod target;

use std::collections::hash_map::{Entry, HashMap};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use bench_worker::Endpoint;
use clap::Parser;

use arena::Arena;
use contender::Contender;
use options::Options;
use report::Report;

fn main() -> ExitCode {
    bench_worker::exit_code(run())
}

fn run() -> Result<()> {
    // The harness starts itself again to give redgrid a process of its own.
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [flag, name, endpoint @ ..] if flag == "--worker" && *name == Contender::RedgridRaw.to_string() => {
            bench_worker::serve::<redgrid_data::RedgridRaw>(&Endpoint::from_args(endpoint)?)
        }
        [flag, url] if flag == "--waiter" => probes::handover::wait(url),
        [flag, _name, endpoint @ ..] if flag == "--worker" => {
            bench_worker::serve::<redgrid_client::Redgrid>(&Endpoint::from_args(endpoint)?)
        }
        [flag, name, rounds] if flag == "--probe" => probes::run_here(name, rounds.parse()?),
        _ => bench(&Options::parse()),
    }
}

fn bench(options: &Options) -> Result<()> {
    let mut cases = cases::all();
    let summaries = cases.iter().map(|case| (case.name, case.summary()));
    let summaries: Vec<_> =
        summaries.chain(probes::ALL.iter().map(|it| (it.name, it.summary.into()))).collect();
    if options.list {
        summaries.iter().for_each(|(name, summary)| println!("{name:22}{summary}"));
        return Ok(());
    }
    options.check_cases(&summaries.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
    cases.retain(|case| options.selects(case.name) && !options.contenders(case).is_empty());
    let probes =
        probes::ALL.iter().filter(|it| options.selects(it.name) && options.includes(Contender::Redgrid));
    let probes: Vec<_> = probes.collect();
    ensure!(cases.len() + probes.len() > 0, "none of these contenders takes part in these cases");

    let mut programs = HashMap::new();
    for program in cases.iter().flat_map(|case| options.contenders(case)).map(Contender::program) {
        if let Entry::Vacant(entry) = programs.entry(program) {
            entry.insert(program.build()?);
        }
    }
    if options.build_only {
        return Ok(());
    }

    let mut report = Report::default();
    // Written after every case, so that a bad path shows at once and an interrupted run leaves its tables.
    let save = |report: &Report| match &options.markdown {
        Some(path) => std::fs::write(path, report.markdown())
            .with_context(|| format!("cannot write {}", path.display())),
        None => Ok(()),
    };
    for &placement in &options.placement {
        let cases: Vec<_> = cases.iter().filter(|case| case.has_target_in(placement)).collect();
        for cases in cases.chunk_by(|a, b| a.topology == b.topology) {
            let mut arena = Arena::open(cases[0].topology, placement, &programs)?;
            for case in cases {
                let outcomes =
                    arena.race(case, &options.contenders(case), options.rounds.get(), options.window);
                report.case(case, placement, outcomes);
                save(&report)?;
            }
        }
    }
    for probe in probes {
        println!("\n{}: {}", probe.name, probe.summary);
        match probe.run_apart(options.rounds.get()) {
            Ok(verdicts) => verdicts.into_iter().for_each(|verdict| report.verdict(probe.name, verdict)),
            Err(error) => report.failure(probe.name, &error),
        }
        save(&report)?;
    }
    report.print_summary();
    ensure!(report.failures == 0, "{} of the runs failed", report.failures);
    Ok(())
}
