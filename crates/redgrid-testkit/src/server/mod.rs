//! One server: where it is and what it is.

mod builder;
mod cli;
mod process;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use parking_lot::Mutex;

pub use builder::ServerBuilder;
pub(crate) use builder::{Role, quote};
use process::Process;

use crate::port::Port;
use crate::program::Program;
use crate::sandbox::Sandbox;
use crate::{Proxy, Version};

const CONFIG: &str = "server.conf";
const DATA: &str = "data";
const LOG: &str = "server.log";
const SOCKET: &str = "server.sock";

/// A real Redis or Valkey server on a loopback port, which is its own until it is dropped.
///
/// ```
/// use redgrid_testkit::Server;
///
/// let server = Server::builder().persistent().start();
/// server.cli(["SET", "greeting", "hello"]);
/// server.kill();
/// server.restart();
/// assert_eq!(server.cli(["GET", "greeting"]), "hello");
/// ```
pub struct Server {
    // Dropped in this order: the port is given up only when nothing uses it.
    proxy: Option<Proxy>,
    /// In front of a proxied cluster node's bus port.
    pub(crate) bus_proxy: Option<Proxy>,
    process: Mutex<Option<Process>>,
    sandbox: Sandbox,
    pub(crate) port: Port,
    pub(crate) options: ServerBuilder,
    program: &'static Program,
}

impl Server {
    /// Starts an empty server with no password, and waits until it answers.
    ///
    /// # Panics
    /// Where [`try_start`](Self::try_start) returns an error.
    #[track_caller]
    pub fn start() -> Self {
        Self::builder().start()
    }

    /// Starts an empty server with no password, and waits until it answers.
    ///
    /// # Errors
    /// If there is no server program, or the server does not come up.
    pub fn try_start() -> io::Result<Self> {
        Self::builder().try_start()
    }

    /// Options for a server.
    pub fn builder() -> ServerBuilder {
        ServerBuilder::default()
    }

    /// Gives the server its address and folder, and does not start it yet.
    pub(crate) fn prepare(options: ServerBuilder) -> io::Result<Self> {
        let program = Program::get()?;
        let port = Port::reserve()?;
        let proxy_to =
            |upstream, wanted: bool| wanted.then(|| Proxy::open(upstream, options.url_prefix())).transpose();
        let proxy = proxy_to(port.addr(), options.proxied)?;
        let bus_proxy = proxy_to(port.bus(), options.proxied && options.role == Role::ClusterNode)?;
        Ok(Self {
            proxy,
            bus_proxy,
            process: Mutex::new(None),
            sandbox: Sandbox::new()?,
            port,
            options,
            program,
        })
    }

    /// Writes the config file afresh, with `more` lines at its end, and starts the server from it.
    pub(crate) fn boot(&self, more: &[String]) -> io::Result<()> {
        self.kill();
        fs::write(self.sandbox.file(CONFIG), self.config_file() + &more.join("\n"))?;
        self.launch(self.options.persistent)
    }

    /// The URL to connect with, credentials included.
    pub fn url(&self) -> String {
        format!("{}{}", self.options.url_prefix(), self.addr())
    }

    /// The address to connect to. It prints as `127.0.0.1:port`.
    pub fn addr(&self) -> SocketAddr {
        self.proxy.as_ref().map_or(self.port.addr(), Proxy::addr)
    }

    /// The port to connect to.
    pub fn port(&self) -> u16 {
        self.addr().port()
    }

    /// The port at which other cluster nodes reach this one.
    pub(crate) fn bus_port(&self) -> u16 {
        self.bus_proxy.as_ref().map_or(self.port.bus().port(), Proxy::port)
    }

    /// Stalls the connections, present and future, of replicas and sentinels, and no others.
    #[track_caller]
    pub(crate) fn stall_followers(&self) {
        assert!(!self.options.is_tls(), "under TLS the proxy cannot tell a replica from a client");
        // Replicas introduce themselves with REPLCONF, and sentinels name their connections `sentinel-...`.
        for marker in ["\r\nREPLCONF\r\n", "\r\nsentinel-"] {
            self.proxy().only(marker).stall_all();
        }
    }

    /// The path of the Unix socket.
    ///
    /// # Panics
    /// Without [`ServerBuilder::unix_socket`].
    #[track_caller]
    pub fn socket_path(&self) -> PathBuf {
        assert!(self.options.unix_socket, "the server was started without unix_socket()");
        self.sandbox.file(SOCKET)
    }

    /// The proxy in front of the server.
    ///
    /// # Panics
    /// Without [`ServerBuilder::proxied`].
    #[track_caller]
    pub fn proxy(&self) -> &Proxy {
        self.proxy.as_ref().expect("the server was started without proxied()")
    }

    /// The product and release.
    pub fn version(&self) -> Version {
        self.program.version
    }

    /// The folder with the server's config, log and data.
    pub fn folder(&self) -> &Path {
        self.sandbox.folder()
    }

    /// All that the server has logged.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.sandbox.file(LOG)).unwrap_or_default()).into_owned()
    }
}

/// A server equals only itself.
impl PartialEq for Server {
    fn eq(&self, other: &Self) -> bool {
        self.port.number() == other.port.number()
    }
}

impl Eq for Server {}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({})", self.addr())
    }
}
