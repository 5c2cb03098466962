use std::fs;

use redgrid_testkit::Server;

use crate::program::run;

/// The value and the origin, with single spaces.
#[track_caller]
fn setting(table: &str, name: &str) -> String {
    let words = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let mut found = words.filter(|words| words.first() == Some(&name));
    found.next().unwrap_or_else(|| panic!("no {name} in {table}"))[1..].join(" ")
}

#[test]
fn explain_tells_where_a_url_came_from() {
    let address = |variable, line: &str| setting(&run(variable, line.split(' ')).ok(), "address");
    assert_eq!(address("", "config explain"), "127.0.0.1:6379 default");
    assert_eq!(
        address("redis://a.invalid", "config explain"),
        "a.invalid:6379 environment variable REDIS_URL"
    );
    assert_eq!(address("nonsense", "config explain --url redis://b.invalid"), "b.invalid:6379 --url");
}

#[test]
fn every_command_follows_the_file_its_profile_and_its_source() {
    let (main, reports) = (Server::start(), Server::builder().password("hunter2").start());
    let folder = tempfile::tempdir().unwrap();
    let (file, profile) = (folder.path().join("application.properties"), "application-prod.properties");
    let settings = [
        "enable-multi=true".into(),
        format!("multi.default.url={}", main.url()),
        format!("multi.reports.url={}", reports.url()),
    ];
    fs::write(&file, settings.map(|line: String| format!("spring.redis.{line}\n")).concat()).unwrap();
    fs::write(folder.path().join(profile), "spring.redis.multi.reports.database=3\n").unwrap();
    let run =
        |line: &str| run("not read", ["--config", file.to_str().unwrap()].into_iter().chain(line.split(' ')));

    let table = run("config explain --profile prod --source reports").ok();
    assert!(
        setting(&table, "database").starts_with("3 ") && table.contains(&format!("{profile}:1")),
        "{table}"
    );
    assert!(setting(&table, "password").starts_with("*** ") && !table.contains("hunter2"), "{table}");
    assert!(table.ends_with("the source reports, of: default, reports\n"), "{table}");
    assert_eq!(main.total_calls(), 0);

    run("cmd SET where main").ok();
    run("cmd --profile prod --source reports SET where reports").ok();
    run("lock run --source reports job -- true").ok();
    run("demo --profile prod --source reports --stock 4").ok();
    assert_eq!(main.cli(["GET", "where"]), "main");
    assert_eq!(reports.cli(["-n", "3", "GET", "where"]), "reports");
    assert_eq!((main.calls("HSET"), main.calls("EXEC")), (0, 0));
    assert!(reports.calls("HSET") > 1 && reports.calls("EXEC") >= 8);
    run("cmd --source nope PING").fails(78, "default, reports");
}

#[test]
fn a_doubt_is_a_warning_and_a_mistake_names_its_line() {
    let file = tempfile::Builder::new().suffix(".yml").tempfile().unwrap();
    let explain = |last: &str| {
        fs::write(&file, format!("spring.redis:\n  host: a.invalid\n  {last}\n")).unwrap();
        run("", ["config", "explain", "--config", file.path().to_str().unwrap()])
    };
    assert!(explain("timeuot: 1s").fails(0, "warning").err.contains("timeout"));
    explain("port: many").fails(78, ".yml:3");
}
