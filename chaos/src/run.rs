//! One run: start everything, strike with each fault in turn, and let the work end.

use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::{Duration, Instant};

use redgrid::prelude::{millis, mins, secs};
use redgrid_testkit::eventually;

use crate::crew::{Member, hire};
use crate::deployment::Deployment;
use crate::history::{Event, History, Time, now};
use crate::plan::Plan;
use crate::{checks, workloads};

const RUST_WORKERS: usize = 3;
/// A fault that met no work is tried again.
const MAX_TRIES: usize = 30;
/// On a starved machine a contended lock may go to one kind of waiter only once in a minute.
const LONGEST_IDLE: Duration = mins(5);

pub const RUNNER: &str = "runner";

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub history: &'a History,
    pub deployment: &'a Deployment,
    pub crew: Vec<Box<dyn Member>>,
    pub dice: fastrand::Rng,
    hired: usize,
}

/// Writes the history to `file`. Whatever goes wrong is in there too, for the checks to find.
pub fn run(plan: &Plan, file: File) {
    let history = History::new(file);
    let activities = workloads::ALL.iter().flat_map(|workload| workload.activities(plan)).collect();
    history.note(RUNNER, Event::Planned { plan: plan.clone(), activities });
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        let (deployment, dice) = (&Deployment::start(plan.scenario), plan.dice("victims"));
        Run { plan, history: &history, deployment, crew: Vec::new(), dice, hired: 0 }.go();
    }));
    let reason =
        outcome.err().map(|panic| panic.downcast::<String>().map_or("it panicked".into(), |text| *text));
    history.note(RUNNER, reason.map_or(Event::Finished, Event::Failed));
}

impl Run<'_> {
    fn go(&mut self) {
        self.deployment.wait_until_saved();
        workloads::ALL.iter().for_each(|workload| workload.prepare(self));
        if self.plan.scenario.has_java() {
            self.hire("java");
        }
        (0..RUST_WORKERS).for_each(|_| self.hire("rust"));
        self.wait_for_activities(0, "");

        for &fault in &self.plan.faults {
            let fired = |run: &Self| run.history.look(|records| checks::times_fired(records, fault));
            let before = fired(self);
            for _ in 0..MAX_TRIES {
                fault.strike(self);
                self.wait_for_activities(now(), "rust");
                workloads::ALL.iter().for_each(|workload| workload.audit(self));
                if fired(self) > before {
                    break;
                }
            }
        }
        self.wait_for_activities(self.history.look(checks::last_fault), "");

        self.crew.iter_mut().for_each(|member| member.rest());
        for member in &self.crew {
            eventually(&format!("{} has ended its work", member.name()), || {
                self.history.look(|records| {
                    records.iter().any(|it| it.who == member.name() && matches!(it.event, Event::Rests))
                })
            });
        }
        workloads::ALL.iter().for_each(|workload| workload.finish(self));
    }

    pub fn hire(&mut self, language: &str) {
        self.hired += 1;
        let name = format!("{language}-{}", self.hired);
        self.crew.push(hire(name, self.plan, self.deployment.endpoints(), self.history));
    }

    /// Waits until each activity whose name starts with `prefix` has been seen after `since`.
    pub fn wait_for_activities(&self, since: Time, prefix: &str) {
        let start = Instant::now();
        loop {
            let mut idle = self.history.look(|records| checks::idle_since(records, since));
            idle.retain(|activity| activity.starts_with(prefix));
            if idle.is_empty() {
                return;
            }
            assert!(start.elapsed() < LONGEST_IDLE, "waited {LONGEST_IDLE:?} in vain for {idle:?}");
            thread::sleep((start.elapsed() / 10).clamp(millis(50), secs(1)));
        }
    }
}
