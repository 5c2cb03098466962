//! One queue for both languages.

use redgrid_interop::{Generation, Pending};
use redgrid_testkit::{Server, eventually};

use crate::support::*;

on_both_generations!(
    waiters_get_in_as_they_arrived,
    rust_keeps_its_place_behind_a_java_waiter_of_long_standing,
    rust_returns_to_the_front_when_java_drops_it,
);

pub(super) fn queue_length(server: &Server, lock: &str) -> usize {
    server.cli(["LLEN", &format!("redisson_lock_queue:{{{lock}}}")]).parse().unwrap()
}

/// A fair lock that Java holds. Waiters note their labels in a list as they get in.
struct Line {
    server: Server,
    sides: Sides,
    length: usize,
}

impl Line {
    async fn new(generation: Generation) -> Self {
        let server = Server::start();
        let sides = Sides::on(generation, &server).await;
        sides.java.run("{#line = #redisson.getFairLock('line'), #order = #redisson.getList('order')}");
        sides.java.run("#line.lock()");
        Self { server, sides, length: 0 }
    }

    fn java_joins(&mut self, label: &str, acquire: &str) -> Pending<()> {
        let waiter =
            self.sides.java.thread().start(format!("{{{acquire}, #order.add('{label}'), #line.unlock()}}"));
        self.until_longer();
        waiter
    }

    fn rust_joins(&mut self, label: &'static str) {
        let (lock, order) = (self.sides.grid.fair_lock("line"), self.sides.grid.list::<String>("order"));
        tokio::spawn(lock.run(async move |_| order.push_back(label).await).into_future());
        self.until_longer();
    }

    fn until_longer(&mut self) {
        self.length += 1;
        eventually("the waiter is in the queue", || queue_length(&self.server, "line") == self.length);
    }

    fn head(&self) -> String {
        self.server.cli(["LINDEX", "redisson_lock_queue:{line}", "0"])
    }

    /// Java never refreshes a deadline, so this is how the queue looks after the head has waited for so long.
    fn age_the_head(&self, millis: u32) {
        self.server.cli(["ZINCRBY", "redisson_lock_timeout:{line}", &format!("-{millis}"), &self.head()]);
    }

    fn open(&self) {
        self.sides.java.run("#line.unlock()");
    }

    fn order(&self) -> Vec<String> {
        eventually("all have had the lock", || self.sides.java.get::<usize>("#order.size()") == self.length);
        self.sides.java.get("#order.readAll()")
    }
}

async fn waiters_get_in_as_they_arrived(generation: Generation) {
    let mut line = Line::new(generation).await;
    let labels = ["java 1", "rust 2", "rust 3", "java 4", "java 5", "rust 6", "java 7"];
    for label in labels {
        match label.starts_with("java") {
            true => drop(line.java_joins(label, "#line.lock()")),
            false => line.rust_joins(label),
        }
    }
    line.open();
    assert_eq!(line.order(), labels);
}

async fn rust_keeps_its_place_behind_a_java_waiter_of_long_standing(generation: Generation) {
    let mut line = Line::new(generation).await;
    line.java_joins("first", "#line.lock()");
    line.age_the_head(60_000);
    line.rust_joins("rust");
    line.java_joins("last", "#line.lock()");
    line.open();
    assert_eq!(line.order(), ["first", "rust", "last"]);
}

/// On getting in, Java takes its own wait off the deadlines behind it, and Rust cannot know how long that is.
async fn rust_returns_to_the_front_when_java_drops_it(generation: Generation) {
    let mut line = Line::new(generation).await;
    line.sides.java.run("#go = new CountDownLatch(1)");
    line.java_joins("first", "#line.tryLock(140000, 'MILLISECONDS')");
    line.age_the_head(70_000);
    line.rust_joins("rust");
    line.java_joins("slow", "#line.lock(), #go.await()");
    line.java_joins("last", "#line.lock()");
    line.open();

    eventually("Rust is back in the queue, or has been in", || {
        let done: Vec<String> = line.sides.java.get("#order.readAll()");
        let holder = line.server.cli(["HKEYS", "line"]);
        let queue = line.server.cli(["LRANGE", "redisson_lock_queue:{line}", "0", "-1"]);
        let java: String = line.sides.java.get("#redisson.id");
        let rust_waits = queue.lines().any(|owner| !owner.starts_with(&java));
        done.len() == 2 || (done.len() == 1 && !holder.is_empty() && queue.lines().count() == 2 && rust_waits)
    });
    line.sides.java.run("#go.countDown()");
    assert_eq!(line.order().last().unwrap(), "last");
}
