//! A cache's options, and the methods that set them.

use std::time::Duration;

use redgrid_driver::settings::check_duration;

use super::Cache;
use super::layout::Layout;
use crate::codec::{Codecs, Data};
use crate::{Error, ErrorKind, Grid, Result, time};

#[derive(Clone)]
pub(super) struct Options {
    /// `None` leaves it to the config.
    pub ttl: Option<Option<Duration>>,
    pub jitter: Duration,
    pub idle: Option<Duration>,
    pub keeps_not_found: Option<bool>,
    pub not_found_ttl: Option<Duration>,
    pub load_lease: Duration,
    pub loads_while_down: usize,
    pub is_redisson: bool,
    pub max_size: Option<usize>,
    pub near: Option<usize>,
}

impl Options {
    pub const DEFAULT: Self = Self {
        ttl: None,
        jitter: Duration::ZERO,
        idle: None,
        keeps_not_found: None,
        not_found_ttl: None,
        load_lease: time::secs(10),
        loads_while_down: 16,
        is_redisson: false,
        max_size: None,
        near: None,
    };

    /// Fills in what the config says, checks the whole, and works out the layout.
    pub fn settle(&mut self, grid: &Grid, name: &str) -> Result<Layout> {
        let defaults = &grid.caches().defaults;
        // Redisson's manager reads none of Spring's cache properties.
        if !self.is_redisson {
            self.ttl.get_or_insert(defaults.ttl.filter(|_| self.idle.is_none()));
            self.keeps_not_found.get_or_insert(defaults.null_values || self.not_found_ttl.is_some());
        }
        let ttl = self.ttl.flatten();
        let durations = [
            ("the time to live", ttl),
            ("the idle time", self.idle),
            ("the time to live of a \"not found\"", self.not_found_ttl),
            ("the jitter", Some(self.jitter).filter(|jitter| !jitter.is_zero())),
        ];
        for (what, duration) in durations {
            duration.map(|duration| check_duration(what, duration)).transpose()?;
        }
        let has_own_ttl = ttl.or(self.not_found_ttl).is_some();
        let has_limits = has_own_ttl || self.idle.is_some() || self.max_size.is_some();
        let cause = if name.is_empty() {
            "its name is empty"
        } else if [self.near, self.max_size].contains(&Some(0)) {
            "a capacity or a maximum size must be at least 1"
        } else if self.loads_while_down == 0 {
            "loads_while_down must be at least 1"
        } else if !self.jitter.is_zero() && !has_own_ttl {
            "jitter needs a time to live to add to"
        } else if self.is_redisson && has_limits && self.near.is_some() {
            "the server cannot track when a map cache's entries expire, so in Redisson's layout near takes no limits"
        } else if self.is_redisson {
            return Layout::redisson(grid, name, has_limits, self.idle);
        } else if self.max_size.is_some() {
            "only Redisson's layout has a maximum size"
        } else if has_own_ttl && self.idle.is_some() {
            "in Spring Data's layout an entry has one expiry, so give it a time to live or an idle time, not both"
        } else {
            let prefix = format!("{}{name}::", defaults.key_prefix);
            let prefix = if defaults.use_key_prefix { prefix.as_bytes() } else { b"" };
            return Ok(Layout::Strings { prefix: grid.full_name(prefix)? });
        };
        Err(Error::new(ErrorKind::InvalidInput, cause))
    }

    /// The time to live of an entry that is written now.
    pub fn next_ttl(&self, is_found: bool) -> Option<Duration> {
        let ttl = self.not_found_ttl.filter(|_| !is_found).or(self.ttl.flatten());
        ttl.map(|ttl| ttl + self.jitter.mul_f64(fastrand::f64())).or(self.idle.filter(|_| !self.is_redisson))
    }
}

/// Options. A bad one is reported by the first operation.
impl<K: Data, V: Data + Sync> Cache<K, V> {
    /// Makes the entries that this handle writes expire after this long. `None` is never. The default is the
    /// config's `spring.cache.redis.time-to-live`, or else never.
    #[doc(alias("entryTtl", "time-to-live"))]
    pub fn ttl(self, ttl: impl Into<Option<Duration>>) -> Self {
        self.with(|options| options.ttl = Some(ttl.into()))
    }

    /// Adds up to this much to each time to live, at random, so that entries written together expire apart.
    pub fn jitter(self, most: Duration) -> Self {
        self.with(|options| options.jitter = most)
    }

    /// Makes an entry expire once it has not been read or written for this long.
    ///
    /// A [near](Self::near) copy tells Redis of its reads ten times in that period, so an entry may then go up to
    /// a tenth early.
    #[doc(alias("enableTimeToIdle", "maxIdleTime"))]
    pub fn idle(self, idle: Duration) -> Self {
        self.with(|options| options.idle = Some(idle))
    }

    /// Whether a loader's `None` is cached. It is, unless `spring.cache.redis.cache-null-values` is false.
    #[doc(alias("disableCachingNullValues", "allowNullValues"))]
    pub fn cache_not_found(self, cache: bool) -> Self {
        self.with(|options| options.keeps_not_found = Some(cache))
    }

    /// Gives a cached "not found" a time to live of its own.
    pub fn not_found_ttl(self, ttl: Duration) -> Self {
        self.with(|options| options.not_found_ttl = Some(ttl))
    }

    /// How long others wait for a loader whose process has died; 10 s by default. A live one may take any time.
    pub fn load_lease(self, lease: Duration) -> Self {
        self.with(|options| options.load_lease = lease)
    }

    /// How many of this cache's loaders may run at once in this client while Redis is down; 16 by default.
    pub fn loads_while_down(self, limit: usize) -> Self {
        self.with(|options| options.loads_while_down = limit)
    }

    /// Stores values with this codec instead of the [`Grid`]'s. Sharing with Spring takes the one that matches
    /// its serializer.
    #[doc(alias = "serializeValuesWith")]
    pub fn codec(self, codec: impl Into<Codecs>) -> Self {
        Self::new(self.0.grid.with_codec(codec), self.0.name.clone(), self.0.options.clone(), self.0.clone)
    }

    /// Lays entries out as `RedissonSpringCacheManager` does, not as Spring Data's `RedisCacheManager`.
    ///
    /// As in Java, it is a map cache if it has a TTL, an idle time or a maximum size, and else a plain map.
    #[doc(alias = "RedissonSpringCacheManager")]
    pub fn redisson_layout(self) -> Self {
        self.with(|options| options.is_redisson = true)
    }

    /// In [Redisson's layout](Self::redisson_layout), bounds the number of entries unless they are bounded already.
    #[doc(alias = "maxSize")]
    pub fn max_size(self, entries: usize) -> Self {
        self.with(|options| options.max_size = Some(entries))
    }

    /// Keeps up to `capacity` entries in memory too, decoded. The server tells of every change, by any client.
    ///
    /// A hit clones the value, so wrap a large one in an `Arc`. On a server that lacks or denies
    /// `CLIENT TRACKING`, reads fail with [`ErrorKind::Unsupported`].
    #[doc(alias("CLIENT TRACKING", "ClientSideCaching"))]
    pub fn near(self, capacity: usize) -> Self
    where
        V: Clone,
    {
        let options = Options { near: Some(capacity), ..self.0.options.clone() };
        Self::new(self.0.grid.clone(), self.0.name.clone(), options, Some(V::clone))
    }

    fn with(self, change: impl FnOnce(&mut Options)) -> Self {
        let mut options = self.0.options.clone();
        change(&mut options);
        Self::new(self.0.grid.clone(), self.0.name.clone(), options, self.0.clone)
    }
}
