//! The Java side itself, on which every other test relies.

use redgrid_interop::{Generation, Jvm};
use redgrid_testkit::Server;

#[test]
fn each_generation_runs_the_versions_that_it_names() {
    let server = Server::start();
    for (generation, versions) in Generation::ALL.into_iter().zip([["4.8.0", "4.2.0"], ["3.52.0", "3.5.13"]])
    {
        let java = Jvm::shared(generation).scope();
        java.connect_redisson(&server);
        java.connect_spring(&server);
        for (client, version) in ["#redisson", "#spring"].into_iter().zip(versions) {
            let jar: String = java.get(format!("{client}.class.protectionDomain.codeSource.location"));
            assert!(jar.ends_with(&format!("-{version}.jar")), "{jar}");
        }

        java.set("text", "it's \"é\" 😀\n");
        java.run("#redisson.getBucket('text', new StringCodec()).set(#text)");
        let read: String = java.get("new StringRedisTemplate(#spring).opsForValue().get('text')");
        assert_eq!(read, "it's \"é\" 😀\n");
    }
}

#[test]
fn threads_share_variables_and_scopes_do_not() {
    let jvm = Jvm::shared(Generation::Current);
    let java = jvm.scope();
    java.run("#queue = new LinkedBlockingQueue()");
    let mut taken = java.thread().start_get::<Vec<u8>>("#queue.take()");
    assert!(jvm.scope().get::<bool>("#queue == null"));
    assert!(!taken.is_done());

    java.run("lambda(T(java.util.function.Consumer), '#queue.add(#args[0])').accept(new byte[] {1, -1})");
    assert_eq!(taken.wait(), [1, 255]);

    let thrown = java.start("#queue.remove()").outcome().unwrap_err();
    assert!(thrown.contains("NoSuchElementException"), "{thrown}");
}

#[test]
fn a_call_waits_while_java_is_frozen_and_fails_when_it_is_killed() {
    let jvm = Jvm::start(Generation::Current);
    let java = jvm.scope();
    jvm.freeze();
    let sum = java.start_get::<i32>("1 + 1");
    jvm.thaw();
    assert_eq!(sum.wait(), 2);

    jvm.freeze();
    let sum = java.start_get::<i32>("1 + 1");
    jvm.kill();
    assert_eq!(sum.outcome().unwrap_err(), "the JVM has ended");
}
