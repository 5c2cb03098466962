//! From records to the spans of time in which each guard counts as valid.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use super::{Kind, LockEvent};
use crate::history::{Event, Record, Time};

pub struct Hold<'a> {
    pub who: &'a str,
    pub number: u64,
    pub kind: Kind,
    pub permits: u32,
    pub token: Option<u64>,
    pub asked: Time,
    pub since: Time,
    /// The furthest that the guard ever said it was good for.
    promised: Time,
    /// When it first said that it was lost, or was let go.
    ended: Option<Time>,
    pub is_java: bool,
    pub was_lost: bool,
    /// Whether it said that it was valid after it had said that it was lost.
    pub came_back: bool,
}

impl Hold<'_> {
    /// A holder that is frozen or dead takes nothing back, so its last word stands.
    pub fn span(&self) -> Range<Time> {
        self.since..self.ended.map_or(self.promised, |ended| ended.min(self.promised))
    }
}

impl fmt::Display for Hold<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} hold {} of {} ({:?})", self.kind, self.number, self.who, self.span())
    }
}

/// In the order in which they began.
pub fn holds<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<Hold<'a>> {
    let mut holds = HashMap::new();
    for record @ Record { at, who, event } in records {
        let Event::Lock(event) = event else { continue };
        match *event {
            LockEvent::Acquired { hold: number, kind, permits, token, asked, until } => {
                let hold = Hold {
                    who,
                    number,
                    kind,
                    permits,
                    token,
                    asked,
                    since: *at,
                    promised: until,
                    ended: None,
                    is_java: record.language() == "java",
                    was_lost: false,
                    came_back: false,
                };
                holds.insert((who, number), hold);
            }
            LockEvent::Valid { hold, until } => {
                holds.entry((who, hold)).and_modify(|hold| {
                    hold.promised = hold.promised.max(until);
                    hold.came_back |= hold.was_lost;
                });
            }
            LockEvent::Lost { hold } | LockEvent::Released { hold } => {
                holds.entry((who, hold)).and_modify(|hold| {
                    hold.ended.get_or_insert(*at);
                    hold.was_lost |= matches!(event, LockEvent::Lost { .. });
                });
            }
            _ => {}
        }
    }
    let mut holds: Vec<_> = holds.into_values().collect();
    holds.sort_by_key(|hold| hold.since);
    holds
}
