//! Runs each example on a server of its own.

use std::process::Command;

use redgrid_testkit::Server;

#[track_caller]
fn output_of(program: &str) -> String {
    let server = Server::start();
    let output = Command::new(program).env("REDIS_URL", server.url()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_readme_shows_the_first_program_and_what_it_prints() {
    let readme = include_str!("../../../README.md");
    let blocks: Vec<_> =
        readme.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let (_summary, program) = include_str!("../../src/bin/first.rs").split_once("\n\n").unwrap();
    assert_eq!(blocks, [program], "each Rust block in the README must be an example that a test runs");

    assert_eq!(output_of(env!("CARGO_BIN_EXE_first")), "order 1 leaves 9 in stock\n");
    assert!(readme.contains("order 1 leaves 9 in stock"));
}

#[test]
fn lock() {
    assert_eq!(
        output_of(env!("CARGO_BIN_EXE_lock")),
        "20 deposits of 5 make 100\n\
         a rival's try succeeds: false\n\
         a rival's wait ends in LockBusy\n\
         the work ends in LockLost\n"
    );
}

#[test]
fn cache() {
    assert_eq!(
        output_of(env!("CARGO_BIN_EXE_cache")),
        "(Some(450), Some(450), None) took 2 queries\ntea now costs Some(400)\n"
    );
}

#[test]
fn blocking() {
    assert_eq!(output_of(env!("CARGO_BIN_EXE_blocking")), "Some(Page { title: \"Home\" }) has 4 views\n");
}

#[test]
fn sources() {
    assert_eq!(output_of(env!("CARGO_BIN_EXE_sources")), "default: 1\nreports: 2\n");
}
