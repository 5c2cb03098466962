//! What many tests share.

use std::io::Write;

use redgrid::prelude::*;
use redgrid_interop::{Generation, Java, Jvm, Target};
use redgrid_testkit::Server;

/// Java's waiters sleep for the lease, which is longer than any test waits. Nothing is renewed meanwhile.
pub const LONG_LEASE: &str = "lockWatchdogTimeout: 600000";

/// Makes each `async fn(Generation)` a test for each generation of the Java libraries.
macro_rules! on_both_generations {
    ($($test:ident),+ $(,)?) => {
        crate::support::on_both_generations!(@ current Current $($test)+);
        crate::support::on_both_generations!(@ previous Previous $($test)+);
    };
    (@ $module:ident $generation:ident $($test:ident)+) => {
        mod $module {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test(redgrid_interop::Generation::$generation).await;
            }
        )+}
    };
}
pub(crate) use on_both_generations;

/// Redisson and redgrid, made from the same config file.
pub struct Sides {
    pub java: Java,
    pub grid: Grid,
}

impl Sides {
    pub async fn on(generation: Generation, target: impl Into<Target>) -> Self {
        Self::from_file(Jvm::shared(generation), &target.into().redisson_yaml()).await
    }

    pub async fn from_file(jvm: &Jvm, yaml: &str) -> Self {
        let java = jvm.scope();
        java.set("yaml", yaml);
        java.run("#redisson = redisson(#yaml)");
        Self { java, grid: Grid::connect(config(yaml)).await.unwrap() }
    }
}

/// A server of their own, and both sides with a long lease.
pub async fn start(generation: Generation) -> (Server, Sides) {
    let server = Server::start();
    let sides = Sides::on(generation, Target::from(&server).setting(LONG_LEASE)).await;
    (server, sides)
}

pub fn config(yaml: &str) -> Config {
    let mut file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    file.write_all(yaml.as_bytes()).unwrap();
    Config::from_file(file.path()).unwrap()
}

#[track_caller]
pub fn assert_java(java: &Java, condition: impl AsRef<str>) {
    assert!(java.get::<bool>(&condition), "Java finds this false: {}", condition.as_ref());
}
