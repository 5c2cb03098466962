use std::fs;

use redgrid_testkit::{Server, eventually};
use rustix::process::Signal;

use crate::program::{PROGRAM, Running, is_alive, redgrid, run};

/// A shell and its child, both deaf to TERM. Prints the child's id.
const STUBBORN: &str = "trap '' TERM; sleep 600 & echo pid $!; wait";

fn start(server: &Server, options: &str, script: &str) -> Running {
    let words = ["lock", "run", "job"].into_iter().chain(options.split_whitespace());
    Running::start(&mut redgrid(&server.url(), words.chain(["--", "sh", "-c", script])))
}

fn is_locked(server: &Server) -> bool {
    server.cli(["EXISTS", "job"]) == "1"
}

fn wait_for_a_waiter(server: &Server) {
    eventually("a waiter listens", || server.cli(["PUBSUB", "CHANNELS"]).contains("{job}"));
}

#[test]
fn the_status_is_passed_on_and_the_lock_released() {
    let server = Server::start();
    for (script, status) in [("true", 0), ("exit 3", 3), ("exit 255", 255), ("kill -s KILL $$", 137)] {
        let ended = start(&server, "--wait 0", script).end();
        assert_eq!((ended.status, &*ended.err, is_locked(&server)), (Some(status), "", false), "{script}");
    }
    for (program, status) in [("no-such-program", 127), ("/dev/null", 126)] {
        run(&server.url(), ["lock", "run", "job", "--", program]).fails(status, program);
        assert!(!is_locked(&server));
    }
    server.cli(["SET", "job", "text"]);
    assert_eq!(start(&server, "--wait 0", "echo ran").end().fails(65, "job").out, "");
}

#[test]
fn rivals_give_up_or_wait_their_turn() {
    let server = Server::start();
    let mut holder = start(&server, "", "echo held; read -r line; echo \"got $line\"");
    holder.after("held");
    for wait in ["--wait 0", "--wait 1s"] {
        assert_eq!(start(&server, wait, "echo ran").end().fails(75, "job").out, "");
    }
    eventually("they have gone", || server.cli(["PUBSUB", "CHANNELS"]).is_empty());

    let waiter = start(&server, "", "echo ran");
    wait_for_a_waiter(&server);
    holder.send("input\n");
    assert_eq!(holder.end().ok(), "held\ngot input\n");
    assert_eq!(waiter.end().ok(), "ran\n");
}

#[test]
fn commands_never_overlap() {
    let (server, count) = (Server::start(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&count, "0").unwrap();
    let script = format!("n=$(cat '{0}'); sleep 0.02; echo $((n + 1)) > '{0}'", count.path().display());
    for rival in [(); 8].map(|()| start(&server, "", &script)) {
        rival.end().ok();
    }
    assert_eq!(fs::read_to_string(&count).unwrap(), "8\n");
}

#[test]
fn the_lease_is_renewed() {
    let server = Server::start();
    let mut holder = start(&server, "--lease 3s", "echo held; read -r _");
    holder.after("held");
    assert!((1..=3000).contains(&server.cli(["PTTL", "job"]).parse::<i64>().unwrap()));
    eventually("it has outlived its first lease", || server.calls("PEXPIRE") > 4);
    holder.send("\n");
    holder.end().ok();
}

#[test]
fn signals_reach_the_command_while_the_lock_is_held() {
    let server = Server::start();
    let signals =
        [("TERM", Signal::TERM), ("INT", Signal::INT), ("QUIT", Signal::QUIT), ("USR1", Signal::USR1)];
    for (name, signal) in signals {
        let trap = format!("trap '\"{PROGRAM}\" cmd EXISTS job; exit 9' {name}");
        let holder =
            start(&server, "", &format!("ulimit -c 0; {trap}; echo held; while :; do sleep 0.05; done"));
        holder.after("held");
        holder.signal(signal);
        assert_eq!(holder.end().fails(9, "").out, "held\n1\n", "{name}");
        assert!(!is_locked(&server));
    }
}

#[test]
fn children_of_a_signalled_command_do_not_outlive_the_lock() {
    let server = Server::start();
    let holder = start(&server, "", "sh -c \"trap '' TERM; echo held; exec sleep 600\" & wait");
    holder.after("held");
    holder.signal(Signal::TERM);
    holder.end().fails(143, "");
    assert!(!is_locked(&server));
}

#[test]
fn a_signal_ends_a_wait() {
    let server = Server::start();
    server.cli(["HSET", "job", "rival:1", "1"]);
    let waiter = start(&server, "", "echo ran");
    wait_for_a_waiter(&server);
    waiter.signal(Signal::TERM);
    assert_eq!(waiter.end().fails(143, "").out, "");
    assert_eq!(server.cli(["HKEYS", "job"]), "rival:1");
}

#[test]
#[cfg(target_os = "linux")]
fn nohup_keeps_its_effect() {
    let server = Server::start();
    let mut command = std::process::Command::new("nohup");
    command.args([PROGRAM, "lock", "run", "job", "--", "sh", "-c", "kill -s HUP $$ $PPID; echo alive"]);
    assert_eq!(Running::start(command.env("REDIS_URL", server.url())).end().ok(), "alive\n");
}

#[test]
fn a_lost_lock_stops_the_command_and_its_children() {
    let server = Server::start();
    let script = "trap '' TERM; sleep 600 & trap 'echo asked' TERM; echo pid $!; while :; do wait; done";
    let holder = start(&server, "--lease 4s", script);
    let child = holder.after("pid");
    server.cli(["EVAL", "redis.call('DEL', 'job') redis.call('HSET', 'job', 'rival:1', 1)", "0"]);
    assert!(holder.end().fails(76, "the command was stopped").out.contains("asked"));
    eventually("the child has gone", || !is_alive(&child));
    assert_eq!(server.cli(["HKEYS", "job"]), "rival:1");
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_makes_its_own_group_is_waited_for_and_stopped() {
    let server = Server::start();
    let words = ["lock", "run", "job", "--lease", "2s", "--", "setsid", "sh", "-c", STUBBORN];
    let holder = Running::start(&mut redgrid(&server.url(), words));
    holder.after("pid");
    assert_eq!(server.cli(["DEL", "job"]), "1");
    holder.end().fails(76, "the command was stopped");
}

#[test]
fn a_loss_is_reported_even_if_the_command_has_ended() {
    let server = Server::start();
    start(&server, "", &format!("'{PROGRAM}' cmd DEL job")).end().fails(76, "no longer held");
}

#[test]
fn a_silent_server_stops_the_command() {
    let server = Server::start();
    let holder = start(&server, "--lease 2s", STUBBORN);
    holder.after("pid");
    server.freeze();
    holder.end().fails(76, "the command was stopped");
}

#[test]
fn the_command_does_not_outlive_a_killed_redgrid() {
    let server = Server::start();
    let holder = start(&server, "--lease 2s", STUBBORN);
    let child = holder.after("pid");
    holder.signal(Signal::KILL);
    assert_eq!(holder.end().status, None);
    eventually("the child has gone and the lock has run out", || !is_alive(&child) && !is_locked(&server));
}
