//! Starting, stopping and freezing the server's process.

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{Shutdown, TcpStream};
use std::process::Child;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::{CONFIG, DATA, LOG, Role, Server};
use crate::wait::until;
use crate::{PATIENCE, Proxy, must};

/// How much of the log is quoted after a failure.
const LOG_LINES: usize = 10;

pub(super) struct Process {
    child: Child,
    frozen: bool,
}

impl Process {
    fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Only for a child that has not been waited for, whose id cannot be another's yet.
    fn signal(&self, signal: Signal) -> io::Result<()> {
        Ok(kill_process(Pid::from_child(&self.child), signal)?)
    }

    fn freeze(&mut self) -> io::Result<()> {
        self.signal(Signal::STOP)?;
        // A signal takes a moment, in which the server could still answer.
        let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        retry_on_intr(|| waitid(WaitId::Pid(Pid::from_child(&self.child)), options))?;
        self.frozen = true;
        Ok(())
    }

    fn thaw(&mut self) -> io::Result<()> {
        self.frozen = false;
        self.signal(Signal::CONT)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Server {
    /// Shuts the server down in good order, if it runs, and waits until it has gone.
    #[track_caller]
    pub fn stop(&self) {
        if let Ok(signalled) = self.with_process(|process| process.thaw().and(process.signal(Signal::TERM))) {
            must(signalled);
            must(until("the server has shut down", || Ok(self.pid().is_none())));
        }
    }

    /// Ends the server as a crash would, if it runs, and waits until it has gone.
    pub fn kill(&self) {
        *self.process.lock() = None;
    }

    /// Suspends the server. Connections are still accepted and stay open, but nothing is answered.
    #[track_caller]
    pub fn freeze(&self) {
        must(self.with_process(Process::freeze).flatten());
    }

    /// Lets a frozen server go on.
    #[track_caller]
    pub fn thaw(&self) {
        must(self.with_process(Process::thaw).flatten());
    }

    /// Kills the server if it runs, and starts it at the same address. It has its data if it is
    /// [`persistent`](crate::ServerBuilder::persistent), and is empty otherwise.
    #[track_caller]
    pub fn restart(&self) {
        must(self.launch(self.options.persistent));
    }

    /// Like [`restart`](Self::restart), but even a persistent server comes back empty.
    #[track_caller]
    pub fn restart_empty(&self) {
        must(self.launch(false));
    }

    /// Thaws or restarts the server if it needs that, and heals its proxy.
    #[track_caller]
    pub(crate) fn revive(&self) {
        if self.with_process(Process::thaw).is_err() {
            self.restart();
        }
        self.proxy.iter().chain(&self.bus_proxy).for_each(Proxy::heal);
    }

    /// Whether the server runs and is not frozen.
    pub fn is_up(&self) -> bool {
        self.with_process(|process| !process.frozen).unwrap_or(false)
    }

    /// The id of the server's process, while there is one.
    pub fn pid(&self) -> Option<u32> {
        self.with_process(|process| process.child.id()).ok()
    }

    fn with_process<T>(&self, act: impl FnOnce(&mut Process) -> T) -> io::Result<T> {
        let mut process = self.process.lock();
        process.take_if(Process::has_exited);
        process.as_mut().map(act).ok_or_else(|| io::Error::other(format!("{self:?} is not running")))
    }

    pub(super) fn launch(&self, keep_data: bool) -> io::Result<()> {
        self.kill();
        let data = self.sandbox.file(DATA);
        if !keep_data && data.exists() {
            // A killed server's child may still be saving into the folder, which a rename does not mind.
            let discarded = tempfile::tempdir_in(self.folder())?;
            fs::rename(&data, discarded.path().join(DATA))?;
        }
        fs::create_dir_all(&data)?;
        let log = File::options().create(true).append(true).open(self.sandbox.file(LOG))?;
        let child = self
            .sandbox
            .command(&self.program.server)
            .arg(self.sandbox.file(CONFIG))
            .args((self.options.role == Role::Sentinel).then_some("--sentinel"))
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        *self.process.lock() = Some(Process { child, frozen: false });

        let ready = until("it answers", || {
            self.pid().ok_or_else(|| io::Error::other("it exited"))?;
            Ok(self.greet().is_ok() && !(keep_data && self.info("loading").as_deref() == Some("1")))
        });
        if ready.is_ok() && self.version().is_valkey() {
            // Its scripting engine has run commands of its own, which a test must not count.
            let _ = self.try_cli(["CONFIG", "RESETSTAT"]);
        }
        ready.map_err(|error| {
            io::Error::other(format!(
                "{} did not start: {error}. Its log ends:
{}",
                self.version(),
                self.log_tail()
            ))
        })
    }

    fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES)..].join(
            "
",
        )
    }

    /// Connects and hangs up. When the server hangs up too it is serving, and it has counted no command.
    fn greet(&self) -> io::Result<()> {
        let mut stream = TcpStream::connect(self.port.addr())?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.shutdown(Shutdown::Write)?;
        stream.read_to_end(&mut Vec::new()).map(drop)
    }
}

impl Drop for Server {
    /// The log is about to be removed, and it may say why the test failed.
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The log of {self:?} ends:\n{}", self.log_tail());
        }
    }
}
