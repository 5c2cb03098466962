//! A string whose value is its owner.

use redgrid_driver::Command;
use redgrid_driver::commands::table;

use crate::Grid;
use crate::sync::Lock;
use crate::sync::core::{Kind, Lua, Waiting, lua, tagged};
use crate::sync::lock::Layout;

pub(in crate::sync) static STRING: Layout = Layout {
    kind: Kind {
        acquire: lua!("../../batch.lua", "acquire.lua"),
        renew: lua!("../../batch.lua", "renew.lua"),
        release: Some(|target, owner| target.call(RELEASE).arg(target.announcer()).arg(owner)),
        channel: Some(|name| tagged("redgrid_lock_channel:", name, "")),
        waiting: Waiting::Exclusive { passes: true },
        ..Kind::DEFAULT
    },
    is_locked: |target| Command::new(&table::EXISTS).arg(target.name()),
    force_release: |target| target.call(RELEASE).arg(target.announcer()),
};

const RELEASE: Lua = lua!("../../common.lua", "release.lua");

impl Grid {
    /// A lock that is a plain string, taken by `SET NX PX` and released by compare-and-delete, to share with
    /// services that wrote their own.
    ///
    /// Those announce no release, so one waiter in each process also tries every 50 ms.
    #[doc(alias("SETNX", "RedisLockRegistry"))]
    pub fn string_lock(&self, name: impl AsRef<[u8]>) -> Lock {
        Lock::new(self, &STRING, name.as_ref())
    }
}
