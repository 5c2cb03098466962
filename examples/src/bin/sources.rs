//! Two deployments from one Spring file. Here they are two databases of one server.

use redgrid::prelude::*;

#[tokio::main]
async fn main() -> redgrid::Result<()> {
    let config = Config::from_file(concat!(env!("CARGO_MANIFEST_DIR"), "/sources.yml"))?;
    let sources = Sources::connect(config).await?;

    count_visit(&sources).await?;
    for _ in 0..2 {
        sources.scope("reports", count_visit(&sources)).await?;
    }

    for name in sources.names() {
        println!("{name}: {}", sources.get(name)?.counter("example:visits").get().await?);
    }
    Ok(())
}

/// Its caller chooses the source.
async fn count_visit(sources: &Sources) -> redgrid::Result<i64> {
    sources.current().counter("example:visits").increment().await
}
