use std::sync::Arc;
use std::time::Duration;

use redgrid_driver::pubsub::{Channel, Listener, Message};
use tokio::sync::Notify;

use crate::Grid;

/// The most that a lost message costs.
const POLL: Duration = Duration::from_secs(1);

/// Wakes one waiter whenever a channel has news, or may have had.
#[derive(Default)]
pub(super) struct Bell(Notify);

impl Bell {
    /// Listens to `channel` for as long as `waiting` runs, which is not held up by a subscription that stalls or fails.
    pub async fn rings_during<T>(
        self: &Arc<Self>,
        grid: &Grid,
        channel: Channel,
        waiting: impl Future<Output = T>,
    ) -> T {
        let listening = async {
            let _subscription = loop {
                match grid.client().subscribe_wakeups(channel.clone(), self.clone()).await {
                    Ok(subscription) => break subscription,
                    Err(error) => tracing::debug!(target: "redgrid", "{error}"),
                }
                tokio::time::sleep(POLL * 5).await;
            };
            self.resumed();
            std::future::pending().await
        };
        tokio::select! {
            biased;
            result = waiting => result,
            never = listening => never,
        }
    }

    /// Returns when it rings, after `limit`, or after [`POLL`], whichever is first.
    pub async fn wait(&self, limit: Duration) {
        let _ = tokio::time::timeout(limit.min(POLL), self.0.notified()).await;
    }
}

impl Listener for Bell {
    fn message(&self, _: Message<'_>) {
        self.0.notify_one();
    }

    fn resumed(&self) {
        self.0.notify_one();
    }

    fn closed(&self) {
        self.0.notify_one();
    }
}
