//! Lending the terminal to the command's process group, as a shell does to a job.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, IsTerminal};

use nix::sys::signal::{SigSet, Signal};
use rustix::process::{Pid, getpgrp};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

pub struct Terminal {
    device: File,
    lent: Cell<bool>,
}

impl Terminal {
    /// The controlling terminal, if there is one.
    pub fn open() -> Option<Self> {
        Some(Self { device: File::open("/dev/tty").ok()?, lent: Cell::new(false) })
    }

    /// Whether the command should have the terminal from the start. In a pipeline a pager may need it, so there
    /// the command gets it only when it asks.
    pub fn is_interactive() -> bool {
        io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    pub fn is_ours(&self) -> bool {
        self.belongs_to(getpgrp())
    }

    pub fn belongs_to(&self, group: Pid) -> bool {
        tcgetpgrp(&self.device) == Ok(group)
    }

    /// Does nothing in the background.
    pub fn lend(&self, group: Pid) {
        if self.is_ours() && tcsetpgrp(&self.device, group).is_ok() {
            self.lent.set(true);
        }
    }

    /// Tells whether it had been lent.
    pub fn take_back(&self) -> bool {
        let was_lent = self.lent.take();
        if was_lent {
            // Asking from the background would otherwise stop this process.
            let stop = SigSet::from(Signal::SIGTTOU);
            let _ = stop.thread_block();
            let _ = tcsetpgrp(&self.device, getpgrp());
            let _ = stop.thread_unblock();
        }
        was_lent
    }
}
