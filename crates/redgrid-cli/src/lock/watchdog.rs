//! Stops the command if this process is killed, since nothing would renew its lock.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::Pid;

/// Each line names a group, and an empty one dismisses the watchdog. The kernel closes the pipe however its owner
/// dies, and then `read` fails.
const SCRIPT: &str = r#"trap '' HUP INT TERM
grace=$1 PATH=/usr/bin:/bin:$PATH
set --
while read -r group; do
  [ -n "$group" ] || exit
  set -- "$@" "-$group"
done
kill -s TERM -- "$@"
kill -s CONT -- "$@"
sleep "$grace"
kill -s KILL -- "$@""#;

/// Starts a script that reads from a pipe, in a process group of its own.
pub fn shell(script: &str, arguments: &[String]) -> io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "redgrid-watchdog"]).args(arguments).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().map_err(|error| io::Error::other(format!("cannot run /bin/sh: {error}")))
}

pub struct Watchdog(Child);

impl Watchdog {
    pub fn start(grace: Duration) -> io::Result<Self> {
        shell(SCRIPT, &[format!("{:.3}", grace.as_secs_f64())]).map(Self)
    }

    pub fn watch(&mut self, group: Pid) {
        self.tell(&format!("{}\n", group.as_raw_nonzero()));
    }

    fn tell(&mut self, line: &str) {
        if let Some(pipe) = &mut self.0.stdin {
            let _ = pipe.write_all(line.as_bytes());
        }
    }

    pub fn dismiss(&mut self) {
        self.tell("\n");
        let _ = self.0.wait();
    }
}
