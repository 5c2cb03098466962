use std::borrow::Borrow;
use std::collections::HashSet;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;

use redgrid_driver::Reader;
use redgrid_driver::commands::{Spec, table};
use serde::Serialize;

use super::{Encode, Key, Origin, Other, Pop, handle, read_is_zero, read_optional, read_values, scan};
use crate::codec::{Codecs, Data};
use crate::operation::operation;
use crate::{Call, Grid, Items, Result};

/// Different members in no order, from [`Grid::set`].
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let (ada, bob) = (grid.set::<u64>("{likes}:ada"), grid.set::<u64>("{likes}:bob"));
/// ada.extend(&[1, 2, 3]).await?;
/// bob.insert(&3).await?;
/// assert_eq!(ada.intersection([&bob]).await?, [3].into());
/// assert_eq!(ada.difference([&bob]).store(&grid.set("{likes}:only-ada")).await?, 2);
/// # Ok(()) }
/// ```
#[doc(alias("RSet", "SetOperations", "opsForSet"))]
pub struct Set<T> {
    key: Key,
    types: PhantomData<fn() -> (T,)>,
}

handle!(Set<T>);

impl Grid {
    /// A handle on a set.
    #[inline]
    pub fn set<T: Data>(&self, name: impl AsRef<[u8]>) -> Set<T> {
        Set { key: self.key(name), types: PhantomData }
    }
}

impl<T: Data> Set<T> {
    /// Adds a member, and tells whether it is new.
    #[doc(alias("SADD", "add"))]
    #[inline]
    pub fn insert<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::SADD, [member]))
    }

    /// Adds members, and returns how many are new.
    #[doc(alias = "addAll")]
    pub fn extend<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::SADD, members), |reply, _| reply.read())
    }

    /// Removes a member, and tells whether it was there.
    #[doc(alias = "SREM")]
    pub fn remove<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::SREM, [member]))
    }

    /// Removes members, and returns how many were there.
    #[doc(alias = "removeAll")]
    pub fn remove_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Call<usize>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::SREM, members), |reply, _| reply.read())
    }

    /// Whether it is a member.
    #[doc(alias("SISMEMBER", "isMember"))]
    #[inline]
    pub fn contains<Q: Serialize + ?Sized>(&self, member: &Q) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        self.key.plain(self.key.on_members::<T, Q>(&table::SISMEMBER, [member]))
    }

    /// Whether each is a member, in order.
    #[doc(alias("SMISMEMBER", "containsEach", "containsAll"))]
    pub fn contains_many<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        members: impl IntoIterator<Item = &'a Q>,
    ) -> Call<Vec<bool>>
    where
        T: Borrow<Q>,
    {
        self.key.batch(2, self.key.on_members::<T, Q>(&table::SMISMEMBER, members), |reply, _| reply.read())
    }

    /// Moves a member to another set, and tells whether it was in this one.
    #[doc(alias("SMOVE", "move"))]
    pub fn move_to<Q: Serialize + ?Sized>(&self, member: &Q, destination: &Self) -> Call<bool>
    where
        T: Borrow<Q>,
    {
        let command = self.key.command(&table::SMOVE).arg(Other(self.key.grid(), &destination.key));
        self.key.plain(command.member::<T, Q>(self.key.codecs(), member))
    }

    /// The number of members.
    #[doc(alias("SCARD", "size"))]
    pub fn len(&self) -> Call<usize> {
        self.key.plain(self.key.command(&table::SCARD))
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> Call<bool> {
        self.len().decoded_by(read_is_zero)
    }

    /// The whole set in one reply. For a large one, use [`iter`](Self::iter).
    #[doc(alias("SMEMBERS", "members", "readAll"))]
    pub fn get_all(&self) -> Call<HashSet<T>>
    where
        T: Eq + Hash,
    {
        self.key.call(self.key.command(&table::SMEMBERS), read_set)
    }

    /// The members, fetched a page at a time. One that is there throughout comes at least once.
    #[doc(alias("SSCAN", "scan"))]
    pub fn iter(&self) -> Items<Result<T>> {
        scan::members(&self.key, &table::SSCAN, None, read_values)
    }

    /// As [`iter`](Self::iter), but only the members whose stored bytes match a glob pattern.
    pub fn iter_matching(&self, pattern: impl AsRef<[u8]>) -> Items<Result<T>> {
        scan::members(&self.key, &table::SSCAN, Some(pattern.as_ref()), read_values)
    }

    /// Removes a member at random.
    #[doc(alias("SPOP", "removeRandom"))]
    pub fn pop(&self) -> Pop<Option<T>> {
        self.key.pop(Origin::Set, self.key.command(&table::SPOP), read_optional)
    }

    /// Removes up to `limit` members at random.
    pub fn pop_many(&self, limit: usize) -> Pop<Vec<T>> {
        self.key.pop(Origin::Set, self.key.command(&table::SPOP).count(limit), read_values)
    }

    /// A member picked at random.
    #[doc(alias("SRANDMEMBER", "randomMember"))]
    pub fn random(&self) -> Call<Option<T>> {
        self.key.call(self.key.command(&table::SRANDMEMBER), read_optional)
    }

    /// Up to `count` different members, picked at random.
    #[doc(alias = "distinctRandomMembers")]
    pub fn sample(&self, count: usize) -> Call<Vec<T>> {
        self.key.call(self.key.command(&table::SRANDMEMBER).count(count), read_values)
    }

    /// `count` picks at random, up to a million; none if the set is empty.
    #[doc(alias = "randomMembers")]
    pub fn sample_with_repeats(&self, count: usize) -> Call<Vec<T>> {
        self.key.call(self.key.command(&table::SRANDMEMBER).repeats(count), read_values)
    }

    /// The members of this set or any of the others.
    #[doc(alias("SUNION", "readUnion"))]
    pub fn union<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> SetCombination<T> {
        self.combine(&table::SUNION, &table::SUNIONSTORE, others)
    }

    /// The members of this set that are in all the others.
    #[doc(alias("SINTER", "intersect", "readIntersection"))]
    pub fn intersection<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> SetCombination<T> {
        self.combine(&table::SINTER, &table::SINTERSTORE, others)
    }

    /// The members of this set that are in none of the others.
    #[doc(alias("SDIFF", "readDiff"))]
    pub fn difference<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> SetCombination<T> {
        self.combine(&table::SDIFF, &table::SDIFFSTORE, others)
    }

    /// The size of the [`intersection`](Self::intersection). It takes Redis 7.
    #[doc(alias("SINTERCARD", "countIntersection", "intersectSize"))]
    pub fn intersection_len<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Call<usize> {
        self.key.plain(self.key.counted_with(&table::SINTERCARD, others))
    }

    fn combine<'a>(
        &self,
        spec: &'static Spec,
        storing: &'static Spec,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> SetCombination<T> {
        let call = self.key.call(self.key.with_others(self.key.command(spec), others), read_values);
        SetCombination { call, storing }
    }
}

fn read_set<T: Data + Eq + Hash>(reply: &mut Reader<'_>, codecs: &Codecs) -> Result<HashSet<T>> {
    read_values(reply, codecs).map(HashSet::from_iter)
}

/// A union, intersection or difference of [`Set`]s. In a cluster their keys must share a slot.
#[must_use = "an operation does nothing until it is awaited, blocked on or put in a pipeline"]
pub struct SetCombination<T> {
    call: Call<Vec<T>>,
    storing: &'static Spec,
}

impl<T> SetCombination<T> {
    /// Replaces `destination` with the result, and returns its size.
    #[doc(alias(
        "SUNIONSTORE",
        "SINTERSTORE",
        "SDIFFSTORE",
        "unionAndStore",
        "intersectAndStore",
        "retainAll"
    ))]
    pub fn store(self, destination: &Set<T>) -> Call<usize> {
        self.call.stored_by(self.storing, &destination.key)
    }
}

operation!([T: Data + Eq + Hash] SetCombination<T> => HashSet<T>, |sets| sets.call.decoded_by(read_set));

impl<T> fmt::Debug for SetCombination<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt(f)
    }
}
