//! The Rust peers: `bench-peers CONTENDER TOPOLOGY ADDRESSES [CA_FILE]`.
//!
//! All run with Nagle's algorithm on. They often write one command at a time, and the kernel's batching then more
//! than doubles their rate, at no cost to a lone caller.

mod fred;
mod redis_rs;
mod rslock;
mod rustis;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use bench_worker::{Endpoint, serve};
use rustls::pki_types::{CertificateDer, pem::PemObject};

fn main() -> ExitCode {
    bench_worker::exit_code(run())
}

fn run() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let Some((contender, endpoint)) = args.split_first() else { bail!("expected a contender's name") };
    let endpoint = Endpoint::from_args(endpoint)?;
    match contender.as_str() {
        "redis-rs" => serve::<redis_rs::RedisRs>(&endpoint),
        "fred" => serve::<fred::Fred>(&endpoint),
        "rustis" => serve::<rustis::Rustis>(&endpoint),
        "rslock" => serve::<rslock::Rslock>(&endpoint),
        other => bail!("there is no Rust peer named {other}"),
    }
}

/// rustls's defaults, trusting the one authority in `ca_file`.
fn trusting(ca_file: &Path) -> Result<rustls::ClientConfig> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(ca_file)?)?;
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let config =
        rustls::ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    Ok(config.with_root_certificates(roots).with_no_client_auth())
}
