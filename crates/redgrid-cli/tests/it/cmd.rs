use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;

use redgrid_testkit::Server;

use crate::program::{Running, redgrid, run};

#[test]
fn arguments_and_piped_strings_keep_their_bytes() {
    let server = Server::start();
    let bytes = OsStr::from_bytes(b"-\xff\x1b[2J\r\n");
    assert_eq!(run(&server.url(), ["cmd".as_ref(), "SET".as_ref(), bytes, bytes]).ok(), "OK\n");
    assert_eq!(run(&server.url(), ["cmd".as_ref(), "GET".as_ref(), bytes]).bytes, bytes.as_bytes());

    run(&server.url(), ["cmd", "RPUSH", "--url", "--help", "--", "", "-1", "-V"]).ok();
    assert_eq!(run(&server.url(), ["cmd", "lrange", "--url", "0", "-1"]).ok(), "--help\n--\n\n-1\n-V\n");
}

#[test]
fn piped_replies_are_bare() {
    let server = Server::start();
    let cases = [
        ("GET missing", ""),
        ("HSET h f v", "1\n"),
        ("HGETALL h", "f\nv\n"),
        ("HMGET h missing f", "\nv\n"),
        ("ZINCRBY z 1.5 m", "1.5\n"),
        ("KEYS missing", ""),
        ("BLPOP missing 0.01", ""),
    ];
    for (line, reply) in cases {
        assert_eq!(run(&server.url(), format!("cmd {line}").split(' ')).ok(), reply, "{line}");
    }
}

#[test]
fn a_terminal_gets_a_tree_and_no_control_characters() {
    let server = Server::start();
    let script = r#"$REDGRID cmd EVAL 'redis.setresp(3) return {
        "it\39s \"é\"\27[2J\255\194\155\n", {7, {}, {ok="fine\27"}}, {map={["k\7"]={1, 2}}}, {double=1.5}, true,
        {err="BAD thing"}, false, {map={}}, {map={a="b"}}, {1, 2}}' 0
        $REDGRID cmd GET missing"#;
    let tree = r#" 1) "it's \"é\"\u{1b}[2J\xff\u{9b}\n"
 2) 1) (integer) 7
    2) (empty array)
    3) fine\u{1b}
 3) 1# "k\u{7}" =>
       1) (integer) 1
       2) (integer) 2
 4) (double) 1.5
 5) (true)
 6) (error) BAD thing
 7) (false)
 8) (empty map)
 9) 1# "a" => "b"
10) 1) (integer) 1
    2) (integer) 2
(nil)
"#;
    assert_eq!(Running::on_terminal(&server.url(), script).end().ok(), tree);

    let report = Running::on_terminal(&server.url(), "$REDGRID cmd info server").end().ok();
    assert!(report.starts_with("# Server\nredis_version:"), "{report}");
}

#[test]
fn refusals_say_why() {
    let server = Server::start();
    server.cli(["SET", "text", "x"]);
    run(&server.url(), ["cmd", "LLEN", "text"]).fails(65, "WRONGTYPE");
    run(&server.url(), ["cmd", ""]).fails(64, "empty");
    run(&server.url(), ["cmd", "MULTI"]).fails(64, "use EVAL");
    run(&server.url(), ["cmd", "GET"]).fails(65, "wrong number of arguments");
    assert!(!run(&server.url(), ["cmd", "NO\x1bPE"]).fails(65, "unknown command").err.contains('\x1b'));
    run(&server.url(), ["cmd", "select", "1"]).fails(64, "in the URL");
    run(&server.url(), ["cmd", "SUBSCRIBE", "news"]).fails(64, "SUBSCRIBE");
    assert!(!run(&server.url(), ["cmd", "AUTH", "hunter2"]).fails(64, "in the URL").err.contains("hunter2"));
    run(&server.url(), ["cmd", "--node", "other", "PING"]).fails(64, &server.addr().to_string());
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let server = Server::start();
    for line in ["cmd PING", "config explain", "--help", "demo"] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        // A process that another test is starting may hold the reading end for a moment.
        redgrid_testkit::eventually("the pipe is closed", || io::Write::write(&mut &writer, b"x").is_err());
        let output = redgrid(&server.url(), line.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(141), &b""[..]), "{line}");
    }
}
