//! A master with replicas, and nothing that watches them.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Server, ServerBuilder};

/// A master and its replicas. Roles change only when the test says so.
///
/// ```
/// use redgrid_testkit::Replication;
///
/// let group = Replication::start(1);
/// group.master().cli(["SET", "greeting", "hello"]);
/// group.settle();
/// assert_eq!(group.replicas()[0].cli(["GET", "greeting"]), "hello");
/// ```
#[derive(Debug)]
pub struct Replication {
    servers: Vec<Server>,
    master: AtomicUsize,
}

impl Replication {
    /// Starts a master with this many replicas, and waits until they are in sync.
    #[track_caller]
    pub fn start(replicas: usize) -> Self {
        Self::start_with(replicas, Server::builder())
    }

    /// Like [`start`](Self::start), with options for every server.
    #[track_caller]
    pub fn start_with(replicas: usize, options: ServerBuilder) -> Self {
        let mut servers = vec![options.clone().start()];
        for _ in 0..replicas {
            servers.push(options.clone().replica_of(&servers[0]).start());
        }
        for replica in &servers[1..] {
            replica.wait_for_sync(&servers[0]);
        }
        Self { servers, master: AtomicUsize::new(0) }
    }

    /// Every server, in an order that never changes. The first began as the master.
    pub fn servers(&self) -> &[Server] {
        &self.servers
    }

    /// The address of every server.
    pub fn addrs(&self) -> Vec<SocketAddr> {
        self.servers.iter().map(Server::addr).collect()
    }

    /// The server that was made master last.
    pub fn master(&self) -> &Server {
        &self.servers[self.master.load(Ordering::SeqCst)]
    }

    /// The other servers, up or not.
    pub fn replicas(&self) -> Vec<&Server> {
        self.all_but(self.master())
    }

    /// Makes `replica` a master and tells nobody: the old master takes writes until [`settle`](Self::settle).
    #[track_caller]
    pub fn promote(&self, replica: &Server) {
        let index =
            self.servers.iter().position(|server| server == replica).expect("not a server of this group");
        replica.order(&["REPLICAOF", "NO", "ONE"]);
        self.master.store(index, Ordering::SeqCst);
    }

    /// Restarts or thaws what is down, heals the proxies, has every other server replicate the master, and waits
    /// until they are in sync. An old master keeps its clients, whose writes now get `READONLY`.
    #[track_caller]
    pub fn settle(&self) {
        self.settle_on(self.master());
    }

    #[track_caller]
    pub(crate) fn settle_on(&self, master: &Server) {
        self.servers.iter().for_each(Server::revive);
        // After a restart it may follow its config file's master again.
        self.promote(master);
        for replica in self.all_but(master) {
            replica.order(&["REPLICAOF", "127.0.0.1", &master.port().to_string()]);
        }
        for replica in self.all_but(master) {
            replica.wait_for_sync(master);
        }
    }

    pub(crate) fn all_but(&self, master: &Server) -> Vec<&Server> {
        self.servers.iter().filter(|server| *server != master).collect()
    }
}
