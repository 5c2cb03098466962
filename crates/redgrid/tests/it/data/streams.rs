use std::time::Duration;

use redgrid::Result;
use redgrid::prelude::*;
use redgrid::raw::{ReadAfter, StreamEntry, StreamId, Trim};

fn id(millis: u64) -> StreamId {
    StreamId::new(millis, 0)
}

fn ids(entries: Vec<StreamEntry<String, u64>>) -> Vec<u64> {
    entries.iter().map(|entry| entry.id.millis).collect()
}

pub async fn tour(grid: &Grid) -> Result<()> {
    let stream = grid.stream::<String, u64>("stream");
    assert_eq!(stream.add([("n", &0)]).if_present().await?, None);
    for n in 1..=6 {
        assert_eq!(stream.add([("n", &n), ("m", &0)]).id(id(n)).trim(Trim::MaxLen(5)).await?, id(n));
    }
    assert_eq!(stream.get(id(2)).await?.unwrap().fields, [("n".into(), 2), ("m".into(), 0)]);
    assert_eq!((stream.get(id(1)).await?, stream.len().await?), (None, 5));
    assert_eq!(ids(stream.range(id(3)..id(6)).rev().limit(2).await?), [5, 4]);
    assert_eq!(ids(stream.range(..).limit(0).await?), [0; 0]);
    assert_eq!(ids(stream.read(id(4)).limit(1).wait(Duration::MAX).await?), [5]);
    assert_eq!(ids(stream.read(ReadAfter::Last).wait(Duration::from_nanos(1)).await?), [0; 0]);

    let group = stream.group("group");
    assert!(group.create(StreamId::MIN).await? && !group.create(ReadAfter::Last).await?);
    assert_eq!(ids(group.read("ada").limit(3).await?), [2, 3, 4]);
    assert_eq!((ids(group.read_acked("bob").await?), group.ack([id(2), id(5)]).await?), (vec![5, 6], 1));
    assert_eq!(ids(group.read_pending("ada", id(3)).await?), [4]);
    assert_eq!(group.pending().await?.consumers, [("ada".into(), 2)]);
    assert_eq!(ids(group.claim("bob", Duration::MAX, [id(3)]).await?), [0; 0]);
    assert_eq!(ids(group.claim("bob", Duration::ZERO, [id(3)]).await?), [3]);
    let listed = group.pending_entries(.., usize::MAX).consumer("bob").idle(Duration::ZERO).await?;
    assert_eq!(Vec::from_iter(listed.iter().map(|entry| (entry.id, entry.deliveries))), [(id(3), 2)]);
    assert_eq!(ids(group.auto_claim("cy", Duration::ZERO, StreamId::MIN, usize::MAX).await?.entries), [3, 4]);
    assert_eq!((group.remove_consumer("cy").await?, group.add_consumer("di").await?), (2, true));
    assert_eq!(group.consumers().await?.len(), 3);
    group.seek(id(5)).await?;
    assert_eq!(stream.groups().await?[0].last_delivered, id(5));
    assert!(group.destroy().await?);

    assert_eq!((stream.remove([id(6), id(9)]).await?, stream.trim(Trim::MinId(id(4))).await?), (1, 2));
    assert_eq!(ids(stream.iter().all().await?), [4, 5]);
    let added = stream.add([("n", &7)]).await?;
    assert_eq!(stream.info().await?.last, Some(added));
    Ok(())
}
