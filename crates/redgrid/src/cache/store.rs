//! A cache in Redis, as bytes: its keys, and all that changes it other than a load.

use std::borrow::Borrow;
use std::sync::Arc;

use futures_util::StreamExt;
use redgrid_driver::commands::table;
use redgrid_driver::{Client, Command, Reply};
use serde::Serialize;

use super::layout::Layout;
use super::lease;
use super::options::Options;
use super::shared::Shared;
use crate::codec::{Codec, Data, SPRING_NULL};
use crate::config::Address;
use crate::data::scan;
use crate::grid::Name;
use crate::{Error, ErrorKind, Grid, Result};

/// The most entries in one round trip, so that each of a large batch meets its deadline.
pub(super) const BATCH: usize = 500;

pub(super) struct Store {
    pub grid: Grid,
    /// Never a session's.
    pub client: Client,
    pub name: String,
    pub options: Options,
    pub layout: Layout,
    pub shared: Arc<Shared>,
    /// What stands for "not found", if that is cached.
    pub null: Option<Vec<u8>>,
}

/// An entry's key, and its new value or `None` to evict it.
pub(super) type Change = (Name, Option<Vec<u8>>);

impl Store {
    pub fn new(grid: &Grid, name: &str, mut options: Options) -> Result<Self> {
        let layout = options.settle(grid, name)?;
        let null = match options.is_redisson {
            true => grid.codecs().value_codec().redisson_null(),
            false => Some(SPRING_NULL.into()),
        };
        Ok(Self {
            grid: grid.clone(),
            client: grid.client().shared(),
            name: name.into(),
            shared: grid.caches().shared(layout.prefix()),
            null: null.filter(|_| options.keeps_not_found != Some(false)),
            options,
            layout,
        })
    }

    #[inline]
    pub fn key<K: Data + Borrow<Q>, Q: Serialize + ?Sized>(&self, key: &Q) -> Result<Name> {
        let text = Codec::default();
        if self.options.is_redisson {
            self.grid.codecs().field_codec().encode_member_with::<K, Q, _>(key, Name::from_slice)
        } else if text.is_plain::<K>() {
            text.encode_member_with::<K, Q, _>(key, Name::from_slice)
        } else {
            text.encode_member_with::<K, Q, _>(key, |json| Name::from_slice(unquoted(json)))
        }
    }

    pub fn encode<V: Data + Borrow<Q>, Q: Serialize + ?Sized>(&self, value: &Q) -> Result<Vec<u8>> {
        let bytes = self.grid.codecs().value_codec().encode_with::<V, Q, _>(value, <[u8]>::to_vec)?;
        if bytes == SPRING_NULL {
            return Err(Error::new(
                ErrorKind::Encode,
                "the value's bytes are Spring's marker for \"not found\"",
            ));
        }
        Ok(bytes)
    }

    /// `None` is a cached "not found".
    pub fn decode<V: Data>(&self, bytes: &[u8]) -> Result<Option<V>> {
        let codec = self.grid.codecs().value_codec();
        (!codec.is_cached_null(bytes)).then(|| codec.decode(bytes)).transpose()
    }

    pub fn master_of(&self, key: &[u8]) -> Option<Address> {
        self.client.master_of(&self.layout.home(key)).ok()
    }

    /// Runs commands that lead to a write, in order, and fails if any has.
    pub async fn run(&self, mut commands: Vec<Command>) -> Result<Vec<Reply>> {
        commands.extend(self.layout.bound(self.options.max_size));
        self.client.pipeline(commands).await.into_iter().collect()
    }

    pub async fn change(&self, changes: &[Change]) -> Result<()> {
        for batch in changes.chunks(BATCH) {
            // The lease goes first. A load that stores before then is overwritten, and a later one is fresh.
            let commands = batch.iter().flat_map(|(key, value)| {
                let revoke = Command::new(&table::UNLINK).arg(lease::name(&self.layout, key)).repeatable();
                let write = |value| self.layout.write(key, value, self.options.next_ttl(true));
                [revoke, value.as_deref().map_or_else(|| self.layout.remove(key), write)]
            });
            let result = self.run(commands.collect()).await;
            batch.iter().for_each(|(key, _)| self.shared.forget(Some(key)));
            result?;
        }
        Ok(())
    }

    pub async fn clear(&self) -> Result<()> {
        if matches!(self.layout, Layout::Strings { .. }) && !self.grid.caches().defaults.use_key_prefix {
            let cause =
                "with use-key-prefix off, its keys cannot be told from others, so it cannot be cleared";
            return Err(
                Error::new(ErrorKind::InvalidInput, cause).during(format_args!("the cache {:?}", self.name))
            );
        }
        self.delete_matching(lease::pattern(&self.layout)).await?;
        let result = match &self.layout {
            Layout::Strings { prefix } => {
                self.delete_matching([&scan::literal(prefix)[..], b"*"].concat()).await
            }
            Layout::Hash { name, .. } => self.delete([&name[..]]).await,
            Layout::MapCache { map, .. } => map.clear().await,
        };
        self.shared.forget(None);
        result
    }

    async fn delete_matching(&self, pattern: Vec<u8>) -> Result<()> {
        let mut pages = scan::keys(&self.grid, pattern, None).chunks(scan::PAGE);
        while let Some(page) = pages.next().await {
            self.delete(page.into_iter().collect::<Result<Vec<_>>>()?).await?;
        }
        Ok(())
    }

    async fn delete(&self, keys: impl redgrid_driver::ToArgs) -> Result<()> {
        self.client.send(Command::new(&table::UNLINK).arg(keys).repeatable()).await.map(drop)
    }
}

/// An enum's variant as Java prints it, without JSON's quotes, unless other JSON could then be taken for it.
fn unquoted(json: &[u8]) -> &[u8] {
    match json {
        [b'"', word @ .., b'"'] if word.first().is_some_and(u8::is_ascii_alphabetic) => match word {
            b"null" | b"true" | b"false" => json,
            _ => word,
        },
        _ => json,
    }
}
