use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::job::Job;
use crate::commands::Flag;
use crate::connection::{Connection, Lane};
use crate::node::Node;
use crate::pool::Loan;
use crate::settings::ReadFrom;
use crate::topology::Layout;
use crate::{Client, Command, Result};

/// The connections that one attempt uses: one for each node, so that order holds.
pub(super) struct Round<'a> {
    client: &'a Client,
    layout: Arc<Layout>,
    policy: ReadFrom,
    blocks: bool,
    confirms: bool,
    connections: Vec<(Arc<Node>, Result<Arc<Connection>>)>,
    loans: Vec<Loan>,
}

impl<'a> Round<'a> {
    pub fn new(client: &'a Client, jobs: &[Job]) -> Self {
        let mut commands = jobs.iter().filter(|job| job.is_open()).filter_map(|job| job.command.as_ref());
        let blocks = commands.clone().any(|command| command.wait().is_some());
        let confirms = client.context().settings.confirm_with_replicas
            && commands.clone().any(|it| it.has(Flag::Confirmed));
        if confirms && !client.context().confirming.swap(true, Ordering::Relaxed) {
            client.context().doubt_topology();
        }
        let first = commands.next().map_or(ReadFrom::Master, Command::read_from);
        let policy = if !blocks && commands.all(|command| command.read_from() == first) {
            first
        } else {
            ReadFrom::Master
        };
        let layout = client.directory().layout();
        Self { client, layout, policy, blocks, confirms, connections: Vec::new(), loans: Vec::new() }
    }

    /// The open jobs. Rounds borrow from several pools in one order, so that none waits for another in a circle.
    pub fn in_borrowing_order<'j>(&self, jobs: &'j mut [Job]) -> Vec<&'j mut Job> {
        let context = self.client.context();
        let mut open: Vec<_> = jobs.iter_mut().filter(|job| job.is_open()).collect();
        if (self.blocks || context.settings.pool_every_call) && self.client.session().is_none() {
            let owner = |job: &Job| Some(self.layout.shard(job.slot).ok()?.master.address().clone());
            open.sort_by_cached_key(|job| job.named_node().cloned().or_else(|| owner(job)));
        }
        open
    }

    pub async fn connection(&mut self, job: &Job) -> Result<Arc<Connection>> {
        self.client.context().check_open()?;
        let command = job.command();
        if job.shuns_replicas && self.policy != ReadFrom::Replica {
            self.policy = ReadFrom::Master;
        }
        if let Some(session) = self.client.session() {
            return session.connection(self.client, command, job.slot).await;
        }
        let (layout, named) = (self.layout.clone(), job.named_node());
        let outsider = named.map(|address| {
            layout.find(address).cloned().unwrap_or_else(|| self.client.directory().node(address))
        });
        let shard = if named.is_none() { Some(layout.shard(job.slot)?) } else { None };
        let node = outsider.as_ref().or(shard.map(|shard| &shard.master)).expect("one of the two is set");
        if let Some((_, known)) = self.connections.iter().find(|(known, _)| Arc::ptr_eq(known, node)) {
            return known.clone();
        }
        let replica = shard.map(|shard| shard.replica_for(self.policy)).transpose()?.flatten();
        let addressed_replica = command.node().is_some() && !layout.is_master(node.address());
        let connection = match replica.or(addressed_replica.then_some(node)) {
            Some(replica) => Ok(replica.connection(Lane::Replica)),
            None => self.master_connection(node, job).await,
        };
        self.connections.push((node.clone(), connection.clone()));
        connection
    }

    /// Whether a read on this connection has the master to fall back on.
    pub fn falls_back(&self, connection: &Connection) -> bool {
        connection.lane == Lane::Replica && matches!(self.policy, ReadFrom::PreferReplica | ReadFrom::Any)
    }

    async fn master_connection(&mut self, node: &Node, job: &Job) -> Result<Arc<Connection>> {
        if self.confirms && !self.layout.is_master(node.address()) {
            self.client.directory().learn_confirmations(node, !job.is_asking(), job.deadline).await?;
        }
        if self.confirms && node.endpoint.confirmations.load(Ordering::Relaxed) > 0 {
            return Ok(node.connection(Lane::Confirmed));
        }
        let pool = match (self.blocks, self.client.context().settings.pool_every_call) {
            (true, _) => &node.blocking,
            (false, true) => &node.sessions,
            (false, false) => return Ok(node.connection(Lane::Shared)),
        };
        let loan = pool.lend(Some(job.deadline)).await?;
        let connection = loan.connection().clone();
        self.loans.push(loan);
        Ok(connection)
    }
}
