//! A TCP proxy that makes the network misbehave on demand.

mod connections;
mod link;
mod listener;
mod plan;
mod request;

use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::Arc;
use std::{fmt, io};

use parking_lot::Mutex;

pub use connections::Connections;
use listener::Listener;
use plan::Plan;
pub use plan::{Action, Trigger};

use crate::port::Port;
use crate::{Server, must};

/// A client has logged in and given its name within this many bytes.
const GREETING: usize = 1024;

/// Stands between clients and a server, and forwards everything until it is told otherwise.
///
/// A proxy dereferences to all of its [`Connections`], which have most of the faults.
/// [`only`](Self::only) picks some of them.
///
/// ```
/// use std::time::Duration;
/// use redgrid_testkit::{Proxy, Server};
///
/// let server = Server::start();
/// let proxy = Proxy::start(&server);
/// proxy.delay(Duration::from_millis(300));
/// proxy.only("SUBSCRIBE").cut();
/// proxy.heal();
/// ```
///
/// The proxy keeps every request in memory. It cannot see into TLS, where only faults that name no bytes work.
pub struct Proxy {
    all: Connections,
    listener: Mutex<Option<Listener>>,
    /// The last is in use. The others stay reserved, so that nothing answers at an old address.
    ports: Mutex<Vec<Port>>,
    url_prefix: String,
}

impl Proxy {
    /// Starts a proxy to `server`.
    #[track_caller]
    pub fn start(server: &Server) -> Self {
        must(Self::open(server.addr(), server.options.url_prefix()))
    }

    /// Starts a proxy to any address.
    #[track_caller]
    pub fn to(upstream: SocketAddr) -> Self {
        must(Self::open(upstream, "redis://".into()))
    }

    pub(crate) fn open(upstream: SocketAddr, url_prefix: String) -> io::Result<Self> {
        let plan = Arc::new(Mutex::new(Plan::new(upstream)));
        let port = Port::reserve()?;
        let listener = Mutex::new(Some(Listener::open(port.addr(), &plan)?));
        let all = Connections { plan, marker: Vec::new(), within: usize::MAX };
        Ok(Self { all, listener, ports: Mutex::new(vec![port]), url_prefix })
    }

    /// The server's URL, with the proxy's address.
    pub fn url(&self) -> String {
        format!("{}{}", self.url_prefix, self.addr())
    }

    /// The address to connect to.
    pub fn addr(&self) -> SocketAddr {
        self.ports.lock().last().expect("a proxy has a port").addr()
    }

    /// The port to connect to.
    pub fn port(&self) -> u16 {
        self.addr().port()
    }

    /// The connections that have sent a request containing `bytes`. Case matters.
    pub fn only(&self, bytes: impl AsRef<[u8]>) -> Connections {
        Connections { plan: Arc::clone(&self.plan), marker: bytes.as_ref().into(), within: usize::MAX }
    }

    /// The connections whose client has given this name on connecting. Unlike [`only`](Self::only), it stays quick
    /// however much they have sent.
    pub fn client(&self, name: &str) -> Connections {
        Connections { within: GREETING, ..self.only(format!("\r\n{name}\r\n")) }
    }

    /// Refuses new connections, as a closed port does. Existing ones go on.
    pub fn refuse(&self) {
        *self.listener.lock() = None;
    }

    /// Accepts new connections and never answers them, whether or not the server is up. Existing ones go on.
    #[track_caller]
    pub fn never_answer(&self) {
        self.listen(true);
    }

    /// Serves new connections again, after [`refuse`](Self::refuse) or [`never_answer`](Self::never_answer).
    #[track_caller]
    pub fn accept(&self) {
        self.listen(false);
    }

    /// Serves new connections, and lifts every fault as [`Connections::heal`] does. A connection that was
    /// accepted in silence stays silent.
    #[track_caller]
    pub fn heal(&self) {
        self.accept();
        self.all.heal();
    }

    /// Sends new connections to another address, as a changed DNS record would. Existing ones go on.
    pub fn retarget(&self, upstream: SocketAddr) {
        self.plan.lock().upstream = upstream;
    }

    /// Moves to a new port and cuts every connection. The old port refuses from now on.
    #[track_caller]
    pub fn relocate(&self) {
        self.refuse();
        self.cut();
        self.ports.lock().push(must(Port::reserve()));
        self.accept();
    }

    #[track_caller]
    fn listen(&self, silent: bool) {
        self.plan.lock().silent = silent;
        let mut listener = self.listener.lock();
        if listener.is_none() {
            *listener = Some(must(Listener::open(self.addr(), &self.plan)));
        }
    }
}

impl Deref for Proxy {
    type Target = Connections;

    fn deref(&self) -> &Connections {
        &self.all
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.refuse();
        self.cut();
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Proxy({})", self.addr())
    }
}
