//! Many keys at once, and the search for keys.

use futures_util::{StreamExt, TryStreamExt, future, stream};
use redgrid_driver::Command;
use redgrid_driver::commands::{Spec, table};

use super::key::read_default;
use super::{Encode, scan};
use crate::operation::Decoder;
use crate::{Call, Error, ErrorKind, Grid, Items, Result};

impl Grid {
    /// The names that match a glob pattern, on every master, as this view's handles take them: without the
    /// prefix or what the name mapper adds.
    ///
    /// A key that is there throughout comes at least once, unless its slot moves meanwhile.
    #[doc(alias("SCAN", "KEYS", "getKeysByPattern"))]
    pub fn keys(&self, pattern: impl AsRef<[u8]>) -> Items<Result<Vec<u8>>> {
        self.search(pattern.as_ref(), None)
    }

    /// As [`keys`](Self::keys), but only those of one [type](super::Object::stored_type), such as `hash`.
    pub fn keys_of_type(&self, pattern: impl AsRef<[u8]>, stored_type: &str) -> Items<Result<Vec<u8>>> {
        self.search(pattern.as_ref(), Some(stored_type.to_owned()))
    }

    /// How many of these names exist. In a cluster they may be in any slots.
    #[doc(alias("EXISTS", "countExistingKeys", "countExists"))]
    pub fn count_existing(&self, names: impl IntoIterator<Item: AsRef<[u8]>>) -> Call<usize> {
        self.on_names(&table::EXISTS, names, |reply, _| reply.read())
    }

    /// Deletes these names, and returns how many existed. In a cluster they may be in any slots.
    #[doc(alias("DEL", "UNLINK"))]
    pub fn delete_keys(&self, names: impl IntoIterator<Item: AsRef<[u8]>>) -> Call<usize> {
        self.on_names(&table::UNLINK, names, |reply, _| reply.read())
    }

    /// Deletes what [`keys`](Self::keys) finds, a page at a time, and returns how many that was.
    #[doc(alias("deleteByPattern", "unlinkByPattern"))]
    pub fn delete_matching<P: AsRef<[u8]>>(
        &self,
        pattern: P,
    ) -> impl Future<Output = Result<usize>> + Send + use<P> {
        let (grid, mut pages) = (self.clone(), self.keys(pattern).chunks(scan::PAGE));
        async move {
            let mut deleted = 0;
            while let Some(page) = pages.next().await {
                let names = page.into_iter().collect::<Result<Vec<_>>>();
                deleted += async { grid.delete_keys(names?).await }.await.map_err(|error| match deleted {
                    0 => error,
                    _ => error.with_outcome(crate::Outcome::Failed),
                })?;
            }
            Ok(deleted)
        }
    }

    pub(super) fn with_name(&self, command: Command, name: &[u8]) -> Command {
        command.try_push(|command| self.stored_name(name).map(|name| command.push(&name)))
    }

    pub(super) fn on_names<T: Default>(
        &self,
        spec: &'static Spec,
        names: impl IntoIterator<Item: AsRef<[u8]>>,
        decode: Decoder<T>,
    ) -> Call<T> {
        let command = names
            .into_iter()
            .fold(Command::new(spec), |command, name| self.with_name(command, name.as_ref()));
        Call::new(self, command, decode).or_without_keys(read_default)
    }

    fn search(&self, pattern: &[u8], stored_type: Option<String>) -> Items<Result<Vec<u8>>> {
        let (before, after) = match self.around_names() {
            Ok(around) => around,
            Err(error) => return Items::new(stream::iter([Err(error.during("searching for keys"))])),
        };
        let pattern = [&scan::literal(&before), pattern, &scan::literal(&after)].concat();
        let grid = self.clone();
        Items::new(scan::keys(self, pattern, stored_type).try_filter_map(move |key| {
            let name = key.strip_prefix(&*before).and_then(|rest| rest.strip_suffix(&*after));
            // A mapper need not treat all names alike, and a name must lead back to its key.
            let name = name.filter(|name| grid.full_name(name).is_ok_and(|full| *full == *key));
            future::ok(name.map(<[u8]>::to_vec))
        }))
    }

    /// What this view puts before and after a name.
    fn around_names(&self) -> Result<(Vec<u8>, Vec<u8>)> {
        const PROBE: &[u8] = b"\x01aZ\x01";
        let refuse = |cause| Error::new(ErrorKind::InvalidInput, cause);
        if !self.codecs().key_codec().is_plain_text() {
            return Err(refuse(
                "a pattern cannot match encoded names; use a view with the default key codec",
            ));
        }
        let full = self.full_name(PROBE)?;
        let at = full.windows(PROBE.len()).rposition(|part| part == PROBE);
        let at =
            at.ok_or_else(|| refuse("the name mapper rewrites names, so a pattern cannot match them"))?;
        Ok((full[..at].to_vec(), full[at + PROBE.len()..].to_vec()))
    }
}

impl<T> Call<T> {
    /// Redis refuses a command on no keys, so a `PING` takes its place, whose reply `empty` reads.
    pub(super) fn or_without_keys(self, empty: Decoder<T>) -> Self {
        if self.command.arguments().len() > 1 {
            return self;
        }
        Call::new(&self.grid, Command::new(&table::PING), empty)
    }
}
