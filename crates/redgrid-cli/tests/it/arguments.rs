use redgrid_testkit::Server;

use crate::program::run;

#[test]
fn mistakes_are_named() {
    let server = Server::start();
    let cases = [
        ("", 64, "Usage"),
        ("cmd", 64, "<ARG>"),
        ("cmd --ulr x PING", 64, "--ulr"),
        ("lock run job", 64, "<COMMAND>"),
        ("lock run job --wait 5 -- true", 64, "a number and a unit"),
        ("lock run job --wait -1s -- true", 64, "a number and a unit"),
        ("lock run job --lease 0 -- true", 64, "at least 100ms"),
        ("lock run job --lease 9999years -- true", 64, "a year"),
        ("demo --stock 0", 64, "--stock"),
        ("demo --source reports", 64, "needs --config"),
        ("--profile prod cmd PING", 64, "needs --config"),
        ("--config a.yml cmd --url x PING", 64, "not both"),
        ("cmd --url nonsense PING", 78, "must start with redis://"),
        ("cmd --config missing.yml PING", 78, "missing.yml"),
    ];
    for (line, status, cause) in cases {
        assert_eq!(run(&server.url(), line.split_whitespace()).fails(status, cause).out, "");
    }
    run(&server.url(), ["lock", "run", "", "--", "true"]).fails(64, "name is empty");
    run("nonsense", ["cmd", "PING"]).fails(78, "REDIS_URL");
    assert!(!run(&server.url(), ["\x1b[2J"]).fails(64, "subcommand").err.contains('\x1b'));
    assert_eq!(server.total_calls(), 0);
}

#[test]
fn a_password_never_prints_wherever_its_url_is_put() {
    let server = Server::builder().password("right").start();
    let url = format!("redis://:hunter2@{}", server.addr());
    let cases = [
        ("--help", 0),
        ("cmd --help", 0),
        ("config explain", 0),
        ("config explain --url URL", 0),
        ("cmd PING", 77),
        ("demo --url URL", 77),
        ("lock run job -- true", 77),
        ("URL", 64),
        ("demo URL", 64),
        ("demo --stock=URL", 64),
        ("cmd URL PING", 64),
        ("cmd --ulr=URL PING", 64),
        ("cmd --url URL --url URL PING", 64),
        ("cmd --config URL PING", 64),
        ("lock run job --wait URL -- true", 64),
        ("cmd --url URL/x PING", 78),
    ];
    for (line, status) in cases {
        let ended = run(&url, line.replace("URL", &url).split(' ')).fails(status, "");
        assert!(!(ended.out + &ended.err).contains("hunter2"), "{line}");
    }
}

#[test]
fn the_url_option_beats_the_variable() {
    let (named, other) = (Server::start(), Server::start());
    run(&other.url(), ["--url", &named.url(), "cmd", "INCR", "n"]).ok();
    run(&other.url(), ["cmd", "--url", &named.url(), "INCR", "n"]).ok();
    assert_eq!((&*named.cli(["GET", "n"]), &*other.cli(["DBSIZE"])), ("2", "0"));
}

#[test]
fn a_server_that_is_down_has_its_own_status() {
    let server = Server::start();
    server.stop();
    let url = server.url() + "?connectTimeout=300ms";
    for line in ["cmd PING", "lock run job -- echo ran", &format!("demo --url {url}")] {
        assert_eq!(run(&url, line.split(' ')).fails(69, &server.addr().to_string()).out, "");
    }
}
