use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tokio::sync::OnceCell;

use crate::commands::{Access, Flag};
use crate::connection::Connection;
use crate::pool::Loan;
use crate::{Client, Command, Error, ErrorKind, Result};

/// One pooled connection that all of a client's commands run on.
///
/// It is borrowed by the first command, whose key picks the node in a cluster.
#[derive(Default)]
pub(crate) struct Session {
    loan: OnceCell<Loan>,
    watching: AtomicBool,
    in_multi: AtomicBool,
    /// Changed in a way that the next borrower must not inherit.
    altered: AtomicBool,
    /// While there are any, the flags may be ahead of the server: a cancelled `EXEC` may never have left.
    unanswered: AtomicUsize,
}

impl Session {
    pub(super) async fn connection(
        &self,
        client: &Client,
        command: &Command,
        slot: Option<u16>,
    ) -> Result<Arc<Connection>> {
        let borrow = async {
            let layout = client.directory().layout();
            let node = command.node().map(|address| client.directory().node(address));
            node.as_ref().unwrap_or(&layout.shard(slot)?.master).sessions.lend(None).await
        };
        let connection = self.loan.get_or_try_init(|| borrow).await?.connection();
        let address = &connection.endpoint.address;
        if command.node().is_some_and(|node| node != address) {
            let cause = "it is for another node than this session's; run it outside the session";
            return Err(Error::new(ErrorKind::InvalidInput, cause).at(address));
        }
        if slot.is_some() && client.directory().peek().shard(slot)?.master.address() != address {
            let cause =
                "its key is on another node than this session; give the session's keys one {hash tag}";
            return Err(Error::new(ErrorKind::InvalidInput, cause).at(address));
        }
        self.note(command);
        self.unanswered.fetch_add(1, Ordering::Relaxed);
        Ok(connection.clone())
    }

    pub(super) fn note_answer(&self) {
        self.unanswered.fetch_sub(1, Ordering::Relaxed);
    }

    /// Follows what the command does to the connection's state.
    fn note(&self, command: &Command) {
        let set = |flag: &AtomicBool, value| flag.store(value, Ordering::Relaxed);
        let in_multi = self.in_multi.load(Ordering::Relaxed);
        match command.spec().name {
            "MULTI" if !command.has(Flag::Transaction) => set(&self.in_multi, true),
            // Outside MULTI these two are errors, and the keys stay watched.
            "EXEC" | "DISCARD" if !in_multi => {}
            "MULTI" | "EXEC" | "DISCARD" => {
                [&self.in_multi, &self.watching].into_iter().for_each(|flag| set(flag, false))
            }
            "WATCH" => set(&self.watching, true),
            "UNWATCH" => set(&self.watching, false),
            "WAIT" | "WAITAOF" => {}
            _ if command.access() == Access::Session || command.spec().name == "CLIENT" => {
                set(&self.altered, true)
            }
            _ => {}
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let dirty = *self.watching.get_mut() || *self.in_multi.get_mut() || *self.altered.get_mut();
        if let Some(loan) = self.loan.get().filter(|_| dirty || self.unanswered.load(Ordering::Relaxed) > 0) {
            loan.connection().retire();
        }
    }
}
