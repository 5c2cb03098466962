//! `lock run` on a terminal, which also echoes what is typed: the marks below never appear in that.

use redgrid_testkit::{Server, eventually};

use crate::program::{Running, is_alive, state};

const ASK: &str = r#"sh -c 'echo "pid"=$$; read -r line; echo "got"=$line'"#;

#[test]
fn the_command_reads_the_terminal_and_gives_it_back() {
    let server = Server::start();
    for pipe in ["", "| cat"] {
        let script = format!("$REDGRID lock run job -- {ASK} {pipe}; read -r line; echo then=$line");
        let mut terminal = Running::on_terminal(&server.url(), &script);
        terminal.after("pid=");
        terminal.send("one\n");
        assert_eq!(terminal.after("got="), "one");
        terminal.send("two\n");
        assert_eq!(terminal.after("then="), "two");
        terminal.end().ok();
    }
}

#[test]
fn ctrl_c_releases_the_lock_and_ends_the_script() {
    let server = Server::start();
    for input in ["", "< /dev/null"] {
        let command = r#"sh -c 'echo pid=$$; exec sleep 600'"#;
        let script = format!("$REDGRID lock run job -- {command} {input}; echo next line");
        let mut terminal = Running::on_terminal(&server.url(), &script);
        terminal.after("pid=");
        terminal.send("\x03");
        assert!(!terminal.end().out.contains("next line"), "{input}");
        assert_eq!(server.cli(["EXISTS", "job"]), "0");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_terminal_follows_a_command_into_a_group_of_its_own() {
    let server = Server::start();
    let script = format!("$REDGRID lock run job -- timeout 600 {ASK}");
    let mut terminal = Running::on_terminal(&server.url(), &script);
    terminal.after("pid=");
    terminal.send("one\n");
    assert_eq!(terminal.after("got="), "one");
    terminal.end().ok();
}

#[test]
fn the_command_may_be_an_interactive_shell() {
    let server = Server::start();
    let mut terminal = Running::on_terminal(&server.url(), "$REDGRID lock run job -- bash --norc -i");
    terminal.send("echo \"locked\"=$($REDGRID cmd EXISTS job) $-; exit 4\n");
    let seen = terminal.after("locked=");
    assert!(seen.starts_with("1 ") && seen.contains('m'), "no lock or no job control: {seen}");
    terminal.end().fails(4, "");
}

/// An interactive shell whose job has been suspended, and the command's id.
fn suspended(server: &Server, lease: &str) -> (Running, String) {
    let mut shell = Running::on_terminal(&server.url(), "bash --norc -i");
    let script = r#"echo "pid"=$$; read -r _; echo "ready"=; read -r line; echo "got"=$line"#;
    shell.send(&format!("$REDGRID lock run job --lease {lease} -- sh -c '{script}'\n"));
    let command = shell.after("pid=");
    // Once it has read a line, it surely has the terminal.
    shell.send("\n");
    shell.after("ready=");
    shell.send("\x1a");
    shell.after("Stopped");
    eventually("the command is suspended too", || state(&command) == Some('T'));
    (shell, command)
}

#[test]
fn ctrl_z_suspends_the_job_and_fg_resumes_it() {
    let server = Server::start();
    let (mut shell, command) = suspended(&server, "5m");
    shell.send("fg; echo \"status\"=$?\n");
    eventually("the command runs again", || state(&command) != Some('T'));
    shell.send("one\n");
    assert_eq!((&*shell.after("got="), &*shell.after("status=")), ("one", "0"));
}

#[test]
fn a_job_that_lost_its_lock_while_suspended_does_not_go_on() {
    let server = Server::start();
    let (mut shell, command) = suspended(&server, "3s");
    eventually("the lock has run out", || server.cli(["EXISTS", "job"]) == "0");
    shell.send("fg; echo \"status\"=$?\n");
    assert_eq!(shell.after("status="), "76");
    assert!(!is_alive(&command));
}
