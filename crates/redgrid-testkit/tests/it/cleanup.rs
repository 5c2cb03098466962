//! Nothing is left behind, however a test ends.

use std::env;
use std::io::{self, BufRead, BufReader};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::process::CommandExt;
use std::panic::catch_unwind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;

use redgrid_testkit::{Server, eventually};
use rustix::process::{Pid, Signal, kill_process_group};

const CHILD: &str = "REDGRID_TESTKIT_CHILD";

/// Runs one test of this binary in a process of its own.
fn child(test: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &format!("cleanup::{test}"), "--nocapture"]).env(CHILD, "1");
    command
}

fn is_gone(addr: SocketAddr, folder: &Path) -> bool {
    !folder.exists() && TcpStream::connect(addr).is_err()
}

#[test]
fn a_panic_removes_a_frozen_server() {
    let (tell, told) = mpsc::channel();
    let outcome = catch_unwind(|| {
        let server = Server::start();
        server.freeze();
        tell.send((server.addr(), server.folder().to_owned())).unwrap();
        panic!("as a failing test does");
    });
    let (addr, folder) = told.recv().unwrap();
    assert!(outcome.is_err() && is_gone(addr, &folder));
}

#[test]
fn a_signal_to_the_test_process_removes_its_servers() {
    if env::var_os(CHILD).is_some() {
        let servers = [Server::start(), Server::start()];
        servers[1].freeze();
        for server in &servers {
            eprintln!("{} {}", server.addr(), server.folder().display());
        }
        io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    // A shell has its background jobs ignore SIGINT. The child then ends with its input, and must clean up as well.
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let mut command = child("a_signal_to_the_test_process_removes_its_servers");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let mut process = command.spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let lines: Vec<_> = lines.take(2).map(Result::unwrap).collect();
        let servers = [&lines[0], &lines[1]].map(|line| {
            let (addr, folder) = line.split_once(' ').unwrap();
            (addr.parse().unwrap(), Path::new(folder))
        });
        assert!(servers.iter().all(|(addr, folder)| folder.exists() && TcpStream::connect(addr).is_ok()));
        kill_process_group(Pid::from_child(&process), signal).unwrap();
        process.wait().unwrap();
        eventually("the servers are gone", || servers.iter().all(|(addr, folder)| is_gone(*addr, folder)));
    }
}

#[test]
fn a_missing_program_is_explained() {
    if env::var_os(CHILD).is_some() {
        return eprintln!("{}", Server::try_start().unwrap_err());
    }
    for (named, expected) in [
        ("", "install one, or set REDGRID_SERVER"),
        ("/no/such/server", "REDGRID_SERVER is \"/no/such/server\""),
        ("/bin/echo", "is not a Redis or Valkey server"),
    ] {
        let mut command = child("a_missing_program_is_explained");
        command.envs([("REDGRID_SERVER", named), ("PATH", "/no/such"), ("XDG_CACHE_HOME", "/no/such")]);
        let printed = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(printed.contains(expected), "{printed}");
    }
}
