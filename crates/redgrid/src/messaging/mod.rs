//! Topics, key events, and listeners for the consumer groups of streams.
//!
//! A [`Subscription`] is read as a stream of [`TopicEvent`]s; a [`Listener`] calls a handler instead. A bad
//! message, a failed handler, a lag or a reconnect is reported, and ends neither.

mod consumer;
mod event;
mod key_events;
mod listener;
mod mailbox;
mod problem;
mod subscribe;
mod subscription;
mod topic;

pub use consumer::{Consumer, Delivery};
pub use event::{Message, TopicEvent};
pub use key_events::{KeyEvent, KeyEvents};
pub use listener::{Listen, Listener};
pub use problem::{HandlerError, Problem};
pub use subscribe::Subscribe;
pub use subscription::Subscription;
pub use topic::{PatternTopic, Topic};
