//! The commands behind each data type's work, for clients to send as they send any other.

use anyhow::{Result, ensure};

use crate::{Caller, Work};

/// The field of a map or a stream entry.
pub const FIELD: &str = "field";
/// The score of each caller's member.
pub const SCORE: f64 = 1.5;
/// Two places, as longitude, latitude and name, and the metres between them.
pub const PLACES: [(f64, f64, &str); 2] = [(13.361389, 38.115556, "here"), (15.087269, 37.502669, "there")];
pub const METRES: f64 = 166_274.15;

/// One command and what its reply must be.
pub struct Step {
    pub name: &'static str,
    pub arguments: Vec<String>,
    pub expect: Expect,
}

#[derive(Clone, Copy)]
pub enum Expect {
    /// The caller's value.
    Value,
    AtLeast(i64),
    About(f64),
    /// Checked afterwards, at the server.
    Text,
}

impl Step {
    /// What one operation sends. Empty for work that is not a data type's.
    pub fn all(work: Work, me: &Caller) -> Vec<Self> {
        let step = |name, rest: &[&str], expect| {
            let arguments = [me.key.as_str()].iter().chain(rest).map(|&word| word.to_owned()).collect();
            Self { name, arguments, expect }
        };
        vec![match work {
            Work::Increment => step("INCR", &[], Expect::AtLeast(1)),
            Work::MapGet => step("HGET", &[FIELD], Expect::Value),
            Work::MapSet => step("HSET", &[FIELD, &me.value], Expect::AtLeast(0)),
            Work::ListGet => step("LINDEX", &["0"], Expect::Value),
            Work::SetContains => step("SISMEMBER", &[&me.value], Expect::AtLeast(1)),
            Work::Score => step("ZSCORE", &[&me.value], Expect::About(SCORE)),
            Work::StreamAdd => step("XADD", &["*", FIELD, &me.value], Expect::Text),
            Work::Distance => step("GEODIST", &[PLACES[0].2, PLACES[1].2, "m"], Expect::About(METRES)),
            Work::CountDistinct => step("PFADD", &[&me.value], Expect::AtLeast(0)),
            Work::SetBit => step("SETBIT", &["7", "1"], Expect::AtLeast(0)),
            Work::PushPop => {
                return vec![
                    step("RPUSH", &[&me.value], Expect::AtLeast(1)),
                    step("LPOP", &[], Expect::Value),
                ];
            }
            _ => return Vec::new(),
        }]
    }
}

#[inline]
pub fn check_at_least(found: i64, least: i64) -> Result<()> {
    ensure!(found >= least, "{found} is less than {least}");
    Ok(())
}

#[inline]
pub fn check_about(found: Option<f64>, expected: f64) -> Result<()> {
    ensure!(found.is_some_and(|found| (found - expected).abs() < 0.1), "{found:?} is not {expected}");
    Ok(())
}

/// Runs a data type's work. `$send` sends `$step`, and is typed anew for each kind of reply.
#[macro_export]
macro_rules! repeat_steps {
    ($job:expr, $client:ident, |$step:ident| $send:expr) => {{
        let work = $job.work;
        if $crate::Step::all(work, &$job.callers()[0]).is_empty() {
            return $job.unsupported();
        }
        $crate::repeat!($job, $client, me, let steps = $crate::Step::all(work, &me); {
            for $step in &steps {
                match $step.expect {
                    $crate::Expect::Value => me.check_value($send)?,
                    $crate::Expect::AtLeast(least) => $crate::check_at_least($send, least)?,
                    $crate::Expect::About(number) => $crate::check_about($send, number)?,
                    $crate::Expect::Text => drop::<String>($send),
                }
            }
        })
    }};
}
