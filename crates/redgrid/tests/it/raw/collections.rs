use std::collections::HashMap;
use std::time::UNIX_EPOCH;

use redgrid::raw::End::{Back, Front};
use redgrid::raw::{ExpireIf, Expiry, FieldExpiry, FieldPersist, GeoPosition, GeoShape, GeoUnit, Ttl};

use super::strings::{assert_about_an_hour, far_off};
use super::*;

pub async fn hashes(site: &Site<'_>) {
    let (raw, map) = (site.grid.raw(), HashMap::from([(s("f"), 1), (s("g"), 2)]));
    check! {
        raw.hgetall::<String, i32>(A) => HashMap::new();
        raw.hrandfield::<String>(A) => None;
        raw.hset(A, &map) => 2;
        raw.hgetall(A) => map;
        raw.hset(A, ("f", 10)) => 0;
        raw.hsetnx(A, "f", 3) => false;
        raw.hget(A, "f") => Some(10);
        raw.hmget(A, ["g", "none"]) => [Some(2), None];
        raw.hexists(A, "g") => true;
        raw.hlen(A) => 2;
        raw.hstrlen(A, "f") => 2;
        raw.hdel(A, ["g", "none"]) => 1;
        raw.hincrby(A, "f", -3) => 7;
        raw.hincrbyfloat(A, "f", 0.5) => 7.5;
        raw.hkeys::<String>(A) => ["f"];
        raw.hvals::<f64>(A) => [7.5];
        raw.hrandfield(A) => some("f");
        raw.hrandfield_count::<String>(A, -2) => ["f", "f"];
        raw.hrandfield_withvalues(A, -2) => [(s("f"), 7.5), (s("f"), 7.5)];
        raw.hscan(A, 0).count(10) => (0, vec![(s("f"), 7.5)]);
        raw.hscan::<String, f64>(A, 0).matching("g*") => (0, vec![]);
    }
    if site.since(7, 4) {
        check! { raw.hscan_novalues(A, 0) => (0, vec![s("f")]); }
    }
}

pub async fn field_expiry(site: &Site<'_>) {
    use FieldExpiry::{Deleted, Missing, Set, Unchanged};
    let raw = site.grid.raw();
    if site.has("HEXPIRE") {
        check! {
            raw.hset(A, [("f", 1), ("g", 2), ("h", 3)]) => 3;
            raw.hexpire(A, mins(60), ["f", "none"]) => [Set, Missing];
            raw.hpexpire(A, mins(60), ["f", "g"]).only_if(ExpireIf::Unset) => [Unchanged, Set];
        }
        assert_about_an_hour(raw.hpttl(A, "f").await.unwrap()[0]);
        assert_about_an_hour(raw.httl(A, "g").await.unwrap()[0]);
        check! {
            raw.httl(A, ["h", "none"]) => [Ttl::Never, Ttl::Missing];
            raw.hexpireat(A, far_off(), "f") => [Set];
            raw.hexpiretime(A, "f") => [Ttl::Expires(far_off() + millis(750))];
            raw.hpexpireat(A, far_off(), "f") => [Set];
            raw.hpexpiretime(A, "f") => [Ttl::Expires(far_off())];
            raw.hpersist(A, ["f", "h", "none"]) => [FieldPersist::Persisted, FieldPersist::Unchanged, FieldPersist::Missing];
            raw.hpexpireat(A, UNIX_EPOCH + secs(1), "h") => [Deleted];
        }
    }
    if site.has("HSETEX") {
        check! {
            raw.hsetex(B, far_off(), [("f", 1), ("g", 2)]).fxx() => false;
            raw.hsetex(B, far_off(), [("f", 1), ("g", 2)]).fnx() => true;
            raw.hgetex(B, Expiry::Never, ["f", "none"]) => [Some(1), None];
            raw.hpexpiretime(B, ["f", "g"]) => [Ttl::Never, Ttl::Expires(far_off())];
        }
    }
    if site.has("HGETDEL") {
        check! {
            raw.hgetdel(B, ["f", "none"]) => [Some(1), None];
            raw.hlen(B) => 1;
        }
    }
}

pub async fn lists(site: &Site<'_>) {
    let raw = site.grid.raw();
    check! {
        raw.lpushx(A, 1) => 0;
        raw.rpushx(A, 1) => 0;
        raw.lpop_count::<i32>(A, 2) => [0; 0];
        raw.blpop::<String, i32>(A, millis(10)) => None;
        raw.blmove::<i32>(A, B, Front, Back, millis(10)) => None;
        raw.rpush(A, [3, 4, 3]) => 3;
        raw.lpush(A, [2, 1]) => 5;
        raw.linsert_before(A, 4, 8) => 6;
        raw.linsert_after(A, 4, 9) => 7;
        raw.lrange::<i32>(A, 0, -1) => [1, 2, 3, 8, 4, 9, 3];
        raw.lindex(A, -2) => Some(9);
        raw.lpos(A, 3) => Some(2);
        raw.lpos(A, 3).rank(-1) => Some(6);
        raw.lpos(A, 3).maxlen(2) => None;
        raw.lpos(A, 3).count(0) => [2, 6];
        raw.lrem(A, -1, 3) => 1;
        raw.lset(A, 0, 0) => ();
        raw.ltrim(A, 0, -2) => ();
        raw.llen(A) => 5;
        raw.lpop(A) => Some(0);
        raw.rpop(A) => Some(4);
        raw.lmove(A, B, Back, Front) => Some(8);
        raw.blmove(A, B, Front, Back, None) => Some(2);
        raw.blpop([NONE, B], None) => Some((s(B), 8));
        raw.rpush(A, [4, 5, 6, 7, 8, 9, 10, 11]) => 9;
        raw.brpop([NONE, A], secs(30)) => Some((s(A), 11));
        raw.lpop_count::<i32>(A, 2) => [3, 4];
        raw.rpop_count::<i32>(A, 2) => [10, 9];
    }
    if site.since(7, 0) {
        check! {
            raw.lmpop([NONE, A], Front, 2) => Some((s(A), vec![5, 6]));
            raw.blmpop([NONE, A], Back, 5, None) => Some((s(A), vec![8, 7]));
            raw.lmpop::<String, i32>(A, Front, 1) => None;
        }
    }
}

pub async fn sets(site: &Site<'_>) {
    let raw = site.grid.raw();
    check! {
        raw.sadd(A, [1, 2, 3]) => 3;
        raw.sadd(B, HashSet::from([3, 4])) => 2;
        raw.scard(A) => 3;
        raw.smembers(A) => HashSet::from([1, 2, 3]);
        raw.sismember(A, 2) => true;
        raw.smismember(A, [4, 1]) => [false, true];
        raw.sdiff([A, B]) => HashSet::from([1, 2]);
        raw.sinter([A, B]) => HashSet::from([3]);
        raw.sunion([A, B]) => HashSet::from([1, 2, 3, 4]);
        raw.sdiffstore(C, [A, B]) => 2;
        raw.sunionstore(C, [A, B]) => 4;
        raw.sinterstore(C, [A, B]) => 1;
        raw.srandmember(C) => Some(3);
        raw.srandmember_count::<i32>(C, -2) => [3, 3];
        raw.sscan(C, 0) => (0, vec![3]);
        raw.spop(C) => Some(3);
        raw.smove(A, C, 1) => true;
        raw.spop_count::<i32>(C, 5) => [1];
        raw.srem(B, [4, 5]) => 1;
    }
    if site.since(7, 0) {
        check! {
            raw.sintercard([A, A]) => 2;
            raw.sintercard([A, A]).limit(1) => 1;
        }
    }
}

pub async fn geo(site: &Site<'_>) {
    let raw = site.grid.raw();
    let (palermo, catania) = (GeoPosition::new(13.361389, 38.115556), GeoPosition::new(15.087269, 37.502669));
    let is_palermo = |found: GeoPosition| {
        (found.longitude - palermo.longitude).hypot(found.latitude - palermo.latitude) < 1e-5
    };
    let circle = GeoShape::Circle(200.0, GeoUnit::Kilometers);
    check! {
        raw.geoadd(A, [("Palermo", catania)]).xx() => 0;
        raw.geoadd(A, [("Palermo", catania), ("Catania", catania)]) => 2;
        raw.geoadd(A, [("Palermo", palermo)]).nx().ch() => 0;
        raw.geoadd(A, [("Palermo", palermo)]).ch() => 1;
        raw.geodist(A, "Palermo", "Catania", GeoUnit::Kilometers) => Some(166.2742);
        raw.geodist(A, "Palermo", "none", GeoUnit::Miles) => None;
        raw.geohash(A, ["Palermo", "none"]) => [some("sqc8b49rny0"), None];
        raw.geosearch::<String>(A, catania, circle).asc() => ["Catania", "Palermo"];
        raw.geosearch::<String>(A, catania, circle).desc().count(1) => ["Palermo"];
        raw.geosearch_frommember::<String>(A, "Palermo", GeoShape::Rectangle(9.0, 9.0, GeoUnit::Feet)) => ["Palermo"];
        raw.geosearchstore(B, A, catania, circle).count_any(1) => 1;
        raw.geosearchstore_frommember(B, A, "Palermo", circle).storedist() => 2;
        raw.zscore(B, "Palermo") => Some(0.0);
    }
    let positions = raw.geopos(A, ["Palermo", "none"]).await.unwrap();
    assert!(matches!(positions[..], [Some(found), None] if is_palermo(found)), "{positions:?}");
    let found = raw.geosearch_frommember::<String>(A, "Catania", circle).desc().with_details().await.unwrap();
    assert_eq!((found.len(), &*found[0].member, found[0].distance), (2, "Palermo", 166.2742));
    assert!(is_palermo(found[0].position));
}
