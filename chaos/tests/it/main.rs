//! The short run, and the proof that it can fail.

use std::process::Command;

/// Whether it passed, and what it printed.
fn chaos(args: &[&str]) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_redgrid-chaos")).args(args).output().unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn every_kind_holds_on_every_topology_under_every_fault() {
    let minutes = if redgrid_testkit::full() { "3" } else { "0" };
    let (passed, report) = chaos(&["--seed", "1", "--minutes", minutes]);
    assert!(passed, "{report}");
    for scenario in ["standalone", "replicated", "sentinel", "cluster", "redlock", "empty"] {
        assert!(report.contains(&format!("{scenario}: ok")), "{report}");
    }
}

#[test]
fn a_broken_lock_fails_the_run_and_its_history_fails_again() {
    let (passed, report) = chaos(&["--seed", "1", "--only", "broken"]);
    assert!(!passed && report.contains("overlap: ") && report.contains("token did not rise: "), "{report}");
    assert!(!report.contains("incomplete"), "{report}");

    let history = report.split_once("the history is in ").unwrap().1.trim();
    let (passed, report) = chaos(&["--check", history]);
    std::fs::remove_file(history).unwrap();
    assert!(!passed && report.contains("overlap: "), "{report}");
}
