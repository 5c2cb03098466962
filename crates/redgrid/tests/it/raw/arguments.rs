//! What is refused: bad arguments before they are sent, and commands that the server is too old for.

use std::time::{Duration, UNIX_EPOCH};

use redgrid::raw::{BitOp, BitType, End, ExpireIf, References, StreamId};

use super::*;
use crate::support::direct;

#[tokio::test]
async fn bad_arguments_are_never_sent() {
    let (server, grid) = direct().await;
    let (raw, nothing, before) = (grid.raw(), None::<&str>, UNIX_EPOCH - secs(1));
    macro_rules! refused {
        ($($operation:expr => $words:literal;)*) => {$(
            let error = $operation.await.unwrap_err();
            assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::NotSent), "{error}");
            assert_says(&error, $words);
        )*};
    }
    let unmoved = server.command_counts();
    refused! {
        raw.set(A, ["v", "NX"]) => "exactly one value at argument 2, but was given 2";
        raw.set(A, nothing).nx() => "exactly one value at argument 2, but was given 0";
        raw.del(nothing) => "at least one value";
        raw.hset(A, ["f", "v", "g"]) => "whole pairs";
        raw.zadd(nothing, [(nothing, 1.0)]).nx() => "exactly one value";
        raw.zrange_byscore::<String>(nothing, ..).rev() => "exactly one value";
        raw.xread::<String, String, String>([(A, StreamId::MIN); 0]).count(1) => "at least one value";
        raw.expire(A, Duration::ZERO) => "a time to live must be";
        raw.set(A, 1).expiry(Duration::MAX) => "a time to live must be";
        raw.restore(A, Duration::ZERO, b"") => "a time to live must be";
        raw.pexpireat(A, before) => "before 1970";
        raw.blpop::<String, String>(A, Duration::ZERO) => "None has no limit";
        raw.bitfield(A).get(BitType::Unsigned(64), 0) => "1 to 63";
        raw.get::<String>(A).timeout(Duration::ZERO) => "a timeout must be";
        raw.select(1) => "run it in a session";
        raw.client_setname("shared") => "run it in a session";
    }
    let sent = server.command_counts().into_keys().filter(|name| !unmoved.contains_key(name));
    assert_eq!(sent.collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
async fn text_that_looks_like_an_option_stays_text() {
    let (_server, grid) = direct().await;
    let raw = grid.raw();
    let key = "STREAMS\r\nBLOCK 0";
    let id = raw.xadd(key, ("MAXLEN", "*")).await.unwrap();
    raw.xgroup_create(key, "BLOCK", StreamId::MIN).await.unwrap();
    let new = [(key, redgrid::raw::ReadAfter::Delivered)];
    let read = raw.xreadgroup::<String, String, String>("BLOCK", "STREAMS", new).count(1).await.unwrap();
    assert_eq!(
        (&*read[0].0, read[0].1[0].id, &read[0].1[0].fields[..]),
        (key, id, &[(s("MAXLEN"), s("*"))][..])
    );

    // Enough members that the count in the command's head grows while an option goes in before them.
    for count in [3, 4, 48, 49, 498, 499] {
        let members = (0..count).map(|member| (format!("NX{member}"), 1.0));
        check! { raw.zadd(count, members).nx().ch() => count; }
    }
}

#[test]
fn methods_and_builders_block_and_join_pipelines() {
    let server = Server::start();
    let grid = Grid::connect(config(server.url())).block().unwrap();
    let raw = grid.raw();
    let hits: i64 = raw.incr("hits").block().unwrap();
    assert!(!raw.set("hits", 5).nx().timeout(AMPLE).block().unwrap());
    assert_eq!(
        grid.pipeline((raw.set("hits", hits + 1).xx(), raw.get("hits"))).block().unwrap(),
        (true, Some(2))
    );
}

/// Each is tried on the servers that are too old for it.
pub async fn too_old(site: &Site<'_>) {
    let raw = site.grid.raw();
    raw.set(A, 1).await.unwrap();
    macro_rules! needs {
        ($($operation:expr => $major:literal $minor:literal $(in $command:literal)?;)*) => {$(
            let is_valkey = site.server.version().is_valkey();
            if [$(!site.has($command),)? !is_valkey && !site.since($major, $minor)][0] {
                let error = $operation.await.unwrap_err();
                assert_eq!((error.kind(), error.outcome()), (ErrorKind::Unsupported, Outcome::Refused), "{error}");
                assert_says(&error, concat!("Redis ", $major, ".", $minor));
            }
        )*};
    }
    needs! {
        raw.lmpop::<String, String>(B, End::Front, 1) => 7 0 in "LMPOP";
        raw.function_list() => 7 0 in "FUNCTION";
        raw.fcall::<()>("f", A, ()) => 7 0 in "FCALL";
        raw.hexpire(B, secs(1), "f") => 7 4 in "HEXPIRE";
        site.grid.transaction((raw.incr(A), raw.httl(B, "f"))) => 7 4 in "HTTL";
        raw.xdelex(B, References::Keep, StreamId::MIN) => 8 2 in "XDELEX";
        raw.delex(A) => 8 4 in "DELEX";
        raw.expire(A, secs(1)).only_if(ExpireIf::Set) => 7 0;
        raw.bitcount(A).bits(0, 1) => 7 0;
        raw.set(A, 2).nx().get::<String>() => 7 0;
        raw.pubsub_shardnumsub::<String>(A) => 7 0;
        raw.zrank(B, "m").withscore() => 7 2;
        raw.bitop(BitOp::One, B, [A, C]) => 8 2;
        raw.set(A, 2).ifeq(1).get::<String>() => 8 4;
    }
    check! { raw.get(A) => Some(1); }
}
