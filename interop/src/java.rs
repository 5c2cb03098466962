//! Evaluating expressions on a Java thread.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};

use redgrid_testkit::PATIENCE;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::jvm::Reply;
use crate::{Generation, Jvm, Target};

const ENDED: &str = "the JVM has ended";

/// One Java thread, which evaluates expressions in the order given. A clone is the same thread.
///
/// The language is Spring's (SpEL). It differs from Java like this:
///
/// | Java | Expression |
/// |---|---|
/// | `var lock = redisson.getLock("a")` | `#lock = #redisson.getLock('a')` |
/// | `Duration.ofSeconds(1)` | `T(Duration).ofSeconds(1)` |
/// | `String.class`, `TimeUnit.SECONDS` | `T(String)`, `'SECONDS'` |
/// | `List.of(1L, 2L)`, `Map.of("a", 1)` | `{1L, 2L}`, `{'a': 1}` |
/// | `a(); b()` | `{a(), b()}` |
/// | `(channel, message) -> heard.add(message)` | `lambda(T(MessageListener), '#heard.add(#args[1])')` |
/// | `while (go) step()` | `repeatWhile('#go', 'step()')` |
///
/// `Scope.java` lists the imported packages and has the functions, such as `redisson(yaml)` and
/// `template(#spring, keys, values)`.
#[derive(Clone, Debug)]
pub struct Java {
    scope: Arc<Scope>,
    thread: u64,
}

/// Dropping it interrupts its threads and shuts its clients down.
#[derive(Debug)]
struct Scope {
    jvm: Jvm,
    number: u64,
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.jvm.send(json!({ "op": "close", "scope": self.number }));
    }
}

impl Java {
    pub(crate) fn in_new_scope(jvm: Jvm) -> Self {
        let number = jvm.next_number();
        Self { scope: Arc::new(Scope { jvm, number }), thread: number }
    }

    /// Another thread, and so another owner of locks, with the same variables.
    pub fn thread(&self) -> Self {
        Self { scope: Arc::clone(&self.scope), thread: self.scope.jvm.next_number() }
    }

    /// The libraries at hand.
    pub fn generation(&self) -> Generation {
        self.scope.jvm.generation()
    }

    /// Makes `#redisson` a `RedissonClient`.
    #[track_caller]
    pub fn connect_redisson(&self, target: impl Into<Target>) {
        self.set("yaml", target.into().redisson_yaml());
        self.run("#redisson = redisson(#yaml)");
    }

    /// Makes `#spring` a `RedisConnectionFactory`.
    #[track_caller]
    pub fn connect_spring(&self, target: impl Into<Target>) {
        self.run(format!("#spring = spring({})", target.into().spring_configuration()));
    }

    /// Sets `#variable` to what Jackson reads from the value's JSON.
    #[track_caller]
    pub fn set(&self, variable: &str, value: impl Serialize) {
        self.send::<()>("set", variable, json!(value)).wait();
    }

    /// Evaluates `code` and waits for it to end.
    #[track_caller]
    pub fn run(&self, code: impl AsRef<str>) {
        self.start(code).wait();
    }

    /// The value of `code`. Maps, collections and arrays come item by item, and other objects as their text.
    #[track_caller]
    pub fn get<T: DeserializeOwned>(&self, code: impl AsRef<str>) -> T {
        self.start_get(code).wait()
    }

    /// As [`run`](Self::run), without waiting.
    pub fn start(&self, code: impl AsRef<str>) -> Pending<()> {
        self.send("run", code.as_ref(), Value::Null)
    }

    /// As [`get`](Self::get), without waiting.
    pub fn start_get<T>(&self, code: impl AsRef<str>) -> Pending<T> {
        self.send("get", code.as_ref(), Value::Null)
    }

    fn send<T>(&self, op: &str, code: &str, value: Value) -> Pending<T> {
        let Scope { jvm, number } = &*self.scope;
        let request =
            json!({ "op": op, "scope": number, "thread": self.thread, "code": code, "value": value });
        Pending {
            code: code.into(),
            channel: jvm.send(request),
            reply: None,
            value: std::marker::PhantomData,
        }
    }
}

/// An expression that Java is evaluating. Dropping this does not stop it.
#[derive(Debug)]
pub struct Pending<T> {
    code: String,
    channel: Receiver<Reply>,
    reply: Option<Reply>,
    value: std::marker::PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Pending<T> {
    /// Whether the outcome is there.
    pub fn is_done(&mut self) -> bool {
        if self.reply.is_none() {
            self.reply = match self.channel.try_recv() {
                Ok(reply) => Some(reply),
                Err(TryRecvError::Disconnected) => Some(Err(ENDED.into())),
                Err(TryRecvError::Empty) => None,
            };
        }
        self.reply.is_some()
    }

    /// Waits for the value.
    ///
    /// # Panics
    /// If Java throws or ends, or after [`PATIENCE`].
    #[track_caller]
    pub fn wait(self) -> T {
        let code = self.code.clone();
        match self.outcome() {
            Ok(value) => value,
            Err(trace) => panic!("`{code}` failed: {trace}"),
        }
    }

    /// Waits for the value, or for why there is none: a stack trace, or that the JVM has ended.
    ///
    /// # Panics
    /// After [`PATIENCE`].
    #[track_caller]
    pub fn outcome(self) -> Result<T, String> {
        let value = match self.reply.map_or_else(|| self.channel.recv_timeout(PATIENCE), Ok) {
            Ok(reply) => reply?,
            Err(RecvTimeoutError::Disconnected) => return Err(ENDED.into()),
            Err(RecvTimeoutError::Timeout) => panic!("waited {PATIENCE:?} in vain for `{}`", self.code),
        };
        match T::deserialize(&value) {
            Ok(value) => Ok(value),
            Err(error) => panic!("`{}` gave {value}: {error}", self.code),
        }
    }
}
