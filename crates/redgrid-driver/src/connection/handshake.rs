use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use tokio::io::AsyncWriteExt;

use super::inbox::Inbox;
use super::transport::{Transport, broken};
use super::{Endpoint, Lane};
use crate::commands::{Version, table};
use crate::settings::{Credentials, Protocol};
use crate::{Command, Error, ErrorKind, Event, FromReply, Outcome, Reader, Result, Value};

/// An open stream that is ready for users' commands.
pub(crate) struct Link {
    pub transport: Box<dyn Transport>,
    pub inbox: Inbox,
    pub speaks_resp3: bool,
    /// The rotation of the credentials that it authenticated with.
    pub rotations: u64,
    endpoint: Arc<Endpoint>,
}

/// Connects and shakes hands, within the connect timeout.
pub(crate) async fn open(endpoint: Arc<Endpoint>, lane: Lane) -> Result<Link> {
    let (context, server) = (&endpoint.context, endpoint.address.clone());
    let limit = context.settings.connect_timeout;
    let opened = tokio::time::timeout(limit, Link::open(&endpoint, lane)).await.unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Connection, format!("cannot connect: no answer within {limit:?}")))
    });
    match &opened {
        Ok(_) => {
            endpoint.heard_from();
            context.emit(Event::Connected { server });
        }
        Err(error) if endpoint.is_responsive() => {
            endpoint.suspect();
            context.emit(Event::Disconnected { server, error: error.clone() });
        }
        Err(_) => {}
    }
    opened.map_err(|error| error.with_outcome(Outcome::NotSent))
}

/// `AUTH`, unless there is nothing to authenticate with.
pub(crate) fn auth_command(credentials: &Credentials) -> Option<Command> {
    let (_, password) = user_and_password(credentials)?;
    Some(Command::new(&table::AUTH).arg(&credentials.username).arg(password))
}

fn user_and_password(credentials: &Credentials) -> Option<(&str, &str)> {
    let password = credentials.password.as_ref().map(|password| password.expose());
    (credentials.username.is_some() || password.is_some())
        .then(|| (credentials.username.as_deref().unwrap_or("default"), password.unwrap_or_default()))
}

impl Link {
    /// The provider is not asked for each connection: one that signs a new token every time would have each
    /// new connection renew all the others.
    async fn open(endpoint: &Arc<Endpoint>, lane: Lane) -> Result<Self> {
        let context = &endpoint.context;
        if endpoint.is_sentinel {
            return Self::open_as(endpoint, lane, (context.settings.sentinel_credentials.clone(), 0)).await;
        }
        let (credentials, seen) = context.credentials();
        match Self::open_as(endpoint, lane, (credentials, seen)).await {
            Err(error) if error.kind() == ErrorKind::Auth => {
                context.refresh_credentials(seen).await?;
                if context.rotations() == seen {
                    return Err(error);
                }
                Self::open_as(endpoint, lane, context.credentials()).await
            }
            opened => opened,
        }
    }

    async fn open_as(endpoint: &Arc<Endpoint>, lane: Lane, login: (Credentials, u64)) -> Result<Self> {
        let (context, (credentials, rotations)) = (&endpoint.context, login);
        let transport = context.connector.connect(&endpoint.address).await?;
        context.counters.connects.add(1);
        let inbox = Inbox::new(context.settings.max_reply_size.max(4096));
        let mut link = Self { transport, inbox, speaks_resp3: false, rotations, endpoint: endpoint.clone() };
        link.shake_hands(&credentials, lane).await.map_err(|error| explain(error, &credentials, endpoint))?;
        Ok(link)
    }

    async fn shake_hands(&mut self, credentials: &Credentials, lane: Lane) -> Result<()> {
        let endpoint = self.endpoint.clone();
        let settings = &endpoint.context.settings;
        let resp3 = settings.protocol == Protocol::Resp3;
        let hello = Command::new(&table::HELLO).arg(if resp3 { 3 } else { 2 });
        let hello = hello.arg(user_and_password(credentials).map(|login| ("AUTH", login)));
        let role = match self.exchange::<HashMap<String, Value>>(&hello).await {
            Ok(facts) => {
                let fact = |name| facts.get(name).and_then(Value::as_str);
                endpoint.set_version(fact("version").and_then(Version::parse).ok_or_else(not_redis)?);
                self.speaks_resp3 = resp3;
                fact("role").map(str::to_owned)
            }
            // Proxies and managed servers may lack HELLO. Valkey tells that only to who has logged in.
            Err(error) if error.kind() == ErrorKind::Server || error.code() == Some("NOAUTH") => {
                if let Some(auth) = auth_command(credentials) {
                    self.exchange::<()>(&auth).await?;
                }
                self.exchange::<()>(&Command::new(&table::PING)).await.or_else(unless_denied)?;
                let role = self.exchange::<Vec<Value>>(&Command::new(&table::ROLE)).await;
                role.or_else(unless_denied)?.first().and_then(Value::as_str).map(str::to_owned)
            }
            Err(error) => return Err(error),
        };
        let for_writes = matches!(lane, Lane::Shared | Lane::Confirmed | Lane::Pooled);
        let is_replica = role.is_some_and(|role| role == "replica" || role == "slave");
        if for_writes && is_replica && endpoint.must_be_master.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Connection, "it is a replica, not the master"));
        }
        if settings.database != 0 && !endpoint.is_sentinel {
            let select = Command::new(&table::SELECT).arg(settings.database);
            self.exchange::<()>(&select).await.map_err(|error| match error.code() {
                Some("ERR" | "NOPERM") => {
                    let cause = format!("cannot select database {}: {}", settings.database, error.reason());
                    error.explained(ErrorKind::Config, cause)
                }
                _ => error,
            })?;
        }
        if lane == Lane::Replica && endpoint.context.is_cluster() {
            self.exchange::<()>(&Command::new(&table::READONLY)).await?;
        }
        if let Some(name) = &settings.client_name {
            let naming = Command::new(&table::CLIENT).arg("SETNAME").arg(name);
            self.exchange::<()>(&naming).await.or_else(unless_denied)?;
        }
        Ok(())
    }

    pub async fn send(&mut self, command: &Command) -> Result<()> {
        self.transport.write_all(&self.endpoint.encode(command)).await.map_err(broken)?;
        self.transport.flush().await.map_err(broken)
    }

    pub async fn exchange<T: FromReply>(&mut self, command: &Command) -> Result<T> {
        self.send(command).await?;
        let frame = self.next_frame().await.map_err(|error| match error.kind() {
            ErrorKind::Protocol => not_redis(),
            _ => error,
        })?;
        Reader::new(&frame).read::<T>().map_err(|error| match error.kind() {
            ErrorKind::Decode => not_redis(),
            _ => error,
        })
    }

    /// Reads one reply or message. Nothing is lost if it is cancelled.
    pub async fn next_frame(&mut self) -> Result<Bytes> {
        loop {
            if let Some(frame) = self.inbox.take(1)? {
                return Ok(frame);
            }
            poll_fn(|cx| self.inbox.poll_fill(&mut *self.transport, cx)).await?;
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.endpoint.context.counters.disconnects.add(1);
    }
}

/// Carries on without a command that the server does not have or allow.
fn unless_denied<T: Default>(error: Error) -> Result<T> {
    if error.kind() == ErrorKind::Server { Ok(T::default()) } else { Err(error) }
}

fn not_redis() -> Error {
    Error::new(
        ErrorKind::Protocol,
        "it does not answer as Redis does; check the port, and whether it uses TLS",
    )
}

fn explain(error: Error, credentials: &Credentials, endpoint: &Endpoint) -> Error {
    let (kind, reason) = (error.kind(), error.reason());
    let cause = match (error.code(), user_and_password(credentials)) {
        (Some("NOAUTH"), _) if endpoint.is_sentinel => {
            "the sentinel needs a password, and none is set for sentinels".to_owned()
        }
        (Some("NOAUTH"), _) => "the server needs a password, and none is set".to_owned(),
        (Some("WRONGPASS"), Some((user, _))) => {
            format!("wrong password for the user {user:?}, or no such user")
        }
        // A peer that is not quite Redis may quote what it was sent.
        (Some(_), Some((_, password))) if password.len() > 1 => reason.replace(password, "***"),
        _ if kind == ErrorKind::Connection && reason.starts_with("the connection broke") => {
            let uses_tls = endpoint.context.settings.tls.is_some();
            let lacking = if uses_tls { "a client certificate" } else { "TLS" };
            format!("{reason} during the handshake (does the server expect {lacking}?)")
        }
        _ => return error,
    };
    error.explained(kind, cause)
}
