use std::borrow::Borrow;
use std::time::{Duration, SystemTime};

use redgrid_driver::commands::{Version, table};
use redgrid_driver::{Command, FromReply, Reader};
use serde::Serialize;

use super::Map;
use crate::codec::Data;
use crate::data::{Encode, script};
use crate::operation::Decoder;
use crate::raw::{FieldExpiry, FieldPersist, Ttl};
use crate::{Call, Result};

/// Fields that expire on their own, which takes Redis 7.4 or Valkey 9. Setting a field takes its expiry away.
impl<K: Data, V: Data> Map<K, V> {
    /// Sets a field that expires after `ttl`, and tells whether it is new.
    #[doc(alias("HSETEX", "RMapCacheNative"))]
    pub fn insert_expiring<Q: Serialize + ?Sized, R: Serialize + ?Sized>(
        &self,
        field: &Q,
        value: &R,
        ttl: Duration,
    ) -> Call<bool>
    where
        K: Borrow<Q>,
        V: Borrow<R>,
    {
        let (codecs, command) = (self.key.codecs(), self.key.script(script!("insert_expiring.lua")));
        let command = command.field::<K, Q>(codecs, field).member::<V, R>(codecs, value);
        self.key.plain(command.millis("a time to live", ttl).since(Version(7, 4)))
    }

    /// Makes a field expire after `ttl`, and tells whether it is there.
    #[doc(alias("HPEXPIRE", "expireEntry"))]
    pub fn expire_field<Q: Serialize + ?Sized>(&self, field: &Q, ttl: Duration) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        let command = self.key.command(&table::HPEXPIRE).millis("a time to live", ttl);
        self.on_one(command, field, |reply, _| was_there(reply))
    }

    /// Makes a field expire at a moment, and tells whether it is there. A past moment removes it.
    #[doc(alias = "HPEXPIREAT")]
    pub fn expire_field_at<Q: Serialize + ?Sized>(&self, field: &Q, moment: SystemTime) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.on_one(self.key.command(&table::HPEXPIREAT).moment(moment), field, |reply, _| was_there(reply))
    }

    /// Takes a field's expiry away, and tells whether it had one.
    #[doc(alias = "HPERSIST")]
    pub fn persist_field<Q: Serialize + ?Sized>(&self, field: &Q) -> Call<bool>
    where
        K: Borrow<Q>,
    {
        self.on_one(self.key.command(&table::HPERSIST), field, |reply, _| {
            Ok(only(reply)? == Some(FieldPersist::Persisted))
        })
    }

    /// The time until a field expires; `None` if it never does, or is not there.
    #[doc(alias = "HPTTL")]
    pub fn field_time_to_live<Q: Serialize + ?Sized>(&self, field: &Q) -> Call<Option<Duration>>
    where
        K: Borrow<Q>,
    {
        self.on_one(self.key.command(&table::HPTTL), field, |reply, _| Ok(only(reply)?.and_then(Ttl::get)))
    }

    fn on_one<Q: Serialize + ?Sized, T>(&self, command: Command, field: &Q, decode: Decoder<T>) -> Call<T>
    where
        K: Borrow<Q>,
    {
        self.key.call(command.arg(("FIELDS", 1)).field::<K, Q>(self.key.codecs(), field), decode)
    }
}

fn only<T: FromReply>(reply: &mut Reader<'_>) -> Result<Option<T>> {
    Ok(reply.read::<Vec<T>>()?.pop())
}

fn was_there(reply: &mut Reader<'_>) -> Result<bool> {
    Ok(matches!(only(reply)?, Some(FieldExpiry::Set | FieldExpiry::Deleted)))
}
