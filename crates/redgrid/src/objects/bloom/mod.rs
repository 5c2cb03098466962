use std::borrow::Borrow;
use std::f64::consts::LN_2;
use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use redgrid_driver::commands::table;
use redgrid_driver::{Command, Reader};
use serde::Serialize;

use super::hash::hash;
use super::layout::{Affixes, Layout, Shape, object};
use crate::codec::{Codec, Data};
use crate::data::{Encode, script};
use crate::{Call, Error, ErrorKind, Grid, Outcome, Result};

const CONFIG: Affixes = ("", ":config");
static SHAPE: Shape = Shape::new("Bloom filter", &[CONFIG]);

const CONFIG_FIELDS: [&str; 4] = ["size", "hashIterations", "expectedInsertions", "falseProbability"];
/// Redisson's limit, just under the 512 MiB of a Redis string.
const MAX_BITS: f64 = 4_294_967_294.0;
/// The elements that one script takes.
const BATCH: usize = 500;

/// A set that takes a few bits for each element, and in return may say yes to one that was never added. From
/// [`Grid::bloom_filter`]; it needs no server module.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let seen = grid.bloom_filter::<String>("seen");
/// seen.try_init(1_000_000, 0.01).await?;
/// assert!(seen.insert("tea").await?);
/// assert_eq!(seen.contains_many(["tea", "coffee"]).await?, [true, false]);
/// # Ok(()) }
/// ```
#[doc(alias("RBloomFilter", "getBloomFilter"))]
pub struct BloomFilter<T> {
    layout: Layout,
    types: PhantomData<fn() -> T>,
}

object!(BloomFilter<T> { types });

/// What a [`BloomFilter`] was made for, and its dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BloomSettings {
    /// The size of its bitmap.
    pub bits: u64,
    /// The bits that each element sets.
    pub hashes: u32,
    /// The number of elements that it is for.
    pub expected: u64,
    /// The false-positive rate when it has that many.
    pub rate: f64,
}

impl BloomSettings {
    fn new(expected: u64, rate: f64) -> Result<Self> {
        let smallest = f64::from_bits(1);
        let bits = (-(expected as f64) * rate.max(smallest).ln() / (LN_2 * LN_2)).trunc();
        let cause = if !(0.0..1.0).contains(&rate) {
            format!("a false-positive rate must be at least 0 and below 1, not {rate}")
        } else if bits < 1.0 {
            format!("a filter for {expected} elements at a rate of {rate} would have no bits")
        } else if bits > MAX_BITS {
            format!("{expected} elements at a rate of {rate} take {bits} bits, and Redis holds {MAX_BITS}")
        } else {
            let hashes = (bits / expected as f64 * LN_2).round().max(1.0) as u32;
            return Ok(Self { bits: bits as u64, hashes, expected, rate });
        };
        Err(Error::new(ErrorKind::InvalidInput, cause))
    }
}

impl Grid {
    /// A handle on a Bloom filter. Some client must [initialise](BloomFilter::try_init) it before it is used.
    pub fn bloom_filter<T: Data>(&self, name: impl AsRef<[u8]>) -> BloomFilter<T> {
        BloomFilter { layout: Layout::new(self, &SHAPE, name.as_ref()), types: PhantomData }
    }
}

impl<T: Data> BloomFilter<T> {
    /// Sizes the filter to have this false-positive rate with `expected` elements, unless it has a size already.
    /// Tells whether it did so.
    #[doc(alias = "tryInit")]
    pub fn try_init(&self, expected: u64, rate: f64) -> Call<bool> {
        self.layout.run(self.layout.script(script!("init.lua")).try_push(|command| {
            let BloomSettings { bits, hashes, .. } = BloomSettings::new(expected, rate)?;
            let [bits, hashes, expected] =
                [bits, hashes.into(), expected].map(|n| n.to_string().into_bytes());
            let values = [bits, hashes, expected, Codec::string().encode(&rate)?];
            for (field, value) in CONFIG_FIELDS.iter().zip(values) {
                command.push(field.as_bytes());
                command.push(&value);
            }
            Ok(())
        }))
    }

    /// Its settings; `None` if it has not been initialised.
    #[doc(alias("getSize", "getHashIterations", "getExpectedInsertions", "getFalseProbability"))]
    pub fn settings(&self) -> Call<Option<BloomSettings>> {
        let command = self.layout.side_key(CONFIG).command(&table::HMGET).arg(CONFIG_FIELDS);
        self.layout.key.call(command, |reply, _| {
            let (Some(bits), Some(hashes), Some(expected), Some(rate)) = reply.read()? else {
                return Ok(None);
            };
            Ok(Some(BloomSettings { bits, hashes, expected, rate }))
        })
    }

    /// Adds an element. `true` means that it is certainly new.
    #[doc(alias = "add")]
    #[inline]
    pub fn insert<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.layout.key.call(self.with(self.inserting(), element), |reply, _| Ok(!read_one(reply)?))
    }

    /// Whether the element may have been added. `false` is certain.
    #[inline]
    pub fn contains<Q: Serialize + ?Sized>(&self, element: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.layout.key.call(self.with(self.asking(), element), |reply, _| read_one(reply))
    }

    /// Adds any number of elements, 500 in each step, and returns how many were certainly new.
    pub fn insert_many<'a, Q, I>(&self, elements: I) -> BoxFuture<'static, Result<usize>>
    where
        T: Borrow<Q>,
        Q: Serialize + ?Sized + 'a,
        I: IntoIterator<Item = &'a Q>,
    {
        let answers = self.in_batches(&self.inserting(), elements);
        Box::pin(async { Ok(answers.await?.into_iter().filter(|was_there| !was_there).count()) })
    }

    /// [`contains`](Self::contains) for any number of elements, 500 in each step.
    pub fn contains_many<'a, Q, I>(&self, elements: I) -> BoxFuture<'static, Result<Vec<bool>>>
    where
        T: Borrow<Q>,
        Q: Serialize + ?Sized + 'a,
        I: IntoIterator<Item = &'a Q>,
    {
        self.in_batches(&self.asking(), elements)
    }

    /// About how many different elements have been added. The server counts every bit for this.
    #[doc(alias = "count")]
    pub fn estimated_len(&self) -> Call<u64> {
        self.layout.run(self.layout.script(script!("bits.lua", "count.lua")).read_only())
    }

    fn inserting(&self) -> Command {
        self.layout.script(script!("bits.lua", "insert.lua"))
    }

    fn asking(&self) -> Command {
        self.layout.script(script!("bits.lua", "contains.lua")).read_only()
    }

    #[inline]
    fn with<Q: Serialize + ?Sized>(&self, command: Command, element: &Q) -> Command
    where
        T: Borrow<Q>,
    {
        let codec = self.layout.key.codecs().value_codec();
        command.try_push(|command| {
            codec.encode_member_with::<T, Q, _>(element, |bytes| command.push(&hash(bytes)))
        })
    }

    fn in_batches<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        start: &Command,
        elements: impl IntoIterator<Item = &'a Q>,
    ) -> BoxFuture<'static, Result<Vec<bool>>>
    where
        T: Borrow<Q>,
    {
        let (mut elements, mut batches) = (elements.into_iter().peekable(), Vec::<Call<Vec<bool>>>::new());
        while batches.is_empty() || elements.peek().is_some() {
            let batch = elements.by_ref().take(BATCH);
            batches.push(self.layout.run(batch.fold(start.clone(), |command, it| self.with(command, it))));
        }
        Box::pin(async {
            let mut answers = Vec::new();
            for batch in batches {
                let partly_done = !answers.is_empty();
                answers.extend(batch.await.map_err(|error| match error.outcome() {
                    Outcome::NotSent | Outcome::Refused if partly_done => error.with_outcome(Outcome::Failed),
                    _ => error,
                })?);
            }
            Ok(answers)
        })
    }
}

fn read_one(reply: &mut Reader<'_>) -> Result<bool> {
    Ok(reply.read::<(bool,)>()?.0)
}
