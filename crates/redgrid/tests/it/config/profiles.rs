//! Which files and documents apply.

use super::*;

#[test]
fn a_profile_file_puts_a_cluster_or_sentinels_over_the_base_host() {
    let folder = Folder::with(&[
        ("application.yml", "spring.profiles.active: prod\nspring.redis: {host: '${UNSET}', timeout: 1s}"),
        ("application-prod.yml", "spring.redis.cluster.nodes: c"),
        ("application-ha.properties", "spring.redis.sentinel.master=m\nspring.redis.sentinel.nodes=s"),
    ]);
    let loader = || folder.loader("application.yml");
    let config = checked(loader().load(), &["cluster.nodes=c:6379", "timeout=1s", "address="]);
    assert!(origin(&config, "cluster.nodes").ends_with("application-prod.yml:1"));
    assert_reads(loader().env([("SPRING_PROFILES_ACTIVE", "ha")]).load(), &["sentinel.master=m"]);
    assert_reads(
        loader().env([("SPRING_PROFILES_ACTIVE", "ha")]).profile("prod").load(),
        &["sentinel.master="],
    );
    assert_warned(&loader().env([("UNSET", "h")]).profile("prdo").load().unwrap(), &["\"prdo\""]);
}

#[test]
fn documents_apply_by_their_guards() {
    let text = "\
spring.profiles.group.live: [prod, eu]
spring.redis.host: base
---
spring.config.activate.on-profile: default
spring.redis.database: 9
---
spring.profiles: dev
spring.redis.host: dev
---
spring.config.activate.on-profile: '!dev'
spring.redis.port: 1
---
spring.config.activate.on-profile: [qa, 'eu & (prod | staging)']
spring.redis.host: far
---
spring.config.activate.on-cloud-platform: kubernetes
spring.redis.host: pod
";
    let folder = Folder::with(&[("a.yml", text)]);
    for (profiles, address) in
        [("dev", "dev:6379"), ("eu", "base:1"), ("live", "far:1"), ("qa, dev", "far:6379")]
    {
        assert_reads(
            folder.loader("a.yml").profile(profiles).load(),
            &[&format!("address={address}"), "database=0"],
        );
    }
    assert_reads(yaml(text), &["address=base:1", "database=9"]);
    assert_reads(load("a.yml", text, &[("KUBERNETES_SERVICE_HOST", "x")]), &["address=pod:1"]);
    assert_refused(yaml("spring.profiles: a & b | c"), &["\"a & b | c\"", "profile expression"]);
}

#[test]
fn properties_have_documents_too() {
    let text = "spring.redis.host=base\n#---\nspring.config.activate.on-profile=dev\nspring.redis.host=dev";
    assert_reads(properties(text), &["address=base:6379"]);
    assert_reads(load("a.properties", text, &[("SPRING_PROFILES_ACTIVE", "dev")]), &["address=dev:6379"]);
}

#[test]
fn the_last_profile_wins_and_includes_go_first() {
    let folder = Folder::with(&[
        ("application.yml", "spring.profiles: {include: common, active: '${STAGE:b,a}'}"),
        ("application-common.yml", "spring.redis: {host: common, port: 1}"),
        ("application-a.yml", "spring.redis.host: a"),
        ("application-b.yml", "spring.redis.host: b\nspring.profiles.include: old"),
        ("application-old.yml", "spring.redis.database: 5"),
    ]);
    assert_reads(folder.loader("application.yml").load(), &["address=a:1", "database=5"]);
}

#[test]
fn a_folder_is_read_as_boot_reads_it() {
    let folder = Folder::with(&[
        ("application.yml", "spring.redis: {host: yml, port: 1, database: 1, timeout: 1s}"),
        ("application.properties", "spring.redis.port=2\nspring.redis.database=2\nspring.profiles.active=p"),
        ("config/application.yml", "spring.redis: {database: 3, timeout: 3s}"),
        ("application-p.yml", "spring.redis.timeout: 4s"),
    ]);
    assert_reads(folder.loader("").load(), &["address=yml:2", "database=3", "timeout=4s"]);
    assert_warned(&folder.loader("application.yml").load().unwrap(), &["application.properties is not read"]);
}

#[test]
fn imports_beat_the_importing_document() {
    let imports =
        "classpath:redis.yml, optional:file:.env[.properties], optional:none.yml, configtree:secrets/";
    let base = format!("spring.config.import: {imports}\nspring.redis: {{host: base, port: '${{PORT}}'}}");
    let folder = Folder::with(&[
        ("application.yml", base.as_str()),
        ("redis.yml", "spring.redis.host: imported\nspring.config.import: application.yml"),
        (".env", "PORT=7"),
        ("secrets/spring.redis/password", "hunter2\n"),
    ]);
    let config = checked(folder.loader("application.yml").load(), &["address=imported:7"]);
    assert_eq!(password(&config).unwrap(), "hunter2");
    assert_refused(
        yaml("spring.config.import: none.yml"),
        &["application.yml:1", "\"none.yml\" does not exist"],
    );
    let remote = yaml("spring.config.import: configserver:http://a:hunter2@c\nspring.redis.host: h");
    assert_warned(&remote.unwrap(), &["configserver", "not read"]);
}
