//! The results: printed as they come, and kept as Markdown.

use anyhow::{Error, Result};

use crate::cases::Case;
use crate::contender::Contender;
use crate::figures::Figures;
use crate::placement::Placement;
use crate::target::Verdict;

#[derive(Default)]
pub struct Report {
    tables: String,
    verdicts: Vec<(String, Verdict)>,
    /// Contenders and probes that gave an error or a wrong result.
    pub failures: usize,
}

impl Report {
    pub fn case(&mut self, case: &Case, placement: Placement, outcomes: Vec<(Contender, Result<Figures>)>) {
        let title = format!("{}, {placement}", case.name);
        println!("\n{title}: {}", case.summary());
        let mut results = Vec::new();
        for (contender, outcome) in outcomes {
            match outcome {
                Ok(figures) => results.push((contender, figures)),
                Err(error) => self.failure(&format!("{contender} in {title}"), &error),
            }
        }
        if results.is_empty() {
            return;
        }
        let table = table(&results, case.processes > 1);
        self.tables += &format!("\n### {title}\n\n{}\n\n{}", case.summary(), markdown(&table));
        print_aligned(&table);

        let Some((_, redgrid)) = results.iter().find(|(who, _)| *who == Contender::Redgrid) else { return };
        let targets = case.targets.iter().filter(|(only_in, _)| *only_in == placement);
        for verdict in targets.filter_map(|(_, target)| target.judge(redgrid, &results)) {
            self.verdict(&title, verdict);
        }
    }

    pub fn verdict(&mut self, title: &str, verdict: Verdict) {
        println!("  {}: {}; target {}", outcome(&verdict), verdict.measured, verdict.target);
        self.verdicts.push((title.into(), verdict));
    }

    pub fn failure(&mut self, what: &str, error: &Error) {
        println!("  FAILED: {what}: {error:#}");
        self.tables += &format!("\n**Failed:** {what}: {error:#}\n");
        self.failures += 1;
    }

    pub fn print_summary(&self) {
        let missed: Vec<_> = self.verdicts.iter().filter(|(_, verdict)| !verdict.met).collect();
        if !self.verdicts.is_empty() {
            println!("\n{} of {} targets met", self.verdicts.len() - missed.len(), self.verdicts.len());
        }
        for (title, verdict) in missed {
            println!("  missed in {title}: {}; target {}", verdict.measured, verdict.target);
        }
    }

    pub fn markdown(&self) -> String {
        let mut rows = vec![["case", "redgrid", "target", "result"].map(String::from).to_vec()];
        for (title, verdict) in &self.verdicts {
            rows.push(
                [title, &verdict.measured, &verdict.target, outcome(verdict)].map(String::from).to_vec(),
            );
        }
        format!("### Targets\n\n{}{}", markdown(&rows), self.tables)
    }
}

fn outcome(verdict: &Verdict) -> &'static str {
    if verdict.met { "met" } else { "missed" }
}

/// The first row is the heading.
fn table(results: &[(Contender, Figures)], with_shares: bool) -> Vec<Vec<String>> {
    let peers = results.iter().filter(|(who, _)| *who != Contender::Redgrid);
    let best_peer = peers.map(|(_, figures)| figures.rate).reduce(f64::max);
    let heading = ["client", "ops/s", "spread", "to best peer", "CPU/op", "p99", "server CPU", "shares"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    for (contender, figures) in results {
        rows.push(vec![
            contender.to_string(),
            format!("{}k", three_digits(figures.rate / 1e3)),
            percent(figures.spread),
            best_peer.map_or("-".into(), |best| format!("{:.2}x", figures.rate / best)),
            time(figures.cpu_per_operation),
            time(figures.p99),
            percent(figures.server_cores),
            figures.shares.iter().copied().map(percent).collect::<Vec<_>>().join(" "),
        ]);
    }
    rows.iter_mut().for_each(|row| row.truncate(heading.len() - usize::from(!with_shares)));
    rows
}

fn print_aligned(rows: &[Vec<String>]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in rows {
        print!("  {:1$}", row[0], width(0));
        (1..row.len()).for_each(|column| print!("  {:>1$}", row[column], width(column)));
        println!();
    }
}

fn markdown(rows: &[Vec<String>]) -> String {
    let mut lines: Vec<_> = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    lines.insert(1, format!("{}|\n", "|---".repeat(rows[0].len())));
    lines.concat()
}

fn percent(part: f64) -> String {
    format!("{:.0}%", part * 100.0)
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", three_digits(seconds * 1e6)),
        _ => format!("{} ms", three_digits(seconds * 1e3)),
    }
}

fn three_digits(number: f64) -> String {
    match number {
        ..10.0 => format!("{number:.2}"),
        ..100.0 => format!("{number:.1}"),
        _ => format!("{number:.0}"),
    }
}
