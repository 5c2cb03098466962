//! The processes of one run, as the runner sees them.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use redgrid_interop::{Generation, Java, Jvm, Pending};
use redgrid_testkit::eventually;
use rustix::process::{Pid, Signal, kill_process};
use serde::de::DeserializeOwned;

use crate::deployment::Endpoints;
use crate::history::{Event, History};
use crate::plan::Plan;
use crate::worker::Worker;
use crate::workloads;

/// A process that faults can be aimed at. Dropping it kills it.
pub trait Member {
    fn name(&self) -> &str;
    fn freeze(&self);
    fn thaw(&self);
    /// Has it end its work and say so in the history.
    fn rest(&mut self);
}

/// `name` starts with the language.
pub fn hire(name: String, plan: &Plan, endpoints: Endpoints, history: &History) -> Box<dyn Member> {
    let worker = Worker { name, plan: plan.clone(), endpoints };
    match worker.name.starts_with("java") {
        true => Box::new(JavaProcess::start(worker, history.clone())),
        false => Box::new(RustProcess::start(worker, history.clone())),
    }
}

struct RustProcess {
    name: String,
    child: Child,
    reader: Option<JoinHandle<()>>,
}

impl RustProcess {
    fn start(worker: Worker, history: History) -> Self {
        let mut child = Command::new(std::env::current_exe().expect("this program has a path"))
            .args(["--worker", &serde_json::to_string(&worker).expect("it has only text keys")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // A frozen process cannot see its input close, but the kernel hangs up on its orphaned group.
            .process_group(0)
            .spawn()
            .expect("a worker can be started");
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let name = worker.name.clone();
        let reader = thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                match serde_json::from_str(&line) {
                    Ok(record) => history.add(record),
                    Err(_) => history.note(&worker.name, Event::Failed(format!("it wrote {line:?}"))),
                }
            }
        });
        Self { name, child, reader: Some(reader) }
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).expect("the worker is our child");
    }
}

impl Member for RustProcess {
    fn name(&self) -> &str {
        &self.name
    }

    fn freeze(&self) {
        self.signal(Signal::STOP);
    }

    fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    fn rest(&mut self) {
        writeln!(self.child.stdin.as_ref().expect("it is piped")).expect("the worker runs");
    }
}

impl Drop for RustProcess {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        self.reader.take().map(JoinHandle::join);
    }
}

/// What a workload drives Java with. The runner reads the clock, before a call and after its reply.
pub struct JavaWorker {
    pub name: String,
    pub plan: Plan,
    pub history: History,
    /// It has `#redisson`.
    pub java: Java,
    resting: Arc<AtomicBool>,
}

impl JavaWorker {
    pub fn is_resting(&self) -> bool {
        self.resting.load(Ordering::Relaxed)
    }

    /// `None` if Java threw, or has yet to answer when the work ends.
    pub fn outcome<T: DeserializeOwned>(&self, mut call: Pending<T>) -> Option<T> {
        while !call.is_done() && !self.is_resting() {
            thread::sleep(redgrid::prelude::millis(15));
        }
        call.is_done().then(|| call.outcome().ok()).flatten()
    }
}

struct JavaProcess {
    name: String,
    jvm: Jvm,
    resting: Arc<AtomicBool>,
    driver: Option<JoinHandle<()>>,
}

impl JavaProcess {
    fn start(Worker { name, plan, endpoints }: Worker, history: History) -> Self {
        let (jvm, resting) = (Jvm::start(Generation::Current), Arc::<AtomicBool>::default());
        let worker =
            JavaWorker { name: name.clone(), plan, history, java: jvm.scope(), resting: resting.clone() };
        worker.java.set("yaml", endpoints.redisson_yaml());
        // With no retries, a connection that is slow to open fails the start.
        eventually("Redisson has connected", || {
            let connecting = worker.java.start("#redisson = redisson(#yaml)").outcome();
            connecting.inspect_err(|trace| eprintln!("{}", trace.lines().next().unwrap_or_default())).is_ok()
        });
        let driver = thread::spawn(move || {
            thread::scope(|scope| {
                for workload in workloads::ALL {
                    scope.spawn(|| workload.work_in_java(&worker));
                }
            });
            worker.history.note(&worker.name, Event::Rests);
        });
        Self { name, jvm, resting, driver: Some(driver) }
    }
}

impl Member for JavaProcess {
    fn name(&self) -> &str {
        &self.name
    }

    fn freeze(&self) {
        self.jvm.freeze();
    }

    fn thaw(&self) {
        self.jvm.thaw();
    }

    fn rest(&mut self) {
        self.resting.store(true, Ordering::Relaxed);
    }
}

impl Drop for JavaProcess {
    fn drop(&mut self) {
        self.jvm.kill();
        self.rest();
        self.driver.take().map(JoinHandle::join);
    }
}
