use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use redgrid_driver::commands::table;
use redgrid_driver::{Command, Reader, Token};
use serde::Serialize;

use super::Rate;
use crate::codec::{Codec, Data};
use crate::data::Encode;
use crate::sync::core::lua;
use crate::{Call, Error, ErrorKind, Grid, Result};

/// One rate for each of many subjects, such as users, from [`Grid::keyed_limiter`].
///
/// A subject has one key, `name:subject`, of at most 800 bytes, which expires when the subject has been quiet
/// for a period. A permit may come back up to a 64th of the period late, never early.
///
/// ```
/// use redgrid::prelude::*;
///
/// # #[tokio::main] async fn main() -> redgrid::Result<()> {
/// # let server = redgrid_testkit::Server::start();
/// # let grid = Grid::connect(server.url()).await?;
/// let logins = grid.keyed_limiter::<String>("logins", Rate::per_minute(1));
/// assert!(logins.check("ada").await?.allowed);
/// let again = logins.check("ada").await?;
/// assert!(!again.allowed && again.retry_after > secs(1));
/// # Ok(()) }
/// ```
pub struct KeyedLimiter<S> {
    grid: Grid,
    name: Vec<u8>,
    rate: Rate,
    subjects: PhantomData<fn() -> S>,
}

/// A [`KeyedLimiter`]'s answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Decision {
    /// Whether the permits were granted.
    pub allowed: bool,
    /// The permits that are left in the window.
    pub remaining: u32,
    /// How long until the same call would be allowed; zero if it was.
    pub retry_after: Duration,
}

impl Grid {
    /// A handle on a limiter that gives each subject this rate.
    pub fn keyed_limiter<S: Data>(&self, name: impl AsRef<[u8]>, rate: Rate) -> KeyedLimiter<S> {
        KeyedLimiter { grid: self.clone(), name: name.as_ref().to_vec(), rate, subjects: PhantomData }
    }
}

impl<S: Data> KeyedLimiter<S> {
    /// Takes one permit if the subject has one.
    pub fn check<Q: Serialize + ?Sized>(&self, subject: &Q) -> Call<Decision>
    where
        S: Borrow<Q>,
    {
        self.check_many(subject, 1)
    }

    /// Takes this many permits if the subject has them all.
    pub fn check_many<Q: Serialize + ?Sized>(&self, subject: &Q, permits: u32) -> Call<Decision>
    where
        S: Borrow<Q>,
    {
        self.take(subject, permits).map_command(|mut command| {
            if !(1..=self.rate.permits).contains(&permits) {
                let cause = format!(
                    "the permits must be between 1 and the rate's {}, not {permits}",
                    self.rate.permits
                );
                command.fail(Error::new(ErrorKind::InvalidInput, cause));
            }
            command
        })
    }

    /// The permits that the subject has now.
    pub fn remaining<Q: Serialize + ?Sized>(&self, subject: &Q) -> Call<u32>
    where
        S: Borrow<Q>,
    {
        self.take(subject, 0).decoded_by(|reply, _| Ok(read_decision(reply)?.remaining))
    }

    /// Forgets what the subject has used, and tells whether it had used any.
    pub fn reset<Q: Serialize + ?Sized>(&self, subject: &Q) -> Call<bool>
    where
        S: Borrow<Q>,
    {
        Call::plain(&self.grid, self.with_key(Command::new(&table::DEL), subject))
    }

    fn take<Q: Serialize + ?Sized>(&self, subject: &Q, permits: u32) -> Call<Decision>
    where
        S: Borrow<Q>,
    {
        let command = self.with_key(lua!("keyed.lua")().call(1), subject).arg(self.rate).arg(permits);
        // A script's expiry counts from its start, in whole milliseconds.
        Call::new(&self.grid, command.arg(self.rate.period.as_millis() + 10), |reply, _| read_decision(reply))
    }

    /// The subject is in the default codec whatever the view's, so that the key is readable.
    fn with_key<Q: Serialize + ?Sized>(&self, command: Command, subject: &Q) -> Command
    where
        S: Borrow<Q>,
    {
        command.try_push(|command| {
            let name = Codec::default()
                .encode_member_with::<S, Q, _>(subject, |subject| [&self.name, subject].join(&b':'))?;
            command.push(&self.grid.full_name(&name)?);
            Ok(())
        })
    }
}

fn read_decision(reply: &mut Reader<'_>) -> Result<Decision> {
    let allowed = !matches!(reply.peek()?, Token::Array(_));
    let (remaining, millis) = if allowed { (reply.read()?, 0) } else { reply.read()? };
    Ok(Decision { allowed, remaining, retry_after: Duration::from_millis(millis) })
}

impl<S> Clone for KeyedLimiter<S> {
    fn clone(&self) -> Self {
        Self { grid: self.grid.clone(), name: self.name.clone(), rate: self.rate, subjects: PhantomData }
    }
}

impl<S> fmt::Debug for KeyedLimiter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyedLimiter").field(&String::from_utf8_lossy(&self.name)).field(&self.rate).finish()
    }
}
