use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{mpsc, oneshot};

use super::{Channel, ChannelKind, Listener, Message, Subscription, subscriber};
use crate::settings::Address;
use crate::topology::{Directory, Layout, slot};
use crate::{Error, ErrorKind, Result, runtime};

/// Who listens to what, and on which nodes. Each node's [`subscriber`] makes its server match this.
pub(crate) struct Hub {
    directory: Arc<Directory>,
    on_sentinels: bool,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// By [`ChannelKind`], so that a message finds its topic without allocating.
    topics: [HashMap<Bytes, Topic>; 3],
    subscribers: HashMap<Address, Subscriber>,
    next_id: u64,
}

#[derive(Default)]
struct Topic {
    listeners: BTreeMap<u64, Arc<dyn Listener>>,
    /// The nodes that it belongs on, and whether each has confirmed.
    homes: Vec<(Address, bool)>,
    /// Listeners that await their first confirmation, and so have missed nothing.
    newcomers: BTreeMap<u64, oneshot::Sender<Result<()>>>,
}

struct Subscriber {
    /// Channels whose wanted state may have changed.
    changed: mpsc::UnboundedSender<Channel>,
    /// Why it has no connection.
    obstacle: Option<Error>,
}

impl Hub {
    pub fn new(directory: Arc<Directory>, on_sentinels: bool) -> Arc<Self> {
        Arc::new(Self { directory, on_sentinels, state: Mutex::default() })
    }

    /// Returns once the server has confirmed.
    pub async fn subscribe(
        self: &Arc<Self>,
        channel: Channel,
        listener: Arc<dyn Listener>,
    ) -> Result<Subscription> {
        let context = &self.directory.context;
        let (subscription, confirmation) = self.join(channel, listener);
        context.check_open()?;
        let channel = &subscription.channel;
        // The first subscription on a node has to open a connection too.
        let limit = context.settings.timeout.max(context.settings.connect_timeout);
        let mut confirmation = std::pin::pin!(tokio::time::timeout(limit, confirmation));
        let confirmed = loop {
            match tokio::time::timeout(context.settings.timeout, &mut confirmation).await {
                Ok(Ok(answer)) => break answer.unwrap_or_else(|_| Err(Error::closed())),
                Err(_) if self.obstacle(channel).is_none() => {}
                _ => {
                    let silence =
                        || Error::new(ErrorKind::Timeout, "timed out waiting for the server to confirm");
                    break Err(self.obstacle(channel).unwrap_or_else(silence));
                }
            }
        };
        match confirmed {
            Ok(()) => Ok(subscription),
            Err(error) => {
                Err(error.during(format_args!("subscribing to {}", String::from_utf8_lossy(&channel.name))))
            }
        }
    }

    /// Subscribes without waiting.
    pub fn join(
        self: &Arc<Self>,
        channel: Channel,
        listener: Arc<dyn Listener>,
    ) -> (Subscription, oneshot::Receiver<Result<()>>) {
        let (confirm, confirmation) = oneshot::channel();
        let mut state = self.state.lock();
        state.next_id += 1;
        let id = state.next_id;
        let topic = state.topics[channel.kind as usize].entry(channel.name.clone()).or_default();
        topic.listeners.insert(id, listener);
        if topic.is_live() {
            let _ = confirm.send(Ok(()));
        } else {
            topic.newcomers.insert(id, confirm);
            self.place(&mut state, &channel, &self.directory.layout());
        }
        (Subscription { hub: self.clone(), channel, id }, confirmation)
    }

    pub(super) fn leave(&self, channel: &Channel, id: u64) {
        let mut state = self.state.lock();
        let Some(topic) = state.topic(channel) else { return };
        topic.newcomers.remove(&id);
        let listener = topic.listeners.remove(&id);
        if topic.listeners.is_empty() {
            let homes = std::mem::take(&mut topic.homes);
            state.topics[channel.kind as usize].remove(&channel.name);
            homes.iter().for_each(|(home, _)| state.tell(home, channel));
        }
        // Its own drop may drop another subscription.
        drop(state);
        drop(listener);
    }

    /// Moves every subscription to where the layout now puts it.
    pub fn follow_layout(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let layout = self.directory.layout();
        state.channels().iter().for_each(|channel| self.place(&mut state, channel, &layout));
        state.subscribers.retain(|address, _| {
            if self.on_sentinels { layout.find(address).is_some() } else { layout.is_master(address) }
        });
    }

    fn place(self: &Arc<Self>, state: &mut State, channel: &Channel, layout: &Layout) {
        let Some(topic) = state.topic(channel).filter(|_| self.directory.context.check_open().is_ok()) else {
            return;
        };
        let current = topic.homes.first().map(|(home, _)| home).filter(|home| layout.is_master(home));
        let wanted: Vec<_> = match current {
            _ if self.on_sentinels => layout.sentinels.iter().collect(),
            _ if channel.is_node_local() => layout.shards.iter().map(|shard| &shard.master).collect(),
            // An ordinary message reaches every node, so a slot's move need not interrupt it.
            Some(home) if channel.kind != ChannelKind::Sharded => layout.find(home).into_iter().collect(),
            _ => {
                let slot = self.directory.context.is_cluster().then(|| slot(&channel.name));
                layout.shard(slot).map(|shard| &shard.master).into_iter().collect()
            }
        };
        let (was_live, old) = (topic.is_live(), std::mem::take(&mut topic.homes));
        let confirmed = |address: &Address| old.iter().any(|(home, confirmed)| home == address && *confirmed);
        topic.homes = wanted.iter().map(|node| (node.address().clone(), confirmed(node.address()))).collect();
        if was_live && !topic.is_live() {
            topic.established().for_each(|listener| listener.interrupted());
        }
        for node in &wanted {
            state.subscribers.entry(node.address().clone()).or_insert_with(|| {
                let (changed, changes) = mpsc::unbounded_channel();
                runtime::background().spawn(subscriber::run(self.clone(), node.endpoint.clone(), changes));
                Subscriber { changed, obstacle: None }
            });
        }
        old.iter()
            .map(|(home, _)| home)
            .chain(wanted.iter().map(|node| node.address()))
            .for_each(|home| state.tell(home, channel));
    }

    fn obstacle(&self, channel: &Channel) -> Option<Error> {
        let state = self.state.lock();
        let homes = &state.topics[channel.kind as usize].get(&channel.name)?.homes;
        homes.iter().find_map(|(home, _)| state.subscribers.get(home)?.obstacle.clone())
    }

    pub fn count(&self) -> usize {
        self.state.lock().topics.iter().map(HashMap::len).sum()
    }

    pub fn close(&self) {
        let State { topics, .. } = std::mem::take(&mut *self.state.lock());
        topics
            .iter()
            .flat_map(HashMap::values)
            .flat_map(|topic| topic.listeners.values())
            .for_each(|it| it.closed());
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

impl Topic {
    /// The listeners that have had their first confirmation.
    fn established(&self) -> impl Iterator<Item = &Arc<dyn Listener>> {
        self.listeners.iter().filter(|(id, _)| !self.newcomers.contains_key(id)).map(|(_, listener)| listener)
    }

    fn is_live(&self) -> bool {
        !self.homes.is_empty() && self.homes.iter().all(|(_, confirmed)| *confirmed)
    }
}

impl State {
    fn topic(&mut self, channel: &Channel) -> Option<&mut Topic> {
        self.topics[channel.kind as usize].get_mut(&channel.name)
    }

    fn channels(&self) -> Vec<Channel> {
        let kinds = [ChannelKind::Plain, ChannelKind::Pattern, ChannelKind::Sharded].into_iter();
        kinds
            .flat_map(|kind| {
                self.topics[kind as usize].keys().map(move |name| Channel::new(kind, name.clone()))
            })
            .collect()
    }

    fn tell(&self, home: &Address, channel: &Channel) {
        if let Some(subscriber) = self.subscribers.get(home) {
            let _ = subscriber.changed.send(channel.clone());
        }
    }

    pub fn belongs_on(&self, node: &Address, channel: &Channel) -> bool {
        let topic = self.topics[channel.kind as usize].get(&channel.name);
        topic.is_some_and(|topic| topic.homes.iter().any(|(home, _)| home == node))
    }

    pub fn channels_on(&self, node: &Address) -> Vec<Channel> {
        self.channels().into_iter().filter(|channel| self.belongs_on(node, channel)).collect()
    }

    /// Records whether `node` has the subscription, and tells the listeners when it has come back.
    pub fn set_confirmed(&mut self, node: &Address, channel: &Channel, now: bool) {
        let Some(topic) = self.topic(channel) else { return };
        let Some((_, confirmed)) = topic.homes.iter_mut().find(|(home, _)| home == node) else { return };
        if std::mem::replace(confirmed, now) == now {
            return;
        }
        topic.established().for_each(|it| if now { it.resumed() } else { it.interrupted() });
        if topic.is_live() {
            std::mem::take(&mut topic.newcomers).into_values().for_each(|confirm| drop(confirm.send(Ok(()))));
        }
    }

    /// Fails those who await the first confirmation.
    pub fn refuse(&mut self, channel: &Channel, error: &Error) {
        let newcomers =
            self.topic(channel).map(|topic| std::mem::take(&mut topic.newcomers)).unwrap_or_default();
        newcomers.into_values().for_each(|confirm| drop(confirm.send(Err(error.clone()))));
    }

    pub fn set_obstacle(&mut self, node: &Address, obstacle: Option<Error>) {
        if let Some(subscriber) = self.subscribers.get_mut(node) {
            subscriber.obstacle = obstacle;
        }
    }

    /// A subscription that has moved away may still be heard on its old node, and must not be heard twice.
    #[inline]
    pub fn deliver(&self, node: &Address, kind: ChannelKind, message: Message<'_>) {
        let topic = self.topics[kind as usize].get(message.pattern.unwrap_or(message.channel));
        if let Some(topic) = topic.filter(|topic| topic.homes.iter().any(|(home, _)| home == node)) {
            topic.listeners.values().for_each(|listener| listener.message(message));
        }
    }
}
