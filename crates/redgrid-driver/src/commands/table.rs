//! Every command, declared once. A test holds this table against the server's own.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Access, Keys, Spec, Version, Wait};

/// Finds a command by its name, in any case.
pub fn find(name: &[u8]) -> Option<&'static Spec> {
    static BY_NAME: LazyLock<HashMap<&[u8], &Spec>> =
        LazyLock::new(|| ALL.iter().map(|&spec| (spec.name.as_bytes(), spec)).collect());
    let mut upper = [0; 24];
    let upper = upper.get_mut(..name.len())?;
    upper.copy_from_slice(name);
    upper.make_ascii_uppercase();
    BY_NAME.get(&*upper).copied()
}

/// Any other command, such as a module's. If its first argument is not its key, a cluster redirects it.
pub(super) static UNKNOWN: Spec = spec(Access::Write, Keys::At(1));

const fn spec(access: Access, keys: Keys) -> Spec {
    Spec { name: "", access, keys, wait: None, since: Version::OLDEST }
}

macro_rules! commands {
    ($($flags:tt $($name:ident)+;)*) => {
        $($(
            #[doc = concat!("`", stringify!($name), "`.")]
            pub static $name: Spec = commands!(@spec $name $flags);
        )+)*

        /// The whole table.
        pub static ALL: &[&Spec] = &[$($(&$name,)+)*];
    };
    (@spec $name:ident [$access:ident, $keys:ident $(($($at:literal),+))? $(, waits $wait:ident)? $(, since ($($since:literal),+))?]) => {
        Spec {
            name: stringify!($name),
            $(wait: Some(Wait::$wait),)?
            $(since: Version($($since),+),)?
            ..spec(Access::$access, Keys::$keys $(($($at),+))?)
        }
    };
}

commands! {
    // Strings
    [Read, At(1)] GET GETRANGE STRLEN SUBSTR;
    [Read, Range(1, -1, 1)] MGET;
    [Read, At(1), since (8, 4)] DIGEST;
    [Read, Range(1, 2, 1), since (7, 0)] LCS;
    [Write, At(1)] APPEND DECR DECRBY GETDEL GETEX GETSET INCR INCRBY INCRBYFLOAT PSETEX SET SETEX SETNX
        SETRANGE;
    [Write, Range(1, -1, 2)] MSET MSETNX;
    [Write, At(1), since (8, 4)] DELEX;
    [Write, At(1), since (8, 8)] INCREX;
    [Write, Counted(1, 2), since (8, 4)] MSETEX;

    // Keys
    [Read, At(1)] DUMP PTTL TTL TYPE;
    [Read, At(2)] OBJECT;
    [Read, None] KEYS RANDOMKEY SCAN;
    [Read, Range(1, -1, 1)] EXISTS TOUCH;
    [Read, At(1), since (7, 0)] EXPIRETIME PEXPIRETIME SORT_RO;
    [Session, None, waits LastInMillis] WAIT;
    [Session, None, waits LastInMillis, since (7, 2)] WAITAOF;
    [Write, At(1)] EXPIRE EXPIREAT MOVE PERSIST PEXPIRE PEXPIREAT RESTORE;
    [Write, SourceAndStore(2)] SORT;
    [Write, Migrated] MIGRATE;
    [Write, Range(1, -1, 1)] DEL UNLINK;
    [Write, Range(1, 2, 1)] COPY RENAME RENAMENX;

    // Hashes
    [Read, At(1)] HEXISTS HGET HGETALL HKEYS HLEN HMGET HRANDFIELD HSCAN HSTRLEN HVALS;
    [Read, At(1), since (7, 4)] HEXPIRETIME HPEXPIRETIME HPTTL HTTL;
    [Write, At(1)] HDEL HINCRBY HINCRBYFLOAT HMSET HSET HSETNX;
    [Write, At(1), since (7, 4)] HEXPIRE HEXPIREAT HPERSIST HPEXPIRE HPEXPIREAT;
    [Write, At(1), since (8, 0)] HGETDEL HGETEX HSETEX;

    // Lists
    [Read, At(1)] LINDEX LLEN LPOS LRANGE;
    [Write, At(1)] LINSERT LPOP LPUSH LPUSHX LREM LSET LTRIM RPOP RPUSH RPUSHX;
    [Write, Range(1, -2, 1), waits Last] BLPOP BRPOP;
    [Write, Range(1, 2, 1)] LMOVE RPOPLPUSH;
    [Write, Range(1, 2, 1), waits Last] BLMOVE BRPOPLPUSH;
    [Write, Counted(1, 1), since (7, 0)] LMPOP;
    [Write, Counted(2, 1), waits First, since (7, 0)] BLMPOP;

    // Sets
    [Read, At(1)] SCARD SISMEMBER SMEMBERS SMISMEMBER SRANDMEMBER SSCAN;
    [Read, Range(1, -1, 1)] SDIFF SINTER SUNION;
    [Read, Counted(1, 1), since (7, 0)] SINTERCARD;
    [Write, At(1)] SADD SPOP SREM;
    [Write, Range(1, -1, 1)] SDIFFSTORE SINTERSTORE SUNIONSTORE;
    [Write, Range(1, 2, 1)] SMOVE;

    // Sorted sets
    [Read, At(1)] ZCARD ZCOUNT ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZRANK
        ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE;
    [Read, Counted(1, 1)] ZDIFF ZINTER ZUNION;
    [Read, Counted(1, 1), since (7, 0)] ZINTERCARD;
    [Write, At(1)] ZADD ZINCRBY ZPOPMAX ZPOPMIN ZREM ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE;
    [Write, DestinationAndCounted] ZDIFFSTORE ZINTERSTORE ZUNIONSTORE;
    [Write, Range(1, -2, 1), waits Last] BZPOPMAX BZPOPMIN;
    [Write, Range(1, 2, 1)] ZRANGESTORE;
    [Write, Counted(1, 1), since (7, 0)] ZMPOP;
    [Write, Counted(2, 1), waits First, since (7, 0)] BZMPOP;

    // Streams
    [Read, At(1)] XLEN XPENDING XRANGE XREVRANGE;
    [Read, At(2)] XINFO;
    [Read, Streams, waits BlockOption] XREAD;
    [Write, At(1)] XACK XADD XAUTOCLAIM XCLAIM XDEL XSETID XTRIM;
    [Write, At(2)] XGROUP;
    [Write, Streams, waits BlockOption] XREADGROUP;
    [Write, At(1), since (8, 2)] XACKDEL XDELEX;
    [Write, At(1), since (8, 6)] XCFGSET;
    [Write, At(1), since (8, 8)] XNACK;

    // Geo
    [Read, At(1)] GEODIST GEOHASH GEOPOS GEORADIUS_RO GEORADIUSBYMEMBER_RO GEOSEARCH;
    [Write, At(1)] GEOADD;
    [Write, SourceAndStore(6)] GEORADIUS;
    [Write, SourceAndStore(5)] GEORADIUSBYMEMBER;
    [Write, Range(1, 2, 1)] GEOSEARCHSTORE;

    // HyperLogLog
    [Read, Range(1, -1, 1)] PFCOUNT;
    [Write, At(1)] PFADD;
    [Write, Range(1, -1, 1)] PFMERGE;

    // Bitmaps
    [Read, At(1)] BITCOUNT BITFIELD_RO BITPOS GETBIT;
    [Write, At(1)] BITFIELD SETBIT;
    [Write, Range(2, -1, 1)] BITOP;

    // Arrays
    [Read, At(1), since (8, 8)] ARCOUNT ARGET ARGETRANGE ARGREP ARINFO ARLASTITEMS ARLEN ARMGET ARNEXT AROP
        ARSCAN;
    [Write, At(1), since (8, 8)] ARDEL ARDELRANGE ARINSERT ARMSET ARRING ARSEEK ARSET;

    // Vector sets
    [Read, At(1), since (8, 0)] VCARD VDIM VEMB VGETATTR VINFO VLINKS VRANDMEMBER VSIM;
    [Read, At(1), since (8, 2)] VISMEMBER;
    [Read, At(1), since (8, 4)] VRANGE;
    [Write, At(1), since (8, 0)] VADD VREM VSETATTR;

    // Scripts and functions
    [Read, Counted(2, 1), since (7, 0)] EVAL_RO EVALSHA_RO FCALL_RO;
    [Write, Counted(2, 1)] EVAL EVALSHA;
    [Write, None] SCRIPT;
    [Write, Counted(2, 1), since (7, 0)] FCALL;
    [Write, None, since (7, 0)] FUNCTION;

    // Transactions
    [Session, None] DISCARD EXEC MULTI UNWATCH;
    [Session, Range(1, -1, 1)] WATCH;

    // Channels
    [Inspect, None] PUBSUB;
    [Reserved, None] PSUBSCRIBE PUNSUBSCRIBE SUBSCRIBE UNSUBSCRIBE;
    [Reserved, Range(1, -1, 1), since (7, 0)] SSUBSCRIBE SUNSUBSCRIBE;
    [Write, None] PUBLISH;
    [Write, At(1), since (7, 0)] SPUBLISH;

    // Connections
    [Inspect, None] ECHO PING;
    [Reserved, None] AUTH HELLO QUIT RESET;
    [Session, None] SELECT;
    [Write, None] CLIENT;

    // Cluster
    [Reserved, None] ASKING;
    [Session, None] READONLY READWRITE;
    [Write, None] CLUSTER;

    // Server
    [Inspect, None] COMMAND INFO LASTSAVE ROLE TIME;
    [Read, None] DBSIZE LOLWUT;
    [Reserved, None] MONITOR PSYNC REPLCONF SYNC;
    [Write, At(2)] MEMORY;
    [Write, None] ACL BGREWRITEAOF BGSAVE CONFIG DEBUG FAILOVER FLUSHALL FLUSHDB LATENCY MODULE REPLICAOF
        SAVE SHUTDOWN SLAVEOF SLOWLOG SWAPDB;
    [Write, None, since (8, 6)] HOTKEYS;
    [Write, None] SENTINEL;
}
