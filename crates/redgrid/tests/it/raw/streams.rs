use std::time::Duration;

use redgrid::raw::{EntryDeletion, Nack, PendingSummary, ReadAfter, References, StreamEntry, StreamId, Trim};

use super::*;

const fn id(number: u64) -> StreamId {
    StreamId::new(number, 1)
}

fn entry(number: u64) -> StreamEntry<String, u64> {
    StreamEntry { id: id(number), fields: vec![(s("n"), number)] }
}

async fn fill(site: &Site<'_>, key: &str) {
    for number in 1..=5 {
        check! { site.grid.raw().xadd_with_id(key, id(number), ("n", number)) => id(number); }
    }
}

pub async fn entries(site: &Site<'_>) {
    let raw = site.grid.raw();
    fill(site, A).await;
    fill(site, B).await;
    check! {
        raw.xlen(A) => 5;
        raw.xrange(A, id(2)..id(4)) => [entry(2), entry(3)];
        raw.xrevrange(A, ..id(5)).count(2) => [entry(4), entry(3)];
        raw.xread([(A, id(4)), (B, id(0))]).count(1).wait(None) => [(s(A), vec![entry(5)]), (s(B), vec![entry(1)])];
        raw.xread::<String, String, u64>([(A, ReadAfter::Last)]).wait(millis(10)) => [];
        raw.xdel(A, [id(5), id(9)]) => 1;
        raw.xtrim(A, Trim::MinId(id(2))) => 1;
        raw.xtrim(A, Trim::AboutMaxLen(1)) => 0;
        raw.xtrim(A, Trim::AboutMinId(id(3))) => 0;
        raw.xadd(NONE, ("n", 1)).nomkstream() => None;
    }
    let info = raw.xinfo_stream(A).await.unwrap();
    assert_eq!(
        (info.length, info.first, info.last, info.last_generated),
        (3, Some(id(2)), Some(id(4)), id(5))
    );
    assert_eq!(info.entries_added, site.since(7, 0).then_some(5));

    let added = raw.xadd(A, [("x", 1), ("y", 2)]).trim(Trim::MaxLen(1)).await.unwrap();
    let left = raw.xrange::<String, u64>(A, ..).await.unwrap();
    assert_eq!((left.len(), left[0].id, left[0].get("y")), (1, added, Some(&2)));
    assert_eq!(added.to_string().parse::<StreamId>().unwrap(), added);
    if site.since(8, 6) {
        let first = raw.xadd(C, ("n", 1)).idmp("me", "token").await.unwrap();
        check! { raw.xadd(C, ("n", 1)).idmp("me", "token") => first; }
    }
}

pub async fn groups(site: &Site<'_>) {
    let (raw, new, now) = (site.grid.raw(), [(A, ReadAfter::Delivered)], Duration::ZERO);
    raw.xgroup_create(A, "g", ReadAfter::Last).mkstream().await.unwrap();
    assert_eq!(raw.xinfo_stream(A).await.unwrap().first, None);
    fill(site, A).await;
    check! {
        raw.xpending(A, "g") => PendingSummary::default();
        raw.xreadgroup("g", "ada", new).count(1).noack() => [(s(A), vec![entry(1)])];
        raw.xreadgroup("g", "ada", new).wait(secs(30)).count(3) => [(s(A), vec![entry(2), entry(3), entry(4)])];
        raw.xpending(A, "g") => PendingSummary { count: 3, first: Some(id(2)), last: Some(id(4)), consumers: vec![(s("ada"), 3)] };
        raw.xack(A, "g", [id(2), id(1)]) => 1;
        raw.xgroup_createconsumer(A, "g", "bob") => true;
        raw.xclaim::<String, u64>(A, "g", "bob", mins(60), id(3)) => [];
        raw.xclaim(A, "g", "bob", now, id(3)).idle(mins(90)).retrycount(7) => [entry(3)];
        raw.xpending_range(A, "g", .., 10).consumer("nobody") => [];
    }
    let pending = raw.xpending_range(A, "g", .., 10).idle(mins(60)).await.unwrap();
    assert_eq!(
        (pending.len(), pending[0].id, &*pending[0].consumer, pending[0].deliveries),
        (1, id(3), "bob", 7)
    );
    assert!(pending[0].idle >= mins(90));

    let claimed = raw.xautoclaim(A, "g", "bob", now, StreamId::MIN).count(1).await.unwrap();
    assert_eq!((claimed.next, claimed.entries), (id(4), vec![entry(3)]));
    let claimed = raw.xautoclaim_justid(A, "g", "bob", now, id(4)).await.unwrap();
    assert_eq!((claimed.next, claimed.entries), (StreamId::MIN, vec![id(4)]));

    let group = raw.xinfo_groups(A).await.unwrap().remove(0);
    assert_eq!((&*group.name, group.consumers, group.pending, group.last_delivered), ("g", 2, 2, id(4)));
    assert_eq!(group.lag, site.since(7, 0).then_some(1));
    let consumers = raw.xinfo_consumers(A, "g").await.unwrap();
    assert_eq!(
        Vec::from_iter(consumers.iter().map(|one| (&*one.name, one.pending))),
        [("ada", 0), ("bob", 2)]
    );

    // A pending entry that has been deleted.
    let deleted = StreamEntry { id: id(3), fields: vec![] };
    check! {
        raw.xdel(A, id(3)) => 1;
        raw.xreadgroup("g", "bob", [(A, StreamId::MIN)]) => [(s(A), vec![deleted, entry(4)])];
    }
    let claimed = raw.xautoclaim(A, "g", "ada", now, StreamId::MIN).await.unwrap();
    assert_eq!(claimed.entries, [entry(4)]);
    assert_eq!(claimed.deleted, Vec::from_iter(site.since(7, 0).then_some(id(3))));

    check! { raw.xclaim_justid(A, "g", "bob", now, id(1)).force() => [id(1)]; }
    if site.has("XNACK") {
        check! { raw.xnack(A, "g", Nack::Fail, [id(4), id(9)]) => 1; }
    }
    if site.has("XACKDEL") {
        check! {
            raw.xdelex(A, References::Acknowledged, [id(4), id(2)]) => [EntryDeletion::Kept, EntryDeletion::Deleted];
            raw.xackdel(A, "g", References::Delete, [id(4), id(9)]) => [EntryDeletion::Deleted, EntryDeletion::Missing];
        }
    }
    check! {
        raw.xgroup_delconsumer(A, "g", "bob") => 1;
        raw.xgroup_setid(A, "g", id(5)) => ();
        raw.xreadgroup::<String, String, u64>("g", "ada", new) => [];
        raw.xgroup_destroy(A, "g") => true;
    }
}
