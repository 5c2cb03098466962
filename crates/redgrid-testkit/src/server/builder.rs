//! A server's options, and the config file that they make.

use std::path::Path;
use std::{fmt, io};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{DATA, SOCKET, Server};
#[cfg(feature = "tls")]
use crate::Certificates;
use crate::must;

/// The options of a [`Server`].
///
/// ```
/// use redgrid_testkit::Server;
///
/// let server = Server::builder().password("secret").config("rename-command KEYS \"\"").start();
/// assert!(server.cli(["KEYS", "*"]).starts_with("ERR unknown command"));
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ServerBuilder {
    pub(crate) password: Option<String>,
    user: Option<(String, String)>,
    pub(super) unix_socket: bool,
    pub(super) persistent: bool,
    pub(super) proxied: bool,
    pub(super) role: Role,
    #[cfg(feature = "tls")]
    pub(super) certificates: Option<Certificates>,
    lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    Plain,
    ClusterNode,
    Sentinel,
}

impl ServerBuilder {
    /// Requires this password of the default user.
    #[doc(alias = "requirepass")]
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.password = Some(password.into());
        self
    }

    /// Adds an ACL user who may do everything, and whom [`Server::url`] then names.
    ///
    /// The default user gets a random password unless it has one, so a client that forgets to log in is refused.
    pub fn user(self, name: &str, password: &str) -> Self {
        self.restricted_user(name, password, "")
    }

    /// Like [`user`](Self::user), less what these ACL rules take away, such as `-config -keys`.
    pub fn restricted_user(mut self, name: &str, password: &str, rules: &str) -> Self {
        self.user = Some((name.into(), password.into()));
        self.password.get_or_insert_with(|| format!("{:x}", fastrand::u128(..)));
        self.config(format!("user {} on {} ~* &* +@all {rules}", quote(name), quote(format!(">{password}"))))
    }

    /// Listens on a Unix socket as well: see [`Server::socket_path`].
    pub fn unix_socket(mut self) -> Self {
        self.unix_socket = true;
        self
    }

    /// Keeps every acknowledged write across a [`kill`](Server::kill) and a [`restart`](Server::restart).
    pub fn persistent(mut self) -> Self {
        self.persistent = true;
        self
    }

    /// Puts a [`Proxy`](crate::Proxy) in front: see [`Server::proxy`].
    ///
    /// The server's address is then the proxy's, and the server announces it, so clients that discover the server
    /// come through the proxy too, as do its replicas and sentinels. Only [`Server::cli`] goes around it.
    pub fn proxied(mut self) -> Self {
        self.proxied = true;
        self
    }

    /// Replicates `master`. The start does not wait for the first sync: [`Server::wait_for_sync`] does.
    #[doc(alias = "replicaof")]
    pub fn replica_of(self, master: &Server) -> Self {
        let replica = self.config(format!("replicaof 127.0.0.1 {}", master.port()));
        match &master.options.password {
            Some(password) => replica.config(format!("masterauth {}", quote(password))),
            None => replica,
        }
    }

    /// Adds a line to the config file, as `redis.conf` would have it. It overrides the defaults.
    pub fn config(mut self, line: impl Into<String>) -> Self {
        self.lines.push(line.into());
        self
    }

    /// Speaks only TLS, with [`Certificates::shared`]. Clients need no certificate.
    #[cfg(feature = "tls")]
    pub fn tls(self) -> Self {
        self.tls_with(Certificates::shared())
    }

    /// Speaks only TLS, with these certificates. Clients need none.
    #[cfg(feature = "tls")]
    pub fn tls_with(mut self, certificates: &Certificates) -> Self {
        self.certificates = Some(certificates.clone());
        self
    }

    /// Speaks only TLS, and refuses clients that have no certificate from the same authority.
    #[cfg(feature = "tls")]
    pub fn mutual_tls(mut self) -> Self {
        self.certificates.get_or_insert_with(|| Certificates::shared().clone());
        self.config("tls-auth-clients yes")
    }

    /// Starts the server and waits until it answers.
    ///
    /// # Panics
    /// Where [`try_start`](Self::try_start) returns an error.
    #[track_caller]
    pub fn start(self) -> Server {
        must(self.try_start())
    }

    /// Starts the server and waits until it answers.
    ///
    /// # Errors
    /// If there is no server program, or the server does not come up. The message has the end of its log.
    pub fn try_start(self) -> io::Result<Server> {
        let server = Server::prepare(self)?;
        server.boot(&[])?;
        Ok(server)
    }

    pub(crate) fn role(mut self, role: Role) -> Self {
        self.role = role;
        self
    }

    /// The options of a sentinel that is reached in the same way as these servers.
    pub(crate) fn for_sentinel(&self) -> Self {
        Self {
            proxied: self.proxied,
            role: Role::Sentinel,
            #[cfg(feature = "tls")]
            certificates: self.certificates.clone(),
            lines: self.lines.iter().filter(|line| line.starts_with("tls-")).cloned().collect(),
            ..Self::default()
        }
    }

    pub(crate) fn is_tls(&self) -> bool {
        #[cfg(feature = "tls")]
        return self.certificates.is_some();
        #[cfg(not(feature = "tls"))]
        false
    }

    /// A URL up to its host.
    pub(crate) fn url_prefix(&self) -> String {
        let scheme = if self.is_tls() { "rediss" } else { "redis" };
        let escape = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        match (&self.user, &self.password) {
            (Some((name, password)), _) => format!("{scheme}://{}:{}@", escape(name), escape(password)),
            (None, Some(password)) => format!("{scheme}://:{}@", escape(password)),
            (None, None) => format!("{scheme}://"),
        }
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder").field("tls", &self.is_tls()).finish_non_exhaustive()
    }
}

impl Server {
    pub(super) fn config_file(&self) -> String {
        let options = &self.options;
        let mut lines =
            vec!["bind 127.0.0.1".into(), format!("dir {}", quote_path(&self.sandbox.file(DATA)))];
        lines.extend(self.listen_lines());
        if let Some(password) = &options.password {
            lines.push(format!("requirepass {}", quote(password)));
        }
        if options.role == Role::Sentinel {
            lines.push(format!("sentinel announce-port {}", self.port()));
        } else {
            lines.extend(self.data_lines());
        }
        lines.extend(options.lines.iter().cloned());
        lines.join("\n") + "\n"
    }

    fn listen_lines(&self) -> Vec<String> {
        let mut lines = vec![format!("port {}", if self.options.is_tls() { 0 } else { self.port.number() })];
        if self.options.unix_socket {
            lines.push(format!("unixsocket {}", quote_path(&self.sandbox.file(SOCKET))));
        }
        #[cfg(feature = "tls")]
        if let Some(certificates) = &self.options.certificates {
            lines.extend([
                format!("tls-port {}", self.port.number()),
                format!("tls-ca-cert-file {}", quote_path(certificates.ca.path())),
                format!("tls-cert-file {}", quote_path(certificates.server_cert.path())),
                format!("tls-key-file {}", quote_path(certificates.server_key.path())),
            ]);
            lines.extend(["tls-auth-clients no", "tls-replication yes", "tls-cluster yes"].map(String::from));
        }
        lines
    }

    fn data_lines(&self) -> Vec<String> {
        let options = &self.options;
        let mut lines = Vec::from(["save \"\"", "repl-diskless-sync-delay 0"].map(String::from));
        if self.version().at_least(7, 0) {
            lines.push("enable-debug-command yes".into());
        }
        if options.persistent {
            // The file is written before the reply, and the page cache outlives a killed process.
            lines.extend(["appendonly yes", "appendfsync no"].map(String::from));
        }
        if let Some(password) = &options.password {
            // Any member of a group can become a replica.
            lines.push(format!("masterauth {}", quote(password)));
        }
        if options.proxied {
            lines.push(format!("replica-announce-port {}", self.port()));
        }
        if options.role == Role::ClusterNode {
            lines.extend([
                "cluster-enabled yes".into(),
                format!("cluster-config-file {}", quote_path(&self.sandbox.file("nodes.conf"))),
                // One failed master must not stop the others, nor draw a replica away from its own.
                "cluster-require-full-coverage no".into(),
                "cluster-migration-barrier 1000".into(),
                "cluster-replica-validity-factor 0".into(),
                "cluster-announce-ip 127.0.0.1".into(),
                format!(
                    "cluster-announce-{}port {}",
                    if options.is_tls() { "tls-" } else { "" },
                    self.port()
                ),
                format!("cluster-announce-bus-port {}", self.bus_port()),
            ]);
        }
        lines
    }
}

/// One argument of a config line. The server reads the same escapes that Rust writes.
pub(crate) fn quote(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", text.as_ref().escape_ascii())
}

fn quote_path(path: &Path) -> String {
    quote(path.as_os_str().as_encoded_bytes())
}
