//! One node's connection for subscriptions. It makes the server's subscriptions match the hub's.

use std::collections::{HashMap, HashSet, VecDeque};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes, BytesMut};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Interval, MissedTickBehavior};

use super::hub::State;
use super::{Channel, ChannelKind, Hub, Message};
use crate::backoff::{Backoff, pause};
use crate::commands::{Version, table};
use crate::connection::{Endpoint, Lane, Link, auth_command, broken, open};
use crate::{Command, Error, ErrorKind, Event, Reader, Result, Token};

const MAX_PAUSE: Duration = Duration::from_millis(250);

/// Runs until the hub drops its end of `changes`.
pub(super) async fn run(hub: Arc<Hub>, endpoint: Arc<Endpoint>, mut changes: UnboundedReceiver<Channel>) {
    let node = &endpoint.address;
    let mut backoff = Backoff::up_to(MAX_PAUSE);
    loop {
        while changes.try_recv().is_ok() {}
        while hub.state().channels_on(node).is_empty() {
            if changes.recv().await.is_none() {
                return;
            }
        }
        pause(backoff.next_pause()).await;
        let opened = tokio::select! {
            opened = open(endpoint.clone(), Lane::Subscriber) => opened,
            () = async { while changes.recv().await.is_some() {} } => return,
        };
        let error = match opened {
            Ok(link) => {
                let mut session = Session::new(&hub, &endpoint, link);
                let Err(error) = poll_fn(|cx| session.poll(&mut changes, cx)).await else { return };
                if session.has_answered {
                    backoff.reset();
                }
                endpoint.context.doubt_topology();
                endpoint.context.emit(Event::Disconnected { server: node.clone(), error: error.clone() });
                error.at(node)
            }
            Err(error) => error.at(node),
        };
        let mut state = hub.state();
        for channel in state.channels_on(node) {
            state.set_confirmed(node, &channel, false);
            if !matches!(error.kind(), ErrorKind::Connection | ErrorKind::Server) {
                state.refuse(&channel, &error);
            }
        }
        state.set_obstacle(node, Some(error));
    }
}

/// A command that awaits its answer.
#[derive(PartialEq)]
enum Awaited {
    Subscribe(Channel),
    Unsubscribe(Channel),
    /// `PING` or `AUTH`.
    Other,
}

struct Session<'a> {
    hub: &'a Hub,
    endpoint: &'a Endpoint,
    link: Link,
    outbox: BytesMut,
    awaited: VecDeque<Awaited>,
    /// What the server has: `true` once confirmed, `false` while a command about it is under way.
    channels: HashMap<Channel, bool>,
    /// Turned down, and asked for again at the next tick.
    refused: HashSet<Channel>,
    ticks: Interval,
    last_heard: Instant,
    has_answered: bool,
}

impl<'a> Session<'a> {
    fn new(hub: &'a Hub, endpoint: &'a Endpoint, link: Link) -> Self {
        let mut ticks = tokio::time::interval(MAX_PAUSE.min(endpoint.context.settings.timeout));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (outbox, awaited, channels, refused) = Default::default();
        let last_heard = Instant::now();
        let mut session = Self {
            hub,
            endpoint,
            link,
            outbox,
            awaited,
            channels,
            refused,
            ticks,
            last_heard,
            has_answered: false,
        };
        let mut state = hub.state();
        state.set_obstacle(&endpoint.address, None);
        state
            .channels_on(&endpoint.address)
            .into_iter()
            .for_each(|channel| session.reconcile(&mut state, channel));
        session
    }

    fn poll(&mut self, changes: &mut UnboundedReceiver<Channel>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        while let Poll::Ready(change) = changes.poll_recv(cx) {
            let Some(channel) = change else { return Poll::Ready(Ok(())) };
            self.reconcile(&mut self.hub.state(), channel);
        }
        // Bounded, so that a flood of messages leaves the thread to renewals in time.
        let filled = self.link.inbox.poll_fill(&mut *self.link.transport, cx)?.is_ready();
        if filled {
            self.last_heard = Instant::now();
            let mut state = self.hub.state();
            while let Some(frame) = self.link.inbox.take(1)? {
                self.receive(&mut state, &frame)?;
            }
            cx.waker().wake_by_ref();
        }
        while self.ticks.poll_tick(cx).is_ready() {
            self.tick()?;
        }
        let mut transport = Pin::new(&mut *self.link.transport);
        while !self.outbox.is_empty() {
            self.outbox.advance(ready!(transport.as_mut().poll_write(cx, &self.outbox)).map_err(broken)?);
        }
        ready!(transport.poll_flush(cx)).map_err(broken)?;
        Poll::Pending
    }

    /// Sends the one command that brings the server closer to the hub, unless one is under way.
    fn reconcile(&mut self, state: &mut State, channel: Channel) {
        let node = &self.endpoint.address;
        let (subscribe, unsubscribe) = match channel.kind {
            ChannelKind::Plain => (&table::SUBSCRIBE, &table::UNSUBSCRIBE),
            ChannelKind::Pattern => (&table::PSUBSCRIBE, &table::PUNSUBSCRIBE),
            ChannelKind::Sharded => (&table::SSUBSCRIBE, &table::SUNSUBSCRIBE),
        };
        let (spec, awaited) = match (self.channels.get(&channel), state.belongs_on(node, &channel)) {
            (Some(true), true) => return state.set_confirmed(node, &channel, true),
            (None, true) => (subscribe, Awaited::Subscribe(channel.clone())),
            (Some(true), false) => (unsubscribe, Awaited::Unsubscribe(channel.clone())),
            (Some(false), _) | (None, false) => return,
        };
        self.send(&Command::new(spec).arg(&channel.name), awaited);
        self.channels.insert(channel, false);
    }

    fn send(&mut self, command: &Command, awaited: Awaited) {
        if self.awaited.is_empty() {
            self.last_heard = Instant::now();
        }
        self.outbox.extend_from_slice(&self.endpoint.encode(command));
        self.awaited.push_back(awaited);
    }

    fn receive(&mut self, state: &mut State, frame: &Bytes) -> Result<()> {
        let mut reader = Reader::new(frame);
        let word = match reader.token()? {
            Token::Array(_) => reader.bytes()?,
            Token::Error(text) => return self.receive_error(state, Error::from_server(text)),
            _ => b"pong",
        };
        let kind = match word {
            b"pmessage" | b"psubscribe" | b"punsubscribe" => ChannelKind::Pattern,
            b"smessage" | b"ssubscribe" | b"sunsubscribe" => ChannelKind::Sharded,
            _ => ChannelKind::Plain,
        };
        if word.ends_with(b"message") {
            let pattern = (kind == ChannelKind::Pattern).then(|| reader.bytes()).transpose()?;
            let message = Message { pattern, channel: reader.bytes()?, payload: reader.bytes()? };
            state.deliver(&self.endpoint.address, kind, message);
        } else if word.ends_with(b"subscribe") {
            let channel = Channel::new(kind, reader.bytes()?.to_vec());
            self.receive_acknowledgement(state, channel, !word.ends_with(b"unsubscribe"));
        } else if word == b"pong" {
            self.take_awaited(&Awaited::Other);
        }
        Ok(())
    }

    fn take_awaited(&mut self, answered: &Awaited) -> bool {
        self.has_answered = true;
        self.awaited.front() == Some(answered) && self.awaited.pop_front().is_some()
    }

    fn receive_acknowledgement(&mut self, state: &mut State, channel: Channel, subscribed: bool) {
        let answered = if subscribed { Awaited::Subscribe } else { Awaited::Unsubscribe };
        if self.take_awaited(&answered(channel.clone())) {
            match subscribed {
                true => self.channels.insert(channel.clone(), true),
                false => self.channels.remove(&channel),
            };
            self.reconcile(state, channel);
        } else if !subscribed && self.channels.get(&channel) == Some(&true) {
            // The server ends a sharded subscription when its slot moves.
            self.endpoint.context.doubt_topology();
            self.give_up_for_now(state, channel);
        }
    }

    fn receive_error(&mut self, state: &mut State, error: Error) -> Result<()> {
        match self.awaited.pop_front() {
            Some(Awaited::Subscribe(channel)) => {
                let old = self.endpoint.version.lock().is_some_and(|version| version < Version(7, 0));
                let error = error.at(&self.endpoint.address);
                match error.code() {
                    Some("MOVED" | "ASK" | "CLUSTERDOWN" | "TRYAGAIN" | "LOADING") => {
                        self.endpoint.context.doubt_topology()
                    }
                    _ if old && channel.kind == ChannelKind::Sharded => {
                        let cause = "the server is too old: sharded channels take Redis 7.0";
                        state.refuse(&channel, &error.explained(ErrorKind::Unsupported, cause));
                    }
                    _ => state.refuse(&channel, &error),
                }
                self.give_up_for_now(state, channel);
            }
            Some(Awaited::Unsubscribe(channel)) => self.give_up_for_now(state, channel),
            Some(Awaited::Other) if error.kind() == ErrorKind::Auth => return Err(error),
            Some(Awaited::Other) | None => {}
        }
        Ok(())
    }

    fn give_up_for_now(&mut self, state: &mut State, channel: Channel) {
        state.set_confirmed(&self.endpoint.address, &channel, false);
        self.channels.remove(&channel);
        self.refused.insert(channel);
    }

    /// A quiet connection looks the same as a dead one, so it is pinged.
    fn tick(&mut self) -> Result<()> {
        let context = &self.endpoint.context;
        let silence = self.last_heard.elapsed();
        if silence >= context.settings.timeout {
            if !self.awaited.is_empty() {
                return Err(broken(format_args!("the server has said nothing for {silence:.1?}")));
            } else if !self.channels.is_empty() {
                self.send(&Command::new(&table::PING), Awaited::Other);
            }
        }
        if self.link.rotations != context.rotations() && !self.endpoint.is_sentinel {
            let (credentials, rotations) = context.credentials();
            self.link.rotations = rotations;
            match auth_command(&credentials) {
                Some(auth) if self.link.speaks_resp3 => self.send(&auth, Awaited::Other),
                _ => return Err(broken("RESP2 can take new credentials only on a new connection")),
            }
        }
        std::mem::take(&mut self.refused)
            .into_iter()
            .for_each(|channel| self.reconcile(&mut self.hub.state(), channel));
        Ok(())
    }
}
