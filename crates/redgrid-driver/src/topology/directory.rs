use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::probe::{Replication, stragglers};
use super::{Confirmers, Layout, Shard, ShardView, cluster, fixed, sentinel};
use crate::connection::Endpoint;
use crate::context::Context;
use crate::node::Node;
use crate::settings::{Address, Topology};
use crate::{Event, Result};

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
    /// The replicas that confirm, with their masters.
    confirming: Mutex<HashSet<(Address, Address)>>,
    /// Whether the last refresh failed or saw a change under way.
    unsettled: AtomicBool,
}

impl Directory {
    pub fn new(context: Arc<Context>) -> Arc<Self> {
        let (changes, layout, nodes, views, confirming, unsettled) = Default::default();
        Arc::new(Self { context, changes, layout, nodes, views, confirming, unsettled })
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
        let discovered = self.discover(Instant::now() + limit).await;
        self.unsettled.store(discovered.is_err(), Ordering::Relaxed);
        let (mut shards, sentinels) = discovered?;
        shards.sort_by_key(|shard| shard.slots.first().map(|range| *range.start()));
        shards.iter_mut().for_each(|shard| shard.replicas.sort());
        self.count_confirmers(&mut shards, limit).await;
        self.install(shards, sentinels);
        Ok(())
    }

    async fn discover(&self, deadline: Instant) -> Result<(Vec<ShardView>, Vec<Address>)> {
        let shards = match &self.context.settings.topology {
            Topology::Standalone(server) => vec![fixed::given_master(self, server, &[], deadline).await?],
            Topology::MasterReplica { master, replicas } => {
                vec![fixed::given_master(self, master, replicas, deadline).await?]
            }
            Topology::Replicated(nodes) => vec![fixed::find_master(self, nodes, deadline).await?],
            Topology::Cluster(seeds) => cluster::discover(self, seeds, deadline).await?,
            Topology::Sentinel { master_name, sentinels } => {
                let (shard, sentinels) = sentinel::discover(self, master_name, sentinels, deadline).await?;
                return Ok((vec![shard], sentinels));
            }
        };
        Ok((shards, Vec::new()))
    }

    /// Turns each shard's healthy replicas into a count.
    ///
    /// A replica that has never been in sync cannot be promoted, so its first sync holds up no lock. Once
    /// it counts, it does until the majority drops it, whatever it says of itself.
    async fn count_confirmers(&self, shards: &mut [ShardView], limit: Duration) {
        let start = Instant::now();
        let mut candidates = HashMap::new();
        for shard in shards.iter() {
            if let Confirmers::Healthy { settled } = shard.confirmers {
                candidates.extend(
                    shard.replicas.iter().map(|replica| ((shard.master.clone(), replica.clone()), settled)),
                );
            }
        }
        let before = self.confirming.lock().clone();
        let newcomers =
            candidates.iter().filter(|(pair, _)| !before.contains(pair)).map(async |(pair, &settled)| {
                let own = Replication::of(&self.node(&pair.1), start + limit).await?;
                Ok((own.has_never_synced() || (own.is_master() && settled)).then(|| pair.clone()))
            });
        let not_ready: Vec<_> = stragglers(newcomers.collect(), start).await.into_iter().flatten().collect();
        self.unsettled.fetch_or(!not_ready.is_empty(), Ordering::Relaxed);
        let confirming: HashSet<_> =
            candidates.into_keys().filter(|pair| !not_ready.contains(pair)).collect();
        for shard in shards.iter_mut().filter(|shard| matches!(shard.confirmers, Confirmers::Healthy { .. }))
        {
            shard.replicas.retain(|replica| confirming.contains(&(shard.master.clone(), replica.clone())));
            shard.confirmers = Confirmers::Count(shard.replicas.len());
        }
        *self.confirming.lock() = confirming;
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
                node.retire_connections();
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

impl ShardView {
    fn confirmations(&self) -> usize {
        match self.confirmers {
            Confirmers::Count(count) => count,
            Confirmers::Healthy { .. } => self.replicas.len(),
        }
    }
}
