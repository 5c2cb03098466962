//! The plain lock with a queue at the server.

use redgrid_driver::ToArgs;

use super::plain::PLAIN;
use crate::Grid;
use crate::sync::Lock;
use crate::sync::core::{Kind, Waiting, lua, tagged};
use crate::sync::lock::Layout;

pub(in crate::sync) static FAIR: Layout = Layout {
    kind: Kind {
        acquire: lua!("../../common.lua", "../../batch.lua", "../plain/held.lua", "queue.lua", "acquire.lua"),
        release: Some(|target, owner| {
            target
                .call(lua!("../../common.lua", "queue.lua", "release.lua"))
                .arg(owner)
                .arg(target.announcer())
        }),
        side_keys: |target| {
            ["redisson_lock_queue:", "redisson_lock_timeout:"]
                .map(|prefix| tagged(prefix, target.name(), ""))
                .into()
        },
        arguments: |target, attempt, command| {
            (attempt.waits, attempt.known_before, target.announcer()).write_args(command)
        },
        waiting: Waiting::AtServer,
        records_waiters: true,
        ..PLAIN.kind
    },
    force_release: |target| {
        target.call(lua!("../../common.lua", "queue.lua", "force_release.lua")).arg(target.announcer())
    },
    ..PLAIN
};

impl Grid {
    /// A lock that goes to its waiters in order of arrival, across processes.
    ///
    /// A waiter shows each second that it is alive, and is dropped from the queue after 5 s of silence.
    /// `try_acquire` never jumps the queue. Do not use a plain lock with the same name: it would.
    #[doc(alias("getFairLock"))]
    pub fn fair_lock(&self, name: impl AsRef<[u8]>) -> Lock {
        Lock::new(self, &FAIR, name.as_ref())
    }
}
