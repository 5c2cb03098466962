use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};

use redgrid_testkit::{eventually, eventually_async, in_time};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let waker = Arc::new(Unpark(thread::current())).into();
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn a_condition_is_checked_until_it_holds() {
    let mut answers = [false, false, true, false].into_iter();
    eventually("the third answer", || answers.next().unwrap());
    assert_eq!(answers.len(), 1);
}

#[test]
fn the_async_forms_need_no_runtime() {
    let mut answers = [false, false, true, false].into_iter();
    block_on(eventually_async("the third answer", async || answers.next().unwrap()));
    assert_eq!(answers.len(), 1);
    assert_eq!(block_on(in_time("a ready value", async { 7 })), 7);
}
