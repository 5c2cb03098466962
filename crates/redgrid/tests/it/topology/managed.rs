//! Servers that deny or rename commands.

use redgrid::ErrorKind;
use redgrid_testkit::{Replication, ServerBuilder};

use super::everywhere::user_code;
use super::*;

fn renaming(commands: &[&str], to: impl Fn(&str) -> String) -> ServerBuilder {
    let rename =
        |options: ServerBuilder, name: &&str| options.config(format!("rename-command {name} {:?}", to(name)));
    commands.iter().fold(Server::builder().password("secret"), rename)
}

#[tokio::test(flavor = "multi_thread")]
async fn everything_else_works_with_commands_removed() {
    let removed = ["CONFIG", "CLIENT", "KEYS", "PSUBSCRIBE", "INFO", "HELLO", "ROLE", "WAIT"];
    let server = renaming(&removed, |_| String::new()).start();
    let config = one(&server).client_name("app").database(1);
    user_code(config.clone(), "a:").await;
    let pattern = Ear::on(&driver(&config).await, ChannelKind::Pattern, "news:*").await;
    assert_says(&pattern.err().unwrap(), "unknown command");
    let error =
        Grid::connect(patient().address(server.addr().to_string()).password("guess")).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Auth);
}

#[tokio::test(flavor = "multi_thread")]
async fn replicas_are_found_and_confirm_with_commands_denied() {
    let options =
        Server::builder().restricted_user("app", "secret", "-config -client -keys -psubscribe -info");
    let group = Replication::start_with(1, options.config("user blind on >secret ~* &* +@all -info -role"));
    let (config, nodes) =
        (patient().username("app").password("secret").client_name("app"), texts(group.addrs()));
    let blind = config.clone().username("blind");
    let configs = [
        config.clone().address(&nodes[0]),
        config.replicated(nodes.iter().rev()),
        blind.clone().master_replica(&nodes[0], [&nodes[1]]),
    ];
    for (number, config) in configs.into_iter().enumerate() {
        let waits = group.master().calls("wait");
        user_code(config, &format!("{number}:")).await;
        assert!(group.master().calls("wait") > waits, "config {number}");
    }
    assert_says(&Grid::connect(blind.replicated(&nodes)).await.unwrap_err(), "neither INFO nor ROLE");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_wait_names_the_setting_that_accepts_the_risk() {
    let denied = Server::builder().restricted_user("app", "secret", "-wait");
    for options in [denied, renaming(&["WAIT"], |_| String::new())] {
        let master = options.start();
        let _replica = Server::builder().replica_of(&master).start();
        eventually("the replica is online", || master.info("slave0").is_some_and(|it| it.contains("online")));
        let grid = connect(&one(&master)).await;
        let error = grid.lock("order").acquire().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert_says(&error, "confirm_with_replicas");
        eventually("the acquire is undone", || master.cli(["EXISTS", "order"]) == "0");
        user_code(one(&master).confirm_with_replicas(false), "a:").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn mappers_rename_commands_and_objects() {
    const RENAMED: [&str; 8] = ["HELLO", "SET", "EVALSHA", "EVAL", "BLPOP", "SUBSCRIBE", "WATCH", "SCAN"];
    let server = renaming(&RENAMED, |name| format!("X{name}")).start();
    let map = |name: &str| if RENAMED.contains(&name) { format!("X{name}") } else { name.to_owned() };
    user_code(one(&server).command_mapper(map), "a:").await;

    let grid = connect(&one(&server).command_mapper(map).name_mapper(|name| format!("tenant:{name}"))).await;
    grid.with_prefix("p:").counter("n").increment().await.unwrap();
    let _guard = grid.lock("order").acquire().await.unwrap();
    assert_eq!(server.cli(["EXISTS", "tenant:p:n", "tenant:order"]), "2");
}
