//! The command and its children, as a process group of their own that can be stopped as one.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpgid, getpgrp, getpid, getsid, kill_current_process_group,
    kill_process, kill_process_group, test_kill_process_group, waitpid,
};

use super::terminal::Terminal;
use super::watchdog::{Watchdog, shell};
use crate::failure::{Failure, Result, Status};
use crate::output;

/// No signal tells when a group's last member has gone.
const POLL: Duration = Duration::from_millis(5);
const GROUP_CHECK: Duration = Duration::from_millis(100);

pub struct Job {
    /// The time between TERM and KILL.
    pub grace: Duration,
    pid: Pid,
    /// The group that it starts in, and the one that it makes if it is a shell, `timeout` or `setsid`.
    groups: [Pid; 2],
    ending: Option<WaitStatus>,
    terminal: Option<Terminal>,
    watchdog: Watchdog,
    passed_on: Vec<Signal>,
    /// A TSTP was passed on, and the command has not stopped yet.
    suspending: bool,
    ended_with_terminal: bool,
}

pub enum Change {
    Stopped(i32),
    Ended,
}

impl Job {
    pub fn start(command: &[OsString], grace: Duration) -> Result<Self> {
        let mut watchdog = Watchdog::start(grace)?;
        // The group is made first, so that there is no instant at which the command runs unwatched.
        let mut founder = shell("read -r _", &[])?;
        let group = Pid::from_child(&founder);
        watchdog.watch(group);
        let child = Command::new(&command[0]).args(&command[1..]).process_group(group.as_raw_pid()).spawn();
        founder.kill().and_then(|()| founder.wait())?;
        let pid = Pid::from_child(&child.map_err(|error| {
            watchdog.dismiss();
            let status =
                if error.kind() == io::ErrorKind::NotFound { Status::NotFound } else { Status::CannotRun };
            Failure::new(status, format!("cannot run {}: {error}", output::quoted(command[0].as_bytes())))
        })?);
        watchdog.watch(pid);
        let job = Self {
            grace,
            pid,
            groups: [group, pid],
            ending: None,
            terminal: Terminal::open(),
            watchdog,
            passed_on: Vec::new(),
            suspending: false,
            ended_with_terminal: false,
        };
        if job.terminal.is_some() {
            job.resume(Terminal::is_interactive());
        }
        Ok(job)
    }

    pub fn pass_on(&mut self, signal: Signal) {
        if !self.passed_on.contains(&signal) {
            self.passed_on.push(signal);
        }
        match signal {
            // These mean something to one program, and would end its children.
            Signal::USR1 | Signal::USR2 => drop(kill_process(self.pid, signal)),
            Signal::TSTP => {
                self.suspending = true;
                self.signal(signal);
            }
            _ => self.wake_with(signal),
        }
    }

    /// What has become of the command since the last call.
    pub fn change(&mut self) -> io::Result<Option<Change>> {
        if self.ending.is_none() {
            let options = WaitOptions::NOHANG | WaitOptions::UNTRACED;
            let Some((_, status)) = waitpid(Some(self.pid), options)? else { return Ok(None) };
            if let Some(signal) = status.stopping_signal() {
                return Ok(Some(Change::Stopped(signal)));
            }
            self.ending = Some(status);
        }
        Ok(Some(Change::Ended))
    }

    /// Gives a stopped command the terminal that it wants, or else stops with it so that the shell takes over.
    pub fn follow_stop(&mut self, signal: i32, lock_left: impl Fn() -> Duration) {
        let wants_terminal = [Signal::TTIN, Signal::TTOU].iter().any(|wish| wish.as_raw() == signal);
        if wants_terminal && self.terminal.as_ref().is_some_and(Terminal::is_ours) {
            return self.resume(true);
        }
        let had_terminal = self.take_terminal_back();
        if !(std::mem::take(&mut self.suspending) || had_terminal || wants_terminal) {
            // Whoever stopped it will continue it, and the lock stays held meanwhile.
            return;
        }
        // The session's first group has no shell above it to continue it.
        if getsid(None) != Ok(getpgrp()) {
            self.signal(Signal::STOP);
            let _ = match had_terminal {
                true => kill_current_process_group(Signal::STOP),
                false => kill_process(getpid(), Signal::STOP),
            };
        } else if wants_terminal {
            return;
        }
        if lock_left() > self.grace {
            self.resume(had_terminal || wants_terminal);
        }
    }

    /// Moves the terminal after a command that has left its first group, where Ctrl-C would reach nobody. No
    /// signal tells of that, so this keeps looking, and never returns.
    pub async fn keep_terminal_with_command(&self) -> Infallible {
        while let Some(terminal) = &self.terminal {
            tokio::time::sleep(GROUP_CHECK).await;
            if getpgid(Some(self.pid)) == Ok(self.pid) && terminal.belongs_to(self.groups[0]) {
                terminal.take_back();
                self.resume(true);
            }
        }
        std::future::pending().await
    }

    /// Ends the whole group: TERM, and KILL for what is left after the grace.
    pub async fn stop(&mut self) {
        self.wake_with(Signal::TERM);
        let deadline = Instant::now() + self.grace;
        while self.change().is_ok() && self.groups.iter().any(|&group| test_kill_process_group(group).is_ok())
        {
            if Instant::now() >= deadline {
                self.signal(Signal::KILL);
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        self.let_go();
    }

    /// The result of a command that has ended. If it was cut short, its children must not outlive the lock.
    pub async fn finish(&mut self) -> Result {
        let signal = self.ending.and_then(WaitStatus::terminating_signal);
        match signal.is_some() || [Signal::INT, Signal::TERM].iter().any(|end| self.passed_on.contains(end)) {
            true => self.stop().await,
            false => self.let_go(),
        }
        match (signal, self.ending.and_then(WaitStatus::exit_status)) {
            (Some(signal), _) => Err(Failure::signalled(signal)),
            (_, Some(status @ 1..)) => Err(Failure::silent(status as u8)),
            _ => Ok(()),
        }
    }

    /// If Ctrl-C ended the command, ends this process by SIGINT too. A script goes on to its next line unless it
    /// gets the signal and sees its child die of it.
    pub fn repeat_interrupt(&self) {
        let interrupted = self.ending.and_then(WaitStatus::terminating_signal) == Some(Signal::INT.as_raw());
        let script = match (self.ended_with_terminal, self.passed_on.contains(&Signal::INT)) {
            _ if !interrupted || !self.terminal.as_ref().is_some_and(Terminal::is_ours) => return,
            (true, false) => "kill -s INT 0",
            (_, true) => "kill -s INT $$",
            _ => return,
        };
        // Only `exec` takes a signal handler away without `unsafe`.
        let _ = Command::new("/bin/sh").args(["-c", script]).exec();
    }

    fn let_go(&mut self) {
        self.ended_with_terminal = self.take_terminal_back();
        self.watchdog.dismiss();
    }

    fn take_terminal_back(&mut self) -> bool {
        self.terminal.as_ref().is_some_and(Terminal::take_back)
    }

    fn resume(&self, with_terminal: bool) {
        if let Some(terminal) = self.terminal.as_ref().filter(|_| with_terminal) {
            terminal.lend(getpgid(Some(self.pid)).unwrap_or(self.groups[0]));
        }
        self.signal(Signal::CONT);
    }

    /// A stopped process acts on no signal until it is continued.
    fn wake_with(&self, signal: Signal) {
        self.signal(signal);
        self.signal(Signal::CONT);
    }

    fn signal(&self, signal: Signal) {
        for group in self.groups {
            // It fails for a group that is empty.
            let _ = kill_process_group(group, signal);
        }
    }
}
