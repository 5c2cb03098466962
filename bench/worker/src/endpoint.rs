//! Where a contender connects.

use std::path::PathBuf;

use anyhow::{Result, bail};

/// How the servers of a case are deployed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Topology {
    Single,
    Tls,
    Cluster,
    /// A master and one replica.
    Replicated,
    /// Three servers that know nothing of each other.
    Independent,
}

/// A deployment's addresses, passed as the arguments `TOPOLOGY HOST:PORT[,HOST:PORT...] [CA_FILE]`.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub topology: Topology,
    /// A master comes first.
    pub addresses: Vec<String>,
    pub ca_file: Option<PathBuf>,
}

impl Endpoint {
    pub fn from_args(args: &[String]) -> Result<Self> {
        let [topology, addresses, rest @ ..] = args else {
            bail!("expected TOPOLOGY HOST:PORT[,HOST:PORT...] [CA_FILE]");
        };
        Ok(Self {
            topology: topology.parse()?,
            addresses: addresses.split(',').map(String::from).collect(),
            ca_file: rest.first().map(PathBuf::from),
        })
    }

    pub fn to_args(&self) -> Vec<String> {
        let ca_file = self.ca_file.iter().map(|path| path.display().to_string());
        [self.topology.to_string(), self.addresses.join(",")].into_iter().chain(ca_file).collect()
    }

    /// Every address as a `redis://` URL.
    pub fn urls(&self) -> Vec<String> {
        self.addresses.iter().map(|address| format!("redis://{address}")).collect()
    }

    /// The first address as a `redis://` or `rediss://` URL.
    pub fn url(&self) -> String {
        let scheme = if self.topology == Topology::Tls { "rediss" } else { "redis" };
        format!("{scheme}://{}", self.addresses[0])
    }
}
