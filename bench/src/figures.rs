//! From tallies to the figures that are reported.

use std::time::Duration;

use bench_worker::Tally;

/// One contender in one window, over all its processes.
pub struct Round {
    pub operations: u64,
    pub rate: f64,
    pub compiling_share: f64,
    cpu_per_operation: f64,
    p99: f64,
    server_cores: f64,
    shares: Vec<f64>,
}

impl Round {
    pub fn of(tallies: Vec<Tally>, client_cpu: Duration, server_cpu: Duration) -> Self {
        let operations: u64 = tallies.iter().map(|tally| tally.operations).sum();
        let elapsed = tallies.iter().map(|tally| tally.elapsed).max().unwrap_or_default();
        let compiling = tallies.iter().map(|tally| tally.compiling).max().unwrap_or_default();
        let latencies = tallies.iter().flat_map(|tally| &tally.latencies).map(|&nanos| nanos as f64 / 1e9);
        Self {
            operations,
            rate: operations as f64 / elapsed.as_secs_f64(),
            compiling_share: compiling.div_duration_f64(elapsed),
            cpu_per_operation: client_cpu.as_secs_f64() / operations as f64,
            p99: quantile(latencies, 0.99),
            server_cores: server_cpu.div_duration_f64(elapsed),
            shares: tallies.iter().map(|tally| tally.operations as f64 / operations as f64).collect(),
        }
    }

    fn least_share(&self) -> f64 {
        quantile(self.shares.iter().copied(), 0.0)
    }
}

/// One contender in one case: medians over its rounds, with times in seconds.
#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub rate: f64,
    /// The fastest round's rate less the slowest's, as a part of the median.
    pub spread: f64,
    pub cpu_per_operation: f64,
    pub p99: f64,
    /// The servers' CPU time over the elapsed time.
    pub server_cores: f64,
    /// Each process's part of the operations, in the least fair round.
    pub shares: Vec<f64>,
}

impl Figures {
    pub fn of(rounds: &[Round]) -> Self {
        let median = |figure: fn(&Round) -> f64| quantile(rounds.iter().map(figure), 0.5);
        let rate = |at| quantile(rounds.iter().map(|round| round.rate), at);
        let least_fair = rounds.iter().min_by(|a, b| a.least_share().total_cmp(&b.least_share()));
        Self {
            rate: rate(0.5),
            spread: (rate(1.0) - rate(0.0)) / rate(0.5),
            cpu_per_operation: median(|round| round.cpu_per_operation),
            p99: median(|round| round.p99),
            server_cores: median(|round| round.server_cores),
            shares: least_fair.map(|round| round.shares.clone()).unwrap_or_default(),
        }
    }
}

/// The least value that at least the part `at` of all values do not exceed; NaN if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, at: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let rank = (values.len() as f64 * at).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}
