//! Keeps a directory current from the background thread, for as long as its client is open.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::Directory;
use super::probe::ask;
use crate::Command;
use crate::commands::table;

/// The pace while a master is silent: how long a promotion can go unnoticed.
const UNSETTLED: Duration = Duration::from_millis(100);
/// The least time between refreshes, however many errors ask for one.
const MIN_GAP: Duration = Duration::from_millis(20);
/// How often a silent replica gets the chance to return.
const REVISIT: Duration = Duration::from_millis(500);

pub(crate) async fn watch(directory: Arc<Directory>) {
    tokio::select! {
        () = follow_topology(&directory) => {}
        () = revisit_silent_nodes(&directory), if !directory.context.is_standalone() => {}
        () = follow_credentials(&directory) => {}
    }
}

async fn follow_topology(directory: &Directory) {
    let context = &directory.context;
    let moves = !context.is_standalone();
    loop {
        // A cluster's map is large, and redirects tell of most changes, but not of a replica's return.
        let confirming = context.confirming.load(Ordering::Relaxed);
        let seconds = if !moves || (context.is_cluster() && !confirming) { 5 } else { 1 };
        let interval = context.settings.scan_interval.unwrap_or(Duration::from_secs(seconds));
        let pace = if moves && !directory.is_calm() { UNSETTLED.min(interval) } else { interval };
        let _ = timeout(pace, context.doubts.notified()).await;
        if context.check_open().is_err() {
            return;
        }
        // Of a master that cannot move, only the number of replicas can change.
        if (moves || context.confirming.load(Ordering::Relaxed))
            && let Err(error) = directory.refresh(context.settings.timeout).await
        {
            tracing::debug!(target: "redgrid", "could not read the topology: {error}");
        }
        sleep(MIN_GAP).await;
    }
}

/// Commands avoid a silent node, so nothing else would notice that it is back.
async fn revisit_silent_nodes(directory: &Directory) {
    loop {
        sleep(REVISIT).await;
        let (layout, deadline) = (directory.layout(), Instant::now() + directory.context.settings.timeout);
        let silent = layout.nodes().filter(|node| !node.endpoint.is_responsive());
        join_all(silent.map(|node| ask::<()>(node, Command::new(&table::PING), deadline))).await;
    }
}

async fn follow_credentials(directory: &Directory) {
    let context = &directory.context;
    let Some(provider) = &context.settings.credentials_provider else { return std::future::pending().await };
    let mut seen = context.rotations();
    loop {
        sleep(provider.interval).await;
        let _ = context.refresh_credentials(context.rotations()).await;
        if std::mem::replace(&mut seen, context.rotations()) != seen {
            directory.all_nodes().iter().flat_map(|node| node.connections()).for_each(|open| open.nudge());
        }
    }
}
