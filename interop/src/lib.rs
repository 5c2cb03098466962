//! Drives real Redisson and Spring Data Redis from tests.
//!
//! A [`Jvm`] evaluates [Spring expressions](Java), which read much like Java, so a test needs no Java source of
//! its own. The API is synchronous. It is made for tests, so a method that cannot do its job panics with the
//! reason. It needs a JDK, 17 or later, and Maven on `PATH`.
//!
//! ```no_run
//! use redgrid_interop::{Generation, Jvm};
//!
//! let server = redgrid_testkit::Server::start();
//! let java = Jvm::shared(Generation::Current).scope();
//! java.connect_redisson(&server);
//! java.run("#lock = #redisson.getLock('order')");
//! assert!(java.get::<bool>("#lock.tryLock(0, 30, 'SECONDS')"));
//!
//! let waiter = java.thread().start("#lock.lock()");
//! java.run("#lock.unlock()");
//! waiter.wait();
//! ```

mod generation;
mod java;
mod jvm;
mod target;

pub use generation::Generation;
pub use java::{Java, Pending};
pub use jvm::Jvm;
pub use target::Target;
