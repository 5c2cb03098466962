//! The runtimes that the driver keeps for work that has no caller's runtime to run on.

use std::cell::Cell;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use futures_util::task::AtomicWaker;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Id, Runtime};
use tokio::task::coop::unconstrained;

/// Renewals, clean-up, subscriptions and topology: what a blocked application must not starve.
static BACKGROUND: LazyLock<Handle> = LazyLock::new(|| on_own_thread("redgrid"));

/// Driven by whichever thread is waiting in [`block`], so a lone caller never hops to another thread.
static BLOCKING: LazyLock<Runtime> = LazyLock::new(new_runtime);

/// Serves [`block`] inside another runtime, where Tokio forbids driving a second one.
static STANDBY: LazyLock<Handle> = LazyLock::new(|| on_own_thread(STANDBY_THREAD));
const STANDBY_THREAD: &str = "redgrid-standby";

/// Those of the runtimes above that have been started.
static OWN: Mutex<Vec<Id>> = Mutex::new(Vec::new());

thread_local! {
    static DRIVING: Cell<bool> = const { Cell::new(false) };
    static SIGNAL: Cell<Option<Arc<Signal>>> = const { Cell::new(None) };
}

fn new_runtime() -> Runtime {
    let runtime =
        Builder::new_current_thread().enable_all().build().expect("the system refused an event queue");
    OWN.lock().push(runtime.handle().id());
    runtime
}

fn on_own_thread(name: &str) -> Handle {
    let runtime = new_runtime();
    let handle = runtime.handle().clone();
    let serve = move || runtime.block_on(std::future::pending::<()>());
    thread::Builder::new().name(name.into()).spawn(serve).expect("the system refused a thread");
    handle
}

/// The runtime of the library's own thread.
pub fn background() -> &'static Handle {
    &BACKGROUND
}

/// The caller's runtime, or the background one if the caller has none.
pub fn current() -> Handle {
    Handle::try_current().unwrap_or_else(|_| background().clone())
}

/// Starts a task that runs the application's code: on the caller's runtime, or on a thread of its own if the
/// caller came through [`block`]. The library's runtimes are not always driven, and must never be blocked.
pub fn spawn_for_application(task: impl Future<Output = ()> + Send + 'static) {
    match Handle::try_current().ok().filter(|handle| !OWN.lock().contains(&handle.id())) {
        Some(handle) => drop(handle.spawn(task)),
        None => {
            let thread = thread::Builder::new().name("redgrid-handler".into());
            thread.spawn(move || block(task)).expect("the system refused a thread");
        }
    }
}

/// The id of [`current`].
#[inline]
pub fn current_id() -> Id {
    Handle::try_current().map_or_else(|_| background().id(), |handle| handle.id())
}

/// Runs a future to its end on this thread, whether or not the thread is in a runtime.
///
/// The future is polled outside the shared runtime's driver, so user code in it that blocks holds up no
/// other thread's replies.
pub fn block<F: Future>(future: F) -> F::Output {
    let drive = can_drive();
    let _context = match drive {
        true => BLOCKING.enter(),
        false if thread::current().name() == Some(STANDBY_THREAD) => background().enter(),
        false => STANDBY.enter(),
    };
    let signal = SIGNAL.take().unwrap_or_else(Signal::for_this_thread);
    let waker = Waker::from(signal.clone());
    // A task that has used up Tokio's budget is only woken once it yields, which this one cannot do.
    let mut future = pin!(unconstrained(future));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            SIGNAL.set(Some(signal));
            return output;
        }
        if drive { drive_until(signal.raised()) } else { signal.park() }
    }
}

/// [`block`] for a future that runs no slow user code. It saves two system calls.
pub fn block_briefly<F: Future>(future: F) -> F::Output {
    if can_drive() { drive_until(future) } else { block(future) }
}

fn can_drive() -> bool {
    Handle::try_current().map_or(true, |handle| !DRIVING.get() && handle.id() == BLOCKING.handle().id())
}

fn drive_until<F: Future>(future: F) -> F::Output {
    struct Driving;
    impl Drop for Driving {
        fn drop(&mut self) {
            DRIVING.set(false);
        }
    }
    DRIVING.set(true);
    let _driving = Driving;
    BLOCKING.block_on(future)
}

/// Wakes a blocked thread, whether it is parked or driving the runtime.
struct Signal {
    raised: AtomicBool,
    driver: AtomicWaker,
    thread: Thread,
}

impl Signal {
    fn for_this_thread() -> Arc<Self> {
        Arc::new(Self {
            raised: AtomicBool::new(false),
            driver: AtomicWaker::new(),
            thread: thread::current(),
        })
    }

    fn take(&self) -> bool {
        self.raised.swap(false, Ordering::AcqRel)
    }

    fn raised(&self) -> impl Future<Output = ()> {
        std::future::poll_fn(|cx| {
            self.driver.register(cx.waker());
            if self.take() { Poll::Ready(()) } else { Poll::Pending }
        })
    }

    fn park(&self) {
        while !self.take() {
            thread::park();
        }
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.raised.store(true, Ordering::Release);
        self.driver.wake();
        self.thread.unpark();
    }
}

/// Goes to the back of the run queue, so that the tasks which are already runnable run first.
///
/// Tokio's own `yield_now` also waits for a poll of the sockets, which costs a system call.
pub async fn let_others_run() {
    let mut yielded = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
