use redgrid_testkit::{Action, Cluster, Proxy, Sentinel, Server, eventually};
use rustix::process::Signal;

use crate::program::{Running, is_alive, redgrid, run};

/// The figures of the run with no lock and of the run with one.
#[track_caller]
fn row(report: &str, name: &str) -> [f64; 2] {
    let line = report.lines().find_map(|line| line.trim().strip_prefix(name)).expect(report);
    let mut cells = line.split_whitespace().map(|cell| cell.replace(',', "").parse().unwrap_or(f64::NAN));
    [(); 2].map(|()| cells.next().expect(report))
}

/// Runs the demo, checks its figures, and returns the sales of both runs together.
#[track_caller]
fn sell_40(options: &[&str]) -> u64 {
    let report = run("not read", ["demo", "--stock", "40"].iter().chain(options)).ok();
    let [unlocked, locked] = row(&report, "sold");
    assert!(unlocked > 40.0 && locked == 40.0, "{report}");
    assert_eq!(row(&report, "stock"), [40.0, 40.0]);
    assert_eq!(row(&report, "oversold"), [unlocked - 40.0, 0.0]);
    assert_eq!(row(&report, "left")[1], 0.0);
    assert!(row(&report, "time to recover")[1] > 0.0, "{report}");
    assert!(row(&report, "sales per second").iter().all(|rate| *rate > 0.0), "{report}");
    assert!(report.contains("At 20 sold: kill -9") && !report.contains(['\x1b', '\r']), "{report}");
    (unlocked + locked) as u64
}

#[test]
fn it_starts_a_private_server() {
    sell_40(&[]);
    let mut command = redgrid("not read", ["demo"]);
    Running::start(command.env("REDGRID_SERVER", "no-such-server")).end().fails(70, "no-such-server");
}

#[test]
fn it_reports_what_the_server_did_and_touches_only_its_own_keys() {
    let rules = "-@dangerous +info +role resetkeys ~redgrid-demo:*";
    let server = Server::builder().restricted_user("shop", "secret", rules).start();
    server.cli(["SET", "stock", "ours"]);
    let sold = sell_40(&["--url", &format!("redis://shop:secret@{}", server.addr())]);
    assert_eq!(server.calls("EXEC"), sold);
    assert_eq!(server.cli(["KEYS", "*"]), "stock");
}

#[test]
fn it_works_on_a_cluster_as_the_other_commands_do() {
    let cluster = Cluster::start();
    let url = format!("redis-cluster://{}", cluster.addrs()[0]);
    sell_40(&["--url", &url]);
    for master in cluster.masters() {
        let (key, node) = (cluster.key_on(master, "key"), master.addr().to_string());
        run(&url, ["lock", "run", &key, "--", "true"]).ok();
        run(&url, ["cmd", "SET", &key, "x"]).ok();
        assert_eq!(
            run(&url, ["cmd", "--node", &node, "SCAN", "0", "COUNT", "99999"]).ok(),
            format!("0\n{key}\n")
        );
    }
    run(&url, ["cmd", "SCAN", "0"]).fails(64, "--node");
}

#[test]
fn it_works_under_sentinel_even_if_reads_are_sent_to_replicas() {
    let sentinel = Sentinel::start();
    sell_40(&[
        "--url",
        &format!("redis-sentinel://{}?readFrom=replica#{}", sentinel.addrs()[0], sentinel.name()),
    ]);
    assert_eq!(sentinel.master().cli(["DBSIZE"]), "0");
}

#[test]
fn a_terminal_gets_progress_and_colour() {
    let screen = Running::on_terminal("not read", "$REDGRID demo --stock 10").end().ok();
    assert!(screen.contains("10 sold, 0 left") && screen.contains("\x1b[32m"), "{screen:?}");
}

/// A demo that would run for long, once its shops are selling.
fn selling(server: &Server) -> Running {
    let demo =
        Running::start(&mut redgrid("not read", ["demo", "--stock", "1000000", "--url", &server.url()]));
    eventually("it sells", || server.calls("EXEC") > 0);
    demo
}

#[test]
fn ctrl_c_leaves_no_key_and_no_process_and_no_argument_has_the_password() {
    let server = Server::builder().password("hunter2").start();
    let demo = selling(&server);
    let mut shops = Vec::new();
    if cfg!(target_os = "linux") {
        let read = |pid: &str, file: &str| {
            std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default()
        };
        let pids = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        shops.extend(pids.filter(|pid| read(pid, "status").contains(&format!("PPid:\t{}\n", demo.id()))));
        assert_eq!(shops.len(), 4);
        for arguments in shops.iter().map(|shop| read(shop, "cmdline")) {
            assert!(arguments.contains("demo-shop") && !arguments.contains("hunter2"), "{arguments}");
        }
    }
    demo.signal(Signal::INT);
    assert_eq!(demo.end().fails(130, "").err, "");
    assert_eq!(server.cli(["DBSIZE"]), "0");
    assert!(!shops.iter().any(|shop| is_alive(shop)));
}

#[test]
fn a_killed_demo_leaves_no_process_and_only_keys_that_expire() {
    let server = Server::start();
    let demo = selling(&server);
    demo.signal(Signal::KILL);
    demo.end();
    assert!(server.info("db0").unwrap().starts_with("keys=9,expires=9,"));
}

#[test]
fn selling_halts_until_the_kill_and_an_extra_sale_fails_the_demo() {
    let server = Server::start();
    let proxy = Proxy::start(&server);
    // This holds the demo up just before the kill, when it asks whether the lock is held.
    let about_to_kill = proxy.once("$4\r\nHLEN", Action::HoldReplies);
    let url = proxy.url() + "?timeout=5m";
    let demo = Running::start(&mut redgrid("not read", ["demo", "--stock", "40", "--url", &url]));
    eventually("it is about to kill", || about_to_kill.fired());

    let key = |name: &str| server.cli(["KEYS", &format!("*:{name}")]);
    let (victim, owner) = (server.cli(["GET", &key("Victim")]), server.cli(["HKEYS", &key("Lock")]));
    assert!(is_alive(&victim) && !owner.is_empty());
    assert_eq!(server.cli(["INCR", &key("Sold")]), "21");
    proxy.release_replies();

    let report = demo.end().fails(1, "oversold by 1").out;
    assert!(report.contains(&format!("kill -9 {victim},")), "{report}");
    assert_eq!(row(&report, "oversold")[1], 1.0);
}
