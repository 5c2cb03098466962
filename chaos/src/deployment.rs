//! The servers of one run.
//!
//! No deployment fails over by itself. On a loaded machine it would do so at random, and drop replicas, and a
//! failover with no replica to confirm a lock is outside the guarantee.

use std::time::Duration;

use redgrid::Config;
use redgrid_testkit::{Cluster, Replication, Sentinel, Server, eventually};
use serde::{Deserialize, Serialize};

use crate::plan::Scenario;

const NEVER: Duration = Duration::from_secs(3600);

pub enum Deployment {
    /// One server, or a RedLock's three.
    Independent(Vec<Server>),
    Replicated(Replication),
    Sentinel(Box<Sentinel>),
    Cluster(Cluster),
}

impl Deployment {
    pub fn start(scenario: Scenario) -> Self {
        let options = Server::builder().persistent().proxied().config("auto-aof-rewrite-percentage 0");
        let independent = |count| Self::Independent((0..count).map(|_| options.clone().start()).collect());
        match scenario {
            Scenario::Standalone | Scenario::Empty | Scenario::Broken => independent(1),
            Scenario::Redlock => independent(3),
            Scenario::Replicated => Self::Replicated(Replication::start_with(1, options)),
            Scenario::Sentinel => {
                Self::Sentinel(Sentinel::builder().servers(options).down_after(NEVER).start().into())
            }
            Scenario::Cluster => {
                Self::Cluster(Cluster::builder().replicas(1).servers(options).node_timeout(NEVER).start())
            }
        }
    }

    pub fn endpoints(&self) -> Endpoints {
        let of = |servers: &[Server]| servers.iter().map(|server| server.addr().to_string()).collect();
        match self {
            Self::Independent(servers) => Endpoints::Independent(of(servers)),
            Self::Replicated(group) => Endpoints::Replicated(of(group.servers())),
            Self::Sentinel(group) => Endpoints::Sentinel(group.name().into(), of(group.sentinels())),
            Self::Cluster(cluster) => Endpoints::Cluster(of(cluster.nodes())),
        }
    }

    /// All that have data.
    pub fn servers(&self) -> &[Server] {
        match self {
            Self::Independent(servers) => servers,
            Self::Replicated(group) => group.servers(),
            Self::Sentinel(group) => group.servers(),
            Self::Cluster(cluster) => cluster.nodes(),
        }
    }

    pub fn masters(&self) -> Vec<&Server> {
        match self {
            Self::Independent(servers) => servers.iter().collect(),
            Self::Replicated(group) => vec![group.master()],
            Self::Sentinel(group) => vec![group.master()],
            Self::Cluster(cluster) => cluster.masters(),
        }
    }

    /// Hands over from a master that runs and can be reached.
    pub fn fail_over(&self, master: &Server) {
        match self {
            Self::Replicated(group) => {
                master.cli(["FAILOVER"]);
                let heir = group.replicas()[0];
                eventually("the replica is the master", || heir.info("role").as_deref() == Some("master"));
                group.promote(heir);
            }
            Self::Cluster(cluster) => drop(cluster.fail_over(master)),
            _ => self.replace(master),
        }
    }

    /// Promotes the replica without the master's consent, as after a failure.
    pub fn replace(&self, master: &Server) {
        match self {
            Self::Independent(_) => unreachable!("no plan fails a lone server over"),
            Self::Replicated(group) => group.promote(group.replicas()[0]),
            Self::Sentinel(group) => drop(group.fail_over()),
            Self::Cluster(cluster) => {
                cluster.replicas_of(master)[0].cli(["CLUSTER", "FAILOVER", "TAKEOVER"]);
                cluster.wait_for_promotion(master);
            }
        }
    }

    /// Cuts a master off from its replica and its watchers, but not from its clients.
    pub fn isolate(&self, master: &Server) {
        match self {
            Self::Sentinel(group) => group.isolate_master(),
            Self::Cluster(cluster) => cluster.isolate_master(master),
            _ => unreachable!("no plan isolates a master that nothing watches"),
        }
    }

    /// Revives what is down, and waits until the deployment is ready for any fault.
    pub fn settle(&self) {
        match self {
            Self::Independent(servers) => servers.iter().filter(|it| !it.is_up()).for_each(Server::restart),
            Self::Replicated(group) => group.settle(),
            Self::Sentinel(group) => group.settle(),
            Self::Cluster(cluster) => cluster.settle(),
        }
        self.wait_until_saved();
    }

    /// Waits until any server could be restarted with its data and its role.
    pub fn wait_until_saved(&self) {
        for server in self.servers() {
            // After a full sync a replica's file is out of date until it has been written anew.
            eventually("the server's file is up to date", || {
                let report = server.cli(["INFO", "persistence"]);
                report.contains("aof_rewrite_in_progress:0") && report.contains("aof_rewrite_scheduled:0")
            });
            if matches!(self, Self::Replicated(_) | Self::Sentinel(_)) {
                server.cli(["CONFIG", "REWRITE"]);
            }
        }
    }
}

/// How a client finds a deployment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Endpoints {
    Independent(Vec<String>),
    Replicated(Vec<String>),
    Sentinel(String, Vec<String>),
    Cluster(Vec<String>),
}

impl Endpoints {
    /// One for each independent part.
    pub fn configs(&self) -> Vec<Config> {
        let config = Config::default;
        match self {
            Self::Independent(servers) => servers.iter().map(|server| config().address(server)).collect(),
            Self::Replicated(nodes) => vec![config().replicated(nodes)],
            Self::Sentinel(name, sentinels) => vec![config().sentinel(name, sentinels)],
            Self::Cluster(nodes) => vec![config().cluster(nodes)],
        }
    }

    pub fn redisson_yaml(&self) -> String {
        let urls = |all: &[String]| all.iter().map(|at| format!("redis://{at}")).collect::<Vec<_>>();
        let several = "readMode: MASTER, scanInterval: 500, masterConnectionMinimumIdleSize: 1, \
                       slaveConnectionMinimumIdleSize: 1";
        let (mode, servers) = match self {
            Self::Independent(servers) => {
                ("singleServer", format!("address: {:?}, connectionMinimumIdleSize: 1", urls(servers)[0]))
            }
            Self::Replicated(nodes) => {
                ("replicatedServers", format!("nodeAddresses: {:?}, {several}", urls(nodes)))
            }
            Self::Cluster(nodes) => {
                ("clusterServers", format!("nodeAddresses: {:?}, {several}", urls(nodes)))
            }
            Self::Sentinel(name, all) => (
                "sentinelServers",
                format!("masterName: {name}, sentinelAddresses: {:?}, {several}", urls(all)),
            ),
        };
        // An acquire of a permit that Redisson sends twice takes two and gives back one.
        format!("{mode}Config: {{{servers}, retryAttempts: 0}}\nthreads: 2\nnettyThreads: 2\n")
    }
}
