use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;

use crate::connection::{Connection, Endpoint, Lane};
use crate::dispatch::POP_SLICE;
use crate::pool::Pool;
use crate::runtime;
use crate::settings::Address;

/// One server and the connections to it, each opened on first use.
pub(crate) struct Node {
    pub endpoint: Arc<Endpoint>,
    /// For blocking commands.
    pub blocking: Arc<Pool>,
    /// For sessions, and for every call if the settings say so.
    pub sessions: Arc<Pool>,
    /// One for each lane and runtime.
    shared: ArcSwap<Vec<Arc<Connection>>>,
    changing: Mutex<()>,
}

impl Node {
    pub fn new(endpoint: Arc<Endpoint>) -> Arc<Self> {
        let (blocking, sessions) = (Pool::new(endpoint.clone()), Pool::new(endpoint.clone()));
        Arc::new(Self { endpoint, blocking, sessions, shared: ArcSwap::default(), changing: Mutex::new(()) })
    }

    pub fn address(&self) -> &Address {
        &self.endpoint.address
    }

    /// Lends the caller's runtime's connection, if it has one. That may be retired.
    #[inline]
    pub fn with_open<T>(&self, lane: Lane, action: impl FnOnce(&Connection) -> T) -> Option<T> {
        let runtime = runtime::current_id();
        let shared = self.shared.load();
        shared.iter().find(|open| open.runtime == runtime && open.lane == lane).map(|open| action(open))
    }

    /// The caller's runtime's connection.
    pub fn connection(&self, lane: Lane) -> Arc<Connection> {
        let runtime = runtime::current();
        let find = || {
            let usable = |open: &&Arc<Connection>| {
                open.runtime == runtime.id() && open.lane == lane && !open.is_retired()
            };
            self.shared.load().iter().find(usable).cloned()
        };
        find().unwrap_or_else(|| {
            let _changing = self.changing.lock();
            find().unwrap_or_else(|| {
                let new = Connection::spawn(self.endpoint.clone(), lane, &runtime);
                let live = self.connections().into_iter().filter(|open| !open.is_retired());
                self.shared.store(Arc::new(live.chain([new.clone()]).collect()));
                new
            })
        })
    }

    pub fn connections(&self) -> Vec<Arc<Connection>> {
        self.shared.load().to_vec()
    }

    /// Turns back what is queued and closes every connection. Later calls open new ones.
    pub fn retire_connections(&self) {
        self.retire(Duration::ZERO);
    }

    /// Like [`retire_connections`](Self::retire_connections), but on a node that still answers, a blocked pop
    /// may end its slice. It then moves on with nothing in doubt.
    pub fn step_down(&self) {
        self.retire(if self.endpoint.is_responsive() { POP_SLICE * 2 } else { Duration::ZERO });
    }

    fn retire(&self, blocking_grace: Duration) {
        let _changing = self.changing.lock();
        self.shared.swap(Arc::default()).iter().for_each(|open| open.retire());
        self.blocking.retire_connections(blocking_grace);
        self.sessions.retire_connections(Duration::ZERO);
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.retire_connections();
    }
}
