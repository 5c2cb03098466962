use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};

use crate::commands::Version;
use crate::connection::Connector;
use crate::settings::{Address, Credentials, Settings, Topology};
use crate::stats::Counters;
use crate::{Error, ErrorKind, Event, Result};

/// What all of one client's nodes and connections share.
pub(crate) struct Context {
    pub settings: Settings,
    pub connector: Connector,
    pub counters: Counters,
    pub events: broadcast::Sender<Event>,
    /// Wakes the topology's watcher.
    pub doubts: Notify,
    /// Whether confirmed writes are in use, which makes the number of replicas worth watching.
    pub confirming: AtomicBool,
    /// The oldest version that a data node has reported.
    pub oldest_version: Mutex<Option<Version>>,
    closed: AtomicBool,
    credentials: Mutex<Credentials>,
    rotations: AtomicU64,
}

impl Context {
    pub fn new(settings: Settings) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            connector: Connector::new(settings.tls.as_ref())?,
            counters: Counters::default(),
            events: broadcast::Sender::new(256),
            doubts: Notify::new(),
            confirming: AtomicBool::new(false),
            oldest_version: Mutex::new(None),
            closed: AtomicBool::new(false),
            credentials: Mutex::new(settings.credentials.clone()),
            rotations: AtomicU64::new(0),
            settings,
        }))
    }

    #[inline]
    pub fn is_cluster(&self) -> bool {
        matches!(self.settings.topology, Topology::Cluster(_))
    }

    pub fn is_standalone(&self) -> bool {
        matches!(self.settings.topology, Topology::Standalone(_))
    }

    /// Asks for the topology to be read again soon.
    pub fn doubt_topology(&self) {
        self.doubts.notify_one();
    }

    pub fn emit(&self, event: Event) {
        match event {
            Event::Connected { .. } => tracing::debug!(target: "redgrid", "{event}"),
            _ => tracing::warn!(target: "redgrid", "{event}"),
        }
        let _ = self.events.send(event);
    }

    /// The address at which this process reaches a node that a server has named.
    pub fn translate(&self, announced: Address) -> Address {
        self.settings.address_mapper.as_ref().map(|mapper| mapper.apply(&announced)).unwrap_or(announced)
    }

    /// Asks the provider, if there is one, for credentials to follow those of rotation `seen`. If it fails,
    /// its last answer stands.
    pub async fn refresh_credentials(&self, seen: u64) -> Result<()> {
        let provider = self.settings.credentials_provider.as_ref().filter(|_| self.rotations() == seen);
        let Some(provider) = provider else { return Ok(()) };
        let limit = self.settings.connect_timeout;
        let silent = |_| {
            Err(Error::new(
                ErrorKind::Auth,
                format!("the credentials provider gave no answer within {limit:?}"),
            ))
        };
        match tokio::time::timeout(limit, provider.fetch()).await.unwrap_or_else(silent) {
            Ok(fresh) => {
                let mut current = self.credentials.lock();
                if self.rotations() == seen && (*current != fresh || seen == 0) {
                    *current = fresh;
                    self.rotations.fetch_add(1, Ordering::Release);
                }
            }
            Err(error) if seen == 0 => return Err(error),
            Err(error) => self.emit(Event::CredentialsFailed { error }),
        }
        Ok(())
    }

    /// The credentials in force, and the [`rotations`](Self::rotations) that led to them.
    pub fn credentials(&self) -> (Credentials, u64) {
        let current = self.credentials.lock();
        (current.clone(), self.rotations())
    }

    /// How often the credentials have changed.
    #[inline]
    pub fn rotations(&self) -> u64 {
        self.rotations.load(Ordering::Acquire)
    }

    pub fn close(&self) {
        self.closed.store(true, Ordering::SeqCst);
        self.doubt_topology();
    }

    #[inline]
    pub fn check_open(&self) -> Result<()> {
        if self.closed.load(Ordering::SeqCst) { Err(Error::closed()) } else { Ok(()) }
    }
}
