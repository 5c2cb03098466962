use super::*;

const MULTI: &str = "
spring.redis:
  enable-multi: ${MULTI:true}
  host: ordinary
  multi:
    default: {host: main, password: hunter2}
    euReports: {cluster.nodes: c, timeout: 1s}
    my-sentinel: {sentinel: {master: m, nodes: s}, password: ENC(x)}
";

#[test]
fn each_source_has_its_own_topology_and_shares_only_the_hooks() {
    let config = yaml(MULTI).unwrap().decrypt(|_| Ok::<_, String>("opened".into()));
    assert_eq!(config.source_names().unwrap(), ["default", "euReports", "my-sentinel"]);
    assert_reads(config.source(""), &["address=main:6379", "timeout=3s"]);
    assert_reads(config.source("euReports"), &["cluster.nodes=c:6379", "timeout=1s", "password="]);
    assert_eq!(password(&config.source("my-sentinel").unwrap()).unwrap(), "opened");
    assert_refused(config.source("nope"), &["default, euReports, my-sentinel"]);
}

#[test]
fn with_the_flag_off_the_ordinary_keys_are_the_one_source() {
    let config = checked(load("a.yml", MULTI, &[("MULTI", "false")]), &["address=ordinary:6379"]);
    assert_eq!(config.source_names().unwrap(), ["default"]);
    assert_refused(yaml("spring.redis.multi.default.host: h"), &["no Redis settings found", "enable-multi"]);
}

#[test]
fn the_default_source_is_required_and_each_needs_settings() {
    let flag = "spring.redis.enable-multi=true\nspring.redis.multi.a.host=h\n";
    assert_refused(properties(flag), &["properties:1", "`default`", "the sources are: a"]);
    let text = format!("{flag}spring.redis.multi.default.host=h\nspring.redis.multi.b.hots=h");
    assert_refused(properties(&text), &["source \"b\"", "nearest is host"]);
    assert_refused(properties(&text.replace("hots", "port")), &["properties:4", "spring.redis.multi.b.port"]);
}

#[test]
fn variables_change_sources_and_add_them() {
    let variables = [
        ("SPRING_REDIS_MULTI_EU_REPORTS_TIMEOUT", "2s"),
        ("SPRING_REDIS_MULTI_MY_SENTINEL_PASSWORD", "plain"),
        ("SPRING_REDIS_MULTI_US_EAST_CLUSTER_NODES_0", "n"),
        ("REDGRID_LOCK_LEASE", "5s"),
    ];
    let config = checked(load("a.yml", MULTI, &variables), &["lock-lease=5s"]);
    assert_eq!(config.source_names().unwrap(), ["default", "euReports", "my-sentinel", "us-east"]);
    assert_settings(&config.source("euReports").unwrap(), &["timeout=2s"]);
    assert_settings(&config.source("us-east").unwrap(), &["cluster.nodes=n:6379"]);
}

#[test]
fn the_caller_names_a_prefix() {
    let folder = Folder::with(&[("a.yml", "spring: {redis: {host: one, port: 1}, redis2.host: two}")]);
    let loader = || folder.loader("a.yml").env([("SPRING_REDIS2_DATABASE", "2")]);
    assert_reads(loader().load(), &["address=one:1", "database=0"]);
    assert_reads(loader().prefix("spring.redis2").load(), &["address=two:6379", "database=2"]);
    assert_refused(loader().prefix("spring.redis3").load(), &["no Redis settings found under spring.redis3"]);
}

#[test]
fn each_child_of_any_prefix_is_a_source() {
    let children = "app.sources: {enabled: true, a.host: one, b: 'redis://two'}\n";
    let folder =
        Folder::with(&[("a.yml", children), ("b.yml", &format!("{children}spring.redis.host: main"))]);
    let loader = |name| folder.loader(name).sources_under("app.sources");
    let config = checked(loader("b.yml").load(), &["address=main:6379"]);
    assert_eq!(config.source_names().unwrap(), ["default", "a", "b"]);
    assert_reads(config.source("b"), &["address=two:6379"]);
    assert_reads(loader("a.yml").default_source("a").load(), &["address=one:6379"]);
    assert_refused(loader("a.yml").load(), &["no default source", "a, b"]);
    assert_refused(loader("a.yml").default_source("c").load(), &["\"c\"", "a, b"]);
    assert_refused(folder.loader("b.yml").sources_under("app.none").load(), &["found under app.none"]);
}
