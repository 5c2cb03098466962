use std::time::Duration;

use redgrid::prelude::*;
use redgrid::raw::{GeoPosition, StreamId};
use redgrid::{ErrorKind, Result};

use crate::support::{assert_says, config, connect, direct};

#[track_caller]
fn refused(operation: impl Operation, words: &str) {
    let error = operation.block().err().expect("it should be refused");
    assert_eq!(error.outcome(), Outcome::NotSent);
    assert_says(&error, words);
}

#[tokio::test]
async fn bad_arguments_are_refused_before_sending() {
    let (server, grid) = direct().await;
    let (sorted, stream) = (grid.sorted_set::<u8>("z"), grid.stream::<u8, u8>("x"));
    refused(sorted.insert(&1, f64::NAN).if_absent(), "NaN");
    refused(sorted.extend([(&1, 1.0), (&2, f64::NAN)]), "NaN");
    refused(sorted.add_score(&1, f64::NAN), "NaN");
    refused(sorted.union([&sorted]).weights(&[1.0]), "2 sets need as many weights");
    refused(sorted.range(..).limit(0, 1), "takes no limit");
    refused(grid.with_codec(Codec::json()).sorted_set::<String>("z").range_by_name(..), "lex_sorted_set");
    refused(grid.float_counter("f").add(f64::INFINITY), "must be finite");
    refused(grid.set::<Vec<f64>>("s").extend([&vec![f64::NAN]]), "cannot encode");
    refused(grid.values::<Vec<f64>>().set([("v", &vec![f64::NAN])]).if_absent(), "cannot encode");
    refused(grid.set::<u8>("s").sample_with_repeats(usize::MAX), "at most a million");
    refused(stream.add(std::iter::empty::<(&u8, &u8)>()), "at least one field");
    refused(stream.read(StreamId::MIN).limit(0), "at least 1");
    for ttl in [Duration::ZERO, Duration::MAX] {
        refused(grid.value::<u8>("v").set(&1).ttl(ttl), "between 1 ms and 100 years");
        refused(grid.map::<u8, u8>("m").insert_expiring(&1, &1, ttl), "between 1 ms and 100 years");
        refused(sorted.expire(ttl), "between 1 ms and 100 years");
    }
    let stranger = connect(config(server.url())).await.sorted_set::<u8>("y");
    refused(sorted.union([&stranger]), "belongs to another Grid");
    refused(sorted.range(..).store(&stranger), "belongs to another Grid");
    assert_eq!(server.cli(["DBSIZE"]), "0");
}

#[tokio::test]
async fn what_the_server_refuses_changes_nothing() -> Result<()> {
    let (server, grid) = direct().await;
    let bits = grid.bitset("bits");
    assert_says(&bits.set(u64::MAX, true).await.unwrap_err(), "out of range");
    assert_says(&bits.fill(0..u64::MAX, true).await.unwrap_err(), "maximum allowed size");
    bits.fill(0..u64::MAX, false).await?;
    assert_says(
        &grid.geo::<u8>("geo").insert(&1, GeoPosition::new(0.0, 90.0)).await.unwrap_err(),
        "latitude",
    );
    assert_eq!(server.cli(["DBSIZE"]), "0");

    grid.counter("n").set(1).await?;
    let kinds = [
        grid.queue::<u8>("n").take().await.unwrap_err(),
        grid.map::<u8, u8>("n").swap(&1, &1).await.unwrap_err(),
        grid.stream::<u8, u8>("n").group("g").create(StreamId::MIN).await.unwrap_err(),
    ];
    assert_eq!(kinds.map(|error| error.kind()), [ErrorKind::WrongType; 3]);
    Ok(())
}

#[tokio::test]
async fn empty_batches_and_extreme_counts_are_harmless() -> Result<()> {
    let (server, grid) = direct().await;
    let (none, names): ([&u8; 0], [&str; 0]) = ([], []);
    let (set, list, values) = (grid.set::<u8>("s"), grid.list::<u8>("l"), grid.values::<u8>());
    let (counts, stream) = (grid.hyperloglog::<u8>("h"), grid.stream::<u8, u8>("x"));
    let sizes = vec![
        set.extend(none),
        list.extend(none),
        grid.delete_keys(names),
        stream.remove([]),
        stream.group("g").ack([]),
    ];
    let scored = grid.sorted_set::<u8>("z").extend(none.map(|it| (it, 0.0))).if_greater();
    let others = (
        values.get(names),
        values.set(names.into_iter().zip(none)),
        counts.extend(none),
        counts.merge([]),
        scored,
    );
    assert_eq!(grid.transaction((sizes, others)).await?, (vec![0; 5], (vec![], (), false, (), 0)));
    assert_eq!(server.cli(["DBSIZE"]), "0");

    list.extend(&[1, 2]).await?;
    assert_eq!((list.range(i64::MIN..=i64::MAX).await?, list.range(..i64::MIN).await?), (vec![1, 2], vec![]));
    assert_eq!((list.remove(i64::MIN).await?, list.insert(i64::MAX, &0).await?), (None, false));
    assert_eq!(list.take_front().timeout(Duration::MAX).await?, Some(1));
    assert_eq!(list.pop_front_many(usize::MAX).await?, [2]);
    assert_eq!(list.take_front().timeout(Duration::ZERO).await?, None);
    Ok(())
}
