//! What the server holds before a window, and what it must hold afterwards.

use anyhow::{Result, ensure};
use bench_worker::{
    AMPLE_RATE, Caller, FIELD, HOT_COUNTER, HOT_LOCK, OBJECT, PERMITS, PLACES, SCORE, WRITE_EVERY, Work,
};
use redis::{ConnectionLike, cmd};

/// A filter for a million elements at a rate of 0.03.
const BLOOM_BITS: u32 = 7_298_440;
const BLOOM_HASHES: u32 = 5;

pub fn fill(redis: &mut dyn ConnectionLike, work: Work, callers: &[Caller]) -> Result<()> {
    cmd("FLUSHALL").exec(redis)?;
    let mut for_each_caller =
        |command: fn(&Caller) -> redis::Cmd| callers.iter().try_for_each(|me| command(me).exec(redis));
    match work {
        Work::Get | Work::BlockingGet => for_each_caller(|me| redis::Cmd::set(&me.key, &me.value))?,
        Work::Range => for_each_caller(|me| redis::Cmd::rpush(&me.key, &me.elements))?,
        Work::MapGet => for_each_caller(|me| redis::Cmd::hset(&me.key, FIELD, &me.value))?,
        Work::ListGet => for_each_caller(|me| redis::Cmd::rpush(&me.key, &me.value))?,
        Work::SetContains => for_each_caller(|me| redis::Cmd::sadd(&me.key, &me.value))?,
        Work::Score => for_each_caller(|me| redis::Cmd::zadd(&me.key, &me.value, SCORE))?,
        Work::Distance => for_each_caller(|me| cmd("GEOADD").arg(&me.key).arg(&PLACES).take())?,
        Work::NearHit => for_each_caller(|me| {
            let expiring = "for i, key in ipairs(KEYS) do redis.call('SET', key, ARGV[i], 'EX', 3600) end";
            cmd("EVAL")
                .arg(expiring)
                .arg(me.elements.len())
                .arg(me.element_keys("near::"))
                .arg(&me.elements)
                .take()
        })?,
        Work::KeyedLimit => for_each_caller(|me| limiter(&me.key))?,
        Work::MapCacheGet => {
            for_each_caller(|me| redis::Cmd::hset(OBJECT, &me.key, packed(&me.value)))?;
            for_each_caller(|me| redis::Cmd::zadd("redisson__timeout__set:{object}", &me.key, 1u64 << 50))?;
        }
        Work::BloomAdd => {
            let config = [("size", BLOOM_BITS), ("hashIterations", BLOOM_HASHES)];
            redis::Cmd::hset_multiple("{object}:config", &config).exec(redis)?;
        }
        Work::Limit => limiter(HOT_LOCK).exec(redis)?,
        Work::Semaphore | Work::ExpirableSemaphore => redis::Cmd::set(HOT_LOCK, PERMITS).exec(redis)?,
        Work::HotLock | Work::HotFairLock | Work::ReadWrite => redis::Cmd::set(HOT_COUNTER, 0).exec(redis)?,
        _ => {}
    }
    Ok(())
}

/// A map cache's value with no idle time, in Redisson's layout.
fn packed(value: &str) -> Vec<u8> {
    [&[0; 8], &(value.len() as u64).to_le_bytes(), value.as_bytes()].concat()
}

/// A rate limiter in Redisson's layout.
fn limiter(name: &str) -> redis::Cmd {
    redis::Cmd::hset_multiple(
        name,
        &[("rate", AMPLE_RATE), ("interval", 1000), ("type", 0), ("keepAliveTime", 0)],
    )
}

pub fn check(redis: &mut dyn ConnectionLike, work: Work, callers: &[Caller], operations: u64) -> Result<()> {
    match work {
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
        Work::HotLock | Work::HotFairLock => {
            let count: u64 = redis::Cmd::get(HOT_COUNTER).query(redis)?;
            ensure!(
                count == operations,
                "the counter is {count} after {operations} increments under the lock"
            );
        }
        Work::ReadWrite => {
            let (count, most): (u64, _) =
                (redis::Cmd::get(HOT_COUNTER).query(redis)?, operations / WRITE_EVERY);
            ensure!(
                count <= most && count + callers.len() as u64 >= most,
                "the counter is {count}, not about {most}"
            );
        }
        Work::Semaphore | Work::ExpirableSemaphore => {
            let free: u32 = redis::Cmd::get(HOT_LOCK).query(redis)?;
            ensure!(free == PERMITS, "{free} of {PERMITS} permits are free");
        }
        Work::MapSet => {
            for me in callers {
                me.check_value(redis::Cmd::hget(&me.key, FIELD).query(redis)?)?;
            }
        }
        Work::BloomAdd => {
            let (set, bits): (f64, _) = (cmd("BITCOUNT").arg(OBJECT).query(redis)?, f64::from(BLOOM_BITS));
            let added = -bits / f64::from(BLOOM_HASHES) * (1.0 - set / bits).ln();
            ensure!(
                (added / operations as f64 - 1.0).abs() < 0.1,
                "about {added:.0} of {operations} were added"
            );
        }
        Work::MultimapPut => {
            let endings: Vec<String> = redis::Cmd::hvals(OBJECT).query(redis)?;
            let lengths =
                endings.iter().map(|it| redis::Cmd::llen(format!("{{object}}:{it}")).query::<u64>(redis));
            let added: u64 = lengths.sum::<Result<_, _>>()?;
            ensure!(added == operations, "{added} of {operations} values were added");
        }
        Work::DelayedPush => {
            let waiting: u64 = redis::Cmd::zcard("redisson_delay_queue_timeout:{object}").query(redis)?;
            ensure!(waiting == operations, "{waiting} of {operations} elements wait");
        }
        Work::Increment => adds_up(redis, "GET", callers, operations)?,
        Work::StreamAdd => adds_up(redis, "XLEN", callers, operations)?,
        Work::CountDistinct => adds_up(redis, "PFCOUNT", callers, callers.len() as u64)?,
        Work::SetBit => adds_up(redis, "BITCOUNT", callers, callers.len() as u64)?,
        // The callers have compared every reply.
        _ => {}
    }
    Ok(())
}

/// Fails unless this command's replies for all the callers' keys make `expected`.
fn adds_up(redis: &mut dyn ConnectionLike, command: &str, callers: &[Caller], expected: u64) -> Result<()> {
    let sum: u64 =
        callers.iter().map(|me| cmd(command).arg(&me.key).query::<u64>(redis)).sum::<Result<_, _>>()?;
    ensure!(sum == expected, "{command} adds up to {sum}, not {expected}");
    Ok(())
}
