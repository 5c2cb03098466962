use std::fmt;

/// What the driver knows about one command.
#[derive(Debug)]
pub struct Spec {
    /// The name in upper case.
    pub name: &'static str,
    /// What it may do.
    pub access: Access,
    /// Where its keys are.
    pub keys: Keys,
    /// Where its timeout is, if it can block.
    pub wait: Option<Wait>,
    /// The first Redis that has it.
    pub since: Version,
}

/// What a command may do, which decides where it may run and whether it may run twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only reads data: a replica may serve it, and it may be sent again.
    Read,
    /// Only asks about the server: it may be sent again, and goes to the master.
    Inspect,
    /// May change something.
    Write,
    /// Depends on or changes the state of its connection, so it needs a session.
    Session,
    /// Would break the pairing of commands and replies, or is the driver's own business.
    Reserved,
}

/// Where a command's keys are. Its name is argument 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys {
    /// It has none.
    None,
    /// One, at this position.
    At(u8),
    /// From the first position to the second in steps of the third. A negative position counts from the end.
    Range(u8, i8, u8),
    /// A count at this position, then that many keys in steps of the second number.
    Counted(u8, u8),
    /// A destination, a count, then that many keys.
    DestinationAndCounted,
    /// The first half of what follows `STREAMS`.
    Streams,
    /// The first argument, and what follows `STORE` or `STOREDIST` among the options from this position on.
    SourceAndStore(u8),
    /// The third argument, or if that is empty all that follows `KEYS`.
    Migrated,
}

/// Where a blocking command says how long it waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// In seconds, as its first argument.
    First,
    /// In seconds, as its last argument.
    Last,
    /// In milliseconds, as its last argument.
    LastInMillis,
    /// In milliseconds after `BLOCK`; without that it does not block.
    BlockOption,
}

/// A server's major and minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

impl Version {
    /// The oldest Redis that the driver supports.
    pub const OLDEST: Self = Self(6, 2);

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('.').map(|part| part.parse().ok());
        Some(Self(parts.next()??, parts.next()??))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
