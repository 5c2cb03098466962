//! A local cached map's writes. Each is a plain map's, in one transaction with the message about it.

use std::borrow::Borrow;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use redgrid_driver::Command;
use serde::Serialize;

use super::notice::forgetting;
use super::{CHANNEL, Local, LocalCachedMap, SHAPE, UPDATE_LOG};
use crate::codec::Data;
use crate::data::{Encode, Object, script};
use crate::objects::hash::{Hash, hash};
use crate::objects::layout::Layout;
use crate::{Call, Result};

/// Forgets keys when a write ends, however it ends. A write that is abandoned and lands later is heard of as
/// anyone's is.
struct Forgetting {
    local: Arc<Local>,
    keys: Option<Vec<Hash>>,
}

impl Drop for Forgetting {
    fn drop(&mut self) {
        self.local.follower.copy.lock().forget(self.keys.as_deref());
    }
}

/// Writes. They also change this copy, so they cannot be part of a pipeline.
impl<K: Data, V: Data> LocalCachedMap<K, V> {
    /// Sets a key, and tells whether it is new.
    #[doc(alias("put", "fastPut"))]
    pub fn insert<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        key: &Q,
        value: &R,
    ) -> BoxFuture<'static, Result<bool>>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.write(self.map().insert(key, value), self.hashes([key]))
    }

    /// Sets a key only if it is not there, and tells whether it did so.
    #[doc(alias("putIfAbsent", "fastPutIfAbsent"))]
    pub fn insert_if_absent<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        key: &Q,
        value: &R,
    ) -> BoxFuture<'static, Result<bool>>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.write(self.map().insert_if_absent(key, value), self.hashes([key]))
    }

    /// Sets a key only if its value is `expected`, and tells whether it did so.
    #[doc(alias = "replace")]
    pub fn compare_and_set<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        key: &Q,
        expected: &R,
        new: &R,
    ) -> BoxFuture<'static, Result<bool>>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        self.write(self.map().compare_and_set(key, expected, new), self.hashes([key]))
    }

    /// Sets many keys, and returns how many are new.
    #[doc(alias = "putAll")]
    pub fn extend<'a, Q: Serialize + ?Sized + 'a, R: Serialize + ?Sized + 'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a Q, &'a R)>,
    ) -> BoxFuture<'static, Result<usize>>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        let entries: Vec<_> = entries.into_iter().collect();
        let keys = self.hashes(entries.iter().map(|entry| entry.0));
        self.write(self.map().extend(entries), keys)
    }

    /// Removes a key, and tells whether it was there.
    #[doc(alias = "fastRemove")]
    pub fn remove<Q: Serialize + ?Sized>(&self, key: &Q) -> BoxFuture<'static, Result<bool>>
    where
        K: Borrow<Q>,
    {
        self.write(self.map().remove(key), self.hashes([key]))
    }

    /// Deletes the map, and tells whether it existed.
    #[doc(alias = "clear")]
    pub fn delete(&self) -> BoxFuture<'static, Result<bool>> {
        self.write(self.layout.run(self.layout.on_all_keys("UNLINK")), None)
    }

    /// Makes the map expire after `ttl`, and tells whether it exists. redgrid's copies keep nothing past that
    /// time; Java's do.
    pub fn expire(&self, ttl: Duration) -> BoxFuture<'static, Result<bool>> {
        self.write(self.layout.run(self.layout.on_all_keys("PEXPIRE").millis("a time to live", ttl)), None)
    }

    /// Takes the map's expiry away, and tells whether it had one.
    pub fn persist(&self) -> Call<bool> {
        self.layout.key.persist()
    }

    /// Gives the map another name in this view, replacing what has that name, and empties the copies of both.
    /// It is an error if the map does not exist. This handle keeps the old name.
    pub fn rename(&self, name: impl AsRef<[u8]>) -> BoxFuture<'static, Result<()>> {
        let new = Layout::new(self.layout.grid(), &SHAPE, name.as_ref());
        self.write_with(self.layout.rename(name.as_ref()), None, vec![telling(&new, None)])
    }

    /// Empties every copy, as is needed after a write that went around the map.
    #[doc(alias = "clearLocalCache")]
    pub fn clear_copies(&self) -> BoxFuture<'static, Result<()>> {
        self.write(self.len().decoded_by(|reply, _| reply.read()), None)
    }

    /// A key that does not encode fails its write, so it needs no hash.
    fn hashes<'a, Q: Serialize + ?Sized + 'a>(
        &self,
        keys: impl IntoIterator<Item = &'a Q>,
    ) -> Option<Vec<Hash>>
    where
        K: Borrow<Q>,
    {
        Some(keys.into_iter().filter_map(|key| self.field(key).ok()).map(|field| hash(&field)).collect())
    }

    fn write<T: Send + 'static>(
        &self,
        write: Call<T>,
        keys: Option<Vec<Hash>>,
    ) -> BoxFuture<'static, Result<T>> {
        self.write_with(write, keys, Vec::new())
    }

    fn write_with<T: Send + 'static>(
        &self,
        write: Call<T>,
        keys: Option<Vec<Hash>>,
        mut further: Vec<Call<()>>,
    ) -> BoxFuture<'static, Result<T>> {
        further.push(telling(&self.layout, keys.as_deref()));
        further.extend(keys.as_deref().filter(|_| self.logs_updates).map(|keys| logging(&self.layout, keys)));
        let transaction = self.layout.grid().transaction((write, further));
        let forgetting = Forgetting { local: self.local.clone(), keys };
        Box::pin(async move {
            let _forgetting = forgetting;
            Ok(transaction.await?.0)
        })
    }
}

fn telling(layout: &Layout, keys: Option<&[Hash]>) -> Call<()> {
    layout.run(Command::new(layout.publish()).arg(layout.side_key(CHANNEL)).arg(forgetting(keys)))
}

fn logging(layout: &Layout, keys: &[Hash]) -> Call<()> {
    let command = script!("../../sync/common.lua", "log_update.lua").call(1).arg(layout.side_key(UPDATE_LOG));
    let members = keys.iter().map(|key| [&key[..], b":", &fastrand::u64(..).to_le_bytes()].concat());
    layout.run(members.fold(command, Command::arg))
}
