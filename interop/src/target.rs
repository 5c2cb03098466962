//! Telling Redisson and Spring where the servers are.

use std::net::SocketAddr;

use redgrid_testkit::{Cluster, Proxy, Sentinel, Server};

/// Small pools that fill on demand, where Redisson would open 24 connections to each node.
const SINGLE_POOLS: &str = "connectionMinimumIdleSize: 1";
const POOLS: &str = "masterConnectionMinimumIdleSize: 1, slaveConnectionMinimumIdleSize: 1";

/// A deployment for Java to connect to: a `&Server`, `&Proxy`, `&Cluster` or `&Sentinel`, with no password.
#[derive(Clone, Debug)]
pub struct Target {
    servers: Servers,
    settings: String,
}

#[derive(Clone, Debug)]
enum Servers {
    Single(SocketAddr),
    Cluster(Vec<SocketAddr>),
    Sentinel(&'static str, Vec<SocketAddr>),
}

impl Target {
    fn new(servers: Servers) -> Self {
        Self { servers, settings: String::new() }
    }

    /// Adds a top-level line to Redisson's config, such as `lockWatchdogTimeout: 3000`.
    #[must_use]
    pub fn setting(mut self, line: &str) -> Self {
        self.settings += line;
        self.settings.push('\n');
        self
    }

    /// The text of a Redisson config file, which redgrid reads too.
    pub fn redisson_yaml(&self) -> String {
        let servers = match &self.servers {
            Servers::Single(addr) => {
                format!("singleServerConfig: {{address: 'redis://{addr}', {SINGLE_POOLS}")
            }
            Servers::Cluster(nodes) => {
                format!("clusterServersConfig: {{nodeAddresses: [{}], {POOLS}", quoted("redis://", nodes))
            }
            Servers::Sentinel(master, sentinels) => format!(
                "sentinelServersConfig: {{masterName: '{master}', sentinelAddresses: [{}], {POOLS}",
                quoted("redis://", sentinels)
            ),
        };
        // A loaded machine must not make Redisson send a command again.
        format!(
            "{servers}, timeout: 20000, subscriptionTimeout: 20000}}\nthreads: 2\nnettyThreads: 2\n{}",
            self.settings
        )
    }

    /// An expression for Spring's `RedisConfiguration`.
    pub(crate) fn spring_configuration(&self) -> String {
        match &self.servers {
            Servers::Single(addr) => {
                format!("new RedisStandaloneConfiguration('{}', {})", addr.ip(), addr.port())
            }
            Servers::Cluster(nodes) => format!("new RedisClusterConfiguration({{{}}})", quoted("", nodes)),
            Servers::Sentinel(master, sentinels) => {
                format!(
                    "new RedisSentinelConfiguration('{master}', new HashSet({{{}}}))",
                    quoted("", sentinels)
                )
            }
        }
    }
}

fn quoted(scheme: &str, addrs: &[SocketAddr]) -> String {
    addrs.iter().map(|addr| format!("'{scheme}{addr}'")).collect::<Vec<_>>().join(", ")
}

impl From<&Server> for Target {
    fn from(server: &Server) -> Self {
        Self::new(Servers::Single(server.addr()))
    }
}

impl From<&Proxy> for Target {
    fn from(proxy: &Proxy) -> Self {
        Self::new(Servers::Single(proxy.addr()))
    }
}

impl From<&Cluster> for Target {
    fn from(cluster: &Cluster) -> Self {
        Self::new(Servers::Cluster(cluster.addrs()))
    }
}

impl From<&Sentinel> for Target {
    fn from(sentinel: &Sentinel) -> Self {
        Self::new(Servers::Sentinel(sentinel.name(), sentinel.addrs()))
    }
}
