use redgrid_driver::Command;
use redgrid_driver::commands::table;

use crate::data::Key;
use crate::raw::{BitType, Overflow};
use crate::{Call, Error, ErrorKind, Outcome};

/// An integer inside a bitmap, from [`BitSet::field`](super::BitSet::field).
#[derive(Clone, Debug)]
pub struct BitField {
    key: Key,
    kind: BitType,
    offset: u64,
}

impl BitField {
    pub(super) fn new(key: Key, kind: BitType, offset: u64) -> Self {
        Self { key, kind, offset }
    }

    /// The number.
    pub fn get(&self) -> Call<i64> {
        let command = self.key.command(&table::BITFIELD_RO).arg(("GET", self.kind, self.offset));
        self.key.call(command, |reply, _| Ok(reply.read::<(_,)>()?.0))
    }

    /// Sets the number and returns the old one. It is an error if the number does not fit.
    pub fn set(&self, number: i64) -> Call<i64> {
        self.key.call(self.writing(Overflow::Fail, "SET", number), |reply, _| {
            let too_wide = || Error::new(ErrorKind::InvalidInput, "the number does not fit the bit field");
            reply.read::<(Option<_>,)>()?.0.ok_or_else(|| too_wide().with_outcome(Outcome::Refused))
        })
    }

    /// Adds `amount` and returns the new number; `None` only for [`Overflow::Fail`].
    #[doc(alias("incrementAndGetSigned", "incrementAndGetUnsigned"))]
    pub fn add(&self, amount: i64, overflow: Overflow) -> Call<Option<i64>> {
        self.key.call(self.writing(overflow, "INCRBY", amount), |reply, _| Ok(reply.read::<(_,)>()?.0))
    }

    fn writing(&self, overflow: Overflow, how: &str, number: i64) -> Command {
        self.key.command(&table::BITFIELD).arg(("OVERFLOW", overflow, how)).arg((
            self.kind,
            self.offset,
            number,
        ))
    }
}
