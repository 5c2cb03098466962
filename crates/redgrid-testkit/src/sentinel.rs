//! A master with replicas, watched by three sentinels.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;
use std::{array, fmt};

use crate::server::quote;
use crate::wait::found;
use crate::{Replication, Server, ServerBuilder, eventually, must};

const NAME: &str = "mymaster";
const SENTINELS: usize = 3;
const QUORUM: usize = 2;

/// After a split vote, sentinels wait twice this long before they try again.
const FAILOVER_TIMEOUT_MS: u32 = 3000;

/// The options of a [`Sentinel`] deployment.
#[derive(Clone)]
#[must_use]
pub struct SentinelBuilder {
    replicas: usize,
    servers: ServerBuilder,
    sentinel_password: Option<String>,
    down_after: Duration,
}

impl SentinelBuilder {
    /// How many replicas the master has. The default is one.
    pub fn replicas(mut self, replicas: usize) -> Self {
        self.replicas = replicas;
        self
    }

    /// Options for the master and the replicas, such as a password. TLS and
    /// [`proxied`](ServerBuilder::proxied) apply to the sentinels as well.
    pub fn servers(mut self, options: ServerBuilder) -> Self {
        self.servers = options;
        self
    }

    /// The password of the sentinels themselves. By default they have none.
    pub fn sentinel_password(mut self, password: impl Into<String>) -> Self {
        self.sentinel_password = Some(password.into());
        self
    }

    /// How long a server may be silent before it counts as down. The default is two seconds: sentinels ping
    /// once a second, so with less a cut connection looks like a failure. A test that wants no failover but those
    /// it orders can set an hour.
    #[doc(alias = "down-after-milliseconds")]
    pub fn down_after(mut self, down_after: Duration) -> Self {
        self.down_after = down_after;
        self
    }

    /// Starts everything, and waits until the replicas are in sync and every sentinel knows every member.
    #[track_caller]
    pub fn start(self) -> Sentinel {
        let group = Replication::start_with(self.replicas, self.servers.clone());
        let mut options = self.servers.for_sentinel();
        options.password.clone_from(&self.sentinel_password);
        let sentinels: [_; SENTINELS] = array::from_fn(|_| must(Server::prepare(options.clone())));
        for sentinel in &sentinels {
            must(sentinel.boot(&self.config(&group, &sentinels, sentinel)));
        }
        let deployment = Sentinel { sentinels, group };
        deployment.wait_until_known(deployment.group.master());
        deployment
    }

    /// The sentinels are told of each other, since finding out takes them seconds.
    fn config(&self, group: &Replication, sentinels: &[Server], own: &Server) -> Vec<String> {
        let id = |sentinel: &Server| format!("{:040}", sentinel.port());
        let mut lines = vec![
            format!("sentinel myid {}", id(own)),
            format!("sentinel monitor {NAME} 127.0.0.1 {} {QUORUM}", group.master().port()),
            format!("sentinel down-after-milliseconds {NAME} {}", self.down_after.as_millis()),
            format!("sentinel failover-timeout {NAME} {FAILOVER_TIMEOUT_MS}"),
            format!("sentinel parallel-syncs {NAME} {}", self.replicas.max(1)),
        ];
        lines.extend(
            self.servers.password.iter().map(|word| format!("sentinel auth-pass {NAME} {}", quote(word))),
        );
        for other in sentinels.iter().filter(|other| *other != own) {
            lines.push(format!("sentinel known-sentinel {NAME} 127.0.0.1 {} {}", other.port(), id(other)));
        }
        lines
    }
}

impl fmt::Debug for SentinelBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SentinelBuilder").field("replicas", &self.replicas).finish_non_exhaustive()
    }
}

/// A master with replicas, and three sentinels with a quorum of two.
///
/// ```
/// use redgrid_testkit::Sentinel;
///
/// let deployment = Sentinel::start();
/// let old = deployment.master();
/// let new = deployment.fail_over();
/// assert_ne!(old, new);
/// assert_eq!(new.info("role").as_deref(), Some("master"));
/// ```
#[derive(Debug)]
pub struct Sentinel {
    sentinels: [Server; SENTINELS],
    group: Replication,
}

impl Sentinel {
    /// Starts a master, a replica and three sentinels, and waits until they all know each other.
    #[track_caller]
    pub fn start() -> Self {
        Self::builder().start()
    }

    /// Options for a deployment.
    pub fn builder() -> SentinelBuilder {
        let down_after = Duration::from_secs(2);
        SentinelBuilder { replicas: 1, servers: Server::builder(), sentinel_password: None, down_after }
    }

    /// The name under which the sentinels know the master: `mymaster`.
    pub fn name(&self) -> &'static str {
        NAME
    }

    /// The sentinels.
    pub fn sentinels(&self) -> &[Server] {
        &self.sentinels
    }

    /// The sentinels' addresses.
    pub fn addrs(&self) -> Vec<SocketAddr> {
        self.sentinels.iter().map(Server::addr).collect()
    }

    /// The master and the replicas, in an order that never changes. The first began as the master.
    pub fn servers(&self) -> &[Server] {
        self.group.servers()
    }

    /// The master, once the sentinels that are up agree on it.
    #[track_caller]
    pub fn master(&self) -> &Server {
        found("the sentinels agree on a master", || self.agreed_master())
    }

    /// The other data servers, up or not.
    #[track_caller]
    pub fn replicas(&self) -> Vec<&Server> {
        self.group.all_but(self.master())
    }

    /// Orders a failover and returns the new master. The old one is left alive, and takes writes for the several
    /// seconds that the sentinels need to demote it, or until [`settle`](Self::settle).
    #[track_caller]
    pub fn fail_over(&self) -> &Server {
        let old = self.master();
        let leader = self.up().next().expect("a sentinel is up");
        found("the sentinels have failed over", || {
            // The order is refused while one is under way or no replica is fit, and a failover can time out.
            let views = records(leader, "MASTER");
            if views
                .iter()
                .any(|view| view["port"] == old.port().to_string() && !view["flags"].contains("failover"))
            {
                leader.cli(["SENTINEL", "FAILOVER", NAME]);
            }
            self.successor(old)
        })
    }

    /// Kills the master, and returns the new one when the sentinels have promoted it.
    #[track_caller]
    pub fn kill_master(&self) -> &Server {
        let old = self.master();
        old.kill();
        self.wait_for_promotion(old)
    }

    /// Waits until the sentinels that are up all name a master other than `old`, and returns it.
    #[track_caller]
    pub fn wait_for_promotion(&self, old: &Server) -> &Server {
        found("the sentinels have promoted a replica", || self.successor(old))
    }

    /// Cuts the master off from the sentinels and the replicas, while clients still reach it and it still takes
    /// writes. A promotion follows. [`settle`](Self::settle) ends the partition.
    ///
    /// # Panics
    /// Unless the servers are [`proxied`](ServerBuilder::proxied) and without TLS.
    #[track_caller]
    pub fn isolate_master(&self) {
        self.master().stall_followers();
    }

    /// Restarts or thaws what is down, heals the proxies, demotes an old master, and waits until the deployment is
    /// ready for another failover.
    #[track_caller]
    pub fn settle(&self) {
        self.sentinels.iter().for_each(Server::revive);
        let master = self.master();
        self.group.settle_on(master);
        // Sentinels look at the replicas every ten seconds. From Redis 7 on they can be hurried.
        let look_every = |milliseconds| {
            for sentinel in self.sentinels.iter().filter(|sentinel| sentinel.version().at_least(7, 0)) {
                sentinel.order(&["SENTINEL", "DEBUG", "info-period", milliseconds]);
            }
        };
        look_every("100");
        self.wait_until_known(master);
        look_every("10000");
    }

    #[track_caller]
    fn wait_until_known(&self, master: &Server) {
        let port = master.port().to_string();
        let following = |view: &Record| view["master-link-status"] == "ok" && view["master-port"] == port;
        for sentinel in &self.sentinels {
            let healthy = |subject, role, fit: &dyn Fn(&Record) -> bool| {
                // Valkey never withdraws a fellow sentinel's opinion that an earlier master was down.
                let unflagged = |view: &Record| view["flags"].trim_end_matches(",master_down") == role;
                records(sentinel, subject).iter().filter(|view| unflagged(view) && fit(view)).count()
            };
            eventually(&format!("the sentinel {sentinel:?} sees every member as healthy"), || {
                healthy("REPLICAS", "slave", &following) == self.servers().len() - 1
                    && healthy("SENTINELS", "sentinel", &|_| true) == SENTINELS - 1
                    && healthy("MASTER", "master", &|view| view["port"] == port) == 1
            });
        }
    }

    fn successor(&self, old: &Server) -> Option<&Server> {
        self.agreed_master().filter(|new| *new != old && new.info("role").as_deref() == Some("master"))
    }

    fn agreed_master(&self) -> Option<&Server> {
        let mut named =
            self.up().map(|sentinel| sentinel.try_cli(["SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME]).ok());
        let first = named.next()??;
        let master = self.servers().iter().find(|server| first.ends_with(&format!("\n{}", server.port())))?;
        named.all(|other| other.as_ref() == Some(&first)).then_some(master)
    }

    fn up(&self) -> impl Iterator<Item = &Server> {
        self.sentinels.iter().filter(|sentinel| sentinel.is_up())
    }
}

/// What a sentinel knows of one member.
type Record = BTreeMap<String, String>;

/// The reply to `SENTINEL subject`: names and values on alternate lines, each member starting with `name`.
fn records(sentinel: &Server, subject: &str) -> Vec<Record> {
    let reply = sentinel.try_cli(["SENTINEL", subject, NAME]).unwrap_or_default();
    let lines: Vec<_> = reply.lines().collect();
    let (fields, _) = lines.as_chunks();
    fields
        .chunk_by(|_, [next, _]| *next != "name")
        .map(|member| member.iter().map(|&[name, value]| (name.into(), value.into())).collect())
        .collect()
}
