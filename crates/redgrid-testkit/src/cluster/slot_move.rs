//! Moving a slot from one master to another, step by step.

use super::Cluster;
use crate::server::quote;
use crate::{PATIENCE, Server, eventually};

/// How many keys one `MIGRATE` takes.
const BATCH: &str = "500";

/// A slot that is half way between two masters.
///
/// The old owner answers `ASK` for a key that it does not have, and a command on several keys of which only some
/// have moved gets `TRYAGAIN`.
#[derive(Debug)]
#[must_use = "the slot stays half way until `finish`"]
pub struct SlotMove<'a> {
    cluster: &'a Cluster,
    slot: u16,
    from: &'a Server,
    to: &'a Server,
}

impl Cluster {
    /// Moves `slot` and its keys to the master `to`, and waits until every node knows.
    #[track_caller]
    pub fn move_slot(&self, slot: u16, to: &Server) {
        self.begin_move(slot, to).finish();
    }

    /// Starts to move `slot` to the master `to`, and moves no key yet.
    #[track_caller]
    pub fn begin_move<'a>(&'a self, slot: u16, to: &'a Server) -> SlotMove<'a> {
        let from = self.slot_owner(slot);
        assert!(from != to, "{to:?} owns slot {slot} already");
        let moving = SlotMove { cluster: self, slot, from, to };
        moving.tell(to, "IMPORTING", from);
        moving.tell(from, "MIGRATING", to);
        moving
    }
}

impl SlotMove<'_> {
    /// Moves one key, if it exists.
    #[track_caller]
    pub fn move_key(&self, key: impl AsRef<[u8]>) {
        self.migrate(&[&quote(key)]);
    }

    /// Moves the remaining keys, gives the slot to its new owner, and waits until every node knows.
    #[track_caller]
    pub fn finish(self) {
        loop {
            // Lines such as `1) "key"`, in the quoting that the client also reads, since a key can be any bytes.
            let listing =
                self.from.cli(["--no-raw", "CLUSTER", "GETKEYSINSLOT", &self.slot.to_string(), BATCH]);
            let keys: Vec<_> = listing.lines().filter_map(|line| Some(line.split_once(") ")?.1)).collect();
            if keys.is_empty() {
                break;
            }
            self.migrate(&keys);
        }
        let bystanders =
            self.cluster.masters().into_iter().filter(|node| ![self.to, self.from].contains(node));
        for master in [self.to, self.from].into_iter().chain(bystanders).filter(|master| master.is_up()) {
            self.tell(master, "NODE", self.to);
        }
        eventually("every node knows the slot's owner", || self.cluster.slot_owner(self.slot) == self.to);
    }

    #[track_caller]
    fn migrate(&self, quoted_keys: &[&str]) {
        // Not through a proxy, whose faults are meant for clients.
        let (port, timeout) = (self.to.port.number().to_string(), PATIENCE.as_millis().to_string());
        let password = self.to.options.password.as_ref().map(quote);
        let mut args = vec!["--quoted-input", "MIGRATE", "127.0.0.1", &port, "\"\"", "0", &timeout];
        args.extend(password.iter().flat_map(|password| ["AUTH", password]));
        args.push("KEYS");
        args.extend(quoted_keys);
        let reply = self.from.cli(args);
        assert!(reply == "OK" || reply == "NOKEY", "{:?} refused MIGRATE: {reply}", self.from);
    }

    #[track_caller]
    fn tell(&self, node: &Server, state: &str, about: &Server) {
        node.order(&["CLUSTER", "SETSLOT", &self.slot.to_string(), state, self.cluster.id(about)]);
    }
}
