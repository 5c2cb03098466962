use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redgrid_driver::Reader;

use super::declare::{builders, commands, options};
use super::types::{ExpireIf, Ttl};
use super::words::{One, With, many, since, ttl_millis, ttl_seconds, unix_millis, unix_seconds};
use crate::config::Address;
use crate::{Call, Result};

commands! {
    /// Copies a key, and tells whether it did.
    fn copy(source, destination) -> CopyKey<bool> = COPY(One(source), One(destination));
    /// Deletes keys, and returns how many existed. In a cluster they may be in any slots.
    fn del(keys) -> Call<u64> = DEL(many(keys));
    /// A key's value in the form that [`restore`](Self::restore) takes.
    fn dump(key) -> Call<Option<Vec<u8>>> = DUMP(One(key));
    /// How many of these keys exist. In a cluster they may be in any slots.
    fn exists(keys) -> Call<u64> = EXISTS(many(keys));
    /// Makes a key expire after `ttl`, rounded up to whole seconds, and tells whether it did.
    fn expire(key, ttl: Duration) -> Expire<bool> = EXPIRE(One(key), ttl_seconds(ttl));
    /// Makes a key expire at `moment`, rounded up to a whole second, and tells whether it did.
    fn expireat(key, moment: SystemTime) -> Expire<bool> = EXPIREAT(One(key), unix_seconds(moment));
    /// When a key expires, to the second (Redis 7).
    fn expiretime(key) -> Call<Ttl<SystemTime>> = EXPIRETIME(One(key)) => second_of_expiry;
    /// The keys that match a glob pattern, on every master. The server does nothing else meanwhile, so prefer
    /// [`Grid::keys`](crate::Grid::keys).
    fn keys<K>(pattern) -> Call<Vec<K>> = KEYS(One(pattern));
    /// Moves a key to another database, and tells whether it did.
    fn move_key(key, database: u32) -> Call<bool> = MOVE(One(key), database);
    /// How the server holds a key's value, such as `listpack`.
    fn object_encoding(key) -> Call<Option<String>> = OBJECT("ENCODING", One(key));
    /// A key's logarithmic count of uses, under an LFU eviction policy.
    fn object_freq(key) -> Call<Option<u64>> = OBJECT("FREQ", One(key));
    /// The time since a key was last used, unless the eviction policy is LFU.
    fn object_idletime(key) -> Call<Option<Duration>> = OBJECT("IDLETIME", One(key)) => idle_seconds;
    /// How many references the server has to a key's value.
    fn object_refcount(key) -> Call<Option<u64>> = OBJECT("REFCOUNT", One(key));
    /// Takes a key's expiry away, and tells whether it had one.
    fn persist(key) -> Call<bool> = PERSIST(One(key));
    /// Makes a key expire after `ttl`, and tells whether it did.
    fn pexpire(key, ttl: Duration) -> Expire<bool> = PEXPIRE(One(key), ttl_millis(ttl));
    /// Makes a key expire at `moment`, and tells whether it did.
    fn pexpireat(key, moment: SystemTime) -> Expire<bool> = PEXPIREAT(One(key), unix_millis(moment));
    /// When a key expires, to the millisecond (Redis 7).
    fn pexpiretime(key) -> Call<Ttl<SystemTime>> = PEXPIRETIME(One(key));
    /// The time until a key expires, to the millisecond.
    fn pttl(key) -> Call<Ttl> = PTTL(One(key));
    /// Any key of one node.
    fn randomkey<K>() -> Call<Option<K>> = RANDOMKEY();
    /// Gives a key another name, replacing any key of that name.
    fn rename(key, new_name) -> Call<()> = RENAME(One(key), One(new_name));
    /// Gives a key another name unless that is taken, and tells whether it did.
    fn renamenx(key, new_name) -> Call<bool> = RENAMENX(One(key), One(new_name));
    /// Makes a key from what [`dump`](Self::dump) gave. With `None` it does not expire.
    fn restore(key, ttl: impl Into<Option<Duration>>, dumped: &[u8]) -> Restore<()>
        = RESTORE(One(key), ttl_or_zero(ttl.into()), dumped);
    /// One page of keys, after the cursor for the next page. Cursors start and end at 0.
    /// [`Grid::keys`](crate::Grid::keys) goes through all pages and all masters.
    fn scan<K>(cursor: u64) -> ScanKeys<(u64, Vec<K>)> = SCAN(cursor);
    /// The members of a list, set or sorted set, in order. With `get`, ask for `Option`s.
    fn sort<T>(key) -> Sort<Vec<T>> = SORT(One(key));
    /// As [`sort`](Self::sort), and a replica may serve it (Redis 7).
    fn sort_ro<T>(key) -> Sort<Vec<T>> = SORT_RO(One(key));
    /// As [`sort`](Self::sort), into a list at `destination`. Returns its length.
    fn sort_store(key, destination) -> Sort<u64> = SORT(One(key), "STORE", One(destination));
    /// Marks keys as used, and returns how many exist. In a cluster they may be in any slots.
    fn touch(keys) -> Call<u64> = TOUCH(many(keys));
    /// The time until a key expires, to the second.
    fn ttl(key) -> Call<Ttl> = TTL(One(key)) => seconds_to_expiry;
    /// The type of a key's value, such as `hash`.
    fn key_type(key) -> Call<Option<String>> = TYPE(One(key)) => type_name;
    /// As [`del`](Self::del), but large values are freed in the background.
    fn unlink(keys) -> Call<u64> = UNLINK(many(keys));
}

builders! {
    /// A `COPY` and its options.
    CopyKey;
    /// One of the `EXPIRE` family and its condition.
    Expire;
    /// A `RESTORE` and its options.
    Restore;
    /// A `SCAN` and its options.
    ScanKeys;
    /// An `HSCAN`, `SSCAN` or `ZSCAN` and its options.
    Scan;
    /// A `SORT` and its options.
    Sort;
}

options!(impl[R] CopyKey<R> {
    /// Copies into another database.
    fn db(database: u32) = ("DB", database);
    /// Replaces the destination if it exists.
    fn replace() = ("REPLACE");
});

options!(impl[R] Expire<R> {
    /// Only under this condition (Redis 7).
    fn only_if(condition: ExpireIf) = (condition, since(7, 0));
});

options!(impl[R] Restore<R> {
    /// Replaces the key if it exists.
    fn replace() = ("REPLACE");
    /// Sets the time since the key was last used, in whole seconds.
    fn idletime(idle: Duration) = ("IDLETIME", idle.as_secs());
    /// Sets the key's logarithmic count of uses.
    fn freq(frequency: u8) = ("FREQ", u16::from(frequency));
});

options!(impl[R] Scan<R> {
    /// Only what matches this glob pattern.
    #[doc(alias = "MATCH")]
    fn matching(pattern) = ("MATCH", One(pattern));
    /// About how many to look at for this page.
    fn count(count: u64) = ("COUNT", count);
});

options!(impl[R] ScanKeys<R> {
    /// Only keys that match this glob pattern.
    #[doc(alias = "MATCH")]
    fn matching(pattern) = ("MATCH", One(pattern));
    /// About how many keys to look at for this page.
    fn count(count: u64) = ("COUNT", count);
    /// Only keys of this type, such as `hash`.
    fn of_type(name: &str) = ("TYPE", name);
});

impl<R> ScanKeys<R> {
    /// Scans this node. A cluster needs it, since a cursor belongs to one node.
    pub fn on_node(self, node: &Address) -> Self {
        Self(self.0.on_node(node))
    }
}

options!(impl[R] Sort<R> {
    /// Compares as text, not as numbers.
    fn alpha() = ("ALPHA");
    /// Puts the greatest first.
    fn desc() = ("DESC");
    /// Skips `offset` and takes at most `count`.
    fn limit(offset: u64, count: u64) = ("LIMIT", offset, count);
    /// Sorts by other keys, whose names are `pattern` with the member in place of its `*`.
    fn by(pattern) = ("BY", One(pattern));
    /// Gives other keys' values in place of each member; `#` is the member. It may be repeated.
    fn get(pattern) = ("GET", One(pattern));
});

fn ttl_or_zero(ttl: Option<Duration>) -> impl redgrid_driver::ToArgs {
    With(move |command| match ttl {
        Some(ttl) => redgrid_driver::ToArgs::write_args(&ttl_millis(ttl), command),
        None => command.push(b"0"),
    })
}

pub(super) fn seconds_to_expiry(reply: &mut Reader<'_>) -> Result<Ttl> {
    Ttl::read(reply, Duration::from_secs)
}

pub(super) fn second_of_expiry(reply: &mut Reader<'_>) -> Result<Ttl<SystemTime>> {
    Ttl::read(reply, |seconds| UNIX_EPOCH + Duration::from_secs(seconds))
}

fn idle_seconds(reply: &mut Reader<'_>) -> Result<Option<Duration>> {
    Ok(reply.read::<Option<u64>>()?.map(Duration::from_secs))
}

fn type_name(reply: &mut Reader<'_>) -> Result<Option<String>> {
    Ok(Some(reply.read::<String>()?).filter(|name| name != "none"))
}
