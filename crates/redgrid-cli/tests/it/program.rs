//! Running the program and watching what it does.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use redgrid_testkit::{PATIENCE, eventually};
use rustix::process::{Pid, Signal, kill_process};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_redgrid");

/// The program with `REDIS_URL` set, so that no test can reach the default server.
pub fn redgrid(url: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(args).env("REDIS_URL", url);
    command
}

#[track_caller]
pub fn run(url: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Ended {
    Running::start(&mut redgrid(url, args)).end()
}

/// Whether a process exists and is not a zombie.
pub fn is_alive(pid: &str) -> bool {
    state(pid).is_some_and(|state| state != 'Z')
}

/// The letter that `ps` shows for a process.
pub fn state(pid: &str) -> Option<char> {
    let text = match cfg!(target_os = "linux") {
        true => std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(')')?.1.to_owned(),
        false => String::from_utf8(Command::new("ps").args(["-o", "stat=", "-p", pid]).output().ok()?.stdout)
            .ok()?,
    };
    text.trim().chars().next()
}

pub struct Running {
    child: Child,
    out: Capture,
    err: Capture,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().unwrap();
        Self {
            out: Capture::of(child.stdout.take().unwrap()),
            err: Capture::of(child.stderr.take().unwrap()),
            child,
        }
    }

    /// A shell script on a terminal of its own, with the program as `$REDGRID`.
    pub fn on_terminal(url: &str, script: &str) -> Self {
        let mut command = Command::new("script");
        match cfg!(target_os = "linux") {
            true => command.args(["-qec", script, "/dev/null"]),
            false => command.args(["-q", "/dev/null", "bash", "-c", script]),
        };
        let variables = [("REDIS_URL", url), ("REDGRID", PROGRAM), ("SHELL", "/bin/bash"), ("TERM", "xterm")];
        Self::start(command.envs(variables).env("HISTFILE", "/dev/null").env_remove("NO_COLOR"))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn send(&mut self, input: &str) {
        self.child.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
    }

    /// Waits for a whole line that has `mark`, and returns what follows that.
    #[track_caller]
    pub fn after(&self, mark: &str) -> String {
        let started = Instant::now();
        loop {
            let text = self.out.text();
            if let Some((rest, _)) = text.split_once(mark).and_then(|(_, rest)| rest.split_once('\n')) {
                return rest.trim().to_owned();
            }
            assert!(started.elapsed() < PATIENCE, "no {mark:?} in {text:?}; errors: {:?}", self.err.text());
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Waits until the process has gone, and all that shared its output too.
    #[track_caller]
    pub fn end(mut self) -> Ended {
        eventually("the program and its children have ended", || {
            self.child.try_wait().unwrap().is_some()
                && self.out.reader.is_finished()
                && self.err.reader.is_finished()
        });
        let (status, bytes) = (self.child.wait().unwrap().code(), self.out.bytes.lock().unwrap().clone());
        Ended { status, bytes, out: self.out.text().replace("\r\n", "\n"), err: self.err.text() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let (filled, mut buffer) = (bytes.clone(), [0; 8192]);
        let reader = thread::spawn(move || {
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                filled.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }
}

#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Ended {
    /// The output of a run that succeeded with no remark.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!((self.status, &*self.err), (Some(0), ""), "{}", self.out);
        self.out
    }

    #[track_caller]
    pub fn fails(self, status: i32, cause: &str) -> Self {
        assert!(self.status == Some(status) && self.err.contains(cause), "not {status}, {cause:?}: {self:?}");
        self
    }
}
