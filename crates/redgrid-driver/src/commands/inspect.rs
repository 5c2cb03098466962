//! Reading keys and waits out of a command's arguments, as its [`Spec`](super::Spec) places them.

use std::time::Duration;

use super::{Access, Command, Flag, Keys, Wait};
use crate::settings::MAX_DURATION;
use crate::topology::slot;
use crate::{Error, ErrorKind, Result};

impl Command {
    /// The keys, in order.
    #[doc(hidden)]
    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        let count = self.arguments().len();
        let counted = |at: usize, step: usize| {
            (
                at + 1,
                self.number_at::<usize>(at).unwrap_or(0).saturating_mul(step).saturating_add(at + 1),
                step,
            )
        };
        let (first, end, step) = match self.spec().keys {
            Keys::None => (0, 0, 1),
            Keys::At(at) => (at.into(), usize::from(at) + 1, 1),
            Keys::Range(first, last, step) => {
                let end = usize::try_from(last + 1).ok().filter(|_| last >= 0);
                (first.into(), end.unwrap_or(count.saturating_add_signed((last + 1).into())), step.into())
            }
            Keys::Counted(at, step) => counted(at.into(), step.into()),
            Keys::DestinationAndCounted => counted(2, 1),
            Keys::Streams => {
                let first = self.stream_option("STREAMS").unwrap_or(count);
                (first, first + (count - first) / 2, 1)
            }
            Keys::SourceAndStore(options) => {
                let operands = [("BY", 1), ("GET", 1), ("STORE", 1), ("STOREDIST", 1)];
                let stores = self.options(options.into(), &operands).filter(|(_, word)| {
                    word.eq_ignore_ascii_case(b"STORE") || word.eq_ignore_ascii_case(b"STOREDIST")
                });
                stores.last().map_or((1, 2, 1), |(at, _)| (1, at + 1, at - 1))
            }
            Keys::Migrated => self
                .after_option("KEYS", 6, &[("AUTH", 1), ("AUTH2", 2)])
                .map_or((3, 4, 1), |at| (at, count, 1)),
        };
        let destination = usize::from(self.spec().keys == Keys::DestinationAndCounted);
        let arguments = self.arguments();
        arguments.clone().skip(1).take(destination).chain(arguments.take(end).skip(first).step_by(step))
    }

    /// The cluster slot of its keys, or `None` if it has no key.
    #[inline]
    pub(crate) fn slot(&self) -> Result<Option<u16>> {
        match self.spec().keys {
            Keys::At(at) => Ok(self.arguments().nth(at.into()).map(slot)),
            _ if self.has(Flag::Transaction) => Ok(self.fixed_slot()),
            _ => common_slot(self.keys()),
        }
    }

    /// Where it says how long it blocks, and how long that is.
    #[inline]
    pub(crate) fn wait(&self) -> Option<(usize, Duration)> {
        let (at, unit) = match self.spec().wait? {
            Wait::First => (1, 1.0),
            Wait::Last => (self.arguments().len() - 1, 1.0),
            Wait::LastInMillis => (self.arguments().len() - 1, 0.001),
            Wait::BlockOption => (self.stream_option("BLOCK")?, 0.001),
        };
        // The server refuses what is not a timeout, without blocking.
        let seconds = self.number_at::<f64>(at).filter(|seconds| *seconds >= 0.0)? * unit;
        let wait = Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds > 0.0);
        Some((at, wait.map_or(MAX_DURATION, |wait| wait.min(MAX_DURATION))))
    }

    /// Like its spec's access, but for `CLIENT` by its subcommand.
    #[inline]
    pub(crate) fn access(&self) -> Access {
        match self.spec().name {
            "MULTI" if self.has(Flag::Transaction) => Access::Write,
            "CLIENT" if self.subcommand_is(&["REPLY"]) => Access::Reserved,
            "CLIENT" if self.subcommand_is(&["TRACKING", "CACHING", "NO-TOUCH", "NO-EVICT", "SETNAME"]) => {
                Access::Session
            }
            "SCRIPT" if self.subcommand_is(&["DEBUG"]) => Access::Reserved,
            _ => self.spec().access,
        }
    }

    pub(crate) fn subcommand_is(&self, names: &[&str]) -> bool {
        let subcommand = self.arguments().nth(1).unwrap_or_default();
        names.iter().any(|name| subcommand.eq_ignore_ascii_case(name.as_bytes()))
    }

    /// Whether an error reply may come after part of its work.
    pub(crate) fn runs_in_steps(&self) -> bool {
        matches!(self.spec().name, "EVAL" | "EVALSHA" | "FCALL")
    }

    /// Whether a script may run it.
    #[doc(hidden)]
    pub fn fits_in_script(&self) -> bool {
        let is_script = ["EVAL", "FCALL"].iter().any(|name| self.spec().name.starts_with(name));
        !is_script
            && self.frames() == 1
            && self.wait().is_none()
            && !matches!(self.access(), Access::Session | Access::Reserved)
    }

    fn number_at<T: std::str::FromStr>(&self, at: usize) -> Option<T> {
        str::from_utf8(self.arguments().nth(at)?).ok()?.parse().ok()
    }

    /// The position after an option of `XREAD` or `XREADGROUP`. Groups and keys may have an option's name.
    fn stream_option(&self, name: &str) -> Option<usize> {
        self.after_option(name, 1, &[("GROUP", 2), ("STREAMS", usize::MAX)])
    }

    fn after_option(&self, name: &str, from: usize, operands: &[(&str, usize)]) -> Option<usize> {
        self.options(from, operands)
            .find(|(_, word)| word.eq_ignore_ascii_case(name.as_bytes()))
            .map(|(at, _)| at)
    }

    /// The words from a position on, each with the position after it, less the operands of these options.
    fn options(&self, from: usize, operands: &[(&str, usize)]) -> impl Iterator<Item = (usize, &[u8])> {
        let (mut words, mut passed) = ((1..).zip(self.arguments()), from);
        std::iter::from_fn(move || {
            let (after, word) = words.nth(passed)?;
            let option = operands.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()));
            passed = option.map_or(0, |&(_, count)| count);
            Some((after, word))
        })
    }
}

/// The one slot that all these keys share.
pub(crate) fn common_slot<'a>(mut keys: impl Iterator<Item = &'a [u8]>) -> Result<Option<u16>> {
    let Some(first) = keys.next() else { return Ok(None) };
    let wanted = slot(first);
    let Some(other) = keys.find(|key| slot(key) != wanted) else { return Ok(Some(wanted)) };
    let [first, other] = [first, other].map(String::from_utf8_lossy);
    let cause = format!(
        "the keys {first:?} and {other:?} are in different cluster slots; give them the same {{hash tag}}"
    );
    Err(Error::new(ErrorKind::InvalidInput, cause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cmd;

    fn command(line: &str) -> Command {
        let mut words = line.split(' ');
        cmd(words.next().unwrap()).arg(words.collect::<Vec<_>>())
    }

    #[test]
    fn keys_are_found_in_every_form() {
        let cases = [
            ("PING", ""),
            ("GET", ""),
            ("SET a v", "a"),
            ("OBJECT ENCODING a", "a"),
            ("MSET a 1 b 2", "a b"),
            ("BLPOP a b 0", "a b"),
            ("LMOVE a b LEFT LEFT", "a b"),
            ("EVAL s 2 a b c", "a b"),
            ("EVAL s 99999999999999999999 a", ""),
            ("ZUNIONSTORE a 2 b c WEIGHTS 1 2", "a b c"),
            ("SORT store BY store GET store", "store"),
            ("SORT a STORE b LIMIT 0 1 STORE store", "a store"),
            ("SORT a STORE", "a"),
            ("GEORADIUSBYMEMBER a store 1 km STOREDIST b", "a b"),
            ("MIGRATE host 1 a 0 5 AUTH keys", "a"),
            ("MIGRATE host 1  0 5 AUTH2 keys keys KEYS a b", "a b"),
            ("XREADGROUP GROUP streams block STREAMS a b > >", "a b"),
        ];
        for (line, keys) in cases {
            assert_eq!(command(line).keys().collect::<Vec<_>>().join(&b' '), keys.as_bytes(), "{line}");
        }
    }

    #[test]
    fn waits_are_found_in_every_form() {
        let wait = |line| command(line).wait().map(|(_, wait)| wait);
        assert_eq!(wait("BLPOP a 1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(wait("BLMPOP 0 1 a LEFT"), Some(MAX_DURATION));
        assert_eq!(wait("XREAD BLOCK 250 STREAMS a $"), Some(Duration::from_millis(250)));
        assert_eq!(wait("XREAD STREAMS block 0"), None);
        assert_eq!(wait("BLPOP a soon"), None);
    }
}
