//! Runs one sale: starts the shops, watches the server, and kills the lock's holder.

use std::env;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::sale::{Entry, Figures, Sale};
use super::{SHOPS, shop, view};
use crate::failure::{Failure, Result, Status};
use crate::server::ServerOptions;

const FRAME: Duration = Duration::from_millis(25);

pub struct Round<'a> {
    sale: &'a Sale,
    locked: bool,
    /// Those that still run.
    shops: Vec<Child>,
}

impl<'a> Round<'a> {
    pub fn new(sale: &'a Sale, locked: bool) -> Self {
        Self { sale, locked, shops: Vec::new() }
    }

    pub async fn play(&mut self, stock: i64, server: &ServerOptions) -> Result<Figures> {
        view::announce_round(self.locked)?;
        self.sale.stock_up(stock).await?;
        self.open_shops(server).await?;
        loop {
            self.forget_closed_shops()?;
            let figures = self.sale.figures().await?;
            if figures.get(Entry::Victim) != 0 && figures.get(Entry::KilledAt) == 0 {
                self.kill_holder(&figures).await?;
            }
            view::progress(&figures)?;
            if self.shops.is_empty() {
                return Ok(figures);
            }
            tokio::time::sleep(FRAME).await;
        }
    }

    pub async fn close_shops(&mut self) {
        for mut shop in self.shops.drain(..) {
            let _ = shop.kill().await;
        }
    }

    async fn open_shops(&mut self, server: &ServerOptions) -> Result {
        let mut command = Command::new(env::current_exe()?);
        command.args([shop::SUBCOMMAND, &self.sale.id]).args(self.locked.then_some("--locked"));
        server.pass_to(command.as_std_mut());
        // In groups of their own, so that Ctrl-C reaches only the process that cleans up.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        for _ in 0..SHOPS {
            self.shops.push(command.spawn()?);
        }
        for ready in self.shops.iter_mut().filter_map(|shop| shop.stdout.as_mut()) {
            ready.read_u8().await.map_err(|_| failed("a shop could not start"))?;
        }
        self.sale.stamp(Entry::OpenedAt).await?;
        for open in self.shops.iter_mut().filter_map(|shop| shop.stdin.as_mut()) {
            open.write_all(b"open\n").await?;
        }
        Ok(())
    }

    fn forget_closed_shops(&mut self) -> Result {
        for at in (0..self.shops.len()).rev() {
            match self.shops[at].try_wait()? {
                Some(status) if status.success() => drop(self.shops.remove(at)),
                Some(status) => return Err(failed(&format!("a shop failed ({status})"))),
                None => {}
            }
        }
        Ok(())
    }

    async fn kill_holder(&mut self, figures: &Figures) -> Result {
        let victim = figures.get(Entry::Victim);
        let found = self.shops.iter().position(|shop| shop.id().map(i64::from) == Some(victim));
        self.sale.stamp(Entry::KilledAt).await?;
        // The victim never releases, so the lock is still its own if it is held and nobody else has had it.
        let is_holder =
            self.sale.lock().is_locked().await? && self.sale.counter(Entry::RecoveredAt).get().await? == 0;
        let at =
            found.filter(|_| is_holder).ok_or_else(|| failed("the holder lost the lock before its kill"))?;
        self.shops[at].kill().await?;
        self.shops.remove(at);
        view::announce_kill(figures)
    }
}

fn failed(why: &str) -> Failure {
    Failure::new(Status::Other, why)
}
