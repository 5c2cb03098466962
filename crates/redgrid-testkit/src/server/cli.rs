//! Asking the server through its own command-line client, a witness that shares no code with the client under test.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::process::Stdio;
use std::sync::mpsc;
use std::{io, thread};

use super::Server;
use crate::wait::gave_up;
use crate::{PATIENCE, eventually, must};

impl Server {
    /// Runs `redis-cli` as the default user and returns what it prints, less the final line ends: one element a
    /// line, nothing for a nil, the message for an error reply. Options may come first, such as `["-n", "3", ...]`.
    ///
    /// # Panics
    /// Where [`try_cli`](Self::try_cli) returns an error.
    #[track_caller]
    pub fn cli(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
        must(self.try_cli(args))
    }

    /// Like [`cli`](Self::cli), for a server that may be down.
    ///
    /// # Errors
    /// If the server is stopped or frozen, closes the connection, or does not answer within [`PATIENCE`].
    pub fn try_cli(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.run_cli(args)?).trim_end_matches(['\r', '\n']).to_owned())
    }

    /// Like [`cli`](Self::cli), for a reply that is one binary string: exactly its bytes.
    #[track_caller]
    pub fn cli_bytes(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<u8> {
        let mut printed = must(self.run_cli(args));
        printed.pop_if(|last| *last == b'\n');
        printed
    }

    /// One field of `INFO`, such as `role` or `blocked_clients`; `None` if there is none or the server is down.
    pub fn info(&self, field: &str) -> Option<String> {
        self.report(&["INFO"]).remove(field)
    }

    /// How often each command has run, scripts' commands included, by lower-case name. Subcommands count under
    /// their command. `INFO` and `AUTH` are left out, since asking would change them.
    #[doc(alias = "commandstats")]
    #[track_caller]
    pub fn command_counts(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for line in self.cli(["INFO", "commandstats"]).lines().filter(|line| !line.contains("|resetstat:")) {
            let Some((name, figures)) = line.trim_start_matches("cmdstat_").split_once(":calls=") else {
                continue;
            };
            let calls: u64 = figures.split(',').next().and_then(|calls| calls.parse().ok()).unwrap_or(0);
            *counts.entry(name.split('|').next().unwrap_or(name).to_owned()).or_default() += calls;
        }
        counts.retain(|name, _| name != "info" && name != "auth");
        counts
    }

    /// How often `command` has run.
    #[track_caller]
    pub fn calls(&self, command: &str) -> u64 {
        self.command_counts().remove(&command.to_ascii_lowercase()).unwrap_or(0)
    }

    /// The sum of [`command_counts`](Self::command_counts). Compare two readings to count what came between.
    #[track_caller]
    pub fn total_calls(&self) -> u64 {
        self.command_counts().values().sum()
    }

    /// Closes the connection of every client, subscribers included, but not those of replicas.
    #[track_caller]
    pub fn disconnect_clients(&self) {
        for kind in ["pubsub", "normal"] {
            let reply = self.cli(["CLIENT", "KILL", "TYPE", kind]);
            assert!(reply.parse::<u64>().is_ok(), "{self:?} refused CLIENT KILL: {reply}");
        }
    }

    /// Waits until this server replicates `master`, has all that was written so far, and counts for `WAIT`.
    #[track_caller]
    pub fn wait_for_sync(&self, master: &Server) {
        let offset = |report: &BTreeMap<String, String>, field| report.get(field)?.parse::<u64>().ok();
        let written = offset(&master.report(&["INFO", "replication"]), "master_repl_offset");
        let online = format!("port={},state=online", self.port());
        eventually(&format!("{self:?} is in sync with {master:?}"), || {
            let own = self.report(&["INFO", "replication"]);
            own.get("master_link_status").is_some_and(|status| status == "up")
                && offset(&own, "slave_repl_offset") >= written
                && master.report(&["INFO", "replication"]).values().any(|value| value.contains(&online))
        });
    }

    /// Runs a command that must answer `OK`.
    #[track_caller]
    pub(crate) fn order(&self, args: &[&str]) {
        let reply = self.cli(args);
        assert!(reply.starts_with("OK"), "{self:?} refused {}: {reply}", args[0]);
    }

    /// The `name:value` lines of a reply, or none if the server is down.
    pub(crate) fn report(&self, args: &[&str]) -> BTreeMap<String, String> {
        let reply = self.try_cli(args).unwrap_or_default();
        reply.lines().filter_map(|line| line.split_once(':')).map(|(k, v)| (k.into(), v.into())).collect()
    }

    fn run_cli(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<Vec<u8>> {
        if !self.is_up() {
            return Err(io::Error::other(format!("{self:?} is stopped or frozen")));
        }
        let mut cli = self.sandbox.command(&self.program.cli);
        cli.args(["-h", "127.0.0.1", "-p", &self.port.number().to_string()]);
        cli.env_remove("VALKEYCLI_AUTH").env_remove("REDISCLI_AUTH");
        cli.envs(self.options.password.iter().map(|password| ("REDISCLI_AUTH", password)));
        #[cfg(feature = "tls")]
        if let Some(certificates) = &self.options.certificates {
            cli.args(["--tls", "--cacert"]).arg(certificates.ca.path());
            cli.arg("--cert").arg(certificates.client_cert.path());
            cli.arg("--key").arg(certificates.client_key.path());
        }
        let child = cli.args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (done, finished) = mpsc::channel();
        thread::spawn(move || done.send(child.wait_with_output()));
        let output = finished.recv_timeout(PATIENCE).map_err(|_| gave_up(&format!("{self:?} answers")))??;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let reason = String::from_utf8_lossy(&output.stderr);
        Err(io::Error::other(format!("cannot ask {self:?}: {}", reason.trim_end())))
    }
}
