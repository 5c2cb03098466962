use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redgrid_driver::settings::check_duration;
use redgrid_driver::{Command, FromReply, Reader, ToArgs};

use super::{invalid, keywords};
use crate::{Error, ErrorKind, Result};

/// What a write does to the expiry of a key or hash field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiry {
    /// It expires after this time.
    #[doc(alias("EX", "PX"))]
    After(Duration),
    /// It expires at this moment.
    #[doc(alias("EXAT", "PXAT"))]
    At(SystemTime),
    /// It keeps the expiry that it has.
    #[doc(alias = "KEEPTTL")]
    Keep,
    /// It no longer expires.
    #[doc(alias = "PERSIST")]
    Never,
}

impl Expiry {
    /// Appends it to a command such as `SET`, which by itself takes the expiry away.
    pub(crate) fn on_write(self, command: &mut Command) {
        match self {
            Self::Keep => command.push(b"KEEPTTL"),
            other => other.if_timed(command),
        }
    }

    /// Appends it to a command such as `GETEX`, which by itself keeps the expiry.
    pub(crate) fn on_read(self, command: &mut Command) {
        match self {
            Self::Never => command.push(b"PERSIST"),
            other => other.if_timed(command),
        }
    }

    fn if_timed(self, command: &mut Command) {
        let (word, millis) = match self {
            Self::After(ttl) => ("PX", check_duration("a time to live", ttl)),
            Self::At(moment) => ("PXAT", since_epoch(moment)),
            Self::Keep | Self::Never => return,
        };
        match millis {
            Ok(millis) => (word, millis.as_millis()).write_args(command),
            Err(error) => command.fail(error),
        }
    }
}

pub(crate) fn since_epoch(moment: SystemTime) -> Result<Duration> {
    moment.duration_since(UNIX_EPOCH).map_err(|_| invalid("a moment before 1970 cannot be sent"))
}

impl From<Duration> for Expiry {
    fn from(ttl: Duration) -> Self {
        Self::After(ttl)
    }
}

impl From<SystemTime> for Expiry {
    fn from(moment: SystemTime) -> Self {
        Self::At(moment)
    }
}

keywords! {
    /// When a new expiry is applied. No expiry counts as the latest one.
    ExpireIf {
        /// Only if there is none yet.
        #[doc(alias = "NX")]
        Unset = "NX",
        /// Only if there is one already.
        #[doc(alias = "XX")]
        Set = "XX",
        /// Only if it is later than the present one.
        #[doc(alias = "GT")]
        Later = "GT",
        /// Only if it is sooner than the present one.
        #[doc(alias = "LT")]
        Sooner = "LT",
    }
}

/// When a key or hash field expires: a [`Duration`] from now, or a [`SystemTime`].
///
/// As a reply it reads milliseconds, as `PTTL` and `PEXPIRETIME` give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ttl<T = Duration> {
    /// It does not exist.
    Missing,
    /// It exists and does not expire.
    Never,
    /// It expires.
    Expires(T),
}

impl<T> Ttl<T> {
    /// When it expires, if it exists and does.
    pub fn get(self) -> Option<T> {
        match self {
            Self::Expires(when) => Some(when),
            Self::Missing | Self::Never => None,
        }
    }

    pub(crate) fn read(reply: &mut Reader<'_>, convert: fn(u64) -> T) -> Result<Self> {
        Ok(match reply.read::<i64>()? {
            -1 => Self::Never,
            number => u64::try_from(number).map(convert).map_or(Self::Missing, Self::Expires),
        })
    }
}

impl FromReply for Ttl {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        Self::read(reply, Duration::from_millis)
    }
}

impl FromReply for Ttl<SystemTime> {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        Self::read(reply, |millis| UNIX_EPOCH + Duration::from_millis(millis))
    }
}

/// What came of giving a hash field an expiry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldExpiry {
    /// There is no such field.
    Missing,
    /// The [condition](ExpireIf) did not hold.
    Unchanged,
    /// It has the new expiry.
    Set,
    /// The moment had passed, so the field is gone.
    Deleted,
}

impl FromReply for FieldExpiry {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        read_code(reply, &[(-2, Self::Missing), (0, Self::Unchanged), (1, Self::Set), (2, Self::Deleted)])
    }
}

/// What came of taking a hash field's expiry away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldPersist {
    /// There is no such field.
    Missing,
    /// It had no expiry.
    Unchanged,
    /// It no longer expires.
    Persisted,
}

impl FromReply for FieldPersist {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        read_code(reply, &[(-2, Self::Missing), (-1, Self::Unchanged), (1, Self::Persisted)])
    }
}

pub(crate) fn read_code<T: Copy>(reply: &mut Reader<'_>, codes: &[(i64, T)]) -> Result<T> {
    let found = reply.read::<i64>()?;
    let meaning = codes.iter().find(|(code, _)| *code == found).map(|&(_, meaning)| meaning);
    meaning.ok_or_else(|| Error::new(ErrorKind::Decode, format!("the reply has the unknown code {found}")))
}
