//! Stops the command if this process is killed, since nothing would renew its lock.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::Pid;

/// The first line names the group and a second dismisses the watchdog. The kernel closes the pipe however its
/// owner dies, and then the second `read` fails.
const SCRIPT: &str = r#"trap '' HUP INT TERM
read -r group || exit
read -r _ && exit
kill -s TERM -- "-$group" || exit
kill -s CONT -- "-$group"
sleep "$1"
kill -s KILL -- "-$group""#;

pub struct Watchdog(Child);

impl Watchdog {
    pub fn start(grace: Duration) -> io::Result<Self> {
        let child = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "redgrid-watchdog", &format!("{:.3}", grace.as_secs_f64())])
            .env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        child.map(Self).map_err(|error| io::Error::other(format!("cannot run /bin/sh: {error}")))
    }

    pub fn watch(&mut self, group: Pid) {
        self.tell(&format!("{}\n", group.as_raw_nonzero()));
    }

    pub fn dismiss(&mut self) {
        self.tell("\n");
        let _ = self.0.wait();
    }

    fn tell(&mut self, line: &str) {
        if let Some(pipe) = &mut self.0.stdin {
            let _ = pipe.write_all(line.as_bytes());
        }
    }
}
