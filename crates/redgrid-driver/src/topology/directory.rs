use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::confirmers::Roll;
use super::probe::Replication;
use super::survey::Belief;
use super::{Layout, Shard, ShardView, Survey, cluster, fixed, sentinel};
use crate::connection::Endpoint;
use crate::context::Context;
use crate::node::Node;
use crate::settings::{Address, Topology};
use crate::{Event, Outcome, Result};

/// How long the layout gets to catch up with a `MOVED`.
const CATCH_UP: Duration = Duration::from_millis(500);

/// The nodes of one client, and the layout that they are in.
pub(crate) struct Directory {
    pub context: Arc<Context>,
    /// Ticks when the layout is replaced.
    pub changes: watch::Sender<()>,
    layout: ArcSwap<Layout>,
    /// Those of the layout, and any that were asked or redirected to since the last refresh.
    nodes: Mutex<HashMap<Address, Arc<Node>>>,
    /// What the layout was made from.
    views: Mutex<(Vec<ShardView>, Vec<Address>)>,
    belief: Mutex<Belief>,
    confirmers: Roll,
    pub(super) lineage: Mutex<fixed::Lineage>,
    /// The host names of cluster nodes that redirects name by their IP address.
    pub(super) names: Mutex<HashMap<Address, Address>>,
    /// Whether the last refresh failed or saw a change under way.
    unsettled: AtomicBool,
}

impl Directory {
    pub fn new(context: Arc<Context>) -> Arc<Self> {
        let (changes, layout, nodes, views, belief, confirmers, lineage, names, unsettled) =
            Default::default();
        Arc::new(Self {
            context,
            changes,
            layout,
            nodes,
            views,
            belief,
            confirmers,
            lineage,
            names,
            unsettled,
        })
    }

    /// For a quick look; not to be held across an await.
    #[inline]
    pub fn peek(&self) -> Guard<Arc<Layout>> {
        self.layout.load()
    }

    pub fn layout(&self) -> Arc<Layout> {
        self.layout.load_full()
    }

    /// The data node at an address, in the layout or not.
    pub fn node(&self, address: &Address) -> Arc<Node> {
        self.find_or_add(address, false)
    }

    pub(super) fn sentinel(&self, address: &Address) -> Arc<Node> {
        self.find_or_add(address, true)
    }

    fn find_or_add(&self, address: &Address, is_sentinel: bool) -> Arc<Node> {
        let new = || Node::new(Endpoint::new(self.context.clone(), address.clone(), is_sentinel));
        self.nodes.lock().entry(address.clone()).or_insert_with(new).clone()
    }

    /// Where this process reaches the node that a redirect names.
    pub fn locate(&self, announced: &Address) -> Address {
        let named = self.names.lock().get(announced).unwrap_or(announced).clone();
        self.context.translate(named)
    }

    /// Finds out how many replicas confirm for a node that a redirect has named ahead of the layout.
    ///
    /// A node that was just promoted has yet to see its replicas, so a `moved` slot waits for the layout.
    pub async fn learn_confirmations(&self, node: &Node, moved: bool, deadline: Instant) -> Result<()> {
        let (mut changes, limit) = (self.changes.subscribe(), deadline.min(Instant::now() + CATCH_UP));
        let is_known = || self.peek().is_master(node.address());
        if moved {
            let _ = tokio::time::timeout_at(limit.into(), changes.wait_for(|()| is_known())).await;
        }
        let mut count = 0;
        if !is_known() {
            let own = Replication::of(node, deadline).await;
            count = own.map_err(|error| error.with_outcome(Outcome::NotSent))?.online_replicas();
        }
        // A layout that has come meanwhile knows better.
        let (shards, _) = &*self.views.lock();
        let known = shards.iter().find(|view| view.master == *node.address());
        node.endpoint.confirmations.store(known.map_or(count, ShardView::confirmations), Ordering::Relaxed);
        Ok(())
    }

    pub fn all_nodes(&self) -> Vec<Arc<Node>> {
        self.nodes.lock().values().cloned().collect()
    }

    /// Whether nothing suggests that the layout is about to change.
    pub(super) fn is_calm(&self) -> bool {
        let masters_answer = self.peek().shards.iter().all(|shard| shard.master.endpoint.is_responsive());
        masters_answer && !self.unsettled.load(Ordering::Relaxed)
    }

    /// Asks the servers for the topology, and routes by it from now on.
    pub async fn refresh(&self, limit: Duration) -> Result<()> {
        let survey = self.survey(Instant::now() + limit).await;
        let survey = survey.inspect_err(|_| self.unsettled.store(true, Ordering::Relaxed))?;
        if !self.belief.lock().accepts(&survey, Instant::now()) {
            return Ok(());
        }
        let Survey { mut shards, sentinels, .. } = survey;
        shards.sort_by_key(|shard| shard.slots.first().map(|range| *range.start()));
        shards.iter_mut().for_each(|shard| shard.replicas.sort());
        let pending = self.confirmers.call(self, &mut shards, limit).await;
        self.unsettled.store(pending, Ordering::Relaxed);
        self.install(shards, sentinels);
        Ok(())
    }

    async fn survey(&self, deadline: Instant) -> Result<Survey> {
        match &self.context.settings.topology {
            Topology::Standalone(server) => fixed::given_master(self, server, &[], deadline).await,
            Topology::MasterReplica { master, replicas } => {
                fixed::given_master(self, master, replicas, deadline).await
            }
            Topology::Replicated(nodes) => fixed::find_master(self, nodes, deadline).await,
            Topology::Cluster(seeds) => cluster::discover(self, seeds, deadline).await,
            Topology::Sentinel { master_name, sentinels } => {
                sentinel::discover(self, master_name, sentinels, deadline).await
            }
        }
    }

    fn install(&self, shards: Vec<ShardView>, sentinels: Vec<Address>) {
        let mut views = self.views.lock();
        if (&views.0, &views.1) == (&shards, &sentinels) {
            return;
        }
        let shard = |view: &ShardView| {
            let master = self.node(&view.master);
            master.endpoint.must_be_master.store(!self.context.is_standalone(), Ordering::Relaxed);
            master.endpoint.confirmations.store(view.confirmations(), Ordering::Relaxed);
            let replicas = view.replicas.iter().map(|replica| self.node(replica)).collect();
            Shard { master, replicas, slots: view.slots.clone() }
        };
        let sentinel_nodes = sentinels.iter().map(|address| self.sentinel(address)).collect();
        let new = Arc::new(Layout::new(shards.iter().map(shard).collect(), sentinel_nodes));
        let old = self.layout.swap(new.clone());
        self.nodes.lock().retain(|address, _| new.find(address).is_some());
        for node in old.nodes() {
            let demoted = old.is_master(node.address()) && !new.is_master(node.address());
            if demoted || new.find(node.address()).is_none() {
                node.step_down();
            }
        }
        self.announce(&views.0, &shards);
        *views = (shards, sentinels);
        self.changes.send_replace(());
    }

    fn announce(&self, old: &[ShardView], new: &[ShardView]) {
        for before in old {
            let first_slot = before.slots.first().map(|range| range.start());
            let heir = |view: &&ShardView| {
                first_slot.is_none_or(|slot| view.slots.iter().any(|range| range.contains(slot)))
            };
            let Some(after) = new.iter().find(|view| view.master == before.master).or(new.iter().find(heir))
            else {
                continue;
            };
            if after.master != before.master {
                self.context
                    .emit(Event::MasterChanged { from: before.master.clone(), to: after.master.clone() });
            }
            let remaining = after.confirmations();
            if remaining < before.confirmations() {
                self.context.emit(Event::FewerReplicas { master: after.master.clone(), remaining });
            }
        }
    }
}
