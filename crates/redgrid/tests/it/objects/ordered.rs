//! The ordered set and the priority queue.

use futures_util::future::try_join_all;
use redgrid::prelude::*;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{Action, eventually_async, in_time};

use crate::support::{assert_says, direct, proxied};

pub async fn tour(grid: &Grid, name: &str) -> Result<()> {
    let set = grid.ordered_set::<String>(name);
    for (text, is_new) in
        [("b", true), ("\u{ff21}", true), ("😀", true), ("", true), ("b", false), ("a", true)]
    {
        assert_eq!(set.insert(text).await?, is_new);
    }
    assert_eq!(set.get_all().await?, ["", "a", "b", "😀", "\u{ff21}"]);
    assert!(set.remove("a").await? && !set.remove("a").await? && set.contains("b").await?);
    assert_eq!(
        (set.pop_first().await?.unwrap(), set.pop_last().await?.unwrap()),
        ("".into(), "\u{ff21}".into())
    );
    assert!(set.delete().await?);

    let queue = grid.priority_queue_by::<(u8, u8)>(name, |a, b| a.0.cmp(&b.0));
    for element in [(2, 9), (1, 5), (2, 1), (1, 5), (2, 4)] {
        queue.push(&element).await?;
    }
    for element in [(1, 5), (1, 5), (2, 9), (2, 1), (2, 4)] {
        assert_eq!(queue.take().await?, element);
    }
    assert_eq!(queue.take().timeout(millis(1)).await?, None);
    Ok(())
}

#[tokio::test]
async fn writers_that_race_keep_the_order_and_each_element_once() -> Result<()> {
    let (_server, grid) = direct().await;
    grid.list::<u32>("set").extend(&(0..3000).map(|n| n * 10).collect::<Vec<_>>()).await?;
    let (set, queue) = (grid.ordered_set::<u32>("set"), grid.priority_queue::<u32>("queue"));
    let mut random = fastrand::Rng::with_seed(3);
    let elements: Vec<_> =
        (0..200).map(|n| if n % 2 == 0 { random.u32(..40) } else { random.u32(..31_000) }).collect();
    let added = try_join_all(elements.iter().map(|element| set.insert(element))).await?;
    let model: std::collections::BTreeSet<_> = (0..3000).map(|n| n * 10).chain(elements.clone()).collect();
    assert!(set.get_all().await?.iter().eq(&model));
    assert_eq!(added.into_iter().filter(|added| *added).count(), model.len() - 3000);

    let pushing = try_join_all(elements.iter().map(|element| queue.push(element)));
    let (_, mut seen) = tokio::try_join!(pushing, try_join_all((0..50).map(|_| queue.take().into_future())))?;
    let left = queue.get_all().await?;
    assert!(left.is_sorted());
    seen.extend(left);
    let mut expected = elements;
    seen.sort_unstable();
    expected.sort_unstable();
    assert_eq!(seen, expected);
    Ok(())
}

#[tokio::test]
async fn nothing_moves_while_another_client_has_the_lock() -> Result<()> {
    let (server, grid) = direct().await;
    let queue = grid.priority_queue::<u8>("q");
    queue.push(&1).await?;
    server.cli(["HSET", "redisson_sortedset_lock:{q}", "java:1", "1"]);
    let changes = tokio::spawn(futures_util::future::try_join(queue.push(&2), queue.pop_first()));
    eventually_async("the wait", async || grid.stats().lock_waiters == 2).await;
    assert_eq!(queue.get_all().await?, [1]);
    grid.lock("redisson_sortedset_lock:{q}").force_release().await?;
    assert_eq!(in_time("the changes", changes).await.unwrap()?.1, Some(1));
    Ok(())
}

#[tokio::test]
async fn an_element_that_nobody_received_goes_back_to_its_place() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let queue = grid.priority_queue::<u8>("q");
    queue.push(&5).await?;
    proxy.once("front", Action::HoldReplies);
    tokio::select! {
        popped = queue.pop_first() => panic!("{popped:?}"),
        () = eventually_async("the pop", async || server.cli(["LLEN", "q"]) == "0") => {}
    }
    server.cli(["RPUSH", "q", "1", "9"]);
    proxy.release_replies();
    eventually_async("the return", async || queue.get_all().await.unwrap() == [1, 5, 9]).await;

    server.cli(["LPUSH", "q", "junk"]);
    assert_eq!(queue.pop_first().await.unwrap_err().kind(), ErrorKind::Decode);
    eventually_async("the return", async || server.cli(["LINDEX", "q", "0"]) == "junk").await;
    Ok(())
}

#[tokio::test]
async fn a_java_comparator_takes_an_explicit_order() -> Result<()> {
    let (server, grid) = direct().await;
    server.cli(["SET", "redisson_sortedset_comparator:{s}", "com.shop.ByPrice:00"]);
    assert_says(&grid.ordered_set::<u8>("s").insert(&1).await.unwrap_err(), "comparator");
    assert!(grid.ordered_set_by::<u8>("s", |a, b| b.cmp(a)).insert(&1).await?);
    Ok(())
}
