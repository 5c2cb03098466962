use std::time::{SystemTime, UNIX_EPOCH};

use redgrid::prelude::*;
use redgrid::raw::{BitOp, BitType, ExpireIf, Expiry, Overflow, Ttl};

use super::*;

/// A moment that is far off and is not a whole second.
pub fn far_off() -> SystemTime {
    UNIX_EPOCH + millis(4_000_000_000_250)
}

#[track_caller]
pub fn assert_about_an_hour(ttl: Ttl) {
    assert!(ttl.get().is_some_and(|ttl| (mins(50)..=mins(60)).contains(&ttl)), "{ttl:?}");
}

pub async fn strings(site: &Site<'_>) {
    let raw = site.grid.raw();
    check! {
        raw.get::<String>(A) => None;
        raw.set(A, "x").xx() => false;
        raw.set(A, "tea").nx() => true;
        raw.set(A, "x").nx() => false;
        raw.append(A, "pot") => 6;
        raw.strlen(A) => 6;
        raw.getrange::<String>(A, 3, -1) => "pot";
        raw.setrange(A, 3, "cup") => 6;
        raw.set(A, [0xff_u8, 0]).get() => some("teacup");
        raw.getdel(A) => Some(vec![0xff_u8, 0]);
        raw.incr(A) => 1;
        raw.incrby(A, 10) => 11;
        raw.decr(A) => 10;
        raw.decrby(A, 3) => 7;
        raw.incrbyfloat(A, 0.5) => 7.5;
        raw.get(site.grid.key(A)) => Some(7.5);
        raw.mset([(A, 1), (B, 2)]) => ();
        raw.msetnx([(B, 3), (C, 3)]) => false;
        raw.mget([A, NONE, B]) => [Some(1), None, Some(2)];
        raw.set(A, 1).expiry(mins(60)) => ();
        raw.set(A, 2).expiry(Expiry::Keep) => ();
        raw.getex(A, Expiry::Keep) => Some(2);
    }
    assert_about_an_hour(raw.pttl(A).await.unwrap());
    check! {
        raw.getex(A, Expiry::Never) => Some(2);
        raw.pttl(A) => Ttl::Never;
        raw.getex(A, mins(60)) => Some(2);
    }
    assert_about_an_hour(raw.ttl(A).await.unwrap());
}

pub async fn newer_strings(site: &Site<'_>) {
    let raw = site.grid.raw();
    raw.mset([(A, "ohmytext"), (B, "mynewtext")]).await.unwrap();
    if site.since(7, 0) {
        check! {
            raw.lcs::<String>(A, B) => "mytext";
            raw.lcs_len(A, B) => 6;
            raw.lcs_idx(A, B, 0) => [[4..=7, 5..=8], [2..=3, 0..=1]];
            raw.set(A, "x").nx().get() => some("ohmytext");
            raw.set(A, "x").expiry(far_off()) => ();
            raw.pexpiretime(A) => Ttl::Expires(far_off());
        }
    }
    if site.since(8, 4) {
        let digest = raw.digest(A).await.unwrap().unwrap();
        check! {
            raw.set(A, "y").ifne("x") => false;
            raw.set(A, "y").ifdne(&digest) => false;
            raw.set(A, "x").ifdeq(&digest) => true;
            raw.delex(A).ifdne(&digest) => false;
            raw.set(A, "y").ifeq("x") => true;
            raw.delex(A).ifdeq(&digest) => false;
            raw.delex(A).ifne("y") => false;
            raw.delex(A).ifeq("y") => true;
        }
    }
    if site.has("MSETEX") {
        check! {
            raw.msetex([(B, 1), (C, 2)], far_off()).nx() => false;
            raw.msetex([(B, 1), (C, 2)], far_off()).xx() => false;
            raw.msetex([(B, 1), (C, 2)], far_off()) => true;
            raw.pexpiretime(C) => Ttl::Expires(far_off());
        }
    }
    if site.has("INCREX") {
        check! {
            raw.increx(A, 5).ubound(7).expiry(far_off()) => (5, 5);
            raw.increx(A, 5).ubound(7) => (5, 0);
            raw.increx(A, -9).lbound(1).saturate().expiry(secs(60)).enx() => (1, -4);
            raw.increx_float(A, 0.5) => (1.5, 0.5);
            raw.pexpiretime(A) => Ttl::Expires(far_off());
        }
    }
}

pub async fn keys(site: &Site<'_>) {
    let (raw, node) = (site.grid.raw(), &site.grid.nodes().master_of(A).unwrap());
    check! {
        raw.randomkey::<String>() => None;
        raw.rpush(A, [3, 10, 2]) => 3;
        raw.randomkey().on_node(node) => some(A);
        raw.key_type(A) => some("list");
        raw.key_type(NONE) => None;
        raw.sort::<i32>(A) => [2, 3, 10];
        raw.sort::<i32>(A).alpha().desc().limit(1, 2) => [2, 10];
        raw.sort_store(A, B) => 3;
        raw.copy(A, B) => false;
        raw.copy(A, B).replace() => true;
        raw.renamenx(A, B) => false;
        raw.rename(B, C) => ();
        raw.exists([A, B, C]) => 2;
        raw.touch([A, NONE]) => 1;
        raw.unlink(C) => 1;
        raw.keys::<String>("*") => [A];
        raw.scan(0).matching("*a").count(100_000).of_type("list").on_node(node) => (0, vec![s(A)]);
        raw.scan::<String>(0).count(100_000).of_type("hash").on_node(node) => (0, vec![]);
        raw.object_refcount(A) => Some(1);
        raw.set(B, 12) => ();
        raw.object_encoding(B) => some("int");
        raw.object_encoding(NONE) => None;
        raw.dump(NONE) => None;
    }
    let dumped = raw.dump(A).await.unwrap().unwrap();
    assert_refused(raw.restore(B, None, &dumped).await, "BUSYKEY");
    raw.restore(B, mins(60), &dumped).replace().idletime(secs(500)).await.unwrap();
    assert!(raw.object_idletime(B).await.unwrap() >= Some(secs(500)));
    assert_about_an_hour(raw.pttl(B).await.unwrap());
    check! {
        raw.config_set("maxmemory-policy", "allkeys-lfu").on_node(node) => ();
        raw.config_set("lfu-decay-time", 0).on_node(node) => ();
        raw.restore(C, None, &dumped).freq(77) => ();
        raw.object_freq(C) => Some(77);
        raw.config_set("maxmemory-policy", "noeviction").on_node(node) => ();
        raw.del([B, C, NONE]) => 2;
    }
    if site.since(7, 0) {
        check! { raw.sort_ro::<i32>(A) => [2, 3, 10]; }
    }
    if !site.is_cluster {
        check! {
            raw.mset([("w2", 9), ("w3", 1)]) => ();
            raw.sort::<Option<i32>>(A).by("w*").get("#").get("w*") => [Some(10), None, Some(3), Some(1), Some(2), Some(9)];
            raw.copy(A, B).db(1) => true;
            raw.move_key(A, 1) => true;
            raw.swapdb(0, 1) => ();
            raw.exists([A, B, "w2"]) => 2;
        }
    }
}

pub async fn expiry(site: &Site<'_>) {
    let raw = site.grid.raw();
    check! {
        raw.ttl(A) => Ttl::Missing;
        raw.expire(A, secs(1)) => false;
        raw.set(A, 1) => ();
        raw.expire(A, mins(60)) => true;
    }
    assert_about_an_hour(raw.pttl(A).await.unwrap());
    check! {
        raw.persist(A) => true;
        raw.ttl(A) => Ttl::Never;
        raw.pexpire(A, mins(60)) => true;
    }
    assert_about_an_hour(raw.ttl(A).await.unwrap());
    check! { raw.expireat(A, far_off()) => true; }
    if site.since(7, 0) {
        check! {
            raw.expiretime(A) => Ttl::Expires(far_off() + millis(750));
            raw.pexpireat(A, far_off()).only_if(ExpireIf::Later) => false;
            raw.pexpireat(A, far_off()).only_if(ExpireIf::Unset) => false;
            raw.pexpireat(A, far_off()).only_if(ExpireIf::Sooner).only_if(ExpireIf::Set) => true;
            raw.pexpiretime(A) => Ttl::Expires(far_off());
        }
    }
    check! {
        raw.pexpireat(A, UNIX_EPOCH + secs(1)) => true;
        raw.exists(A) => 0;
    }
}

pub async fn bits(site: &Site<'_>) {
    let (raw, nibble) = (site.grid.raw(), BitType::Unsigned(4));
    check! {
        raw.bitpos(A, true) => None;
        raw.setbit(A, 9, true) => false;
        raw.setbit(A, 1, true) => false;
        raw.getbit(A, 9) => true;
        raw.bitcount(A) => 2;
        raw.bitcount(A).bytes(1, -1) => 1;
        raw.bitpos(A, true).bytes(1, -1) => Some(9);
        raw.bitop(BitOp::Not, B, A) => 2;
        raw.bitop(BitOp::Or, C, [A, B]) => 2;
        raw.bitcount(C) => 16;
        raw.bitfield(C).set(nibble, 0, 14).incrby(nibble, 0, 3).get(BitType::Signed(8), 8) => [Some(15), Some(1), Some(-1)];
        raw.bitfield(C).overflow(Overflow::Fail).incrby(nibble, 0, 99) => [None];
        raw.bitfield(C).overflow(Overflow::Saturate).incrby(nibble, 0, 99) => [Some(15)];
        raw.bitfield_ro(A, [(nibble, 0), (nibble, 4)]) => [4, 0];
    }
    if site.since(7, 0) {
        check! { raw.bitcount(A).bits(2, 9) => 1; }
    }
    if site.since(8, 2) {
        check! {
            raw.bitop(BitOp::Diff, C, [C, A]) => 2;
            raw.bitcount(C) => 14;
        }
    }
    site.clear().await;
    check! {
        raw.pfadd(A, ["x", "y"]) => true;
        raw.pfadd(A, "x") => false;
        raw.pfadd(B, "z") => true;
        raw.pfmerge(C, [A, B]) => ();
        raw.pfcount(C) => 3;
    }
}
