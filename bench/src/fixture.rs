//! What the server holds before a window, and what it must hold afterwards.

use anyhow::{Result, ensure};
use bench_worker::{Caller, HOT_COUNTER, Work};
use redis::{ConnectionLike, cmd};

pub fn fill(redis: &mut dyn ConnectionLike, work: Work, callers: &[Caller]) -> Result<()> {
    cmd("FLUSHALL").exec(redis)?;
    let mut for_each_caller =
        |command: fn(&Caller) -> redis::Cmd| callers.iter().try_for_each(|me| command(me).exec(redis));
    match work {
        Work::Get | Work::BlockingGet => for_each_caller(|me| redis::Cmd::set(&me.key, &me.value))?,
        Work::Range => for_each_caller(|me| redis::Cmd::rpush(&me.key, &me.elements))?,
        Work::HotLock => redis::Cmd::set(HOT_COUNTER, 0).exec(redis)?,
        Work::Set | Work::Lock => {}
    }
    Ok(())
}

pub fn check(redis: &mut dyn ConnectionLike, work: Work, callers: &[Caller], operations: u64) -> Result<()> {
    match work {
        // The callers have compared every reply.
        Work::Get | Work::BlockingGet | Work::Range => {}
        Work::Set => {
            for me in callers {
                me.check_value(redis::Cmd::get(&me.key).query(redis)?)?;
            }
        }
        Work::Lock => {
            for pattern in ["key:*", "rueidislock:*"] {
                let left: Vec<String> = redis::Cmd::keys(pattern).query(redis)?;
                ensure!(left.is_empty(), "{} locks were not released, such as {}", left.len(), left[0]);
            }
        }
        Work::HotLock => {
            let count: u64 = redis::Cmd::get(HOT_COUNTER).query(redis)?;
            ensure!(
                count == operations,
                "the counter is {count} after {operations} increments under the lock"
            );
        }
    }
    Ok(())
}
