//! Every way to end with a status other than 0.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use redgrid::ErrorKind;
use rustix::process::Signal;

use crate::output;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Mostly from sysexits.h, so that they stand apart from those of a command run under a lock.
#[derive(Clone, Copy)]
pub enum Status {
    Oversold = 1,
    Usage = 64,
    Refused = 65,
    Unreachable = 69,
    Other = 70,
    Busy = 75,
    Lost = 76,
    Credentials = 77,
    Config = 78,
    CannotRun = 126,
    NotFound = 127,
}

impl Status {
    pub const HELP: &str = "\
Exit statuses:
  64  bad arguments            75  the lock is busy
  65  the server refused       76  the lock was lost
  69  no answer from a server  77  wrong credentials
  70  any other failure        78  bad URL or config file";
}

pub struct Failure {
    status: u8,
    message: Option<String>,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        Self { status: status as u8, message: Some(message.to_string()) }
    }

    /// A plain no, with the status that `grep` and `test` have for one.
    pub fn not_so(message: impl Display) -> Self {
        Self { status: 1, message: Some(message.to_string()) }
    }

    pub fn silent(status: u8) -> Self {
        Self { status, message: None }
    }

    /// What a shell reports for a process that this signal ended.
    pub fn signalled(number: i32) -> Self {
        Self::silent(128 + number as u8)
    }

    pub fn with_hint(self, hint: &str) -> Self {
        Self { message: self.message.map(|message| format!("{message} ({hint})")), ..self }
    }

    pub fn report(self) -> ExitCode {
        self.message.inspect(|message| output::remark(message));
        self.status.into()
    }
}

impl From<redgrid::Error> for Failure {
    fn from(error: redgrid::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidInput => Status::Usage,
            ErrorKind::Server | ErrorKind::WrongType | ErrorKind::Unsupported => Status::Refused,
            ErrorKind::Connection | ErrorKind::Timeout | ErrorKind::Protocol | ErrorKind::Unconfirmed => {
                Status::Unreachable
            }
            ErrorKind::LockBusy => Status::Busy,
            ErrorKind::LockLost => Status::Lost,
            ErrorKind::Auth => Status::Credentials,
            ErrorKind::Config => Status::Config,
            _ => Status::Other,
        };
        Self::new(status, error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(Status::Other, error)
    }
}

impl From<Signal> for Failure {
    fn from(signal: Signal) -> Self {
        Self::signalled(signal.as_raw())
    }
}
