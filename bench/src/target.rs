//! What redgrid is to reach in a case, and whether it did.

use crate::contender::Contender;
use crate::figures::{Figures, quantile};

/// The share of a core from which a server counts as the limit.
const SERVER_BOUND: f64 = 0.9;

#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times the rate of the fastest of these peers.
    Rate(f64, &'static [Contender]),
    /// The same, but only not behind where redgrid keeps the server busy, since then no client could go faster.
    RateUnlessServerBound(f64, &'static [Contender]),
    /// At most this part of the CPU per operation of the fastest of these peers.
    Cpu(f64, &'static [Contender]),
    /// Every process gets at least this part of an equal share.
    Share(f64),
}

/// One figure of redgrid's beside its target.
pub struct Verdict {
    pub measured: String,
    pub target: String,
    pub met: bool,
}

impl Target {
    /// `None` if none of the peers that the target names has run.
    pub fn judge(self, redgrid: &Figures, results: &[(Contender, Figures)]) -> Option<Verdict> {
        let fastest = |named: &[Contender]| {
            let ran = || results.iter().filter(|(peer, _)| named.contains(peer));
            let (peer, figures) = ran().max_by(|a, b| a.1.rate.total_cmp(&b.1.rate))?;
            let caveat = if ran().count() < named.len() { " (not all peers ran)" } else { "" };
            Some((format!("{peer}{caveat}"), figures))
        };
        let (measured, target, met) = match self {
            Self::Rate(least, peers) => {
                let (peer, figures) = fastest(peers)?;
                let ratio = redgrid.rate / figures.rate;
                (format!("{ratio:.2}x the rate of {peer}"), format!("at least {least}x"), ratio >= least)
            }
            Self::RateUnlessServerBound(_, peers) if redgrid.server_cores >= SERVER_BOUND => {
                let verdict = Self::Rate(1.0, peers).judge(redgrid, results)?;
                (verdict.measured, "not behind, as the server is the limit".into(), verdict.met)
            }
            Self::RateUnlessServerBound(least, peers) => {
                return Self::Rate(least, peers).judge(redgrid, results);
            }
            Self::Cpu(most, peers) => {
                let (peer, figures) = fastest(peers)?;
                let ratio = redgrid.cpu_per_operation / figures.cpu_per_operation;
                (format!("{ratio:.2}x the CPU of {peer}"), format!("at most {most}x"), ratio <= most)
            }
            Self::Share(least) => {
                let ratio = quantile(redgrid.shares.iter().copied(), 0.0) * redgrid.shares.len() as f64;
                let measured = format!("{ratio:.2}x an equal share for the least served process");
                (measured, format!("at least {least}x"), ratio >= least)
            }
        };
        Some(Verdict { measured, target, met })
    }
}
