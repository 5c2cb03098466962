//! A hash with one field, its owner. Removing that field is the whole release, so it needs no script.

use redgrid_driver::Command;
use redgrid_driver::commands::table;

use crate::Grid;
use crate::sync::Lock;
use crate::sync::core::{Kind, Waiting, lua, tagged};
use crate::sync::lock::Layout;

pub(super) const PLAIN: Layout = Layout {
    kind: Kind {
        acquire: lua!("../../common.lua", "held.lua", "acquire.lua"),
        renew: lua!("../../batch.lua", "renew.lua"),
        release: Some(|target, owner| {
            let wake = Command::new(target.publish()).arg(target.channel()).arg("0");
            Command::new(&table::HDEL).arg(target.name()).arg(owner).followed_by(&wake)
        }),
        channel: Some(|name| tagged("redisson_lock__channel:", name, "")),
        waiting: Waiting::Exclusive { passes: true },
        ..Kind::DEFAULT
    },
    is_locked: |target| Command::new(&table::HLEN).arg(target.name()),
    force_release: |target| {
        target.call(lua!("../../common.lua", "force_release.lua")).arg(target.announcer())
    },
};

impl Grid {
    /// A handle on a lock. Its key is the name, behind the view's prefix.
    pub fn lock(&self, name: impl AsRef<[u8]>) -> Lock {
        static LAYOUT: Layout = PLAIN;
        Lock::new(self, &LAYOUT, name.as_ref())
    }
}
