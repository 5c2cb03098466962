//! What locks and permits guarantee.

use std::collections::HashMap;

use crate::history::{Event, Record};
use crate::plan::Plan;
use crate::workloads::locks::{Hold, Kind, LockEvent, PERMITS, holds};

pub fn check(plan: &Plan, records: &[Record]) -> Vec<String> {
    let mut holds = holds(records);
    holds.retain(|hold| !is_excused(hold, records));
    if !plan.scenario.keeps_data() {
        // A guard may be handed over late, after its successor's, so only the order of the calls is known.
        return tokens(&holds, |earlier, later| earlier.since < later.asked);
    }
    let in_order = tokens(&holds, |earlier, later| earlier.since < later.asked || !later.span().is_empty());
    let revived = holds.iter().filter(|hold| hold.came_back);
    let revived = revived.map(|hold| format!("loss is not final: {hold} was valid again")).collect();
    [exclusion(&holds), in_order, revived, audits(records)].concat()
}

pub fn summary(records: &[Record]) -> String {
    let holds = holds(records);
    let count = |counts: &dyn Fn(&Hold<'_>) -> bool| holds.iter().filter(|hold| counts(hold)).count();
    format!(
        "{} Rust holds ({} lost), {} Java holds ({} not counted)",
        count(&|hold| !hold.is_java),
        count(&|hold| hold.was_lost),
        count(&|hold| hold.is_java),
        count(&|hold| is_excused(hold, records))
    )
}

/// Redisson promises nothing across a failover.
fn is_excused(hold: &Hold<'_>, records: &[Record]) -> bool {
    let end = hold.span().end.max(hold.since);
    hold.is_java
        && records.iter().any(|record| {
            matches!(record.event, Event::Fault { may_fail_over: true, from, .. }
                if from <= end && hold.asked <= record.at)
        })
}

/// No valid guard overlaps another, but for readers, and for permits up to their number.
fn exclusion(holds: &[Hold<'_>]) -> Vec<String> {
    let (mut valid, mut violations) = (HashMap::<_, Vec<&Hold<'_>>>::new(), Vec::new());
    for hold in holds.iter().filter(|hold| !hold.span().is_empty()) {
        for name in hold.kind.names() {
            let others = valid.entry(name).or_default();
            others.retain(|other| other.span().end > hold.since);
            if hold.kind == Kind::Permits {
                let permits = others.iter().map(|other| other.permits).sum::<u32>() + hold.permits;
                violations
                    .extend((permits > PERMITS).then(|| format!("too many permits: {permits} with {hold}")));
            } else if let Some(other) =
                others.iter().find(|it| (it.kind, hold.kind) != (Kind::Read, Kind::Read))
            {
                violations.push(format!("overlap: {hold} began during {other}"));
            }
            others.push(hold);
        }
    }
    violations
}

/// No token is given twice, and a hold that `follows` another has a higher one.
fn tokens(holds: &[Hold<'_>], follows: impl Fn(&Hold<'_>, &Hold<'_>) -> bool) -> Vec<String> {
    let fenced: Vec<_> = holds.iter().filter(|hold| hold.token.is_some()).collect();
    let violation = |(place, later): (usize, &&Hold<'_>)| {
        let earlier = fenced[..place].iter().find(|earlier| {
            earlier.token == later.token || earlier.token > later.token && follows(earlier, later)
        })?;
        Some(format!(
            "token did not rise: {later} has {} after {} for {earlier}",
            later.token?, earlier.token?
        ))
    };
    fenced.iter().enumerate().filter_map(violation).collect()
}

fn audits(records: &[Record]) -> Vec<String> {
    let violation = |record: &Record| match &record.event {
        Event::Lock(LockEvent::Counted { free, held }) if free + held.cast_signed() != i64::from(PERMITS) => {
            Some(format!("permits do not add up: {free} free and {held} held at {}", record.at))
        }
        Event::Lock(LockEvent::Left(locks)) if !locks.is_empty() => {
            Some(format!("left held: {}", locks.join(", ")))
        }
        Event::Lock(LockEvent::Unexpected(error)) => {
            Some(format!("unexpected error: {} at {}: {error}", record.who, record.at))
        }
        _ => None,
    };
    records.iter().filter_map(violation).collect()
}
