use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use redgrid_driver::pubsub::{Channel, Listener, Message, Subscription};
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use super::target::Target;
use crate::Result;

/// Wakes waiters, for a message from the server or a change in this process.
#[derive(Default)]
pub(super) struct Signal {
    messages: AtomicU64,
    notify: Notify,
}

impl Signal {
    /// Completes at the first [`raise`](Self::raise) after this call.
    pub fn raised(&self) -> Notified<'_> {
        self.notify.notified()
    }

    pub fn raise(&self) {
        self.notify.notify_waiters();
    }

    /// How many releases have been announced, or may have been missed.
    pub fn messages(&self) -> u64 {
        self.messages.load(Ordering::Acquire)
    }

    pub async fn subscribe(self: &Arc<Self>, target: &Target, channel: Vec<u8>) -> Result<Subscription> {
        target.client().subscribe_wakeups(Channel::new(target.channel_kind(), channel), self.clone()).await
    }
}

impl Listener for Signal {
    fn message(&self, message: Message<'_>) {
        // This one only repeats the one before it, for Java's sake.
        if message.payload != b"00" {
            self.resumed();
        }
    }

    fn resumed(&self) {
        self.messages.fetch_add(1, Ordering::Release);
        self.raise();
    }
}
