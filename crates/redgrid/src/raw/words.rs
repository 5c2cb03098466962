//! Arguments that are checked or converted as they are written. A bad one fails its command before it is sent.

use std::time::{Duration, SystemTime};

use redgrid_driver::commands::Version;
use redgrid_driver::settings::check_duration;
use redgrid_driver::{Command, ToArgs};

use super::types::{Expiry, invalid, since_epoch};
use crate::Result;

/// Exactly one argument. With none or several, the server would take a user's text for an option.
pub(super) struct One<T>(pub T);

impl<T: ToArgs> ToArgs for One<T> {
    #[inline]
    fn write_args(&self, command: &mut Command) {
        let at = command.argument_count();
        self.0.write_args(command);
        if command.argument_count() != at + 1 {
            miscounted(command, at, "exactly one value");
        }
    }
}

/// One or more rows of this many arguments.
pub(super) struct Rows<T>(pub usize, pub T);

impl<T: ToArgs> ToArgs for Rows<T> {
    #[inline]
    fn write_args(&self, command: &mut Command) {
        let (at, width) = (command.argument_count(), self.0);
        self.1.write_args(command);
        let count = command.argument_count() - at;
        if count == 0 || !count.is_multiple_of(width) {
            miscounted(
                command,
                at,
                if width == 1 { "at least one value" } else { "one or more whole pairs" },
            );
        }
    }
}

/// One or more arguments.
pub(super) fn many<T>(items: T) -> Rows<T> {
    Rows(1, items)
}

#[cold]
fn miscounted(command: &mut Command, at: usize, wanted: &str) {
    let found = command.argument_count() - at;
    command.fail(invalid(format!("it takes {wanted} at argument {at}, but was given {found}")));
}

/// The number of rows, then the rows.
pub(super) struct Counted<T>(pub usize, pub T);

impl<T: ToArgs> ToArgs for Counted<T> {
    fn write_args(&self, command: &mut Command) {
        let start = command.argument_count();
        self.1.write_args(command);
        super::declare::At(start, (command.argument_count() - start) / self.0).write_args(command);
    }
}

/// The number of items, then one or more items.
pub(super) fn counted<T>(items: T) -> Counted<Rows<T>> {
    Counted(1, many(items))
}

/// The number of pairs, then one or more pairs.
pub(super) fn counted_pairs<T>(pairs: T) -> Counted<Rows<T>> {
    Counted(2, Rows(2, pairs))
}

/// Arguments that a function writes.
pub(super) struct With<F: Fn(&mut Command)>(pub F);

impl<F: Fn(&mut Command)> ToArgs for With<F> {
    fn write_args(&self, command: &mut Command) {
        self.0(command);
    }
}

/// The members of an iterator that can be gone through only once, in the form that `write` gives each.
pub(super) fn each<T, A: ToArgs>(items: impl IntoIterator<Item = T>, write: impl Fn(T) -> A) -> Rows<Vec<A>> {
    many(items.into_iter().map(write).collect())
}

/// No argument, but a note that the command now needs this Redis.
pub(super) fn since(major: u8, minor: u8) -> impl ToArgs {
    With(move |command| command.require(Version(major, minor)))
}

fn checked(number: Result<impl ToArgs>) -> impl ToArgs {
    With(move |command| match &number {
        Ok(number) => number.write_args(command),
        Err(error) => command.fail(error.clone()),
    })
}

fn whole_seconds(duration: Duration) -> u128 {
    duration.as_millis().div_ceil(1000)
}

pub(super) fn ttl_millis(ttl: Duration) -> impl ToArgs {
    checked(check_duration("a time to live", ttl).map(|ttl| ttl.as_millis()))
}

pub(super) fn ttl_seconds(ttl: Duration) -> impl ToArgs {
    checked(check_duration("a time to live", ttl).map(whole_seconds))
}

pub(super) fn unix_millis(moment: SystemTime) -> impl ToArgs {
    checked(since_epoch(moment).map(|time| time.as_millis()))
}

pub(super) fn unix_seconds(moment: SystemTime) -> impl ToArgs {
    checked(since_epoch(moment).map(whole_seconds))
}

/// Redis takes zero for no limit, so only `None` may become that.
fn wait(limit: Option<Duration>) -> Result<Duration> {
    limit.map_or(Ok(Duration::ZERO), |limit| check_duration("a wait (None has no limit)", limit))
}

pub(super) fn wait_seconds(limit: Option<Duration>) -> impl ToArgs {
    checked(wait(limit).map(|limit| limit.as_secs_f64()))
}

pub(super) fn wait_millis(limit: Option<Duration>) -> impl ToArgs {
    checked(wait(limit).map(|limit| limit.as_millis()))
}

pub(super) fn on_write(expiry: Expiry) -> impl ToArgs {
    With(move |command| expiry.on_write(command))
}

pub(super) fn on_read(expiry: Expiry) -> impl ToArgs {
    With(move |command| expiry.on_read(command))
}
