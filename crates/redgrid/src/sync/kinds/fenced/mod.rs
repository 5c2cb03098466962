//! The plain lock with a counter beside it, which every hold raises.

use redgrid_driver::Command;

use super::plain::PLAIN;
use crate::sync::core::{Kind, Waiting, lua, tagged};
use crate::sync::lock::Layout;
use crate::sync::{Hold, Lock};
use crate::{Call, Error, ErrorKind, Grid, Operation};

/// Lua cannot pass on many more.
const MAX_ARGUMENTS: usize = 7000;

/// Marks a hold that has a fencing token.
#[derive(Debug)]
pub enum Fenced {}

pub(in crate::sync) static FENCED: Layout = Layout {
    kind: Kind {
        acquire: lua!("../../common.lua", "../../batch.lua", "../plain/held.lua", "acquire.lua"),
        side_keys: |target| vec![tagged("redisson_lock_token:", target.name(), "")],
        waiting: Waiting::Exclusive { passes: false },
        ..PLAIN.kind
    },
    ..PLAIN
};

impl Grid {
    /// A lock whose every hold has a higher [token](Hold::token) than the one before.
    ///
    /// It is the one kind that stays safe when a holder does not know that it has lost the lock, provided that
    /// whatever the holder writes to checks the token.
    ///
    /// ```
    /// use redgrid::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> redgrid::Result<()> {
    /// # let server = redgrid_testkit::Server::start();
    /// # let grid = Grid::connect(server.url()).await?;
    /// let (lock, balance) = (grid.fenced_lock("{account:7}"), grid.counter("{account:7}:balance"));
    /// let first = lock.acquire().await?;
    /// first.fence(balance.set(100)).await?;
    ///
    /// lock.force_release().await?;
    /// let second = lock.acquire().await?;
    /// assert!(second.token() > first.token());
    /// assert!(first.fence(balance.set(0)).await.is_err());
    /// # Ok(()) }
    /// ```
    #[doc(alias("RFencedLock", "getFencedLock"))]
    pub fn fenced_lock(&self, name: impl AsRef<[u8]>) -> Lock<Fenced> {
        Lock::new(self, &FENCED, name.as_ref())
    }
}

impl Hold<Fenced> {
    /// This hold's token. Pass it to whatever the lock protects, which must refuse a token below the highest it
    /// has seen.
    #[doc(alias = "getToken")]
    pub fn token(&self) -> u64 {
        self.watch().grant().unsigned_abs()
    }

    /// Makes the server refuse `operation`, with [`ErrorKind::LockLost`], once anyone has a later token.
    ///
    /// The operation must be one plain command on the lock's own `Grid`, and in a cluster in the lock's slot.
    pub fn fence<O: Operation>(&self, operation: O) -> Call<O::Reply> {
        let (call, target) = (operation.into_call(), self.watch().target());
        let refusal = if !target.belongs_to(call.grid()) {
            Some("it belongs to another Grid than the lock".to_owned())
        } else if call.command.arguments().len() > MAX_ARGUMENTS {
            Some(format!("it has more than {MAX_ARGUMENTS} arguments"))
        } else {
            (!call.command.fits_in_script())
                .then(|| "a script or a blocking command cannot be fenced".to_owned())
        };
        call.map_command(|inner| {
            let keys: Vec<_> = inner.keys().collect();
            let command: Command = lua!("write.lua")().call(1 + keys.len()).arg(target.side_keys()).arg(keys);
            let mut command = command.arg(self.token()).arg(inner.arguments().collect::<Vec<_>>());
            let refusal = refusal.map(|cause| Error::new(ErrorKind::InvalidInput, cause));
            inner.fault().cloned().into_iter().chain(refusal).for_each(|fault| command.fail(fault));
            command
        })
    }
}
