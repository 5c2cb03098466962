//! A subscription to key events, which keeps the servers sending them.

use std::sync::Arc;
use std::time::Duration;

use redgrid_driver::backoff::{Backoff, pause};
use redgrid_driver::pubsub::{Channel, ChannelKind, Listener, Message, Subscription};
use redgrid_driver::{Client, runtime};
use tokio::sync::watch;

use super::{Filter, flags};
use crate::Result;
use crate::messaging::mailbox::Mailbox;

const MAX_PAUSE: Duration = Duration::from_secs(5);

pub(in crate::messaging) struct Watch {
    pub(super) pattern: Vec<u8>,
    pub(super) filter: Filter,
    /// What to switch on, unless the servers are to be left alone.
    pub(super) flags: Option<String>,
}

impl Watch {
    pub async fn subscribe(self, client: &Client, mailbox: Arc<Mailbox>) -> Result<Subscription> {
        let (resumptions, resumed) = watch::channel(());
        let resumptions = self.flags.is_some().then_some(resumptions);
        let gate = Gate { filter: self.filter, mailbox: mailbox.clone(), resumptions };
        // First, so that a restart cannot slip in unseen after the flags have been set.
        let subscription =
            client.subscribe(Channel::new(ChannelKind::Pattern, self.pattern), Arc::new(gate)).await?;
        if let Some(flags) = self.flags {
            flags::switch_on(client, &flags).await?;
            runtime::background().spawn(restore_flags(client.clone(), flags, mailbox, resumed));
        }
        Ok(subscription)
    }
}

struct Gate {
    filter: Filter,
    mailbox: Arc<Mailbox>,
    resumptions: Option<watch::Sender<()>>,
}

impl Listener for Gate {
    fn message(&self, message: Message<'_>) {
        if self.filter.admits(message) {
            self.mailbox.message(message);
        }
    }

    fn resumed(&self) {
        match &self.resumptions {
            Some(resumptions) => resumptions.send_replace(()),
            None => self.mailbox.resumed(),
        }
    }

    fn closed(&self) {
        self.mailbox.closed();
    }
}

/// Runs until the [`Gate`] is dropped. A gap is told only once the flags are back, since it lasts until then.
async fn restore_flags(
    client: Client,
    flags: String,
    mailbox: Arc<Mailbox>,
    mut resumed: watch::Receiver<()>,
) {
    while resumed.changed().await.is_ok() {
        let mut backoff = Backoff::up_to(MAX_PAUSE);
        let mut told = false;
        while let Err(error) = flags::switch_on(&client, &flags).await {
            // One master that stays down must not hide the gap on another.
            if !std::mem::replace(&mut told, true) {
                tracing::warn!(target: "redgrid", "could not switch key events on, and will try again: {error}");
                mailbox.resumed();
            }
            if resumed.has_changed().is_err() {
                return;
            }
            pause(backoff.next_pause()).await;
        }
        mailbox.resumed();
    }
}
