mod field;

use std::ops::{Range, RangeBounds};

pub use field::BitField;
use futures_util::TryFutureExt;
use redgrid_driver::Command;
use redgrid_driver::commands::{Version, table};

use super::{Key, handle, positions, read_is_zero, read_unless_negative, scan, script};
use crate::raw::{BitOp, BitType};
use crate::{Call, Grid, Items, Result};

/// A row of bits that are 0 until set, from [`Grid::bitset`].
///
/// Bit 0 is the top bit of the first byte. The server keeps every byte up to the highest bit written, and takes
/// indexes below 2<sup>32</sup>.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let (monday, tuesday) = (grid.bitset("{seen}:monday"), grid.bitset("{seen}:tuesday"));
/// monday.set_many([3, 7, 42], true).await?;
/// tuesday.set(42, true).await?;
/// monday.and([&tuesday]).await?;
/// assert_eq!(monday.ones().all::<Vec<_>>().await?, [42]);
/// # Ok(()) }
/// ```
#[doc(alias("RBitSet", "bitmap"))]
pub struct BitSet {
    key: Key,
}

handle!(BitSet);

impl Grid {
    /// A handle on a bitmap.
    #[inline]
    pub fn bitset(&self, name: impl AsRef<[u8]>) -> BitSet {
        BitSet { key: self.key(name) }
    }
}

impl BitSet {
    /// One bit.
    #[doc(alias("GETBIT", "getBit"))]
    pub fn get(&self, index: u64) -> Call<bool> {
        self.key.plain(self.key.command(&table::GETBIT).arg(index))
    }

    /// Sets or clears a bit, and returns what it was.
    #[doc(alias("SETBIT", "setBit"))]
    pub fn set(&self, index: u64, bit: bool) -> Call<bool> {
        self.key.plain(self.key.command(&table::SETBIT).arg((index, bit)))
    }

    /// Each of these bits, in order.
    pub fn get_many(&self, indexes: impl IntoIterator<Item = u64>) -> Call<Vec<bool>> {
        let get = |command: Command, index| command.arg(("GET", "u1", index));
        self.key.batch(2, indexes.into_iter().fold(self.key.command(&table::BITFIELD_RO), get), |reply, _| {
            reply.read()
        })
    }

    /// Sets or clears these bits, and returns what each was.
    pub fn set_many(&self, indexes: impl IntoIterator<Item = u64>, bit: bool) -> Call<Vec<bool>> {
        let set = |command: Command, index| command.arg(("SET", "u1", (index, bit)));
        self.key.batch(2, indexes.into_iter().fold(self.key.command(&table::BITFIELD), set), |reply, _| {
            reply.read()
        })
    }

    /// Sets or clears a range of bits.
    pub fn fill(&self, indexes: Range<u64>, bit: bool) -> Call<()> {
        // Past any bitmap's end, and still exact in Lua.
        let end = indexes.end.min(1 << 40);
        let start = if indexes.is_empty() { end } else { indexes.start.min(end - 1) };
        self.key.plain(self.key.script(script!("fill.lua")).arg((start, end, bit)))
    }

    /// How many bits are set.
    #[doc(alias("BITCOUNT", "cardinality"))]
    pub fn count_ones(&self) -> Call<u64> {
        self.key.plain(self.key.command(&table::BITCOUNT))
    }

    /// How many bits of a range are set. It takes Redis 7.
    pub fn count_ones_in(&self, indexes: impl RangeBounds<u64>) -> Call<u64> {
        self.count_ones().map_command(|command| command.arg((positions(indexes), "BIT")).since(Version(7, 0)))
    }

    /// The lowest bit that is set.
    #[doc(alias = "BITPOS")]
    pub fn first_one(&self) -> Call<Option<u64>> {
        self.key.call(self.key.command(&table::BITPOS).arg(true), read_unless_negative)
    }

    /// The lowest bit that is not set.
    pub fn first_zero(&self) -> Call<u64> {
        self.key.call(self.key.command(&table::BITPOS).arg(false), |reply, codecs| {
            Ok(read_unless_negative(reply, codecs)?.unwrap_or(0))
        })
    }

    /// The highest bit that is set, plus 1.
    #[doc(alias = "length")]
    pub fn len(&self) -> Call<u64> {
        self.key.plain(self.key.script(script!("length.lua")).read_only())
    }

    /// Whether no bit is set.
    pub fn is_empty(&self) -> Call<bool> {
        self.count_ones().decoded_by(read_is_zero)
    }

    /// How many bits are stored.
    #[doc(alias = "size")]
    pub fn capacity(&self) -> Call<u64> {
        self.key.call(self.key.command(&table::STRLEN), |reply, _| Ok(reply.read::<u64>()? * 8))
    }

    /// The bits that are set, lowest first, fetched a page at a time.
    pub fn ones(&self) -> Items<Result<u64>> {
        const BYTES: u64 = 64 * 1024;
        let key = self.key.clone();
        scan::ranges(0, move |start: u64| {
            let page =
                key.plain::<Vec<u8>>(key.command(&table::GETRANGE).arg(positions(start..start + BYTES)));
            page.into_future().map_ok(move |bytes| {
                let next = (bytes.len() as u64 == BYTES).then_some(start + BYTES);
                let in_byte = |(at, byte): (u64, u8)| {
                    (0..8).filter(move |bit| byte << bit >= 0x80).map(move |bit| at * 8 + bit)
                };
                ((start..).zip(bytes).filter(|&(_, byte)| byte != 0).flat_map(in_byte), next)
            })
        })
    }

    /// The stored bytes.
    #[doc(alias = "toByteArray")]
    pub fn to_bytes(&self) -> Call<Vec<u8>> {
        self.key.call(self.key.command(&table::GET), |reply, _| reply.read().map(Option::unwrap_or_default))
    }

    /// Replaces all bits, and keeps any expiry.
    pub fn set_bytes(&self, bytes: impl AsRef<[u8]>) -> Call<()> {
        self.key.plain(self.key.command(&table::SET).arg(bytes.as_ref()).arg("KEEPTTL"))
    }

    /// An integer that is stored in the bits from `offset` on.
    #[doc(alias("BITFIELD", "getSigned", "getUnsigned"))]
    pub fn field(&self, kind: BitType, offset: u64) -> BitField {
        BitField::new(self.key.clone(), kind, offset)
    }
}

/// Algebra in place. In a cluster the keys must share a slot. Each takes this key's expiry away.
impl BitSet {
    /// Keeps only the bits that all the others have.
    #[doc(alias = "BITOP")]
    pub fn and<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Call<()> {
        self.combine(BitOp::And, others)
    }

    /// Sets the bits that any of the others has.
    pub fn or<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Call<()> {
        self.combine(BitOp::Or, others)
    }

    /// Flips a bit for each of the others that has it.
    pub fn xor<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Call<()> {
        self.combine(BitOp::Xor, others)
    }

    /// Flips all [stored](Self::capacity) bits.
    pub fn not(&self) -> Call<()> {
        self.combine(BitOp::Not, [])
    }

    /// Replaces this bitmap with a combination of one or more others, which stay as they are.
    pub fn assign<'a>(&self, operation: BitOp, sources: impl IntoIterator<Item = &'a Self>) -> Call<()> {
        self.key.plain(self.key.with_others(Command::new(&table::BITOP).arg((operation, &self.key)), sources))
    }

    fn combine<'a>(&self, operation: BitOp, others: impl IntoIterator<Item = &'a Self>) -> Call<()> {
        self.assign(operation, [self]).map_command(|command| self.key.with_others(command, others))
    }
}
