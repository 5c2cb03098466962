//! Each check passes a sound history, and fails one that is wrong in a single way.

use super::*;
use crate::plan::Scenario;
use crate::workloads::locks::{Kind, LockEvent};

struct Story(Vec<Record>);

/// A whole run, with nothing between the times 100 and 900.
fn story(scenario: Scenario) -> Story {
    let plan = Plan { scenario, seed: 0, faults: vec![Fault::Restart] };
    Story(Vec::new())
        .with(0, "runner", Event::Planned { plan, activities: vec!["rust string".into()] })
        .hold("rust-0", Kind::String, 1, 50)
        .fault(Fault::Restart, 10, 20)
        .hold("rust-0", Kind::String, 900, 950)
        .with(999, "runner", Event::Finished)
}

impl Story {
    fn with(mut self, at: Time, who: &str, event: Event) -> Self {
        self.0.push(Record { at, who: who.into(), event });
        self
    }

    /// A hold's number is the time at which it began.
    fn grant(self, who: &str, kind: Kind, token: Option<u64>, at: Time, until: Time) -> Self {
        self.says(at, who, LockEvent::Acquired { hold: at, kind, permits: 2, token, asked: at - 1, until })
    }

    fn hold(self, who: &str, kind: Kind, at: Time, until: Time) -> Self {
        self.grant(who, kind, None, at, until)
    }

    fn says(self, at: Time, who: &str, event: LockEvent) -> Self {
        self.with(at, who, Event::Lock(event))
    }

    fn fault(self, fault: Fault, from: Time, to: Time) -> Self {
        let may_fail_over = fault == Fault::FailOver;
        self.with(to, "runner", Event::Fault { fault, victim: None, from, struck: from, may_fail_over })
    }

    fn without(mut self, at: Time) -> Self {
        self.0.retain(|record| record.at != at);
        self
    }

    /// What the violations are called, with commas between.
    fn verdict(self) -> String {
        all(&self.0).iter().filter_map(|text| text.split(':').next()).collect::<Vec<_>>().join(", ")
    }
}

fn sound() -> Story {
    story(Scenario::Sentinel)
}

#[test]
fn only_readers_may_overlap() {
    use Kind::*;
    let pair =
        |first, second, at| sound().hold("rust-1", first, 100, 200).hold("rust-2", second, at, 300).verdict();
    for (first, second) in [(Plain, Plain), (Multi, Plain), (Read, Write), (Write, Read), (Red, Red)] {
        assert_eq!([pair(first, second, 199), pair(first, second, 200)], ["overlap", ""]);
    }
    assert_eq!([pair(Read, Read, 150), pair(Plain, Fair, 150)], ["", ""]);
    assert_eq!([pair(Permits, Permits, 199), pair(Permits, Permits, 200)], ["too many permits", ""]);
}

#[test]
fn a_guard_counts_for_exactly_as_long_as_it_said() {
    let rivals = || sound().hold("rust-1", Kind::Plain, 100, 200).hold("rust-2", Kind::Plain, 300, 400);
    let renewed = || rivals().says(150, "rust-1", LockEvent::Valid { hold: 100, until: 350 });
    assert_eq!(rivals().says(500, "rust-1", LockEvent::Lost { hold: 100 }).verdict(), "");
    assert_eq!(renewed().verdict(), "overlap");
    assert_eq!(renewed().says(299, "rust-1", LockEvent::Released { hold: 100 }).verdict(), "");
    assert_eq!(renewed().says(301, "rust-1", LockEvent::Lost { hold: 100 }).verdict(), "overlap");

    let lost = rivals().says(150, "rust-1", LockEvent::Lost { hold: 100 });
    assert_eq!(
        lost.says(160, "rust-1", LockEvent::Valid { hold: 100, until: 250 }).verdict(),
        "loss is not final"
    );
}

#[test]
fn only_java_is_excused_and_only_across_a_failover() {
    let verdict = |who, fault, from| {
        let rivals = sound().hold(who, Kind::Plain, 100, 200).hold("rust-2", Kind::Plain, 150, 300);
        rivals.fault(fault, from, from + 10).verdict()
    };
    assert_eq!(verdict("java-1", Fault::FailOver, 120), "");
    assert_eq!(verdict("java-1", Fault::FailOver, 250), "overlap");
    assert_eq!(verdict("java-1", Fault::Restart, 120), "overlap");
    assert_eq!(verdict("rust-1", Fault::FailOver, 120), "overlap");
}

#[test]
fn tokens_rise_even_where_guards_may_overlap() {
    for (scenario, first_ends) in [(Scenario::Sentinel, 150), (Scenario::Empty, 250)] {
        let verdicts = [8, 7, 6].map(|token| {
            let first = story(scenario).grant("rust-1", Kind::Fenced, Some(7), 100, first_ends);
            first.grant("rust-2", Kind::Fenced, Some(token), 200, 300).verdict()
        });
        assert_eq!(verdicts, ["", "token did not rise", "token did not rise"]);
    }
}

#[test]
fn the_servers_must_agree() {
    let verdict = |event| sound().says(960, "runner", event).verdict();
    assert_eq!(verdict(LockEvent::Counted { free: 1, held: 2 }), "");
    assert_eq!(verdict(LockEvent::Counted { free: 2, held: 2 }), "permits do not add up");
    assert_eq!(verdict(LockEvent::Counted { free: 2, held: 0 }), "permits do not add up");
    assert_eq!(verdict(LockEvent::Left(vec!["plain".into()])), "left held");
    assert_eq!(verdict(LockEvent::Unexpected("Decode".into())), "unexpected error");
}

#[test]
fn a_run_that_shows_nothing_fails() {
    assert_eq!(sound().verdict(), "");
    // The plan, the hold that the fault met, the fault, the hold after it, the end.
    for missing in [0, 1, 20, 900, 999] {
        assert_eq!(sound().without(missing).verdict(), "incomplete", "{missing}");
    }
    assert_eq!(sound().with(500, "rust-1", Event::Failed("a panic".into())).verdict(), "incomplete");
}
