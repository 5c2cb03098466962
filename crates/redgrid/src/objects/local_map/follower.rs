//! Keeps a local copy in step with the map's channel.

use std::time::Instant;

use parking_lot::Mutex;
use redgrid_driver::commands::table;
use redgrid_driver::pubsub::{Listener, Message};
use redgrid_driver::settings::MAX_DURATION;
use redgrid_driver::{Command, runtime};

use super::copy::LocalCopy;
use super::notice::Notice;
use crate::Result;
use crate::data::Object;
use crate::objects::layout::Layout;

pub(super) struct Follower {
    pub layout: Layout,
    pub copy: Mutex<LocalCopy>,
}

impl Follower {
    /// Java counts the answers to a clear in a semaphore that exists while it waits.
    fn answer_clear(&self, request: [u8; 16]) {
        let name =
            [self.layout.name(), format!(":clear:{:032x}", u128::from_be_bytes(request)).as_bytes()].concat();
        let grid = self.layout.grid().clone();
        answer(async move {
            if grid.key(&name).exists().on_master().await? {
                grid.semaphore(name).release(1).await?;
            }
            Ok(())
        });
    }

    fn answer_commit(&self, id: &[u8]) {
        let channel = [&self.layout.derived(("", ":")), id, b":topic"].concat();
        answer(self.layout.run(Command::new(&table::PUBLISH).arg(channel).arg([4u8])).into_future());
    }
}

fn answer(answering: impl Future<Output = Result<()>> + Send + 'static) {
    runtime::background().spawn(async {
        if let Err(error) = answering.await {
            tracing::warn!(target: "redgrid", "could not answer a Java copy of a local cached map: {error}");
        }
    });
}

impl Listener for Follower {
    fn message(&self, message: Message<'_>) {
        match Notice::read(message.payload) {
            Notice::Forget(keys) => self.copy.lock().forget(Some(&keys)),
            Notice::Clear { request } => {
                self.copy.lock().forget(None);
                request.into_iter().for_each(|request| self.answer_clear(request));
            }
            Notice::Committing { id, timeout } => {
                self.copy.lock().set_commit(id, Some(Instant::now() + timeout.min(MAX_DURATION)));
                self.answer_commit(id);
            }
            Notice::Committed { id } => self.copy.lock().set_commit(id, None),
        }
    }

    fn interrupted(&self) {
        self.copy.lock().set_listening(false);
    }

    fn resumed(&self) {
        self.copy.lock().set_listening(true);
    }

    fn closed(&self) {
        self.interrupted();
    }
}
