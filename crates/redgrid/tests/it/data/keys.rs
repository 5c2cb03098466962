use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};

use redgrid::prelude::*;
use redgrid::raw::ExpireIf;
use redgrid::{ErrorKind, Items, Result};
use redgrid_testkit::Server;

use super::is_at_least;
use crate::support::{assert_says, config, connect, direct};

async fn names(found: Items<Result<Vec<u8>>>) -> Result<Vec<String>> {
    let found: BTreeSet<_> = found.all().await?;
    Ok(found.into_iter().map(|name| String::from_utf8(name).unwrap()).collect())
}

pub async fn tour(grid: &Grid) -> Result<()> {
    let grid = grid.with_prefix("[k]*:");
    let [a, b, c] = ["{k}a", "{k}b", "{k}c"].map(|name| grid.set::<u8>(name));
    assert_eq!(
        grid.pipeline((a.exists(), a.stored_type(), a.dump(), a.memory_usage())).await?,
        (false, None, None, None)
    );
    a.insert(&1).await?;
    assert!(a.touch().await? && a.expire_at(SystemTime::now() + mins(10)).await? && a.persist().await?);
    assert!(a.copy_if_absent("{k}b").await? && !a.copy_if_absent("{k}b").await? && a.copy("{k}b").await?);
    assert!(!a.rename_if_absent("{k}b").await?);
    a.rename("{k}c").await?;
    a.restore(&c.dump().await?.unwrap()).await?;
    assert_eq!(grid.pipeline(vec![a.random(), b.random(), c.random()]).await?, [Some(1); 3]);
    assert_eq!((a.sample(5).await?, a.sample_with_repeats(2).await?), (vec![1], vec![1, 1]));
    assert!(c.expire_at(UNIX_EPOCH - secs(1)).await? && !c.delete().await?);

    grid.values::<u8>().set(["x1", "x2", "x3", "y"].map(|name| (name, &0))).await?;
    assert_eq!(names(grid.keys_of_type("*", "set")).await?, ["{k}a", "{k}b"]);
    assert_eq!(grid.delete_matching("x?").await?, 3);
    assert_eq!(names(grid.keys("*")).await?, ["y", "{k}a", "{k}b"]);
    Ok(())
}

#[tokio::test]
async fn a_search_keeps_to_the_prefix_and_the_name_mapper() -> Result<()> {
    let server = Server::start();
    let grid =
        connect(config(server.url()).name_mapper(|name| format!("app:{name}:v1"))).await.with_prefix("p:");
    server.cli(["MSET", "p:other", "1", "app:other:v1", "1", "app:p:other:v2", "1"]);
    grid.counter("one").increment().await?;
    grid.counter("one").rename("two").await?;
    assert_eq!(server.cli(["GET", "app:p:two:v1"]), "1");
    assert_eq!(names(grid.keys("*")).await?, ["two"]);
    assert_eq!((grid.delete_matching("*").await?, server.cli(["DBSIZE"])), (1, "3".into()));

    let shouting = connect(config(server.url()).name_mapper(str::to_uppercase)).await;
    assert_says(&shouting.delete_matching("*").await.unwrap_err(), "the name mapper rewrites names");
    Ok(())
}

#[tokio::test]
async fn what_takes_redis_7_works_or_says_so() -> Result<()> {
    let (server, grid) = direct().await;
    let (set, sorted, bits) = (grid.set::<u8>("set"), grid.sorted_set::<u8>("sorted"), grid.bitset("bits"));
    grid.pipeline((set.insert(&1), sorted.insert(&1, 0.0), bits.fill(2..20, true))).await?;
    let newer = (
        set.expire(mins(1)).only_if(ExpireIf::Set),
        set.intersection_len([&set]),
        sorted.intersection_len([]),
        bits.count_ones_in(..5),
    );
    match grid.pipeline(newer).await {
        found if is_at_least(&server, 7, 0) => assert_eq!(found?, (false, 1, 1, 3)),
        found => assert_eq!(found.unwrap_err().kind(), ErrorKind::Unsupported),
    }
    assert!(set.move_to_database(1).await? && !set.exists().await?);
    Ok(())
}

#[tokio::test]
async fn large_batches_go_in_and_come_out_by_pages() -> Result<()> {
    let (_server, grid) = direct().await;
    let numbers: Vec<u32> = (0..20_000).collect();
    let (list, set, map) = (grid.list::<u32>("list"), grid.set::<u32>("set"), grid.map::<u32, u32>("map"));
    let (sorted, stream, bits) =
        (grid.sorted_set::<u32>("sorted"), grid.stream::<u8, u32>("stream"), grid.bitset("bits"));
    let scored = sorted.extend(numbers.iter().map(|n| (n, f64::from(*n))));
    grid.pipeline((
        list.extend(&numbers),
        set.extend(&numbers),
        map.extend(numbers.iter().zip(&numbers)),
        scored,
    ))
    .await?;
    let ids = grid.pipeline(Vec::from_iter(numbers[..2000].iter().map(|n| stream.add([(&0, n)])))).await?;
    grid.pipeline((
        bits.fill(3..2_000_001, true),
        bits.fill(4..2_000_000, false),
        bits.set(9_000_000, false),
    ))
    .await?;

    assert_eq!(list.iter().all::<Vec<_>>().await?, numbers);
    assert!(set.iter().all::<BTreeSet<_>>().await?.iter().eq(&numbers));
    assert_eq!(map.iter().all::<BTreeSet<_>>().await?.len(), numbers.len());
    assert_eq!(map.iter_matching("1999?").all::<BTreeSet<_>>().await?.len(), 10);
    assert!(sorted.iter_in_order().all::<Vec<_>>().await?.iter().map(|(n, _)| n).eq(&numbers));
    assert!(stream.iter().all::<Vec<_>>().await?.iter().map(|entry| entry.id).eq(ids));
    assert_eq!((bits.ones().all::<Vec<_>>().await?, bits.len().await?), (vec![3, 2_000_000], 2_000_001));
    Ok(())
}
