use redgrid_testkit::{Server, eventually};

use crate::program::{Running, redgrid, run};

fn value<'a>(shown: &'a str, title: &str) -> &'a str {
    shown.lines().find_map(|line| line.trim().strip_prefix(title)).unwrap_or_default().trim()
}

#[test]
fn a_stuck_holder_is_found_and_its_waiter_let_in() {
    let server = Server::start();
    let url = server.url();
    assert_eq!(run(&url, ["lock", "list"]).ok(), "");
    run(&url, ["lock", "show", "job"]).fails(1, "nobody has the lock \"job\"");

    let start = |script| {
        Running::start(&mut redgrid(&url, ["lock", "run", "job", "--lease", "10m", "--", "sh", "-c", script]))
    };
    let mut holder = start("echo in; read line");
    holder.after("in");
    let waiter = start("echo next");
    let show = || run(&url, ["lock", "show", "job"]).ok();
    eventually("the waiter shows", || value(&show(), "listening") == "1");

    let (shown, process) = (show(), format!(", process {}", holder.id()));
    assert!(value(&shown, "kind") == "plain" && value(&shown, "on").ends_with(&process), "{shown}");
    let left: f64 = value(&shown, "left").trim_end_matches('s').parse().unwrap();
    assert!((300.0..=600.0).contains(&left), "{shown}");
    let list = run(&url, ["lock", "list", "j*"]).ok();
    assert!(value(&list, "job").starts_with("plain  1") && list.trim_end().ends_with(&process), "{list}");
    assert_eq!(run(&url, ["lock", "list", "other*"]).ok(), "");

    run(&url, ["lock", "break", "job"]).fails(64, "--owner");
    run(&url, ["lock", "break", "job", "--owner", "other:1"]).fails(1, "nothing was changed");
    run(&url, ["lock", "break", "job", "--owner", value(&shown, "holder")]).ok();
    assert_eq!(waiter.end().ok(), "next\n");
    holder.send("\n");
    holder.end().fails(76, "no longer held");
}

#[test]
fn names_and_ids_never_reach_the_terminal_as_control_characters() {
    let server = Server::start();
    let (url, name, owner) = (server.url(), "a\x1b[2J\nb", "0123456789abcdef@\x1b]0;x\x07\u{9b}\u{202e}/7:1");
    server.cli(["HSET", name, owner, "1"]);
    server.cli(["RPUSH", &format!("redisson_lock_queue:{{{name}}}"), "\r\x08:2"]);
    let texts = [
        run(&url, ["lock", "list"]).ok(),
        run(&url, ["lock", "show", name]).ok(),
        run(&url, ["lock", "break", name, "--owner", "\x1b:3"]).fails(1, "does not have").err,
    ];
    for text in texts {
        assert!(text.contains(r#""a\u{1b}[2J\nb""#), "{text:?}");
        assert!(text.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')), "{text:?}");
    }
    run(&url, ["lock", "break", name, "--owner", owner]).ok();
}

#[test]
fn a_key_that_is_no_lock_is_refused_and_kept() {
    let server = Server::start();
    server.cli(["HSET", "user", "name", "ada"]);
    run(&server.url(), ["lock", "show", "user"]).fails(65, "not a lock");
    run(&server.url(), ["lock", "break", "user", "--owner", "name"]).fails(65, "not a lock");
    run(&server.url(), ["lock", "show", ""]).fails(64, "name is empty");
    assert_eq!(server.cli(["HGET", "user", "name"]), "ada");
}
