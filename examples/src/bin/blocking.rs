//! The same calls from plain threads: `.block()` in place of `.await`, and no runtime to set up.

use std::thread;

use redgrid::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, Serialize)]
struct Page {
    title: String,
}

fn main() -> redgrid::Result<()> {
    let url = std::env::var("REDIS_URL").unwrap_or("redis://127.0.0.1:6379".into());
    let grid = Grid::connect(url).block()?;
    let (page, views) = (grid.value::<Page>("example:page"), grid.counter("example:views"));
    page.set(&Page { title: "Home".into() }).ttl(mins(5)).block()?;
    views.set(0).block()?;

    thread::scope(|scope| {
        let readers = [(); 4].map(|()| scope.spawn(|| views.increment().block()));
        readers.into_iter().try_for_each(|reader| reader.join().expect("no reader panics").map(drop))
    })?;

    let (page, views) = grid.pipeline((page.get(), views.get())).block()?;
    println!("{page:?} has {views} views");
    Ok(())
}
