use redgrid::config::{Address, Credentials};

use super::*;

const SINGLE: &str = "singleServerConfig:\n  address: redis://h:6379\n";
const KRYO: &str = "codec=org.redisson.codec.Kryo5Codec";

fn redisson(text: &str) -> redgrid::Result<Config> {
    load("redisson.yaml", text, &[])
}

fn mapped(config: &Config, host: &str, port: u16) -> String {
    config.driver_settings().unwrap().address_mapper.unwrap().apply(&Address::tcp(host, port)).to_string()
}

#[test]
fn a_cluster_file_reads_whole() {
    let config = redisson(include_str!("samples/redisson.yaml"));
    let config = checked(config, &["cluster.nodes=10.0.0.2:7001, 10.0.0.3:7002", "timeout=2500ms"]);
    assert_settings(&config, &["scan-interval=2s", "read-from=any", "lock-lease=20s", "password=***"]);
    assert!(origin(&config, "lock-lease").ends_with("redisson.yaml:14"));
}

#[test]
fn nulls_are_unset_and_keys_for_the_jvm_pass_in_silence() {
    for blank in ["null", "\"\""] {
        let text =
            format!("{SINGLE}  password: {blank}\n  pingTimeout: 1\ntransportMode : \"NIO\"\nthreads: 0");
        assert_reads(redisson(&text), &["address=h:6379", "password="]);
    }
    assert_warned(
        &redisson(&format!("{SINGLE}  pasword: hunter2")).unwrap(),
        &["yaml:3", "nearest is password"],
    );
    assert_warned(
        &redisson(&format!("{SINGLE}lockWatchdogTime: 1")).unwrap(),
        &["nearest is lockWatchdogTimeout"],
    );
}

#[test]
fn the_codec_is_recorded() {
    let json = ["codec=org.redisson.codec.JsonJacksonCodec"];
    assert_reads(redisson(&format!("{SINGLE}codec: !<org.redisson.codec.JsonJacksonCodec> {{}}")), &json);
    assert_reads(redisson(&format!("{SINGLE}codec: !<org.redisson.codec.JsonJacksonCodec>")), &json);
    assert_reads(redisson(&format!("{SINGLE}codec: {{class: org.redisson.codec.JsonJacksonCodec}}")), &json);
    assert_reads(redisson(SINGLE), &[KRYO]);
    let wrapped = format!("{SINGLE}codec: !<a.Zip>\n  innerCodec: !<com.shop.Own> {{}}");
    assert_reads(redisson(&wrapped), &["codec=a.Zip around com.shop.Own"]);
    assert_reads(with_host(""), &["codec="]);
}

#[test]
fn credentials_are_read_from_the_block_or_the_top() {
    for lines in ["  username: ann\n  password: 0123\n  retryInterval: 1500", "username: ann\npassword: 0123"]
    {
        let config = checked(redisson(&format!("{SINGLE}{lines}")), &[]);
        assert_eq!(config.driver_settings().unwrap().credentials, Credentials::new("ann", "0123"));
    }
    assert_reads(redisson(&format!("{SINGLE}  password: x\npassword: null")), &["password=***"]);
}

#[test]
fn the_default_mark_is_a_colon_and_a_dash() {
    let text = "singleServerConfig:\n  address: \"redis://${HOST:-127.0.0.1}:${PORT:-6379}\"\npassword: ${password:-}";
    assert_reads(redisson(text), &["address=127.0.0.1:6379", "password="]);
    assert_reads(load("r.yml", text, &[("HOST", "h"), ("USERNAME", "me")]), &["address=h:6379", "username="]);
}

#[test]
fn addresses_come_with_any_scheme_or_none() {
    for (written, read) in [("h:1", "h:1"), ("valkey://h:1", "h:1"), ("redis+uds:///r.sock", "/r.sock")] {
        assert_reads(
            redisson(&format!("singleServerConfig.address: {written}")),
            &[&format!("address={read}")],
        );
    }
    let config = redisson("singleServerConfig.address: rediss://ann:pw@h:1/2").unwrap();
    assert_settings(&config, &["ssl.enabled=true", "username=ann", "database=0"]);
    assert_warned(&config, &["path is unused"]);
    assert_refused(redisson("singleServerConfig.timeout: 1"), &["redisson.yaml:1", "address is missing"]);
}

#[test]
fn every_block_has_its_topology() {
    let pair = "masterSlaveServersConfig: {masterAddress: 'redis://m:1', slaveAddresses: ['redis://r:2']}";
    assert_reads(
        redisson(pair),
        &["master-replica.master=m:1", "master-replica.replicas=r:2", "read-from=master"],
    );
    let replicated = "replicatedServersConfig: {nodeAddresses: [a, b], readMode: SLAVE}";
    assert_reads(redisson(replicated), &["replicated.nodes=a:6379, b:6379", "read-from=prefer-replica"]);
    let both = redisson(&format!("clusterServersConfig.nodeAddresses: c\n{SINGLE}")).unwrap();
    assert_settings(&both, &["address=h:6379"]);
    assert_warned(&both, &["prefers singleServerConfig"]);
    assert_reads(
        load("r.json", "{\n\t\"singleServerConfig\":{\"address\":\"redis://j:1\"}\n}", &[]),
        &["address=j:1"],
    );
}

#[test]
fn sentinels_get_the_data_password_unless_they_have_their_own() {
    let text =
        "sentinelServersConfig:\n  masterName: m\n  sentinelAddresses: ['redis://s']\n  password: data\n";
    for (line, expected) in [("", "data"), ("  sentinelPassword: own", "own")] {
        let config = checked(redisson(&format!("{text}{line}")), &["sentinel.nodes=s:26379"]);
        assert_eq!(config.driver_settings().unwrap().sentinel_credentials, Credentials::password(expected));
    }
}

#[test]
fn nat_maps_keep_their_dots_and_colons() {
    let cluster =
        |lines| checked(redisson(&format!("clusterServersConfig:\n  nodeAddresses: a\n  {lines}")), &[]);
    let config =
        cluster(r#"natMap: {"10.0.0.2:7001": "127.0.0.1:7001", "Node-A_1:1": "a:2", "[::2]:1": "b:3"}"#);
    assert_eq!(mapped(&config, "10.0.0.2", 7001), "127.0.0.1:7001");
    assert_eq!(mapped(&config, "10.0.0.2", 7002), "10.0.0.2:7002");
    assert_eq!((mapped(&config, "Node-A_1", 1), mapped(&config, "::2", 1)), ("a:2".into(), "b:3".into()));
    let config = cluster("natMapper: !<org.redisson.api.HostNatMapper> {hostsMap: {10.0.0.2: out}}");
    assert_eq!(mapped(&config, "10.0.0.2", 5), "out:5");
}

#[test]
fn a_java_mapper_needs_its_equivalent_in_code() {
    let names = redisson(&format!("{SINGLE}  nameMapper: !<com.shop.Names> {{}}")).unwrap();
    assert_refused(names.check(), &["redisson.yaml:3", "Config::name_mapper"]);
    assert_settings(&names.name_mapper(str::to_owned), &["name-mapper=set"]);
    let commands = redisson(&format!("{SINGLE}commandMapper: {{class: com.shop.Commands}}")).unwrap();
    assert_refused(commands.check(), &["redisson.yaml:3", "Config::command_mapper"]);
    assert_settings(&commands.command_mapper(str::to_owned), &["command-mapper=set"]);
    assert_reads(
        redisson(&format!("{SINGLE}nameMapper: !<org.redisson.api.DefaultNameMapper> {{}}")),
        &["name-mapper="],
    );
}

#[test]
fn config_beats_file_beats_boots_keys() {
    let file = "spring.redis:\n  host: boot\n  password: boot\n  lock-lease: 5s\n  redisson:\n    file: classpath:r.yml\n";
    let inline = format!(
        "{file}    config: |\n      singleServerConfig:\n        address: ${{app.url}}\napp.url: inline"
    );
    let folder = Folder::with(&[("file.yml", file), ("inline.yml", &inline), ("r.yml", SINGLE)]);
    assert_reads(folder.loader("file.yml").load(), &["address=h:6379", "password=", "lock-lease=5s", KRYO]);
    let config = checked(folder.loader("inline.yml").load(), &["address=inline:6379", KRYO]);
    assert!(origin(&config, "address").ends_with("inline.yml:9"));
    assert_refused(yaml(file), &["application.yml:6", "r.yml", "cannot be read"]);
    assert_refused(yaml("spring.redis.redisson.config: '{threads: 1}'"), &["no block of servers"]);
}

#[test]
fn our_variables_override_a_redisson_file_and_boots_do_not() {
    let ours = [("REDGRID_URL", "redis://other"), ("REDGRID_LOCK_LEASE", "5s")];
    assert_reads(load("r.yml", SINGLE, &ours), &["address=other:6379", "lock-lease=5s", KRYO]);
    let config = load("r.yml", SINGLE, &[("SPRING_REDIS_HOST", "other")]).unwrap();
    assert_settings(&config, &["address=h:6379"]);
    assert_warned(&config, &["SPRING_REDIS_HOST", "unused"]);
}
