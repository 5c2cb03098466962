//! What is done to the processes, the links and the servers. Each fault is mended before the next.

use std::thread::sleep;

use redgrid_testkit::{Connections, Server, eventually};
use serde::{Deserialize, Serialize};

use crate::deployment::Deployment;
use crate::history::{Event, Time, now};
use crate::run::{RUNNER, Run};
use crate::worker::LEASE;
use crate::workloads;

const MOMENT: Time = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    KillHolder,
    /// Until others have taken over its work.
    FreezeHolder,
    KillJava,
    FreezeJava,
    /// Time and again one holder's replies are held back, and then its connections closed.
    CutLinks,
    /// One holder's connections move nothing until others have taken over. Then its old requests arrive.
    StallLinks,
    FreezeServer,
    Restart,
    RestartEmpty,
    /// One of several independent servers stays down for a while.
    KillServer,
    FailOver,
    KillMaster,
    /// The replica is promoted while the old master still takes writes.
    IsolateMaster,
    MoveSlot,
}

impl Fault {
    /// Strikes once, mends, and records it.
    pub fn strike(self, run: &mut Run<'_>) {
        let from = now();
        let (victim, struck, may_fail_over) = match self {
            Self::KillHolder | Self::FreezeHolder | Self::CutLinks | Self::StallLinks => {
                self.at_holder(run, "rust")
            }
            Self::KillJava | Self::FreezeJava => self.at_holder(run, "java"),
            _ => self.at_server(run),
        };
        run.history.note(RUNNER, Event::Fault { fault: self, victim, from, struck, may_fail_over });
    }

    fn at_holder(self, run: &mut Run<'_>, language: &str) -> (Option<String>, Time, bool) {
        let mut places: Vec<_> =
            (0..run.crew.len()).filter(|&at| run.crew[at].name().starts_with(language)).collect();
        run.dice.shuffle(&mut places);
        let (place, name) = (places[0], run.crew[places[0]].name().to_owned());

        let links: Vec<_> =
            run.deployment.servers().iter().map(|server| server.proxy().client(&name)).collect();
        wait_for_work(run, Some(&name));
        let struck;
        match self {
            Self::KillHolder | Self::KillJava => {
                let victim = run.crew.remove(place);
                // Frozen first, so that the time is one at which it could do no more.
                victim.freeze();
                struck = now();
                drop(victim);
                run.hire(language);
            }
            Self::FreezeHolder | Self::FreezeJava => {
                run.crew[place].freeze();
                struck = now();
                let_others_take_over(run);
                run.crew[place].thaw();
            }
            Self::StallLinks => {
                links.iter().for_each(Connections::stall_all);
                struck = now();
                eventually("a connection is stalled", || links.iter().any(|links| links.open_count() > 0));
                let_others_take_over(run);
            }
            _ => {
                struck = now();
                for _ in 0..3 {
                    links.iter().for_each(Connections::hold_replies);
                    eventually("a reply is held back", || links.iter().any(|links| links.held_bytes() > 0));
                    links.iter().for_each(Connections::cut);
                    links.iter().for_each(Connections::heal);
                    sleep(LEASE / run.dice.u32(4..20));
                }
            }
        }
        run.deployment.servers().iter().for_each(|server| server.proxy().heal());
        (Some(name), struck, false)
    }

    fn at_server(self, run: &mut Run<'_>) -> (Option<String>, Time, bool) {
        let deployment = run.deployment;
        let mut masters = deployment.masters();
        run.dice.shuffle(&mut masters);
        let master = *masters.iter().find(|master| master.cli(["DBSIZE"]) != "0").unwrap_or(&masters[0]);
        let fails_over = matches!(self, Self::FailOver | Self::KillMaster | Self::IsolateMaster);
        if fails_over {
            wait_until_all_know(run, master);
        }
        wait_for_work(run, None);
        let struck = now();
        match (self, deployment) {
            (Self::FreezeServer, _) => {
                master.freeze();
                sleep(LEASE * 3 / 2);
                master.thaw();
                return (None, struck, false);
            }
            (Self::MoveSlot, Deployment::Cluster(cluster)) => {
                let key = master.cli(["RANDOMKEY"]);
                let moving = cluster.begin_move(cluster.slot(&key), cluster.other_master(master));
                moving.move_key(&key);
                sleep(LEASE / 2);
                moving.finish();
                return (None, struck, false);
            }
            (Self::Restart, _) => master.restart(),
            (Self::RestartEmpty, _) => master.restart_empty(),
            (Self::KillServer, _) => {
                master.kill();
                let_others_take_over(run);
            }
            (Self::FailOver, _) => deployment.fail_over(master),
            (Self::KillMaster, _) => {
                master.kill();
                deployment.replace(master);
                // Where nothing arbitrates, a client that finds the new master slow would go back to the old.
                if let Deployment::Replicated(group) = deployment {
                    master.proxy().refuse();
                    master.restart();
                    master.cli(["REPLICAOF", "127.0.0.1", &group.master().port().to_string()]);
                }
            }
            (Self::IsolateMaster, _) => {
                deployment.isolate(master);
                sleep(LEASE / run.dice.u32(2..10));
                deployment.replace(master);
                sleep(LEASE);
            }
            _ => unreachable!("{self:?} is not for this deployment"),
        }
        deployment.settle();
        // A cluster settles with a short node timeout, under which it may fail over by itself.
        (None, struck, fails_over || deployment.masters().iter().any(|master| !masters.contains(master)))
    }
}

/// Work that has lasted a moment is likely to last until the fault strikes.
fn wait_for_work(run: &Run<'_>, who: Option<&str>) {
    eventually("there is work to disturb", || {
        run.history.look(|records| workloads::is_busy(records, who, now() - MOMENT..now()))
    });
}

/// Outlasts a lease, and then waits for all that the Rust processes do.
fn let_others_take_over(run: &Run<'_>) {
    sleep(LEASE);
    run.wait_for_activities(now(), "rust");
}

/// A process that has yet to hear of a replica does not wait for it, which is a stated limit and not a fault.
fn wait_until_all_know(run: &Run<'_>, master: &Server) {
    let (master, at_least) = (master.addr().to_string(), run.deployment.servers().len() / 2);
    for name in run.crew.iter().map(|member| member.name()).filter(|name| name.starts_with("rust")) {
        eventually(&format!("{name} knows the master {master} and {at_least} replicas"), || {
            run.history.look(|records| {
                let own = records.iter().rev().filter(|record| record.who == name);
                let mut views = own.filter_map(|record| match &record.event {
                    Event::Sees { masters, replicas } => {
                        Some(masters.contains(&master) && *replicas >= at_least)
                    }
                    _ => None,
                });
                views.next().unwrap_or(false)
            })
        });
    }
}
