//! The servers of a case.

use anyhow::Result;
use bench_worker::{Endpoint, Topology};
use redgrid_testkit::{Certificates, Cluster, Replication, Server};
use redis::{ConnectionLike, TlsCertificates};

pub enum Deployment {
    Single(Server),
    Tls(Server),
    Cluster(Cluster),
    Replicated(Replication),
    Independent(Vec<Server>),
}

impl Deployment {
    pub fn start(topology: Topology) -> Self {
        match topology {
            Topology::Single => Self::Single(Server::start()),
            Topology::Tls => Self::Tls(Server::builder().tls().start()),
            Topology::Cluster => Self::Cluster(Cluster::start()),
            Topology::Replicated => Self::Replicated(Replication::start(1)),
            Topology::Independent => Self::Independent((0..3).map(|_| Server::start()).collect()),
        }
    }

    /// A master comes first.
    pub fn servers(&self) -> &[Server] {
        match self {
            Self::Single(server) | Self::Tls(server) => std::slice::from_ref(server),
            Self::Cluster(cluster) => cluster.nodes(),
            Self::Replicated(group) => group.servers(),
            Self::Independent(servers) => servers,
        }
    }

    pub fn pids(&self) -> Vec<u32> {
        self.servers().iter().filter_map(Server::pid).collect()
    }

    pub fn endpoint(&self) -> Endpoint {
        let (topology, ca_file) = match self {
            Self::Single(_) => (Topology::Single, None),
            Self::Tls(_) => (Topology::Tls, Some(Certificates::shared().ca.path().into())),
            Self::Cluster(_) => (Topology::Cluster, None),
            Self::Replicated(_) => (Topology::Replicated, None),
            Self::Independent(_) => (Topology::Independent, None),
        };
        let addresses = self.servers().iter().map(|server| server.addr().to_string()).collect();
        Endpoint { topology, addresses, ca_file }
    }

    /// A connection for filling and checking. It is redis-rs's, so that redgrid never vouches for itself.
    pub fn connect(&self) -> Result<Box<dyn ConnectionLike>> {
        let url = self.endpoint().url();
        Ok(match self {
            Self::Cluster(_) => Box::new(redis::cluster::ClusterClient::new([url])?.get_connection()?),
            Self::Tls(_) => {
                let root_cert = Some(Certificates::shared().ca.text().into());
                let certificates = TlsCertificates { client_tls: None, root_cert };
                Box::new(redis::Client::build_with_tls(url, certificates)?.get_connection()?)
            }
            Self::Single(_) | Self::Replicated(_) | Self::Independent(_) => {
                Box::new(redis::Client::open(url)?.get_connection()?)
            }
        })
    }
}
