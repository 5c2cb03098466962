//! The Java process, and the requests and replies that pass through its pipes.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;

use parking_lot::Mutex;
use serde_json::Value;

use crate::{Generation, Java};

/// For a quick start on few cores.
const OPTIONS: [&str; 6] = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Xmx512m",
    "-Dio.netty.eventLoopThreads=2",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
];

/// A value, or a stack trace.
pub(crate) type Reply = Result<Value, String>;

/// Who waits for which reply. `None` once the process has ended.
type Waiting = Mutex<Option<HashMap<u64, Sender<Reply>>>>;

/// A Java process. It ends with its last handle and scope, or with this process, however that ends.
#[derive(Clone, Debug)]
pub struct Jvm(Arc<Process>);

#[derive(Debug)]
struct Process {
    generation: Generation,
    child: Mutex<Child>,
    requests: Mutex<ChildStdin>,
    waiting: Arc<Waiting>,
    numbers: AtomicU64,
}

impl Jvm {
    /// The one that all tests share. Take it unless the test kills or freezes Java.
    pub fn shared(generation: Generation) -> &'static Self {
        static SHARED: [OnceLock<Jvm>; 2] = [const { OnceLock::new() }; 2];
        SHARED[generation as usize].get_or_init(|| Self::start(generation))
    }

    /// Starts one for the caller alone, which costs seconds.
    pub fn start(generation: Generation) -> Self {
        let mut child = Command::new("java")
            .args(OPTIONS)
            .args(["-classpath", generation.classpath(), "redgrid.interop.Peer"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // A frozen process cannot see its input close, but the kernel hangs up on its orphaned group.
            .process_group(0)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run java (`./x test` installs it): {error}"));
        let requests = child.stdin.take().expect("it is piped");
        let replies = child.stdout.take().expect("it is piped");
        let log = BufReader::new(child.stderr.take().expect("it is piped"));

        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let readers = Arc::clone(&waiting);
        thread::spawn(move || hand_out(replies, &readers));
        thread::spawn(move || log.lines().map_while(Result::ok).for_each(|line| eprintln!("java: {line}")));
        Self(Arc::new(Process {
            generation,
            child: Mutex::new(child),
            requests: Mutex::new(requests),
            waiting,
            numbers: AtomicU64::new(0),
        }))
    }

    /// Its libraries.
    pub fn generation(&self) -> Generation {
        self.0.generation
    }

    /// A Java thread with variables and clients of its own.
    pub fn scope(&self) -> Java {
        Java::in_new_scope(self.clone())
    }

    /// Ends the process with SIGKILL. Calls that are under way fail.
    pub fn kill(&self) {
        self.0.kill();
    }

    /// Stops the process with SIGSTOP, as a long pause of its garbage collector would.
    pub fn freeze(&self) {
        self.signal("STOP");
    }

    /// Lets a frozen process go on.
    pub fn thaw(&self) {
        self.signal("CONT");
    }

    fn signal(&self, name: &str) {
        let mut child = self.0.child.lock();
        assert!(matches!(child.try_wait(), Ok(None)), "the JVM has ended");
        let sent = Command::new("/bin/sh").args(["-c", &format!("kill -s {name} {}", child.id())]).status();
        assert!(sent.is_ok_and(|status| status.success()), "cannot send SIG{name} to the JVM");
    }

    pub(crate) fn next_number(&self) -> u64 {
        self.0.numbers.fetch_add(1, Ordering::Relaxed)
    }

    /// The channel closes with no reply if the process ends first.
    pub(crate) fn send(&self, mut request: Value) -> Receiver<Reply> {
        let id = self.next_number();
        request["id"] = id.into();
        let (sender, reply) = mpsc::channel();
        if let Some(waiting) = &mut *self.0.waiting.lock() {
            waiting.insert(id, sender);
        }
        // A write fails only once the process has ended, which `hand_out` reports.
        let _ = self.0.requests.lock().write_all(format!("{request}\n").as_bytes());
        reply
    }
}

fn hand_out(replies: ChildStdout, waiting: &Waiting) {
    for line in BufReader::new(replies).lines().map_while(Result::ok) {
        let Ok((id, reply)) = serde_json::from_str::<(u64, Reply)>(&line) else {
            // The JVM prints its own warnings here.
            eprintln!("java: {line}");
            continue;
        };
        if let Some(sender) = waiting.lock().as_mut().and_then(|waiting| waiting.remove(&id)) {
            let _ = sender.send(reply);
        }
    }
    *waiting.lock() = None;
}

impl Process {
    fn kill(&self) {
        let mut child = self.child.lock();
        let _ = child.kill();
        let _ = child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
