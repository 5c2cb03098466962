//! What the demo shows.

use super::sale::{Entry, Figures};
use super::{BUYERS_PER_SHOP, LEASE, SHOPS};
use crate::failure::Result;
use crate::output::{self, Style, can_redraw, print};

const BAR_WIDTH: i64 = 30;
const CLEAR_LINE: &str = "\r\x1b[K";

pub fn introduce(stock: i64, place: &str) -> Result {
    print(format_args!(
        "{} on {}\n\
         {} items, {SHOPS} processes, {BUYERS_PER_SHOP} buyers in each.\n\
         A buyer reads the stock, then writes back one less.\n",
        Style::Bold.paint("A flash sale"),
        output::printable(place),
        grouped(stock),
    ))
}

pub fn announce_round(locked: bool) -> Result {
    let title = match locked {
        true => format!("2. Under a lock with a {} s lease", LEASE.as_secs()),
        false => "1. With no lock".into(),
    };
    print(format_args!("\n{}\n", Style::Bold.paint(title)))
}

pub fn announce_kill(figures: &Figures) -> Result {
    let (victim, sold) = (figures.get(Entry::Victim), grouped(figures.get(Entry::Sold)));
    let news = format!("At {sold} sold: kill -9 {victim}, the holder, between its read and its write");
    print(format_args!("{}   {}\n", if can_redraw() { CLEAR_LINE } else { "" }, Style::Yellow.paint(news)))
}

pub fn progress(figures: &Figures) -> Result {
    if !can_redraw() {
        return Ok(());
    }
    let (stock, left, sold) = (figures.get(Entry::Stock), figures.get(Entry::Left), figures.get(Entry::Sold));
    let filled = ((stock - left) * BAR_WIDTH / stock).clamp(0, BAR_WIDTH);
    let waiting = figures.get(Entry::Victim) != 0 && figures.get(Entry::RecoveredAt) == 0;
    let (style, note) = match figures.oversold() {
        0 if waiting => (Style::Yellow, "its lease is running out".into()),
        0 => (Style::Green, format!("{} left", grouped(left))),
        count => (Style::Red, format!("{} too many", grouped(count))),
    };
    let full = style.paint("━".repeat(filled as usize));
    let empty = Style::Dim.paint("─".repeat((BAR_WIDTH - filled) as usize));
    // Wrapping is off meanwhile, since a line that wraps cannot be redrawn.
    print(format_args!("{CLEAR_LINE}\x1b[?7l   {full}{empty}  {} sold, {note}\x1b[?7h", grouped(sold)))
}

pub fn end_progress() -> Result {
    print(if can_redraw() { "\n" } else { "" })
}

pub fn compare(unlocked: &Figures, locked: &Figures) -> Result {
    let row = |name: &str, cell: &dyn Fn(&Figures) -> String| {
        print(format_args!("   {name:<18}{}{}\n", cell(unlocked), cell(locked)))
    };
    let column = |text: &str| format!("{text:>12}");
    let number = |number| column(&grouped(number));
    let heading = format!("{:<21}{}{}", "Read from the server", column("no lock"), column("lock"));
    print(format_args!("\n{}\n", Style::Bold.paint(heading)))?;
    row("stock", &|figures| number(figures.get(Entry::Stock)))?;
    row("sold", &|figures| number(figures.get(Entry::Sold)))?;
    row("left", &|figures| number(figures.get(Entry::Left)))?;
    row("oversold", &|figures| match figures.oversold() {
        0 => Style::Green.paint(number(0)),
        count => Style::Red.paint(number(count)),
    })?;
    row("sales per second", &|figures| number(figures.sales_per_second() as i64))?;
    row("time to recover", &|figures| {
        column(&figures.seconds_to_recover().map_or("-".into(), |seconds| format!("{seconds:.2} s")))
    })?;
    print(format_args!(
        "{}\n",
        Style::Dim.paint("   The rate leaves out the wait for the killed holder's lease.")
    ))
}

/// A count with commas between its thousands.
fn grouped(count: i64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
