//! `redgrid lock list`, `show` and `break`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use futures_util::TryStreamExt;
use redgrid::Grid;
use redgrid::sync::{Holder, LockInfo, LockKind, OwnerId};

use crate::failure::{Failure, Result};
use crate::output::{self, quoted};
use crate::server::ServerOptions;

/// One long name must not push every line apart.
const MAX_COLUMN: usize = 60;

pub async fn list(pattern: &OsStr, server: &ServerOptions) -> Result {
    let grid = Grid::connect(server.config()?).await?;
    let mut locks: Vec<_> = grid.list_locks(pattern.as_bytes()).try_collect().await?;
    if locks.is_empty() {
        return Ok(());
    }
    locks.sort_by(|a, b| a.name.cmp(&b.name));
    let titles = ["NAME", "KIND", "HOLDERS", "TIME LEFT", "WAITING", "HELD BY"].map(String::from);
    print_table(&[titles].into_iter().chain(locks.iter().map(summary)).collect::<Vec<_>>())
}

pub async fn show(name: &OsStr, server: &ServerOptions) -> Result {
    let grid = Grid::connect(server.config()?).await?;
    match grid.inspect_lock(name.as_bytes()).await? {
        Some(lock) => print_table(&details(&lock)),
        None => Err(Failure::not_so(format_args!("nobody has the lock {}", quoted(name.as_bytes())))),
    }
}

pub async fn take_from(name: &OsStr, owner: &OsStr, server: &ServerOptions) -> Result {
    let (grid, name, owner) = (Grid::connect(server.config()?).await?, name.as_bytes(), owner.as_bytes());
    match grid.break_lock(name, owner).await? {
        true => Ok(()),
        false => Err(Failure::not_so(format_args!(
            "{} does not have the lock {}, so nothing was changed",
            quoted(owner),
            quoted(name)
        ))),
    }
}

fn summary(lock: &LockInfo) -> [String; 6] {
    let last = lock.holders.iter().max_by_key(|holder| (holder.time_left.is_none(), holder.time_left));
    let waiting = if lock.kind == LockKind::Fair { Some(lock.queue.len() as u64) } else { lock.listeners };
    [
        word(&lock.name),
        lock.kind.to_string(),
        format!("{}{}", lock.holders.len(), if lock.is_partial { "+" } else { "" }),
        last.map(time_left).unwrap_or_default(),
        waiting.map_or("?".into(), |count| count.to_string()),
        last.map(|holder| process(&holder.owner).unwrap_or_else(|| word(&holder.owner))).unwrap_or_default(),
    ]
}

fn details(lock: &LockInfo) -> Vec<[String; 2]> {
    let number = |number: u64| number.to_string();
    let of_permits = lock.kind == LockKind::Permits;
    let mut lines = vec![
        ("name", Some(word(&lock.name))),
        ("kind", Some(lock.kind.to_string())),
        ("token", lock.token.map(number)),
        (if of_permits { "free" } else { "count" }, lock.count.map(|count| count.to_string())),
    ];
    for holder in &lock.holders {
        let count = (of_permits || holder.count > 1).then(|| number(holder.count));
        lines.extend([
            ("holder", Some(word(&holder.owner))),
            ("  on", process(&holder.owner)),
            (if of_permits { "  permits" } else { "  entries" }, count),
            ("  left", Some(time_left(holder))),
        ]);
    }
    for waiter in &lock.queue {
        lines.extend([("waiter", Some(word(waiter))), ("  on", process(waiter))]);
    }
    lines.extend([
        ("listening", lock.listeners.filter(|_| lock.kind != LockKind::Fair).map(number)),
        ("note", lock.is_partial.then(|| "there are more than are shown".into())),
    ]);
    lines.into_iter().filter_map(|(title, value)| Some([title.into(), value?])).collect()
}

fn process(owner: &OwnerId) -> Option<String> {
    owner.process().map(|(host, pid)| format!("{}, process {pid}", word(host)))
}

fn time_left(holder: &Holder) -> String {
    holder.time_left.map_or("no limit".into(), |left| format!("{:.1}s", left.as_secs_f64()))
}

/// Bare where that is safe and can be pasted back, and otherwise in quotes.
fn word(bytes: impl AsRef<[u8]>) -> String {
    let (bytes, quoted) = (bytes.as_ref(), quoted(bytes.as_ref()));
    let bare = &quoted[1..quoted.len() - 1];
    if bare.as_bytes() == bytes && !bare.is_empty() && !bare.contains(' ') { bare.into() } else { quoted }
}

fn print_table<const N: usize>(rows: &[[String; N]]) -> Result {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(MAX_COLUMN)
    });
    output::write(|out| {
        rows.iter().try_for_each(|row| {
            let cells: Vec<_> =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            writeln!(out, "{}", cells.join("  ").trim_end())
        })
    })
}
