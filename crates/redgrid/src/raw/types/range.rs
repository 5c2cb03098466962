//! Rust's ranges as Redis writes them. Each is two arguments, the lower bound first unless it is `reversed`.

use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use redgrid_driver::{Command, ToArgs};

use super::{StreamId, keywords};

macro_rules! range {
    ($(#[$meta:meta])* $name:ident of $bound:ty, from [$($generics:tt)*] $given:ty, $convert:expr) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            low: Bound<$bound>,
            high: Bound<$bound>,
            reversed: bool,
        }

        impl $name {
            /// The range between these bounds.
            pub fn new(low: Bound<$bound>, high: Bound<$bound>) -> Self {
                Self { low, high, reversed: false }
            }

            /// Writes the upper bound first, as a command that runs backwards takes it.
            #[must_use]
            pub fn reversed(self, reversed: bool) -> Self {
                Self { reversed, ..self }
            }
        }

        impl ToArgs for $name {
            fn write_args(&self, command: &mut Command) {
                let mut ends = [(&self.low, b"-"), (&self.high, b"+")];
                if self.reversed {
                    ends.reverse();
                }
                ends.into_iter().for_each(|(bound, sign)| Self::write_bound(bound, sign, command));
            }
        }

        impl From<RangeFull> for $name {
            fn from(_: RangeFull) -> Self {
                Self::new(Bound::Unbounded, Bound::Unbounded)
            }
        }

        range!(@from $name [$($generics)*] $given, $convert, Range<$given>, RangeInclusive<$given>,
            RangeFrom<$given>, RangeTo<$given>, RangeToInclusive<$given>, (Bound<$given>, Bound<$given>));
    };
    (@from $name:ident $generics:tt $given:ty, $convert:expr, $($range:ty),+) => {
        $(range!(@one $name $generics $given, $convert, $range);)+
    };
    (@one $name:ident [$($generics:tt)*] $given:ty, $convert:expr, $range:ty) => {
        impl<$($generics)*> From<$range> for $name {
            fn from(range: $range) -> Self {
                let convert: fn(&$given) -> _ = $convert;
                Self::new(range.start_bound().map(convert), range.end_bound().map(convert))
            }
        }
    };
}

range! {
    /// Scores of a sorted set: `1.0..5.0`, `..=9.5`, `..`, or a pair of [`Bound`]s.
    ScoreRange of f64, from [T: Copy + Into<f64>] T, |&score| score.into()
}

range! {
    /// Members of a sorted set whose scores are all equal, by their bytes: `"a".."c"`, `..`, or a pair of
    /// [`Bound`]s.
    LexRange of Vec<u8>, from [T: AsRef<[u8]>] T, |member| member.as_ref().to_vec()
}

range! {
    /// Entries of a stream: `first..=last`, `..`, or a pair of [`Bound`]s.
    IdRange of StreamId, from [] StreamId, |&id| id
}

impl ScoreRange {
    fn write_bound(bound: &Bound<f64>, sign: &[u8], command: &mut Command) {
        match bound {
            Bound::Included(score) => score.write_args(command),
            Bound::Excluded(score) => format!("({score:?}").write_args(command),
            Bound::Unbounded => command.push_joined(&[sign, b"inf"]),
        }
    }
}

impl LexRange {
    fn write_bound(bound: &Bound<Vec<u8>>, sign: &[u8], command: &mut Command) {
        match bound {
            Bound::Included(member) => command.push_joined(&[b"[", member]),
            Bound::Excluded(member) => command.push_joined(&[b"(", member]),
            Bound::Unbounded => command.push(sign),
        }
    }
}

impl IdRange {
    fn write_bound(bound: &Bound<StreamId>, sign: &[u8], command: &mut Command) {
        match bound {
            Bound::Included(id) => id.write_args(command),
            Bound::Excluded(id) => format!("({id}").write_args(command),
            Bound::Unbounded => command.push(sign),
        }
    }
}

keywords! {
    /// One end of a sorted set.
    Extreme {
        /// The lowest scores.
        Min = "MIN",
        /// The highest scores.
        Max = "MAX",
    }
}

keywords! {
    /// How a member's scores in several sorted sets make one.
    Aggregate {
        /// Their sum, as by default.
        Sum = "SUM",
        /// The lowest.
        Min = "MIN",
        /// The highest.
        Max = "MAX",
    }
}
