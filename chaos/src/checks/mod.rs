//! What must be true of a history. A check sees nothing else, and returns its violations as text.

mod locks;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::faults::Fault;
use crate::history::{Event, Record, Time};
use crate::plan::Plan;
use crate::workloads;

pub fn all(records: &[Record]) -> Vec<String> {
    let Some(Event::Planned { plan, .. }) = records.first().map(|record| &record.event) else {
        return vec!["incomplete: the history does not start with a plan".into()];
    };
    [locks::check(plan, records), completeness(plan, records)].concat()
}

pub fn summary(records: &[Record]) -> String {
    let faults = records.iter().filter(|record| matches!(record.event, Event::Fault { .. })).count();
    let time = |record: Option<&Record>| record.map_or(0, |record| record.at / 1_000_000);
    let seconds = time(records.last()).saturating_sub(time(records.first()));
    format!("{faults} faults in {seconds} s, {}", locks::summary(records))
}

/// A run in which nothing happened would pass every other check.
fn completeness(plan: &Plan, records: &[Record]) -> Vec<String> {
    let mut gaps: Vec<_> = records
        .iter()
        .filter_map(|record| match &record.event {
            Event::Failed(reason) => Some(format!("{} failed: {reason}", record.who)),
            _ => None,
        })
        .collect();
    if !records.iter().any(|record| matches!(record.event, Event::Finished)) {
        gaps.push("the run did not finish".into());
    }
    for (place, &fault) in plan.faults.iter().enumerate() {
        if times_fired(records, fault) <= plan.faults[..place].iter().filter(|&&other| other == fault).count()
        {
            gaps.push(format!("the fault {fault:?} did not fire"));
        }
    }
    let idle = idle_since(records, last_fault(records));
    gaps.extend(idle.iter().map(|activity| format!("no {activity} after the last fault")));
    gaps.into_iter().map(|gap| format!("incomplete: {gap}")).collect()
}

/// A fault has fired only if its victim, or anyone for a server's fault, had work in hand when it struck.
pub fn times_fired(records: &[Record], wanted: Fault) -> usize {
    let fired = |record: &&Record| {
        matches!(&record.event, Event::Fault { fault, victim, struck, .. }
            if *fault == wanted && workloads::is_busy(records, victim.as_deref(), *struck..*struck))
    };
    records.iter().filter(fired).count()
}

/// When the last fault had been mended.
pub fn last_fault(records: &[Record]) -> Time {
    records.iter().rfind(|record| matches!(record.event, Event::Fault { .. })).map_or(0, |record| record.at)
}

/// The planned activities that have not been seen after that time.
pub fn idle_since(records: &[Record], since: Time) -> BTreeSet<String> {
    let Some(Event::Planned { activities, .. }) = records.first().map(|record| &record.event) else {
        return BTreeSet::new();
    };
    let mut idle: BTreeSet<_> = activities.iter().cloned().collect();
    for activity in records.iter().filter(|record| record.at > since).filter_map(Record::activity) {
        if idle.remove(&activity) && idle.is_empty() {
            break;
        }
    }
    idle
}
