//! Long blocking pops, cut into short ones so that a dead connection or an old master is noticed.

use std::time::{Duration, Instant};

use super::batch;
use super::exchange::only;
use crate::commands::Wait;
use crate::{Client, Command, Reader, Reply, Result, Token};

pub(crate) const SLICE: Duration = Duration::from_secs(1);
/// Redis 6 rounds a shorter wait down to zero, which means for ever.
const SHORTEST: Duration = Duration::from_millis(2);

/// A stream read is left whole: asking for `$` again would skip entries.
pub(super) fn can_slice(command: &Command) -> bool {
    matches!(command.spec().wait, Some(Wait::First | Wait::Last))
        && command.fault().is_none()
        && command.wait().is_some()
}

pub(super) async fn run_in_slices(client: &Client, command: Command) -> Result<Reply> {
    let (at, wait) = command.wait().expect("only a blocking command is sliced");
    let end = Instant::now() + wait;
    loop {
        let left = end.saturating_duration_since(Instant::now());
        let seconds = format!("{:.3}", left.clamp(SHORTEST, SLICE).as_secs_f64());
        let arguments = command.arguments().enumerate().skip(1);
        let arguments =
            arguments.map(|(index, argument)| if index == at { seconds.as_bytes() } else { argument });
        let reply = only(batch::run(client, vec![command.rebuilt(command.spec(), arguments)]).await)?;
        if left <= SLICE || Reader::new(&reply.frames).token()? != Token::Nil {
            return Ok(reply);
        }
    }
}
